"""A project's runs, read from its episodes."""

from datetime import datetime

from hardwon.memory.index.sessions import SessionInfo
from hardwon.memory.workspace import Workspace
from hardwon.policy.procedures.workflows import Workflow, once_each, runs_in

#: Procedures are learned from this many of the newest sessions.
MAX_SESSIONS = 1000
#: The runs of the sessions read last, so that a server does not parse them again for every turn.
_parsed: dict[tuple[object, ...], list[Workflow]] = {}


def runs(workspace: Workspace, *, after: datetime | None = None) -> list[Workflow]:
    """Oldest first."""
    index, project = workspace.index, workspace.project.id
    erased = frozenset(index.erased())
    current = {}
    for info in index.sessions.all(project, limit=MAX_SESSIONS):
        if after is None or info.ended > after:
            # Files are immutable, so their names stand for what is in them.
            key = (workspace.store.root, info.conversation, erased, *index.sessions.segments(project, info.id))
            found = _parsed.get(key)
            current[key] = _runs_of(workspace, info) if found is None else found
    _parsed.clear()
    _parsed.update(current)
    return later(once_each(run for found in current.values() for run in found), after)


def later(runs: list[Workflow], after: datetime | None) -> list[Workflow]:
    return [run for run in runs if after is None or (run.time and run.time > after)]


def _runs_of(workspace: Workspace, info: SessionInfo) -> list[Workflow]:
    timeline = workspace.timeline(info.id)
    found = list(runs_in(timeline, info.conversation)) if timeline else []
    for run in found:
        run.time = run.time or info.ended
    return found
