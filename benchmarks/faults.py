"""Kills, crowds, starves and damages a memory, and checks what is left. Exits 1 if a trial fails. Needs fork.

python benchmarks/faults.py [--seed N] [--scale SHARE] [--disk FOLDER] [KIND...]
"""

import argparse
import sys
import tempfile
import time
import traceback
from collections import Counter
from itertools import cycle, islice
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.faults import fuzzing, limits, trials
from support.faults.stage import STEPS, staged

#: By name: the trial, how often it is made, and the steps or cases that it takes in turn.
KINDS = {
    "kill": (trials.killed, 200, (*STEPS, trials.DISTILL)),
    "writers": (trials.writers, 3, None),
    "size-limit": (trials.size_limit, 36, STEPS),
    "full-disk": (trials.full_disk, 40, (*STEPS, trials.DISTILL)),
    "index": (trials.broken_index, 63, STEPS),
    "ledger": (trials.cut_ledger, 28, STEPS[2:]),
    "growing": (trials.growing, 5, None),
    "limits": (limits.refused, len(limits.EXCESSES), limits.EXCESSES),
    "transcripts": (fuzzing.transcripts, 250, None),
    "own-files": (fuzzing.own_files, 300, None),
    "answers": (fuzzing.answers, 100, None),
    "redaction": (fuzzing.redaction, 100, None),
}


def run(stage, kind, seed, scale):
    trial, times, steps = KINDS[kind]
    counts, started = Counter(trials=0, failed=0), time.perf_counter()
    for number, step in enumerate(islice(cycle(steps or [None]), max(1, round(times * scale)))):
        counts["trials"] += 1
        try:
            counts.update(trial(stage, Random(f"{seed} {kind} {number}"), *([step] if step else [])))
        except Exception:
            counts["failed"] += 1
            print(f"{kind} {number} {step.name if step else ''}: {traceback.format_exc(-3)}", file=sys.stderr)
    figures = ", ".join(f"{name.replace('_', ' ')} {count}" for name, count in counts.items())
    print(f"{kind:<12}{figures} ({time.perf_counter() - started:.0f} s)", flush=True)
    return counts["failed"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=", ".join(KINDS))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scale", type=float, default=1, help="make this share of the trials")
    parser.add_argument("--disk", type=Path, help="a small file system of your own, which full-disk fills")
    options = parser.parse_args()
    kinds = options.kinds or [kind for kind in KINDS if options.disk or kind != "full-disk"]
    if unknown := set(kinds) - KINDS.keys():
        parser.error(f"no such kind: {', '.join(unknown)}")
    if "full-disk" in kinds and not (options.disk and options.disk.is_mount() and not any(options.disk.iterdir())):
        parser.error("full-disk needs --disk, with an empty file system mounted there")
    with tempfile.TemporaryDirectory() as scratch, staged(Path(scratch).resolve(), options.disk) as stage:
        return int(sum([run(stage, kind, options.seed, options.scale) for kind in kinds]) > 0)


if __name__ == "__main__":
    sys.exit(main())
