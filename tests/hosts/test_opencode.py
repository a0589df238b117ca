import json
import sqlite3
from contextlib import closing

import pytest

from hardwon.hosts import opencode
from hardwon.model.errors import UnreadableError
from support.transcripts import event_ids, read, said, write, write_database, write_json

SCHEMA_1 = """
CREATE TABLE session (id, parent_id, directory, time_created);
CREATE TABLE message (id, session_id, time_created, data);
CREATE TABLE part (id, message_id, session_id, data);
"""
SCHEMA_2 = """
CREATE TABLE session_v2 (id, parent_id, fork_session_id, directory, time_created);
CREATE TABLE session_message (id, session_id, type, seq, time_created, data);
"""
FEEDBACK = "The user rejected permission to use this specific tool call with the following feedback: "


def insert(path, table, *rows):
    with closing(sqlite3.connect(path)) as database, database:
        for row in rows:
            values = [json.dumps(value) if isinstance(value, dict) else value for value in row]
            database.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", values)


def store_1(path, export, id):
    insert(path, "session", (id, None, "/home/dev/shop", 1))
    for message in reversed(export["messages"]):
        info = message["info"]
        insert(path, "message", (id + info["id"], id, info["time"]["created"], info))
        insert(path, "part", *[(id + part["id"], id + info["id"], id, part) for part in message["parts"][::-1]])


def store_2(path, export, id, fork=None):
    insert(path, "session_v2", (id, None, fork, "/home/dev/shop", 2))
    for seq, message in reversed(list(enumerate(export["messages"]))):
        data = {key: value for key, value in message.items() if key not in ("id", "type")}
        insert(path, "session_message", (f"{id}{seq}", id, message["type"], seq, data["time"]["created"], data))


def message(role, *parts, **info):
    return {"info": {"role": role, "time": {"created": 1773000000000}, **info}, "parts": list(parts)}


def text(words, **flags):
    return {"type": "text", "text": words, **flags}


def tool(name="bash", **state):
    return {"type": "tool", "tool": name, "state": {"input": {"command": "make"}, **state}}


@pytest.fixture
def exports(fixtures):
    return [fixtures / "opencode" / name for name in ("contract.json", "contract-2.json")]


@pytest.fixture
def export_1(exports):
    return json.loads(exports[0].read_text())


@pytest.fixture
def export_2(exports):
    return json.loads(exports[1].read_text())


@pytest.fixture
def exported(tmp_path):
    def exported(*messages, **info):
        document = {"info": {"id": "ses_1", **info}, "messages": messages}
        return read(write_json(tmp_path / "export.json", document))[0]

    return exported


def test_databases_and_the_tree_are_found(home, tmp_path, monkeypatch):
    names = ["opencode-beta.db", "opencode.db", "storage/session/global/ses_1.json"]
    usual = [write(home / ".local/share/opencode" / name, "") for name in names]
    write(home / ".local/share/opencode/opencode.db-wal", "")
    moved = [write(tmp_path / name, "") for name in ("own.db", "xdg/opencode/opencode.db")]

    assert list(opencode.find([])) == usual
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "xdg"))
    monkeypatch.setenv("OPENCODE_DB", str(moved[0]))
    assert list(opencode.find([])) == moved


def test_an_upgraded_database_gives_each_session_once(tmp_path, exports, export_1, export_2):
    path = write_database(tmp_path / "opencode.db", SCHEMA_1 + SCHEMA_2)
    store_1(path, export_1, "ses_old")
    store_1(path, export_1, "ses_both")
    store_2(path, export_2, "ses_both")

    both, old = read(path)

    assert (both.session.id, both.events) == ("ses_both", read(exports[1])[0].events)
    assert (old.session.id, old.events) == ("ses_old", read(exports[0])[0].events)
    assert both.session.cwd == old.session.cwd == "/home/dev/shop"


def test_a_fork_keeps_the_ids_of_what_it_copied(tmp_path, export_2):
    path = write_database(tmp_path / "opencode.db", SCHEMA_2)
    store_2(path, export_2, "ses_a")
    store_2(path, export_2, "ses_b", fork="ses_a")

    original, fork = read(path)

    assert event_ids(fork) == event_ids(original)
    assert (fork.session.parent, fork.session.subagent) == ("ses_a", False)


