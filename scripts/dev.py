"""Sets up .venv, then runs the demo or the tests. It needs only Python: `python scripts/dev.py demo`."""

import hashlib
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def set_up(extra: str | None = None) -> None:
    wanted = f".[{extra}]" if extra else "."
    done = (
        VENV / f"installed-{hashlib.sha256(wanted.encode() + (ROOT / 'pyproject.toml').read_bytes()).hexdigest()[:12]}"
    )
    if not done.exists():
        print(f"Setting up {VENV} ...", file=sys.stderr)
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
        subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", "--editable", wanted], cwd=ROOT, check=True)
        done.touch()


def demo() -> None:
    """Distil the fixtures into a scratch folder, with no key and no network."""
    set_up()
    scratch = Path(tempfile.mkdtemp(prefix="hardwon-demo-"))
    (project := scratch / "shop").mkdir()
    places = ["--memory", scratch / "memory", "--project", project]
    transcripts = ROOT / "fixtures" / "claude-code" / "shop"
    print(f"Distilling {transcripts} into {scratch}", file=sys.stderr)
    print(f"Until you install it, `hardwon` below is {PYTHON.with_name('hardwon')}\n", file=sys.stderr)
    subprocess.run([PYTHON, "-m", "hardwon", "distill", transcripts, "--proposer", "local", *places], check=True)
    for rule in sorted(project.rglob("*.md")):
        print(f"\n{rule}\n\n{rule.read_text(encoding='utf-8')}")


def test(*arguments: str) -> None:
    set_up("test")
    subprocess.run([PYTHON, "-m", "pytest", *(arguments or ["-q", "-n", "auto"])], cwd=ROOT, check=True)


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (this script runs before anything has checked)
        sys.exit("hardwon needs Python 3.11 or later.")
    try:
        if sys.argv[1:] == ["demo"]:
            demo()
        elif sys.argv[1:2] == ["test"]:
            test(*sys.argv[2:])
        else:
            sys.exit("Usage: python scripts/dev.py demo | test [PYTEST ARGUMENTS]")
    except subprocess.CalledProcessError as failure:
        sys.exit(failure.returncode)


if __name__ == "__main__":
    main()
