"""The transcripts that speed.py measures with."""

import itertools
import random
import re
import sys
from datetime import timedelta
from hashlib import sha256
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.claude_code import DAY_ZERO, Transcript

#: Each keeps its first group and changes its second: the end of a UUID, the start of a call's id, a year.
_IDS = (re.compile(rb"(-[0-9a-f]{4}-)([0-9a-f]{12})\b"), re.compile(rb"(toolu_)(\w{12})"))
_YEAR = re.compile(rb'("timestamp": ?")(\d{4})')
_SESSION = re.compile(rb'"sessionId": ?"[^"]*"')
_WORDS = ["".join(parts) for parts in itertools.product("bdfgklmnprtv", "aeiou", "lmnr", "bdkt", "aiou")]


def copy(content, number):
    """With other ids, and in other years, since an event without an id goes by its time. The size stays."""
    for ids in _IDS:
        content = ids.sub(lambda id: id[1] + sha256(b"%d %s" % (number, id[2])).hexdigest()[:12].encode(), content)
    return _YEAR.sub(lambda year: year[1] + b"%d" % (int(year[2]) - 4 * number), content)


def write_copies(data, folder, count):
    for path in sorted(data.rglob("*.jsonl")):
        content, name = path.read_bytes(), path.relative_to(data).as_posix()
        for number in range(count):
            target = folder / str(number) / copy(name.encode(), number).decode()
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(copy(content, number))


def write_joined(folder, target, size):
    """One session of `size` bytes: distinct copies of those in the folder, end to end."""
    paths = sorted(path for path in folder.rglob("*.jsonl") if not path.name.startswith("agent-"))
    with target.open("wb") as stream:
        for number, path in ((number, path) for number in itertools.count() for path in paths):
            content = _SESSION.sub(b'"sessionId":"long"', copy(path.read_bytes(), number))
            stream.write(content.rstrip(b"\n") + b"\n")
            if stream.tell() >= size:
                return


def lesson(number):
    """No two are alike, and all share some words."""
    first, second, third = random.Random(number).sample(_WORDS, 3)
    return f"Always run the {first} check before you change {second} or {third}."


def session(number, project, said):
    """An invented session of 24 events, one an hour."""
    chance = random.Random(number)
    transcript = Transcript(f"session-{number}", cwd=project, start=DAY_ZERO + timedelta(hours=number))
    for _ in range(3):
        name, other = chance.sample(_WORDS, 2)
        transcript.user(f"Change {name} so that the check of {other} passes.").agent(f"I will look at {name}.")
        transcript.read(f"src/{name}.py").bash(f"pytest tests/test_{other}.py", exit=1, output="1 failed")
        transcript.edit(f"src/{name}.py").bash(f"pytest tests/test_{other}.py", output="1 passed")
    transcript.agent("The check passes.").user(said).agent("Understood.")
    return transcript.bash("git status").bash("git diff").agent("All done.")
