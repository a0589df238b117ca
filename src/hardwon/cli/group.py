"""The top of the command line: a plain `--help` in groups, and a quick start."""

from typing import Any

from typer.core import TyperGroup

from hardwon.cli import options

#: In the order of `--help`.
HEADINGS = (
    options.DAILY,
    options.SET_UP,
    options.DECIDE,
    options.STEPS,
    options.LOOK_BACK,
    options.PROCEDURES,
    options.AGENTS,
    options.TEAM,
    options.CARE,
)


class Group(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for heading in HEADINGS:
            with formatter.section(heading):
                formatter.write_dl(
                    [
                        (name.ljust(width), (command.help or "").partition("\n\n")[0])
                        for name, command in self.commands.items()
                        if getattr(command, "rich_help_panel", None) == heading and not command.hidden
                    ]
                )

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        for command in (self, self.commands.get(args[0]) if args else None):
            for parameter in command.get_params(ctx) if command else ():
                if parameter.name in ("help", "memory", "project") and not parameter.required:
                    _convert_only_if_given(parameter)
        return super().parse_args(ctx, args)


def _convert_only_if_given(option: Any) -> None:
    """typer loads pydantic even to convert None, which would be a third of the time of `status`."""
    convert = option.process_value
    option.process_value = lambda ctx, value: None if value is None else convert(ctx, value)
