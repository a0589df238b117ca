"""The one way in and out of the memory's files."""

import shutil
import sqlite3
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import msgspec
from filelock import BaseFileLock, FileLock

from hardwon import files
from hardwon.memory import config, layout
from hardwon.memory.index import Index
from hardwon.memory.index.database import Database
from hardwon.memory.index.entries import decode
from hardwon.memory.index.index import spared
from hardwon.model.entry import UNSTAMPED, Entry, Link, Tombstone, now
from hardwon.model.settings import Settings
from hardwon.model.timeline import Event, Session, Timeline


class Store:
    def __init__(self, root: Path, settings: Settings) -> None:
        self.root = root
        self.local = root / "local"
        self.author = settings.author
        self._settings = settings

    @cached_property
    def lock(self) -> BaseFileLock:
        """Held, briefly, around reading the state and writing what follows from it."""
        return self._lock("write")

    @cached_property
    def work_lock(self) -> BaseFileLock:
        """Held while requests are claimed, paid for and answered. Take it before `lock`, never after."""
        return self._lock("work")

    @cached_property
    def index(self) -> Index:
        with self.lock:
            try:
                return self._open_index()
            except sqlite3.DatabaseError as error:
                if not is_damage(error):
                    raise
                Database(self.local).destroy()
                return self._open_index()

    def refresh(self) -> None:
        """See what other processes have written."""
        if "index" in self.__dict__:
            with self.lock:
                self.index.refresh()

    def close(self) -> None:
        if index := self.__dict__.pop("index", None):
            index.db.close()

    def discard_index(self) -> None:
        """The next use builds it again from the files."""
        with self.lock:
            self.close()
            Database(self.local).destroy()

    def record(self, project: str, entries: Sequence[Entry]) -> None:
        """Append entries as one file, or as two if some are personal. The shared one, with progress, is last."""
        with self.lock:
            index, written, header = self.index, [], self._header(project)
            for personal in (True, False):
                if lines := [_line(entry) for entry in entries if entry.personal == personal]:
                    header.audience = "personal" if personal else "projects"
                    written.append(layout.write(self.root, header, lines))
            index.add(written)

    def timeline(self, project: str, session: str) -> Timeline | None:
        """A session's segments as one episode."""
        facts: dict[str, object] = {}
        events: dict[str, Event] = {}
        segments = self.index.sessions.segments(project, session)
        erased = self.index.erased() if segments else set()
        for path, header in segments.items():
            facts |= msgspec.to_builtins(header.session)
            for line in spared(layout.read(self.root, path).lines, erased):
                if (event := decode(line, Event)) and _adds_to(events.get(event.id), event):
                    event.source = header.session.source if header.session else None
                    events[event.id] = event
        return Timeline(msgspec.convert(facts, Session), list(events.values())) if facts else None

    def add_episode(self, project: str, timeline: Timeline) -> int:
        """Store what is new in a timeline as a further segment. Returns how many events that was."""
        with self.lock:
            index, session = self.index, timeline.session
            erased = index.erased()
            if session.id in erased:
                return 0
            stored = self.timeline(project, session.id)
            known = {event.id: event for event in stored.events} if stored else {}
            new = [
                event for event in timeline.events if event.id not in erased and _adds_to(known.get(event.id), event)
            ]
            if new or not stored or session.outcome not in (None, stored.session.outcome):
                header = self._header(project)
                header.session, header.sequence = session, len(index.sessions.segments(project, session.id))
                index.add([layout.write(self.root, header, [msgspec.json.encode(event) for event in new])])
            return len(new)

    def record_links(self, project: str) -> None:
        """Put what the episodes show of conversations into the ledger, so that it alone suffices to count."""
        with self.lock:
            if links := self.index.sessions.unrecorded_links(project):
                self.record(project, [Link(sessions=pair) for pair in links])

    def erase(self, project: str, ids: Iterable[str], *, personal: bool = False) -> None:
        """Entries, events or sessions are gone for good: from the files, and from whatever brings them back."""
        with self.lock:
            self.record(project, [Tombstone(ids=sorted(ids), personal=personal)])
            self.purge()

    def purge(self) -> None:
        """Replace each file that holds something erased by one that does not."""
        with self.lock:
            erased = self.index.erased()
            for path in list(layout.paths(self.root)):
                stored = layout.read(self.root, path)
                if not (header := stored.header):
                    continue
                is_gone = header.session is not None and header.session.id in erased
                lines = [] if is_gone else list(spared(stored.lines, erased))
                if is_gone or lines != stored.lines:
                    if lines:
                        layout.write(self.root, header, lines)
                    (self.root / path).unlink()
            shutil.rmtree(self.local / "requests", ignore_errors=True)
            self.index.rebuild()
            self.index.db.compact()

    def _open_index(self) -> Index:
        db = Database(self.local)
        try:
            db.prepare()
            index = Index(self.root, db, self._settings)
            index.refresh()
        except BaseException:
            db.close()
            raise
        return index

    def _header(self, project: str) -> layout.Header:
        return layout.Header(
            format=layout.FORMAT,
            project=project,
            audience="projects",
            author=self.author,
            time=now(),
            lines=0,
        )

    def _lock(self, name: str) -> BaseFileLock:
        """The first lock makes the memory. Until then nothing is written, so a dry run leaves no trace."""
        files.make_folder(self.local, private=True)
        config.create(self.root, self.author)
        return FileLock(self.local / f"{name}.lock", mode=0o600, is_singleton=True)


def is_damage(error: sqlite3.DatabaseError) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _line(entry: Entry) -> bytes:
    return msgspec.json.encode(msgspec.structs.replace(entry, stamp=UNSTAMPED))


def _adds_to(known: Event | None, event: Event) -> bool:
    """An event is new, or is a call that was still running when it was stored."""
    if known is None:
        return True
    return bool(known.call and event.call and known.call.outcome == "unknown" != event.call.outcome)
