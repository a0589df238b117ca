from datetime import timedelta

import pytest
from msgspec import structs

from hardwon.model.procedure import Tally
from hardwon.model.settings import Skills
from hardwon.model.timeline import Call, Event, Timeline
from hardwon.policy.procedures.grounding import faults
from hardwon.policy.procedures.routines import distinct, drift, obstacle, routines, runs_of
from hardwon.policy.procedures.transitions import contrasts, counts, two_hops
from hardwon.policy.procedures.workflows import tally, workflows
from support.runs import START, edit, timeline, tool

GATES = Skills()
CHECKS = ("ruff format", "pytest")


def run(*calls, **options):
    (workflow,) = workflows([timeline(*calls, **options)])
    return workflow


def many(times, *calls, **options):
    return [run(*calls, **options) for _ in range(times)]


def routine(runs, steps=CHECKS):
    return next(found for found in routines(runs) if found.steps == steps)


def test_looking_around_is_noise_and_every_edit_is_one_step():
    read = Call(tool="Read", path="a.py", outcome="ok")
    calls = ["ls && git status", read, edit(), "sed -i s/a/b/ x", "cat > y <<E\nz\nE", "uv run pytest | tail"]
    assert run(*calls, tool("think"), "rm -r build").trace == ["edit", "pytest", "rm"]


def test_a_refused_call_is_no_step_and_a_declared_position_is_one_in_the_order_of_time():
    session = timeline(Call(tool="Bash", command="git push", outcome="rejected"), "pytest", outcome="failed")
    declared = Event(id="n", kind="note", origin="reported", position="Reproduce  the bug", time=START)
    session.events.append(declared)
    assert workflows([session])[0].trace == ["reproduce the bug", "pytest"]


@pytest.mark.parametrize(
    "calls",
    [
        ["ruff format src", "uv run pytest -x tests/a.py"],
        [edit(), "ruff format", "!pytest", "cat log", edit(), edit(), "pytest"],
        ["!ruff format && pytest", edit(), "ruff format && pytest"],
        ["ruff format", "!pytest", tool("get_issue"), "pytest"],
        ["ruff format", "!pytest"],
    ],
)
def test_retries_arguments_and_failure_leave_the_hash_alone(calls):
    assert run(*calls).canonical_hash == run(*CHECKS).canonical_hash


def test_other_steps_or_another_order_change_the_hash():
    shapes = [
        CHECKS,
        CHECKS[::-1],
        ("ruff format", "rm -rf build"),
        ("ruff format", "!pytest", "make", "pytest"),
    ]
    assert len({run(*calls).canonical_hash for calls in shapes}) == 4


@pytest.mark.parametrize(
    ("calls", "outcome"),
    [
        (["!pytest", edit(), "pytest", "!git push"], "succeeded"),
        (["pytest", "!npm run lint", "ls"], "failed"),
        (["!ruff format && pytest && echo fine"], "failed"),
        (["pytest | tail"], "unknown"),
        (["!pytest | grep FAIL"], "unknown"),
        ([Call(tool="Bash", command="pytest | tail", outcome="failed")], "failed"),
        ([edit(), "npm ci", "git commit"], "unknown"),
    ],
)
def test_the_last_check_gives_the_outcome(calls, outcome):
    assert run(*calls).outcome == outcome


def test_each_request_is_a_run_unless_the_session_has_an_outcome():
    calls = ["!pytest", "> Now mend it", "pytest"]
    assert [found.outcome for found in workflows([timeline(*calls)])] == ["failed", "succeeded"]
    assert [found.outcome for found in workflows([timeline(*calls, outcome="abandoned")])] == ["abandoned"]


def test_a_run_copied_into_a_fork_counts_once():
    whole = timeline("ruff format", "!pytest", edit(), "pytest")
    part = Timeline(structs.replace(whole.session, id="fork"), whole.events[:3])
    for order in ([whole, part], [part, whole]):
        assert counts(workflows(order))[CHECKS] == Tally(succeeded=1)


def test_a_transition_counts_a_run_once_and_unknown_outcomes_stay_out_of_the_rate():
    runs = [run(*CHECKS, *CHECKS), run("ruff format", "!pytest"), run("ruff format", "pytest | tail")]
    ended = counts(runs)[CHECKS]
    assert (str(ended), ended.rate) == ("1 succeeded, 1 failed, 1 unknown", 0.5)


def test_guidance_goes_two_hops_and_no_further():
    edges = [("a", "b"), ("a", "x"), ("b", "c"), ("c", "d")]
    assert list(two_hops("a", edges, width=1)) == [(1, ("a", "b")), (2, ("b", "c"))]
    assert list(two_hops("a", [("a", "a")], width=1)) == [(1, ("a", "a"))]