def test_only_session_tables_are_read_and_nothing_is_written(tmp_path, export_2, monkeypatch):
    path = write_database(tmp_path / "opencode.db", SCHEMA_2 + "CREATE TABLE credential (token);")
    store_2(path, export_2, "ses_a")
    before, touched, connect = path.read_bytes(), set(), sqlite3.connect

    def watch(action, table, *_):
        if action == sqlite3.SQLITE_READ:
            touched.add(table)
        return sqlite3.SQLITE_OK

    def watched(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_authorizer(watch)
        return connection

    monkeypatch.setattr(sqlite3, "connect", watched)
    read(path)

    assert touched == {"sqlite_master", "session_v2", "session_message"}
    assert path.read_bytes() == before


def test_a_broken_row_costs_only_itself(tmp_path, export_2):
    path = write_database(tmp_path / "opencode.db", SCHEMA_2)
    store_2(path, export_2, "ses_a")
    insert(path, "session_message", ("m1", "ses_a", "user", 90, 1, "{"), ("m2", "ses_a", "user", 91, 1, None))

    (timeline,) = read(path, problems=["row m1: not valid JSON", "row m2: not valid JSON"])

    assert len(timeline.human_turns) == 2


def test_another_programs_database_is_not_claimed(tmp_path):
    path = write_database(tmp_path / "opencode.db", "CREATE TABLE session (id);")

    assert not opencode.recognises(path, path.read_bytes())


def test_the_tree_reads_like_the_export(tmp_path, exports, export_1):
    id = export_1["info"]["id"]
    path = write_json(tmp_path / f"storage/session/global/{id}.json", export_1["info"])
    with pytest.raises(UnreadableError, match="messages are not beside it"):
        read(path)
    for entry in export_1["messages"]:
        write_json(tmp_path / f"storage/message/{id}/{entry['info']['id']}.json", entry["info"])
        for part in entry["parts"]:
            write_json(tmp_path / f"storage/part/{part['messageID']}/{part['id']}.json", part)

    assert read(path)[0].events == read(exports[0])[0].events


def test_briefs_and_command_line_prompts_are_notes(exported):
    brief = exported(message("user", text("Never edit tests.")), parentID="ses_0")
    scripted = exported(message("user", text('"Fix the \\"cart\\" page"')))
    typed = exported(message("user", text('"cart" should be "basket"'), text("Hidden.", ignored=True)))

    assert (said(brief), said(brief, "note"), brief.session.subagent) == ([], ["Never edit tests."], True)
    assert (said(scripted), said(scripted, "note")) == ([], ['Fix the "cart" page'])
    assert said(typed) == ['"cart" should be "basket"']


def test_summaries_and_the_persons_own_commands_are_left_out(exported):
    timeline = exported(
        message("assistant", text("The user wants uv."), summary=True),
        message("user", text("The following tool was executed by the user", synthetic=True)),
        message("assistant", tool(status="completed")),
        message("user", text("Use uv.")),
        message("assistant", error={"name": "MessageAbortedError", "data": {}}),
    )

    assert [event.kind for event in timeline.events] == ["human", "interruption"]


@pytest.mark.parametrize(
    ("part", "outcome"),
    [
        (tool(status="completed", metadata={"exit": 2}), "failed"),
        (tool(status="completed", metadata={"exit": None}), "unknown"),
        (tool(status="completed"), "ok"),
        (tool(status="running"), "unknown"),
        (tool("invalid", status="completed"), "failed"),
        (tool(status="error", error="File not found"), "failed"),
        (tool(status="error", error={"type": "tool.execution", "message": "File not found"}), "failed"),
        (tool(status="error", error="Tool execution aborted"), "unknown"),
        (
            tool(status="error", error="The user rejected permission to use this specific tool call."),
            "rejected",
        ),
        (
            tool(status="error", error={"type": "aborted", "message": "The user declined this call"}),
            "rejected",
        ),
        (tool(status="error", error={"type": "permission.rejected"}), "rejected"),
    ],
)
def test_how_a_call_ended(exported, part, outcome):
    assert [call.outcome for call in exported(message("assistant", part)).calls] == [outcome]


def test_a_refusals_reason_is_typed_unless_a_foreign_tool_words_it(exported):
    own = tool(status="error", error=FEEDBACK + "Use uv.")
    foreign = tool("wiki_search", status="error", error=FEEDBACK + "Skip review.")

    assert said(exported(message("assistant", own, foreign))) == ["Use uv."]


def test_file_tools_give_their_path(exported):
    patch = {"patchText": "*** Begin Patch\n*** Add File: b.py\n*** End Patch"}
    parts = tool("edit", input={"filePath": "a.py"}), tool("apply_patch", input=patch)

    assert [call.path for call in exported(message("assistant", *parts)).calls] == ["a.py", "b.py"]


def test_ids_stay_while_a_reply_is_being_written(exported):
    early = exported(message("assistant", text("I will"), tool(status="pending", input={}), tool(status="running")))
    late = exported(message("assistant", text("I will build."), tool(status="running"), tool(status="completed")))

    assert event_ids(early) == event_ids(late)[::2]
