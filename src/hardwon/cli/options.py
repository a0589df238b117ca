"""What the commands have in common."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hardwon.model.errors import UsageError

if TYPE_CHECKING:
    from hardwon.api.memory import Memory

# The groups of `--help`.
DAILY = "Every day"
DECIDE = "Decide"
STEPS = "One step at a time"
SET_UP = "Set up"
LOOK_BACK = "Look back"
PROCEDURES = "Procedures"
AGENTS = "For agents"
TEAM = "Team"
CARE = "Care of the memory"

MemoryDir = Annotated[
    Path | None,
    typer.Option("--memory", metavar="DIR", help="The memory. Default: HARDWON_MEMORY, or your own."),
]
ProjectDir = Annotated[
    Path | None,
    typer.Option("--project", metavar="DIR", help="Default: the repository around the working directory."),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask for confirmation.")]
#: For the commands that scripts call with `--yes` out of habit, and that ask nothing.
NeedlessYes = Annotated[bool, typer.Option("--yes", "-y", hidden=True)]
Id = Annotated[str, typer.Argument(metavar="ID", help="A finding's id, or the start of it.")]
Ids = Annotated[list[str], typer.Argument(metavar="ID", help="Findings' ids, or the start of each.")]


def open_memory(memory: Path | None, project: Path | None) -> "Memory":
    from hardwon.api.memory import Memory

    return Memory.open(memory, project=project)


def in_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def confirm(question: str, *, yes: bool) -> None:
    """Returns only if the person agrees. Without a terminal nothing prompts."""
    if yes:
        return
    if not in_terminal():
        raise UsageError(f"{question} Pass --yes to confirm.")
    typer.confirm(question, abort=True, err=True)
