import sqlite3
from contextlib import closing

import pytest

from hardwon.hosts import documents
from hardwon.model.errors import UnreadableError
from support.transcripts import write, write_database


def test_a_bom_and_half_a_surrogate_pair_are_tolerated(tmp_path):
    path = write(tmp_path / "chat.json", '\ufeff["cut \\ud83d"]')

    assert documents.load(path, list[str]) == ["cut ?"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("[[", "cut off"), ("{}", "unexpected shape"), ("[" * 100_000, "nested too deeply")],
    ids=["cut", "shape", "depth"],
)
def test_a_fault_is_named(tmp_path, text, cause):
    with pytest.raises(UnreadableError, match=cause):
        documents.load(write(tmp_path / "chat.json", text), list)


def test_a_document_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "MAX_DOCUMENT_BYTES", 2)

    with pytest.raises(UnreadableError, match="larger than"):
        documents.load(write(tmp_path / "chat.json", "[1]"), list)


def test_a_database_in_use_is_read_and_never_written(tmp_path):
    path = write_database(tmp_path / "a #1 100%.db", "PRAGMA journal_mode = WAL; CREATE TABLE t (x);")
    with closing(sqlite3.connect(path, isolation_level=None)) as host:
        host.execute("INSERT INTO t VALUES (1)")

        with documents.database(path) as database:
            assert database.execute("SELECT x FROM t").fetchall() == [(1,)]
        with pytest.raises(UnreadableError, match="readonly"), documents.database(path) as database:
            database.execute("DELETE FROM t")
