"""What a tombstone takes from a stored line. It works on plain JSON, so that unknown fields survive."""

from collections.abc import Container
from typing import Any

#: Fields by which a line is, or belongs to, something that can be erased.
_OWNERS = ("id", "session", "event", "finding", "subject", "other")


def spare(line: dict[str, Any], erased: Container[str]) -> dict[str, Any] | None:
    """The line without what was erased, or None if nothing of it may stay."""
    if any(isinstance(owner := line.get(name), str) and owner in erased for name in _OWNERS):
        return None
    if evidence := line.get("evidence"):
        # An erased turn leaves the quotes that other findings took from it. An erased session does not.
        left = [cited for cited in evidence if cited.get("session") not in erased]
        return {**line, "evidence": left} if left else None
    return line
