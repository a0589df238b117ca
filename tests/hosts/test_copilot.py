import json

import pytest

from hardwon.hosts import copilot, editors
from support.transcripts import event_ids, read, said, write, write_json, write_lines


def event(type, agent=None, **data):
    return {"type": type, "data": data, "agentId": agent}


def ran(id, tool, output, **arguments):
    return [
        event("tool.execution_start", toolCallId=id, toolName=tool, arguments=arguments),
        event("tool.execution_complete", toolCallId=id, success=True, result={"content": output}),
    ]


@pytest.fixture
def session(tmp_path):
    start = event("session.start", sessionId="s", context={"repository": "acme/shop", "branch": "main"})
    return lambda *events: read(write_lines(tmp_path / "events.jsonl", start, *events))


@pytest.fixture
def chat(fixtures):
    return json.loads((fixtures / "copilot/contract-chat.json").read_text("utf-8"))


def test_transcripts_are_found(tmp_path, monkeypatch):
    monkeypatch.setenv("COPILOT_HOME", str(tmp_path / "moved"))
    paths = [
        tmp_path / "moved/session-state/a/events.jsonl",
        tmp_path / "moved/session-state/b.jsonl",
        editors.user_folder("Code") / "workspaceStorage/1/chatSessions/c.json",
        editors.user_folder("Code - Insiders") / "globalStorage/emptyWindowChatSessions/d.jsonl",
    ]

    assert {write(path, "") for path in paths} == set(copilot.find([]))


@pytest.mark.parametrize(
    ("platform", "base"), [("linux", ".config"), ("darwin", "Library/Application Support"), ("win32", "")]
)
def test_each_system_has_its_own_folder(home, monkeypatch, platform, base):
    monkeypatch.setattr("sys.platform", platform)

    assert editors.user_folder("Code") == home / base / "Code/User"


def test_an_exit_code_can_come_late_but_not_from_the_output(session):
    done = ran("d", "bash", "no rule", command="make docs")
    done[1]["data"]["shellExecution"] = {"exitCode": 2}

    (timeline,) = session(
        *ran("a", "bash", "<command with shellId: 4 is still running after 30 seconds.>", command="make"),
        *ran("b", "read_bash", "broken\n<shellId: 4 completed with exit code 2>", shellId="4"),
        *ran("c", "bash", "<exited with exit code 1>\n<exited with exit code 0>", command="cat log"),
        *done,
    )

    assert [(call.outcome, call.error) for call in timeline.calls] == [
        ("failed", "broken"),
        ("ok", ""),
        ("ok", ""),
        ("failed", "no rule"),
    ]
    assert (timeline.session.remote, timeline.session.branch) == ("https://github.com/acme/shop", "main")


def test_a_refusal_is_no_failure_and_its_reason_is_typed(session):
    denial = {"kind": "denied-interactively-by-user", "feedback": "Never force."}

    (timeline,) = session(
        event("tool.execution_start", toolCallId="a", toolName="bash", arguments={"command": "git push -f"}),
        event("permission.completed", toolCallId="a", result=denial),
        event("tool.execution_complete", toolCallId="a", success=False),
        event("abort"),
    )

    assert (timeline.calls[0].outcome, said(timeline)) == ("rejected", ["Never force."])
    assert timeline.events[-1].kind == "interruption"


def test_subagents_and_autopilot_are_not_the_person(session):
    main, child = session(
        event("user.message", content="Go on.", isAutopilotContinuation=True),
        event("user.message", "helper", content="Search the code."),
    )

    assert main.events == []
    assert (said(child, "note"), child.session.parent) == (["Search the code."], "s")


def test_an_export_shares_its_events_with_the_stored_chat(tmp_path, chat):
    write_json(tmp_path / "workspaceStorage/1/workspace.json", {"folder": "file:///home/dev/shop"})
    log = write_lines(tmp_path / "workspaceStorage/1/chatSessions/a.jsonl", {"kind": 0, "v": chat})

    (stored,) = read(log)
    (exported,) = read(write_json(tmp_path / "export.json", {"requests": chat["requests"]}))

    assert stored.session.cwd == "/home/dev/shop"
    assert event_ids(exported) == event_ids(stored)


def test_changes_are_replayed(tmp_path, chat):
    changes = [
        {"kind": 0, "v": chat},
        {"kind": 2, "k": ["requests"], "i": 2, "v": [{"message": {"text": "Use uv."}}]},
        {"kind": 1, "k": ["requests", 9, "result"], "v": {}},
        {"kind": 3, "k": ["requests", 1, "response"]},
        {"kind": 1, "k": ["requests", 2, "modelState"], "v": {"value": 2}},
    ]

    (timeline,) = read(write_lines(tmp_path / "a.jsonl", *changes), problems=["line 3 changes"])

    assert [(event.kind, event.line) for event in timeline.events] == [
        ("human", 1),
        ("human", 2),
        ("interruption", 2),
    ]
    assert said(timeline)[1] == "Use uv."


def test_an_edit_is_one_call_and_a_skipped_command_is_rejected(tmp_path, chat):
    tool = {"kind": "toolInvocationSerialized", "isComplete": True}
    chat["requests"] = chat["requests"][:1]
    chat["requests"][0]["response"] = [
        {**tool, "toolId": "copilot_replaceString", "presentation": "hidden"},
        {"kind": "textEditGroup", "uri": {"path": "/shop/cart.py"}},
        {
            **tool,
            "toolId": "run_in_terminal",
            "isConfirmed": {"type": 5},
            "toolSpecificData": {"command": "ls"},
        },
    ]

    (timeline,) = read(write_json(tmp_path / "a.json", chat))

    assert [(call.action, call.outcome) for call in timeline.calls] == [
        ("edit /shop/cart.py", "ok"),
        ("ls", "rejected"),
    ]
