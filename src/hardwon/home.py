"""What the user's environment provides. The hook imports this, so it needs only what Python has loaded already."""

import os
import sys


def memory_home() -> str:
    """The memory's folder when `--memory` names none: HARDWON_MEMORY, else in the user's data folder."""
    if chosen := os.environ.get("HARDWON_MEMORY"):
        return os.path.abspath(os.path.expanduser(chosen))
    return default_memory()


def default_memory() -> str:
    return os.path.join(_data_folder(), "hardwon")


def pause_file(memory: str) -> str:
    """While it exists, capture is paused."""
    return os.path.join(memory, "local", "paused")


def api_key() -> str:
    """The key for the Anthropic API, or nothing."""
    return os.environ.get("ANTHROPIC_API_KEY", "").strip()


def _data_folder() -> str:
    if sys.platform == "win32":
        return os.environ.get("LOCALAPPDATA") or os.path.expanduser(r"~\AppData\Local")
    if sys.platform == "darwin":
        return os.path.expanduser("~/Library/Application Support")
    # The XDG specification says to ignore a relative path.
    chosen = os.environ.get("XDG_DATA_HOME", "")
    return chosen if os.path.isabs(chosen) else os.path.expanduser("~/.local/share")
