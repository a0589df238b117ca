"""Message lists, ATIF and hardwon's timelines."""

import json
import re

import pytest

from hardwon.model.errors import UnreadableError
from support.transcripts import event_ids, read, said, write, write_json, write_lines

HEADER = {"hardwon_timeline": 1, "session": "run-7"}


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def called(output, tool="bash", **arguments):
    function = {"name": tool, "arguments": json.dumps(arguments or {"command": "make"})}
    return [
        {"role": "assistant", "tool_calls": [{"id": "call_1", "function": function}]},
        {"role": "tool", "tool_call_id": "call_1", "content": output},
    ]


CHAT = [user("Build it."), *called("Exit code: 2"), assistant("It fails.")]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(CHAT),
        json.dumps(CHAT, indent=4),
        json.dumps({"messages": CHAT}),
        json.dumps([{"messages": CHAT}], indent=1),
        json.dumps({"system": 'a "long" prompt ' * 20_000, "messages": CHAT}),
        "\n\n".join(map(json.dumps, CHAT)),
    ],
    ids=["list", "indented", "run", "runs", "long system prompt", "lines"],
)
def test_every_layout_of_a_message_list_reads_alike(tmp_path, text):
    (timeline,) = read(write(tmp_path / "run", text))

    assert said(timeline) == ["Build it."]
    assert [(call.command, call.exit_code) for call in timeline.calls] == [("make", 2)]


@pytest.mark.parametrize(
    ("output", "outcome", "code"),
    [
        ("done", "ok", None),
        ("Error: no such target", "failed", None),
        ('{"error": "timed out"}', "failed", None),
        ('{"returncode": 3, "stderr": "no rule"}', "failed", 3),
        ("<returncode>2</returncode>\nno rule", "failed", 2),
        ("no rule\n[Process exited with code -9]", "failed", -9),
        ("Error: expected by the test\nexit status 0", "ok", 0),
        ("log\nexit code: 1\nmore log", "ok", None),
        ("the script's exit code: 1 means no match", "ok", None),
    ],
)
def test_a_result_is_judged_by_its_text(tmp_path, output, outcome, code):
    (timeline,) = read(write_json(tmp_path / "run.json", called(output)))

    assert [(call.outcome, call.exit_code) for call in timeline.calls] == [(outcome, code)]


def test_a_call_has_a_command_a_path_or_arguments(tmp_path):
    messages = [
        *called("", "shell", command=["bash", "-lc", "make test"]),
        *called("", "shell", command=["ls", "my files"]),
        *called("", "str_replace_editor", command="view", path="cart.py"),
        *called("", "refund", order=7),
    ]

    (timeline,) = read(write_json(tmp_path / "run.json", messages))

    assert [call.action for call in timeline.calls] == [
        "make test",
        "ls 'my files'",
        "str_replace_editor cart.py",
        "refund order=7",
    ]


def test_responses_api_items_are_read(tmp_path):
    items = [
        user([{"type": "input_text", "text": "Build it."}]),
        {"type": "function_call", "call_id": "c", "name": "shell", "arguments": '{"cmd": "make"}'},
        {"type": "function_call_output", "call_id": "c", "output": "Exit code: 2"},
    ]

    (timeline,) = read(write_lines(tmp_path / "run.jsonl", *items))

    assert said(timeline) == ["Build it."]
    assert timeline.calls[0].exit_code == 2


def test_runs_that_begin_alike_stay_apart(tmp_path):
    opening = [user("Build it."), assistant("On it.")]
    runs = [
        {"messages": opening},
        {"messages": [user("Build it."), assistant("Building.")]},
        {"messages": opening, "id": 1},
        {"messages": opening, "id": 2},
        {"messages": [*opening, assistant("Done.")], "outcome": "succeeded"},
        {"messages": [*opening, assistant("Stuck.")], "outcome": "failed"},
    ]

    apart = [read(write_json(tmp_path / str(n) / "run.json", run))[0] for n, run in enumerate(runs)]
    together = read(write_lines(tmp_path / "runs.jsonl", runs[0], runs[0]))

    for timelines in (apart, together):
        ids = [id for timeline in timelines for id in (timeline.session.id, *event_ids(timeline))]
        assert len(ids) == len(set(ids))


