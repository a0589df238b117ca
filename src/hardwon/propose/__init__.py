"""Packing, requests and proposers. Only here is a model called.

A **task** (`request.Task`) makes requests and turns their answers into ledger entries. A **proposer** is
whatever fills in the answers. Both are modules, named in the tables below and imported on demand, and they
meet at a `desk.Desk`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

from hardwon.model.errors import UsageError

if TYPE_CHECKING:
    from hardwon.propose.desk import Desk
    from hardwon.propose.request import Task

#: In the order in which a run takes them. The last two work on what the others found.
TASKS = {
    "propose": "hardwon.propose.proposing",
    "contrast": "hardwon.procedures.contrasting",
    "skill": "hardwon.procedures.writing",
    "reconcile": "hardwon.propose.reconciling",
    "recount": "hardwon.propose.recounting",
}
PROPOSERS = {
    "claude": "hardwon.propose.claude",
    "agent": "hardwon.propose.agent",
    "claude-cli": "hardwon.propose.claude_cli",
    "local": "hardwon.propose.local",
}


class Proposer(Protocol):
    def run(self, desk: "Desk") -> None:
        """Work through the desk's requests, and leave the account of it in `desk.report`."""


def task(name: str) -> "Task":
    return cast("Task", import_module(TASKS[name]))


def proposer(name: str) -> Proposer:
    if name not in PROPOSERS:
        raise UsageError(f"There is no proposer {name!r}. Choose one of {', '.join(PROPOSERS)}.")
    return cast(Proposer, import_module(PROPOSERS[name]))