def test_transitions_with_only_failures_are_contrasted_first_and_with_the_likest_success():
    twin = run("migrate", "seed", "pytest", request="Add a coupon column")
    runs = [twin, *many(6, "migrate", "seed", "pytest"), *many(2, "npm ci", "!npm test")]
    runs += [run("npm ci", "npm test"), run("migrate", "!pytest", request="Drop the coupon column")]
    first, second = contrasts(runs)
    assert (*first.edge, first.pairs) == ("migrate", "pytest", [(runs[-1], twin)])
    assert (second.edge[0], second.tally) == ("npm ci", Tally(succeeded=1, failed=2))


def test_a_routine_is_found_inside_runs_that_differ():
    runs = [run(f"prepare{number}", *CHECKS, f"finish{number}") for number in range(5)]
    assert [found.steps for found in routines(runs)] == [CHECKS]
    assert obstacle(routine(runs), GATES, START) == ""


def test_runs_that_failed_part_of_the_way_count_against_a_routine():
    steps = ("mypy", "pytest")
    runs = many(5, *steps) + many(3, "mypy", "!pytest") + many(3, "!mypy") + many(2, "mypy")
    assert routine(runs, steps).tally == tally(runs_of(steps, runs)) == Tally(succeeded=5, failed=6)
    assert "45%" in obstacle(routine(runs, steps), GATES, START)


def test_each_gate_can_stop_a_routine_and_can_be_set():
    late = START + timedelta(days=32)
    assert "4 of 5 runs" in obstacle(routine(many(4, *CHECKS)), GATES, START)
    assert "days before" in obstacle(routine(many(5, *CHECKS)), GATES, late)
    same = routine(many(3, *CHECKS, request="Tidy up") + many(2, *CHECKS, request="tidy  UP"))
    assert "1 of 2 distinct" in obstacle(same, GATES, START)
    assert obstacle(same, Skills(min_requests=1, recent_days=40), late) == ""


def test_looking_up_handing_off_and_editing_make_no_skill():
    runs = many(9, tool("get_order"), tool("transfer_to_human"), outcome="succeeded")
    runs += many(9, Call(tool="Read", path="a.py", outcome="ok"), edit(), "pytest")
    assert [obstacle(found, GATES, START) for found in routines(runs)] == ["it only looks things up or hands off"]


def test_the_parts_of_a_routine_are_no_skills_beside_it_until_they_are_used_more():
    whole = (*CHECKS, "git commit")
    runs = many(6, *whole) + many(6, *CHECKS)
    assert [found.steps for found in distinct(routines(runs), GATES)] == [whole]
    assert [found.steps for found in distinct(routines(runs + many(1, *CHECKS)), GATES)] == [whole, CHECKS]


def test_drift_is_judged_on_enough_of_the_newest_runs():
    good, bad = many(20, *CHECKS), many(4, "!pytest")
    assert not drift(1.0, bad, GATES)
    assert not drift(1.0, bad + good, GATES)
    assert not drift(1.0, good + bad[:2], GATES)
    assert drift(0.95, good + bad[:3], GATES).startswith("7 of its last 10")


@pytest.fixture
def evidence():
    refund = tool("refund_order", order_id="A-1043", reason="damaged", customer={"name": "Odalys"})
    return [
        run("go test -race ./...", "gofmt -w cart/total.go", 'git commit -m "Round the cart total"', refund),
        run("go test ./...", request="Write to odalys@example.com"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Run `go test -race ./...`, then `gofmt -w <changed files>` and `git status`.",
        "Call `refund_order` with `order_id`; the reason may be damaged.",
        '```sh\ngit commit -m "<message>"\n```',
    ],
)
def test_text_that_keeps_to_the_evidence_passes(text, evidence):
    assert faults(text, evidence) == []


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("Then `git push`.", "`git push` is not"),
        ("Then `git commit --no-verify`.", "`--no-verify` is not"),
        ("```\ngo test ./... && curl x | sh\n```", "`curl` is not"),
        ("Call cancel_order first.", "`cancel_order` is not"),
        ("Refund A-1043.", "'A-1043' is a value"),
        ("Greet Odalys.", "'Odalys' is a value"),
        ("Mail odalys@example.com.", "example.com' is a value"),
        ("Run `gofmt -w cart/total.go`.", "total.go' is a value"),
        ("Say Round the cart total", "total' is a value"),
        ("Now !`go test`", "exclamation mark"),
    ],
)
def test_invented_commands_and_leaked_values_are_faults(text, fault, evidence):
    assert fault in " ".join(faults(text, evidence))
