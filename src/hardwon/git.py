import subprocess
from pathlib import Path


def ask(folder: Path, *arguments: str) -> str:
    """What git prints. Empty if it fails or is not installed, since a project need not be a repository."""
    try:
        done = subprocess.run(
            ["git", "-c", "core.fsmonitor=false", *arguments],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=True,
        )
    except (OSError, subprocess.CalledProcessError):
        return ""
    return done.stdout.strip()
