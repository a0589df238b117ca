"""Which step followed which, how those runs ended, and which of them are worth a model's look."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise

from msgspec import Struct

from hardwon.policy.procedures.workflows import Tally, Workflow

Edge = tuple[str, str]
#: Failed runs shown for one transition. Each comes with a successful one.
PAIRS = 2
#: The successful one is looked for among this many of the newest.
PEERS = 200


class Contrast(Struct):
    """Failed runs that took a transition, each beside the successful run that is most like it."""

    source: str
    target: str
    tally: Tally
    pairs: list[tuple[Workflow, Workflow]]


def traversals(runs: Iterable[Workflow]) -> dict[Edge, list[Workflow]]:
    """The runs that took each transition. A run counts once, however often it went that way."""
    taken = defaultdict(list)
    for run in runs:
        for edge in dict.fromkeys(pairwise(run.trace)):
            taken[edge].append(run)
    return dict(taken)


def counts(runs: Iterable[Workflow]) -> dict[Edge, Tally]:
    return {edge: Tally.of(taken) for edge, taken in traversals(runs).items()}


def suspicion(tally: Tally) -> tuple[bool, float]:
    """A sort key: transitions with only failures first, then by how surely they fail."""
    only_failures = tally.failed > 0 and not tally.succeeded
    return (not only_failures, -(tally.failed + 1) / (tally.known + 2))


def two_hops(start: str, edges: Sequence[Edge], width: int) -> Iterator[tuple[int, Edge]]:
    """The first `width` of `edges` that leave `start`, and those that leave where they lead."""
    first = [edge for edge in edges if edge[0] == start][:width]
    yield from ((1, edge) for edge in first)
    for _, reached in first:
        yield from ((2, edge) for edge in [edge for edge in edges if edge[0] == reached][:width])


def contrasts(runs: Sequence[Workflow]) -> Iterator[Contrast]:
    """The transitions that fail more often than the project's runs do, the most suspect first."""
    usual = Tally.of(runs).rate or 0.0
    succeeded: dict[str, list[Workflow]] = defaultdict(list)
    for run in runs:
        for name in set(run.trace) if run.outcome == "succeeded" else ():
            succeeded[name].append(run)
    features = {run.id: _features(run) for run in runs if run.outcome != "unknown"}

    def likeness(one: Workflow, other: Workflow) -> float:
        return len(features[one.id] & features[other.id]) / len(features[one.id] | features[other.id])

    shown: set[str] = set()
    taken = traversals(runs)
    for edge in sorted(taken, key=lambda edge: (suspicion(Tally.of(taken[edge])), edge)):
        tally = Tally.of(taken[edge])
        failed = [run for run in taken[edge] if run.outcome == "failed" and run.id not in shown][-PAIRS:]
        peers = (succeeded[edge[0]] or succeeded[edge[1]])[-PEERS:]
        if failed and peers and (tally.rate or 0.0) < usual:
            shown.update(run.id for run in failed)
            pairs = [(run, max(peers, key=partial(likeness, run))) for run in failed]
            yield Contrast(*edge, tally, pairs)


def _features(run: Workflow) -> set[str]:
    """What a run was about: its steps, and the words of its requests and calls."""
    said = (event.call.action if event.call else event.text for event in run.events if event.kind != "agent")
    return {*run.trace, *re.findall(r"\w{4,}", " ".join(said).casefold())}
