"""Files far past hardwon's limits. Each must be refused in words, by a process that could not hold it."""

import os
import resource
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import zstandard

from hardwon import HardwonError
from support.faults.stage import FIXTURES, STEPS, Step

MB = 2**20
#: Address space that the process may add to what it has when it begins.
CAP = 256 * MB
#: Such a file is sparse, so it costs no disk.
HUGE = 2048 * MB
DEEP = b"[" * 20_000


class Excess(NamedTuple):
    name: str
    #: Within the stage. What is not in the project or the memory is given to `encode` or `answer`.
    path: str
    start: bytes
    size: int | None
    refusal: str


def _sample(name, lines=None):
    return b"".join((FIXTURES / name).read_bytes().splitlines(keepends=True)[:lines])


def _bomb():
    compress = zstandard.ZstdCompressor().compress
    return compress(_sample("codex/contract.jsonl")) + compress(b"a" * MB) * (HUGE // MB)


CLAUDE, MESSAGES = _sample("claude-code/contract.jsonl"), b'{"messages": [{"role": "user", "content": '
EXCESSES = (
    Excess("a line", "t.jsonl", CLAUDE, HUGE, "longer than 64 MB"),
    Excess("a compressed line", "t.jsonl.zst", _bomb(), None, "longer than 64 MB"),
    Excess("a document", "t.json", _sample("atif/contract.json", -2), HUGE, "larger than 512 MB"),
    Excess("a document on one line", "t.json", MESSAGES + b'"a"}, "', HUGE, "larger than 512 MB"),
    Excess("an exported chat", "t.md", _sample("cursor/contract.md"), HUGE, "larger than 512 MB"),
    Excess("a plain chat", "t.txt", _sample("cursor/contract.txt"), HUGE, "larger than 512 MB"),
    Excess("a nested line", "t.jsonl", CLAUDE + b'{"a":' + DEEP + b"\n", None, "nested too deeply"),
    Excess("a nested document", "t.json", MESSAGES + b'"a"}], "a":' + DEEP, None, "nested too deeply"),
    Excess("an answer", "answer", b"{", 17 * MB, "larger than 16 MB"),
    Excess("a nested answer", "answer", DEEP, None, "nested too deeply"),
    Excess("settings", "memory/config.toml", b"#", HUGE, "larger than 16 MB"),
    Excess("long settings", "memory/config.toml", b"#" * MB, None, "longer than 262,144"),
    Excess("nested settings", "shop/.hardwon.toml", b"a = " + DEEP, None, "nested too deeply"),
    Excess("settings with a nested key", "shop/.hardwon.toml", b"a." * 20_000 + b"a = 1", None, "nested too deeply"),
    Excess("front matter", "shop/.claude/pms.local.md", b"---\n" + b"a" * MB + b"\n---", None, "longer than 65536"),
    Excess("a YAML alias", "shop/.claude/pms.local.md", b"---\na: &a [1]\nb: [*a, *a]\n---", None, "alias"),
    Excess("AGENTS.md", "shop/AGENTS.md", b"# Shop\n", HUGE, "larger than 16 MB"),
)


def refused(stage, random, excess):
    stage.rewind(STEPS[0])
    path, said = stage.folder / excess.path, stage.folder / "said"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(excess.start)
    os.truncate(path, excess.size or len(excess.start))

    def attempt():
        pages = int(Path("/proc/self/statm").read_text().split()[0])
        resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + CAP,) * 2)
        try:
            said.write_text(str(stage.take(Step(excess.name, lambda memory, ids: _offer(memory, path)))))
        except HardwonError as error:
            said.write_text(str(error))

    process = stage.fork(attempt)
    process.join()
    assert process.exitcode == 0
    assert excess.refusal in said.read_text(), said.read_text()[:500]
    return Counter()


def _offer(memory, path):
    if path.name == "answer":
        request, *_ = memory.distill(FIXTURES / "claude-code/contract.jsonl", proposer="agent").requests
        return memory.answer(request.id, path.read_bytes())
    return memory.encode(path).skipped if path.name.startswith("t.") else memory.remember("Be brief.").rendered.problems
