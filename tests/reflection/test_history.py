import pytest

from support.answers import distill, pattern
from support.claude_code import Transcript
from support.reflecting import account

CART = account("cart", "Cart rounding", "Rounded totals.", insights=["Cents."], open_threads=["Refunds round too."])
SEARCH = account("search", "Fuzzy search", decisions=["Use rapidfuzz."], open_threads=["Index it."])


@pytest.fixture
def cart():
    return Transcript("cart", day=1).user("Fix the cart. Always use uv.").agent("Done.")


@pytest.fixture
def read(memory, tmp_path, cart):
    sessions = (cart, Transcript("search", day=2).user("Fix the search"), Transcript("hello", day=3).user("Hello"))
    distill(memory, *(each.write(tmp_path) for each in sessions), script=[CART, SEARCH, pattern("Always use uv.")])
    return memory


def test_the_history_has_a_learning_for_each_session_with_an_account(read, cli):
    assert [(each.title, each.decisions, each.insights) for each in read.reflection.history()] == [
        ("Fuzzy search", ["Use rapidfuzz."], []),
        ("Cart rounding", [], ["Cents."]),
    ]
    assert "Rounded totals." in cli("history").out
    assert "Rounded totals." not in cli("history", "--top", 1).out


def test_a_grown_session_is_one_learning_with_the_threads_of_its_end(read, tmp_path, cart):
    more = account("refunds", "Refunds", "Rounded refunds.", open_threads=["Tell support."])
    distill(read, cart.user("Now the refunds").write(tmp_path), script=[more])
    learning = read.reflection.history()[1]
    assert (learning.title, learning.done) == ("Cart rounding", "Rounded totals. Rounded refunds.")
    assert [thread.text for thread in learning.open_threads] == ["Tell support."]


def test_a_handoff_keeps_threads_until_they_are_closed(read, cli):
    handoff = read.reflection.handoff()
    assert handoff.last.title == "Fuzzy search"
    assert [thread.text for thread in handoff.open_threads] == ["Index it.", "Refunds round too."]
    first = handoff.open_threads[0].id
    assert cli("handoff", "--close", first, "--close", "nothing").code == 2
    assert "Index it." in cli("handoff").out
    left = cli("handoff", "--close", first, "--json").json["open_threads"]
    assert [thread["text"] for thread in left] == ["Refunds round too."]


def test_sessions_are_read_again_only_once_the_cost_is_accepted(read, cli):
    refused = cli("reread")
    assert refused.code == 2
    assert "3 sessions would take 1 request" in refused.err
    assert read.reflection.reread(confirm=lambda cost: False) is None
    assert read.status().unread == 0

    cost = cli("reread", "cart", "--yes", "--json").json
    [request] = read.extract(proposer="agent").requests
    assert request.sessions == cost["sessions"] == ["cart"]
    assert cost["tokens"] == request.tokens
    assert cost["usd"] > 0


def test_a_second_reading_replaces_the_account_and_counts_nothing_twice(read):
    spent = read.status().tokens
    read.reflection.reread("cart", confirm=lambda cost: True)
    assert (read.reflection.history()[1].done, read.status().tokens) == ("Rounded totals.", spent)
    distill(read, script=[account("cart", "Cart totals", "Fixed rounding."), pattern("Always use uv.")])
    assert (read.reflection.history()[1].done, read.status().unread) == ("Fixed rounding.", 0)
    assert [finding.occurrences for finding in read.findings()] == [1]


def test_reread_names_an_unknown_session(read, cli):
    assert "no session nope" in cli("reread", "nope", "--yes").err
    assert cli("reread", "--since", "2030-01-01", "--json").json["sessions"] == []


def test_an_agents_own_account_stands_in_until_a_model_has_read_the_session(memory, tmp_path, cart):
    memory.encode(cart.write(tmp_path))
    for done in ("Began.", "Began and finished."):
        memory.sessions.summarize("cart", "Cart", done)
    assert [(each.done, each.reported) for each in memory.reflection.history()] == [("Began and finished.", True)]
    distill(memory, script=[CART])
    assert [(each.done, each.reported) for each in memory.reflection.history()] == [("Rounded totals.", False)]
