"""Lists that may be too long to show whole."""

from typing import Annotated

import typer

from hardwon.cli.output import say

Top = Annotated[int, typer.Option("--top", min=1, metavar="N", help="How many to show. --json has them all.")]


def rest(total: int, top: int, if_none: str) -> None:
    if not total:
        say(if_none)
    elif total > top:
        say(f"And {total - top:,} more: raise --top.", style="dim")
