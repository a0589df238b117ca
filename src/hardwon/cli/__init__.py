"""The command line: thin, over the public API. Each module holds one group of commands."""

import io
import sys
from importlib import import_module
from typing import Annotated

import typer

from hardwon.cli import output
from hardwon.model.errors import HardwonError, UsageError

#: In the order of `--help`.
MODULES = (
    "learning",
    "review",
    "findings",
    "deciding",
    "hooks",
    "proof",
    "reflection",
    "procedures",
    "sessions",
    "team",
    "care",
)


def build() -> typer.Typer:
    app = typer.Typer(
        name="hardwon",
        help="Never tell your agent twice: turns your sessions with coding agents into the rules they load.",
        epilog="Start with `hardwon distill`, then `hardwon review`.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_options)
    for name in MODULES:
        app.add_typer(import_module(f"hardwon.cli.{name}").app)
    return app


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A pipe on Windows would otherwise get a code page that cannot hold people's words.
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        build()(arguments, prog_name="hardwon")
    except (HardwonError, OSError) as error:
        output.say(f"Error: {error}", style="red")
        sys.exit(2 if isinstance(error, UsageError) else 1)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("hardwon"))
        raise typer.Exit


def _options(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Print the version.")] = False,
) -> None:
    pass