def test_a_growing_list_keeps_its_ids(tmp_path):
    (part,) = read(write_json(tmp_path / "run.json", CHAT))
    (whole,) = read(write_json(tmp_path / "run.json", [*CHAT, user("Build it.")]))

    assert whole.session.id == part.session.id
    assert event_ids(whole)[:-1] == event_ids(part)
    assert said(whole) == ["Build it.", "Build it."]


def test_scripted_and_simulated_users_are_notes(tmp_path):
    runs = [{"messages": CHAT, "scripted": True}, {"traj": CHAT, "reward": 1.0, "info": {"task": "ANSWER"}}]

    timelines = read(write_json(tmp_path / "runs.json", runs))

    assert [(said(one), said(one, "note")) for one in timelines] == [([], ["Build it."])] * 2
    assert [one.session.outcome for one in timelines] == [None, "succeeded"]
    assert "ANSWER" not in repr(timelines)


def test_an_atif_trial_takes_its_outcome_from_the_verifier(tmp_path, fixtures):
    trajectory = json.loads((fixtures / "atif/contract.json").read_text())
    trajectory["steps"][3]["is_copied_context"] = True
    trajectory["subagent_trajectories"] = [{"steps": [{"source": "user", "message": "Look around."}]}]
    write(tmp_path / "verifier/reward.txt", "0\n")

    trial, child = read(write_json(tmp_path / "agent/trajectory.json", trajectory))

    assert trial.session.outcome == "failed"
    assert (said(trial), said(trial, "note")) == ([], ["Add a coupon field to the checkout."])
    assert (child.session.parent, said(child, "note")) == (trial.session.id, ["Look around."])


def test_a_timeline_reports_bad_lines_and_reads_the_rest(tmp_path):
    lines = [HEADER, {"kind": "user", "text": "Hi"}, {"kind": "call"}, {"kind": "human", "txt": "Hi"}]
    lines += [{"kind": "interruption"}, {**HEADER, "session": "run-8", "parent": "run-7"}]
    lines += [{"kind": "end", "outcome": "abandoned"}]
    problems = [f"line {number} is not an event" for number in (2, 3, 4)]

    first, second = read(write_lines(tmp_path / "runs.jsonl", *lines), problems=problems)

    assert [(event.kind, event.line) for event in first.events] == [("interruption", 5)]
    assert (second.session.parent, second.session.outcome) == ("run-7", "abandoned")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (json.dumps({"messages": CHAT, "outcome": "great"}), 'unknown "outcome"'),
        (json.dumps([{"role": "human", "content": "Hi"}]), "a role must be one of"),
        (json.dumps(CHAT)[:-20], "cut off"),
        (json.dumps({"messages": CHAT, "trajectory_format": "mini-swe-agent-1"}), "not a transcript"),
        (json.dumps({"schema_version": "ATIF-v2.0", "steps": []}), "only version 1"),
        (json.dumps({**HEADER, "hardwon_timeline": 2}), "upgrade hardwon"),
        (json.dumps({"hardwon_timeline": 1}), "session"),
        (json.dumps(HEADER, indent=2), "on one line"),
    ],
)
def test_what_cannot_be_read_names_its_cause(tmp_path, text, cause):
    with pytest.raises(UnreadableError, match=cause):
        read(write(tmp_path / "run.json", text))


def test_the_documented_examples_are_read(tmp_path, fixtures):
    page = (fixtures.parent / "docs/formats.md").read_text("utf-8")
    examples = re.findall(r"```jsonl?\n(.*?)```", page, re.DOTALL)

    timelines = [read(write(tmp_path / "example", example))[0] for example in examples]

    assert [(one.session.host, one.session.outcome, one.calls[-1].outcome) for one in timelines] == [
        ("timeline", "succeeded", "ok"),
        ("messages", "succeeded", "ok"),
    ]
