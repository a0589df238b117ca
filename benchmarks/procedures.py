"""What procedures add to a `distill` that has nothing to do, with a short history and with a long one.

python benchmarks/procedures.py
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import hardwon
from hardwon.procedures import history

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.runs import answer, edit, encode, timeline

SIZES = (100, 1000)
SKILL = {
    "routine": "p1",
    "title": "Check a change",
    "description": "Formats and tests a change.",
    "preconditions": ["Files have changed."],
    "steps": ["Run `ruff format <paths>`.", "Run `pytest`."],
}


def work(memory: hardwon.Memory, sessions: int, day: int) -> None:
    encode(memory, *(timeline(*[edit(), "ruff format src", "pytest"] * 5, day=day) for _ in range(sessions)))


def seconds(action: Callable[[], object], before: Callable[[], object] = lambda: None) -> float:
    taken = []
    for _ in range(5):
        before()
        history._parsed.clear()  # as in a new process
        start = time.perf_counter()
        action()
        taken.append(time.perf_counter() - start)
    return statistics.median(taken)


def measure(sessions: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        (project := Path(scratch, "project")).mkdir()
        with hardwon.Memory.open(Path(scratch, "memory"), project=project) as memory:
            work(memory, 5, day=0)
            answer(memory, skill={"skills": [SKILL]})
            memory.approve(memory.procedures.skills()[0].finding)
            work(memory, sessions, day=1)
            answer(memory)
            return {
                "status, for comparison": seconds(memory.status),
                "nothing new, local": seconds(lambda: memory.extract(proposer="local")),
                "nothing new, agent": seconds(lambda: memory.extract(proposer="agent")),
                "one new session, local": seconds(lambda: memory.extract(proposer="local"), lambda: work(memory, 1, 2)),
            }


if __name__ == "__main__":
    short, long = map(measure, SIZES)
    for case in short:
        print(f"{case}: {short[case] * 1000:.0f} ms, then {long[case] * 1000:.0f} ms ({long[case] / short[case]:.1f}x)")
