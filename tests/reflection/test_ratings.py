import pytest

from support.answers import distill
from support.claude_code import Transcript
from support.reflecting import rating

DONE = "The cart now rounds to cents."
OPTIONS = "There are two ways:\n1. Round each line\n2. Round the total"


def rated(memory, tmp_path, prompt, reply=DONE):
    memory.encode(Transcript().user("Fix the cart").agent(reply).user(prompt).agent("Noted.").write(tmp_path))
    return memory.reflection.ratings()


@pytest.mark.parametrize(
    ("prompt", "value"),
    [
        ("8", 8),
        ("10!", 10),
        (" 8/10\r\n", 8),
        ("８／１０", 8),
        ("3/10, you broke the build", 3),
        ("7 out of 10", 7),
        ("Rating: 4", 4),
        ("3 - you skipped the migration", 3),
        ("2: not what I asked for", 2),
        ("9 great job", 9),
    ],
)
def test_a_prompt_that_is_a_rating_needs_no_model(memory, tmp_path, prompt, value):
    [signal] = rated(memory, tmp_path, prompt)
    assert (signal.value, signal.explicit, signal.reply) == (value, True, DONE)


@pytest.mark.parametrize(
    "prompt",
    [
        "2 tests fail",
        "8/10 tests pass",
        "3 good tests remain",
        "1. add a column",
        "1) add a column",
        "1, 2 and 3",
        "1 - yes\n2 - no",
        "3-5 items",
        "10:30",
        "3.11",
        "3/4",
        "2nd",
        "0",
        "11",
        "rate 5 requests a second",
    ],
)
def test_a_prompt_that_only_starts_with_a_number_is_no_rating(memory, tmp_path, prompt):
    assert rated(memory, tmp_path, prompt) == []


@pytest.mark.parametrize("reply", [OPTIONS, "How many retries do you want?", "何回にしますか？", "Intro. " * 200])
def test_a_number_that_may_answer_the_agent_is_no_rating(memory, tmp_path, reply):
    assert rated(memory, tmp_path, "2", reply) == []


def test_a_marked_rating_holds_even_after_options(memory, tmp_path):
    assert [signal.value for signal in rated(memory, tmp_path, "2/10", OPTIONS)] == [2]


def test_a_first_prompt_rates_nothing(memory, tmp_path):
    memory.encode(Transcript().user("8/10").agent("What do you mean").write(tmp_path))
    assert memory.reflection.ratings() == []


def test_the_persons_number_wins_and_keeps_the_models_capture(memory, tmp_path):
    session = Transcript().user("Fix the cart").agent(DONE).user("2/10, the tests are red")
    paths = [session.write(tmp_path), session.fork("twin").user("Try again").write(tmp_path)]
    capture = {"went_wrong": "Tests failed.", "why": "They were not run.", "do_differently": "Run them."}
    distill(memory, *paths, script=[rating("the tests are red", 4, **capture)])
    [failure] = memory.reflection.ratings(low=True)
    assert (failure.value, failure.explicit, failure.said) == (2, True, "the tests are red")
    assert {name: getattr(failure, name) for name in capture} == capture


def test_an_inferred_rating_is_tied_to_its_reply(memory, tmp_path):
    path = Transcript().user("Fix the cart").agent(DONE).user("Wonderful work").agent("Thanks.").write(tmp_path)
    distill(memory, path, script=[rating("Wonderful work", 9)])
    [signal] = memory.reflection.ratings()
    assert (signal.value, signal.explicit, signal.reply, signal.went_wrong) == (9, False, DONE, "")
    assert memory.reflection.ratings(low=True) == []


def test_rate_finds_the_last_reply_and_a_second_rating_replaces_the_first(cli, project, home):
    Transcript("old", cwd=project, day=1).user("Hello").agent("An old reply.").install(home)
    Transcript("new", cwd=project, day=2).user("Fix the cart").agent(DONE).install(home)
    assert cli("rate", 9).code == 0
    assert DONE in cli("rate", 3, "It leaked password=hunter2", "--instead", "Ask first.").out
    [failure] = cli("ratings", "--json").json
    assert (failure["session"], failure["value"], failure["do_differently"]) == ("new", 3, "Ask first.")
    assert failure["went_wrong"].startswith("It leaked")
    assert "hunter2" not in str(failure)
    assert cli("rate", 7, "--session", "ol", "--json").json["reply"] == "An old reply."


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([11], "from 1 to 10"), ([5], "no session to rate"), ([5, "--session", "x"], "x does not")],
)
def test_rate_says_what_is_wrong(cli, project, arguments, message):
    run = cli("rate", *arguments)
    assert run.code == 2
    assert message in run.err
