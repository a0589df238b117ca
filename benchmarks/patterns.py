"""Looks for a regular expression in src that takes more than linear time. Exits 1 if it finds one.

python benchmarks/patterns.py [--seed N] [WORD]

Each pattern gets long repetitions of pieces of text that it nearly matches, by the methods with which its module uses
it. Four times the text may take eight times as long; a quadratic pattern takes sixteen.
"""

import argparse
import ast
import pkgutil
import re
import signal
import sys
import time
from importlib import import_module
from pathlib import Path
from random import Random
from re import _parser

import hardwon

SHORT, TEXTS = 4000, 400
ANCHORED = ("match", "fullmatch")
SCANNING = ("search", "findall", "finditer", "split", "sub")
ALPHABET = "a a0A_-./\\:=,;\"'`<>|@#$%^&*()[]{}!?\t\né"


def patterns():
    """Where each is, and how it is used: those that modules and their tables hold, and those written in a call."""
    for found in pkgutil.walk_packages(hardwon.__path__, "hardwon."):
        if found.name.endswith("__main__"):
            continue
        module = import_module(found.name)
        source = Path(module.__file__).read_text("utf-8")
        for name, value in vars(module).items():
            for pattern in compiled_in(value) if re.search(rf"^{name}\b", source, re.MULTILINE) else ():
                used = re.findall(rf"\b{name}\.({'|'.join(ANCHORED + SCANNING)})\b", source)
                yield from ((f"{found.name} {name}", pattern, method) for method in methods(used))
        for call in (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)):
            match call:
                case ast.Call(ast.Attribute(ast.Name("re"), method), [ast.Constant(text), *_]) if method != "escape":
                    if method != "compile" or not re.search(
                        r"^\w+ = re\.compile", source.splitlines()[call.lineno - 1]
                    ):
                        yield f"{found.name} line {call.lineno}", re.compile(text), methods([method])[0]


def compiled_in(value):
    if isinstance(value, re.Pattern):
        yield value
    elif isinstance(value, dict | tuple | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from compiled_in(item)


def methods(used):
    return sorted({method if method in ANCHORED else "findall" for method in used} or {"findall"})


def pieces(parsed, random):
    """A walk through the pattern: a piece of text for each of its parts."""
    for operator, value in parsed:
        match str(operator):
            case "LITERAL":
                yield chr(value)
            case "IN" | "ANY" | "NOT_LITERAL":
                one = re._compiler.compile(_parser.SubPattern(_parser.State(), [(operator, value)]))
                yield random.choice([each for each in ALPHABET if one.match(each)] or ["a"])
            case "BRANCH":
                yield from pieces(random.choice(value[1]), random)
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                for _ in range(min(value[1], value[0] + random.randrange(2))):
                    yield from pieces(value[2], random)
            case "SUBPATTERN" | "ASSERT":
                yield from pieces(value[-1], random)
            case "ATOMIC_GROUP":
                yield from pieces(value, random)


def near_misses(pattern, random):
    """A start, a part to repeat, and an end that spoils the match."""
    parsed = _parser.parse(pattern.pattern, pattern.flags)
    for _ in range(TEXTS):
        walk = list(pieces(parsed, random))
        cut = random.randint(0, len(walk))
        start = random.choice([0, max(0, cut - 1), max(0, cut - 2), random.randint(0, cut)])
        part = "".join(walk[start:cut]) + random.choice(["", "", random.choice(ALPHABET)])
        yield "".join(walk[:start]), part or " ", random.choice(["", "\0", "\n\0", "!"])


def seconds(pattern, method, shape, length, rounds=1):
    start, part, end = shape
    text = start + part * (length // len(part)) + end
    text = text.encode("latin-1", "replace") if isinstance(pattern.pattern, bytes) else text
    times = []
    for _ in range(rounds):
        started = time.process_time()
        getattr(pattern, method)(text)
        times.append(time.process_time() - started)
    return min(times)


def worst(pattern, method, random):
    """The text on which the pattern is slowest, and how many times longer four times as much of it takes."""
    shape = None
    signal.alarm(20)
    try:
        times = {}
        for shape in dict.fromkeys(near_misses(pattern, random)):
            times[shape] = seconds(pattern, method, shape, SHORT)
            if times[shape] > 0.05:
                break
        shape = max(times, key=times.get)
        short, long = (seconds(pattern, method, shape, length, 3) for length in (SHORT, 4 * SHORT))
        return shape, long / max(short, 1e-4)
    except KeyboardInterrupt:
        return shape, float("inf")
    finally:
        signal.alarm(0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("word", nargs="?", default="", help="only modules and names that hold it")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    chosen, slow = [each for each in patterns() if options.word in each[0]], 0
    for place, pattern, method in chosen:
        shape, growth = worst(pattern, method, Random(f"{options.seed} {pattern.pattern!a}"))
        if growth > 8:
            slow += 1
            print(f"{place}: {method} takes {growth:.0f} times as long on {shape}", flush=True)
    print(f"{len(chosen)} patterns, {slow} slower than linear")
    return int(slow > 0)


if __name__ == "__main__":
    sys.exit(main())
