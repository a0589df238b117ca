"""Public transcripts, with human turns and exit codes counted a second time, straight from the files."""

import json
import re
import sqlite3
from contextlib import closing

from support.transcripts import read


def lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def compare(paths, host, count):
    """`count` gives a file's number of human turns and its non-zero exit codes."""
    found, expected = {}, {}
    for path in paths:
        (timeline,) = read(path)
        assert timeline.session.host == host
        codes = sorted(call.exit_code for call in timeline.calls if call.exit_code and call.outcome == "failed")
        found[path.name] = len(timeline.human_turns), codes
        turns, codes = count(path)
        expected[path.name] = turns, sorted(codes)
    assert found == expected
    assert all(map(any, zip(*found.values(), strict=True)))


def count_codex(path):
    records = lines(path)
    items = [record.get("payload", record) for record in records]
    if "forked_from_id" in items[0]:
        items = items[next(n for n, item in enumerate(items) if "newly spawned" in str(item.get("output"))) :]
    # The reader takes prompts from the events, so take them from the model's side here.
    prompts = [
        item
        for item in items
        if item.get("role") == "user"
        and any(not re.match(r"<|# AGENTS|$", part.get("text", "")) for part in item["content"])
    ]
    by_person = records[0].get("payload", {}).get("source", "cli") in ("cli", "vscode")
    codes, processes, owners = {}, {}, {}
    for item in items:
        id, output = item.get("call_id"), str(item.get("output"))
        header = output.partition("\nOutput:")[0]
        if item.get("name") == "write_stdin":
            owners[id] = processes.get(json.loads(item["arguments"])["session_id"], id)
        elif item.get("type") == "exec_command_end":
            codes[id] = item["exit_code"]
        elif output.startswith('{"output"'):
            codes[id] = json.loads(output)["metadata"]["exit_code"]
        elif running := re.search(r"running with session ID (\d+)", header):
            processes[int(running[1])] = owners.get(id, id)
        elif exited := re.search(r"exited with code (-?\d+)", header):
            codes[owners.get(id, id)] = int(exited[1])
    return len(prompts) * by_person, filter(None, codes.values())


def count_opencode(path):
    if path.suffix == ".db":
        with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
            (parent,) = database.execute("SELECT parent_id FROM session").fetchone()
            (turns,) = database.execute("SELECT count(*) FROM message WHERE data LIKE '%\"user\"%'").fetchone()
            text = str(database.execute("SELECT data FROM part").fetchall())
        return 0 if parent else turns, map(int, re.findall(r'"exit":([1-9]\d*)', text))
    document = json.loads(path.read_bytes())
    if "messages" not in document:
        storage = path.parents[2]
        infos = [json.loads(file.read_bytes()) for file in storage.glob(f"message/{document['id']}/*")]
        parts = [[json.loads(file.read_bytes()) for file in storage.glob(f"part/{i['id']}/*")] for i in infos]
        document = {
            "info": document,
            "messages": [{"info": i, "parts": p} for i, p in zip(infos, parts, strict=True)],
        }
    turns = sum(
        any(p["type"] == "text" and not p.get("synthetic") and p["text"][0] != '"' for p in message["parts"])
        for message in document["messages"]
        if message["info"]["role"] == "user" and not document["info"].get("parentID")
    )
    return turns, map(int, re.findall(r'"exit": ([1-9]\d*)', json.dumps(document)))


def count_gemini(path):
    # What a log holds under `$set` only restates, so its own lines are enough.
    records = lines(path) if path.suffix == ".jsonl" else json.loads(path.read_bytes())["messages"]
    messages = {record["id"]: record for record in records if "id" in record}.values()
    openings = [message["content"][0].get("text", "<") for message in messages if message["type"] == "user"]
    results = str([call.get("result") for message in messages for call in message.get("toolCalls", [])])
    turns = sum(not opening.startswith(("<", "I ran the following")) for opening in openings)
    return turns, map(int, re.findall(r"Exit Code: ([1-9]\d*)", results))


def test_codex(shared_data):
    compare(shared_data.glob("codex/*/*.jsonl"), "codex", count_codex)


def test_opencode(shared_data):
    patterns = ("*/*.json", "*/*.db", "*/*/session/*/*.json")
    paths = [path for pattern in patterns for path in (shared_data / "opencode").glob(pattern)]

    compare(paths, "opencode", count_opencode)


def test_gemini(shared_data):
    compare(shared_data.glob("gemini/*/*.json*"), "gemini", count_gemini)
