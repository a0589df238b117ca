"""Which command lines a guard stops. Hooks import this, so it imports nothing heavy."""

import posixpath
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from hardwon.policy import programs, shell


class Matcher(NamedTuple):
    """A guard's `details` hold these fields."""

    #: Any one of these: a program, its first operands and options that must be there, as in `git push -f`.
    #: Runners count, so that a guard against `pytest` can send the agent to `uv run pytest`.
    commands: Sequence[str]
    #: A command with one of these arguments is let through.
    unless: Sequence[str] = ()
    #: Relative to the project. The guard holds there and below.
    directory: str = ""

    def catches(self, line: str, cwd: str = "", root: str = "") -> bool:
        """`cwd` is where the line starts, relative to the project. `root` makes sense of an absolute `cd`."""
        return any(
            self._holds_in(posixpath.join(cwd, command.directory), root)
            and not any(_has(command.words[1:], argument) for argument in self.unless)
            and any(_is_instance(command.words, tuple(pattern.split())) for pattern in self.commands if pattern.strip())
            for command in shell.commands(line)
        )

    def _holds_in(self, folder: str, root: str) -> bool:
        own = posixpath.normpath(posixpath.join(root, self.directory))
        return not self.directory or f"{posixpath.normpath(posixpath.join(root, folder))}/".startswith(f"{own}/")


def matcher(details: dict[str, object]) -> Matcher | None:
    """None unless the details are a matcher's. They may come from a teammate's ledger."""
    commands, unless, directory = details.get("commands"), details.get("unless", []), details.get("directory", "")
    if not (isinstance(commands, list) and isinstance(unless, list) and isinstance(directory, str)):
        return None
    return Matcher([str(each) for each in commands], [str(each) for each in unless], directory)


def _is_instance(words: programs.Words, pattern: programs.Words) -> bool:
    operands = _operands(pattern[1:])
    return (
        programs.program(words[0]) == programs.program(pattern[0])
        and _operands(words[1:])[: len(operands)] == operands
        and all(_has(words[1:], argument) for argument in pattern[1:])
    )


def _operands(arguments: programs.Words) -> programs.Words:
    operands = []
    while arguments := programs.after_options(arguments, programs.VALUED):
        operands.append(arguments[0])
        arguments = arguments[1:]
    return tuple(operands)


def _has(arguments: programs.Words, wanted: str) -> bool:
    """`--mode=fast` has `--mode`, and `-rf` has `-f`."""
    if not wanted.startswith("-"):
        return wanted in arguments
    options = [word for word in takewhile(lambda word: word != "--", arguments) if word.startswith("-")]
    letters = {letter for option in options if option[1:].isalpha() for letter in option[1:]}
    is_short = wanted[1:].isalpha()
    return any(wanted in (option, option.partition("=")[0]) for option in options) or (
        is_short and letters.issuperset(wanted[1:])
    )
