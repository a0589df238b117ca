"""Public samples, against counts made from the raw files without the readers' code."""

import json
import re
import sqlite3
from contextlib import closing

from support.transcripts import event_ids, read, said


def samples(folder, pattern):
    paths = sorted(folder.rglob(pattern))
    assert paths
    return paths


def lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def failures(timelines):
    return [call for timeline in timelines for call in timeline.calls if call.outcome == "failed"]


def test_tau_bench(shared_data):
    (path,) = samples(shared_data / "trajectories/sierra-research__tau-bench", "*.json")
    timelines = read(path)

    for run, timeline in zip(json.loads(path.read_bytes()), timelines, strict=True):
        results = [(m["name"], m["content"][:5] == "Error") for m in run["traj"] if m["role"] == "tool"]
        assert [(call.tool, call.outcome == "failed") for call in timeline.calls] == results
        assert timeline.session.outcome == ("succeeded" if run["reward"] else "failed")
        assert len(said(timeline, "note")) == sum(message["role"] == "user" for message in run["traj"])
        assert not timeline.human_turns
    ids = [id for timeline in timelines for id in (timeline.session.id, *event_ids(timeline))]
    assert len(ids) == len(set(ids))


def test_atif(shared_data):
    for path in samples(shared_data / "trajectories", "atif/*/*.json"):
        steps = json.loads(path.read_bytes())["steps"]
        timeline, *_ = read(path)

        assert len(timeline.human_turns) == sum(step["source"] == "user" for step in steps)
        assert len(timeline.calls) == sum(len(step.get("tool_calls", ())) for step in steps)
        assert not failures([timeline])


def test_cursor_transcripts(shared_data):
    for path in samples(shared_data / "cursor", "*.jsonl"):
        blocks = [(r["role"], b["type"]) for r in lines(path) if "role" in r for b in r["message"]["content"]]
        (timeline,) = read(path)

        assert len(timeline.human_turns) == (0 if "subagents" in path.parts else blocks.count(("user", "text")))
        assert len(timeline.calls) == sum(kind in ("tool_use", "tool_call") for _, kind in blocks)


def test_cursor_database(shared_data):
    (path,) = samples(shared_data / "cursor", "*.vscdb")
    query = "SELECT json_extract(value, '$.text') FROM cursorDiskKV WHERE json_extract(value, '$.type') = 1"
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
        prompts = [text for (text,) in database.execute(query)]

    assert said(*read(path)) == prompts


def test_specstory(shared_data):
    for path in samples(shared_data / "cursor", "*.md"):
        text = path.read_text("utf-8")
        openings = re.findall(r"^_\*\*User.*\s+(.*)", text, re.MULTILINE)
        typed = [line for line in openings if not line.startswith(("Fix this bug...", "For the code present"))]
        (timeline,) = read(path)

        assert [turn[:20].split()[0] for turn in said(timeline)] == [line[:20].split()[0] for line in typed]
        commands = re.findall(r"^(?:---|<details><summary>Tool use.*)\n\n```bash$", text, re.MULTILINE)
        assert sum(bool(call.command) for call in timeline.calls) == len(commands)


def test_copilot_events(shared_data):
    logs = {path: lines(path) for path in samples(shared_data / "copilot", "*.jsonl")}
    failed_commands = 0
    for path, records in logs.items():
        if "type" not in records[0]:
            continue
        prompts = [r["data"] for r in records if r["type"] == "user.message" and "agentId" not in r]
        ends = [r["data"] for r in records if r["type"] == "tool.execution_complete"]
        exits = [end for end in ends if re.search(r"exit code [1-9]\d*>\"", json.dumps(end.get("result")))]
        timelines = read(path)

        assert said(timelines[0]) == [p["content"].strip() for p in prompts if p["content"] and "source" not in p]
        assert len(failures(timelines)) == len(exits) + sum(not end["success"] for end in ends)
        assert sum(bool(call.exit_code) for call in failures(timelines)) == len(exits)
        failed_commands += len(exits)
    assert failed_commands


def test_vscode_chats(shared_data):
    chats = {path: json.loads(path.read_bytes())["requests"] for path in samples(shared_data / "copilot", "*.json")}
    for path in samples(shared_data / "copilot", "copilot_session*.jsonl"):
        snapshot, *changes = lines(path)
        added = [request for change in changes if change["k"] == ["requests"] for request in change["v"]]
        chats[path] = snapshot["v"]["requests"] + added

    for path, requests in chats.items():
        (timeline,) = read(path)

        assert said(timeline) == [r["message"]["text"].strip() for r in requests if "confirmation" not in r]
        assert len(failures([timeline])) == json.dumps(requests).count('"isError": true')
