"""`init --team`: the files of a new memory repository."""

import re
from pathlib import Path

from msgspec import Struct

from hardwon import files, git, templating
from hardwon.memory import config
from hardwon.model.errors import UsageError
from hardwon.team.copy import is_team_memory

PLACEHOLDER = "REPLACE-WITH-OWNER/hardwon@REPLACE-WITH-COMMIT"
WORKFLOW = ".github/workflows/hardwon.yml"
_TEMPLATES = {
    config.CONFIG_FILE: "config.toml.j2",
    "README.md": "README.md.j2",
    ".gitignore": "gitignore.j2",
    ".gitattributes": "gitattributes.j2",
    WORKFLOW: "workflow.yml.j2",
}


class Founded(Struct, kw_only=True):
    folder: str
    written: list[str] = []
    #: Files that were there already, and are as they were.
    kept: list[str] = []
    #: The workflow does not yet say where the action is.
    placeholder: bool = False


def found(folder: Path, action: str | None) -> Founded:
    if action and not re.fullmatch(r"\w[\w.-]*(?:/[\w.-]+)+@\w[\w./-]*", action, re.ASCII):
        raise UsageError("Write the action's place as OWNER/REPOSITORY@COMMIT.")
    if (settings := folder / config.CONFIG_FILE).exists() and not is_team_memory(settings):
        raise UsageError(f"{folder} has a {config.CONFIG_FILE} that is not a team's. Name an empty folder.")
    report = Founded(folder=str(folder))
    for name, template in _TEMPLATES.items():
        if (folder / name).exists():
            report.kept.append(name)
            continue
        text = templating.render(folder, "templates", f"team/{template}", action=action, placeholder=PLACEHOLDER)
        files.write(folder / name, text.encode())
        report.written.append(name)
    report.placeholder = PLACEHOLDER in files.read_text(folder / WORKFLOW)
    if not (folder / ".git").exists():
        git.ask(folder, "init", "--quiet", "--initial-branch=main")
    return report
