"""A workflow is one run: the steps taken for one request, and how it ended."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from typing import Literal, Self

from msgspec import Struct

from hardwon.model.ids import digest
from hardwon.model.timeline import Event, Session, SessionOutcome, Timeline
from hardwon.policy.procedures.steps import Step, steps_of

Outcome = SessionOutcome | Literal["unknown"]
Shape = tuple[str, ...]
#: The longest block of steps whose repetition is taken for a retry, and the longest routine.
MAX_STEPS = 8


class Workflow(Struct, kw_only=True):
    #: The id of the event of its first step.
    id: str
    session: Session
    conversation: str
    request: str
    events: list[Event]
    steps: list[Step]
    #: Its steps without edits, repeats and retries.
    shape: Shape
    outcome: Outcome
    time: datetime | None

    @property
    def canonical_hash(self) -> str:
        return canonical_hash(self.shape)

    @property
    def trace(self) -> list[str]:
        """The names of its steps. A step taken several times in a row stands once."""
        names = [step.name for step in self.steps]
        return [name for at, name in enumerate(names) if not at or name != names[at - 1]]


class Tally(Struct, frozen=True):
    """How runs ended."""

    succeeded: int = 0
    failed: int = 0
    abandoned: int = 0
    unknown: int = 0

    @classmethod
    def of(cls, runs: Iterable[Workflow]) -> Self:
        return cls(**Counter[str](run.outcome for run in runs))

    @property
    def known(self) -> int:
        return self.succeeded + self.failed + self.abandoned

    @property
    def runs(self) -> int:
        return self.known + self.unknown

    @property
    def rate(self) -> float | None:
        """The share that succeeded, of the runs whose outcome is known."""
        return self.succeeded / self.known if self.known else None

    def __str__(self) -> str:
        counts = ((getattr(self, outcome), outcome) for outcome in self.__struct_fields__)
        return ", ".join(f"{count} {outcome}" for count, outcome in counts if count) or "no runs"


def canonical_hash(shape: Shape) -> str:
    return digest("workflow", shape)


def workflows(timelines: Iterable[Timeline], conversation: Callable[[str], str] = str) -> list[Workflow]:
    """Every run that took a step, oldest first. `conversation` gives a session's conversation."""
    found = [run for timeline in timelines for run in _runs(timeline, conversation(timeline.session.id))]
    # A fork copies calls with their ids. The copy that went furthest stands for the run.
    found.sort(key=lambda run: (len(run.steps), run.outcome != "unknown", run.session.id))
    distinct = {run.id: run for run in found}
    return sorted(distinct.values(), key=lambda run: (run.time.timestamp() if run.time else 0, run.id))


def _runs(timeline: Timeline, conversation: str) -> Iterator[Workflow]:
    session = timeline.session
    for events in [timeline.events] if session.outcome else _turns(timeline.events):
        if steps := [step for event in events for step in steps_of(event)]:
            yield Workflow(
                id=steps[0].event.id,
                session=session,
                conversation=conversation,
                request=next((event.text for event in events if event.kind in ("human", "note")), ""),
                events=events,
                steps=steps,
                shape=_shape(steps),
                outcome=session.outcome or _checked(steps),
                time=steps[-1].event.time or session.started,
            )


def _turns(events: Sequence[Event]) -> Iterator[list[Event]]:
    turn: list[Event] = []
    for event in events:
        if event.kind == "human" and turn:
            yield turn
            turn = []
        turn.append(event)
    yield turn


def _checked(steps: Sequence[Step]) -> Outcome:
    last = next((step.outcome for step in reversed(steps) if step.role == "check"), "unknown")
    return "succeeded" if last == "ok" else "failed" if last == "failed" else "unknown"


def _shape(steps: Sequence[Step]) -> Shape:
    shape: list[str] = []
    #: For a step that has just failed: how long the shape was then.
    retry_from: dict[str, int] = {}
    for step in steps:
        if step.role == "edit":
            continue
        if step.name in retry_from:
            del shape[retry_from[step.name] :]
        shape.append(step.name)
        for size in range(1, MAX_STEPS + 1):
            if shape[-size:] == shape[-2 * size : -size]:
                del shape[-size:]
                break
        if step.role != "lookup" or step.name in retry_from:
            retry_from.clear()
        if step.outcome == "failed":
            retry_from[step.name] = len(shape)
    return tuple(shape)
