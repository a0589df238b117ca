"""A schema says what a tool can do. Whether it may is for the application to say."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class ToolPolicy:
    """Every tool is taken to have side effects, and needs approval for each call, unless it is named as read-only."""

    read_only: Collection[str] = ()
    #: Gets the tool's name and its checked arguments. Without it, only read-only tools run.
    approve: Callable[[str, dict[str, Any]], bool] | None = None

    def allows(self, tool: str, arguments: dict[str, Any]) -> bool:
        # Only True approves: "no", and the coroutine of an async function, are truthy too.
        return tool in self.read_only or (self.approve is not None and self.approve(tool, arguments) is True)
