"""Removes secrets from text and nested values."""

import re
from collections.abc import Sequence
from typing import Any

MASK = "[REDACTED]"


class Redactor:
    def __init__(self, custom_patterns: Sequence[str] = (), *, enabled: bool = True) -> None:
        self._patterns = [re.compile(pattern) for pattern in custom_patterns] if enabled else []

    def text(self, text: str) -> str:
        for pattern in self._patterns:
            text = pattern.sub(MASK, text)
        return text

    def excerpt(self, text: str, limit: int) -> str:
        """Redact, then keep the start and the end within `limit` characters."""
        text = self.text(text)
        if len(text) <= limit:
            return text
        return f"{text[: limit * 2 // 3]} […] {text[-(limit // 3 - 5) :]}"

    def value(self, value: Any, limit: int | None = None) -> Any:
        """Redact every string in a JSON value, and cut each to `limit` characters."""
        if isinstance(value, dict):
            return {key: self.value(item, limit) for key, item in value.items()}
        if isinstance(value, list):
            return [self.value(item, limit) for item in value]
        if isinstance(value, str):
            return self.excerpt(value, limit) if limit else self.text(value)
        return value
