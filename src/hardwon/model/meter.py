from typing import Protocol


class Meter(Protocol):
    """Told how far long work has come. The library prints nothing itself."""

    def __call__(self, what: str, done: int, total: int | None) -> None: ...


def silent(what: str, done: int, total: int | None) -> None:
    pass
