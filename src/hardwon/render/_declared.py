"""What each host loads, until its own module says so."""

import json
import os
from contextlib import suppress
from pathlib import Path

from hardwon.hosts.loading import InstructionFile, Loading, RuleFolder, SkillFolder


def claude_code(root: Path) -> Loading:
    home = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    names = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
    own = {folder / name for folder in (root, *root.parents) for name in names} - {home / "CLAUDE.md"}
    return Loading(
        project=[
            RuleFolder(root / ".claude/rules"),
            InstructionFile(root / "AGENTS.md", unless=tuple(own), imports=True),
            InstructionFile(root / "CLAUDE.md", imports=True),
            InstructionFile(root / ".claude/CLAUDE.md", imports=True, writable=False),
            InstructionFile(root / "CLAUDE.local.md", imports=True, writable=False),
            SkillFolder(root / ".claude/skills"),
        ],
        user=[
            RuleFolder(home / "rules"),
            InstructionFile(home / "CLAUDE.md", imports=True),
            SkillFolder(home / "skills"),
        ],
    )


def codex(root: Path) -> Loading:
    def sources(folder: Path, skills: Path) -> list[InstructionFile | SkillFolder]:
        override = folder / "AGENTS.override.md"
        return [
            InstructionFile(folder / "AGENTS.md", unless=(override,), max_bytes=32 * 1024),
            InstructionFile(override, writable=override.exists(), max_bytes=32 * 1024),
            SkillFolder(skills / ".agents/skills"),
        ]

    home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    return Loading(project=sources(root, root), user=sources(home, Path.home()))


def opencode(root: Path) -> Loading:
    home = Path.home()
    own = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config") / "opencode/AGENTS.md"
    return Loading(
        project=[
            InstructionFile(root / "AGENTS.md"),
            InstructionFile(root / "CLAUDE.md", unless=(root / "AGENTS.md",)),
            *(SkillFolder(root / name / "skills") for name in (".agents", ".claude")),
        ],
        user=[
            InstructionFile(own),
            InstructionFile(home / ".claude/CLAUDE.md", unless=(own,)),
            *(SkillFolder(home / name / "skills") for name in (".agents", ".claude")),
        ],
    )


def cursor(root: Path) -> Loading:
    return Loading(
        project=[
            RuleFolder(root / ".cursor/rules", suffix=".mdc", template="cursor.mdc.j2"),
            InstructionFile(root / "AGENTS.md"),
            InstructionFile(root / ".cursorrules", writable=False),
            *(SkillFolder(root / name / "skills") for name in (".agents", ".claude")),
        ],
        # Cursor keeps a user's rules in its settings, not in files.
        user=[SkillFolder(Path.home() / name / "skills") for name in (".agents", ".claude")],
    )


def copilot(root: Path) -> Loading:
    def folder(path: Path) -> RuleFolder:
        return RuleFolder(path / "instructions", suffix=".instructions.md", template="copilot.md.j2")

    home = Path(os.environ.get("COPILOT_HOME") or Path.home() / ".copilot")
    return Loading(
        project=[
            folder(root / ".github"),
            RuleFolder(root / ".claude/rules"),
            InstructionFile(root / ".github/copilot-instructions.md", imports=True),
            InstructionFile(root / "AGENTS.md", imports=True),
            InstructionFile(root / "CLAUDE.md", imports=True),
            InstructionFile(root / "GEMINI.md"),
            *(SkillFolder(root / name / "skills") for name in (".agents", ".claude")),
        ],
        user=[
            folder(home),
            InstructionFile(home / "copilot-instructions.md"),
            SkillFolder(Path.home() / ".agents/skills"),
        ],
    )


def gemini(root: Path) -> Loading:
    home = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home())
    configured = []
    for folder in (home, root):
        with suppress(OSError, ValueError, LookupError, TypeError):
            configured = json.loads((folder / ".gemini/settings.json").read_bytes())["context"]["fileName"]
    # It adds to GEMINI.md. Other names are left out, or a cloned project could have hardwon write anywhere.
    names = ["GEMINI.md", "AGENTS.md"] if "AGENTS.md" in str(configured) else ["GEMINI.md"]
    return Loading(
        project=[
            *(InstructionFile(root / name, imports=True) for name in names),
            SkillFolder(root / ".agents/skills"),
        ],
        user=[
            InstructionFile(home / ".gemini/GEMINI.md", imports=True),
            SkillFolder(home / ".agents/skills"),
        ],
    )


DECLARED = {
    "claude-code": claude_code,
    "codex": codex,
    "copilot": copilot,
    "cursor": cursor,
    "gemini": gemini,
    "opencode": opencode,
}
