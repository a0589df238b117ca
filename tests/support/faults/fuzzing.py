"""Mangled input. Whatever it is, hardwon takes it or refuses it with a message."""

import json
import re
from collections import Counter
from contextlib import suppress

from hardwon import HardwonError
from hardwon.privacy import Redactor
from support.answers import answer_to
from support.faults.stage import FIXTURES, LATE, STEPS
from support.shop_story import SCRIPT
from support.transcripts import write_database

#: Put together here, so that no scanner takes it for a real one.
KEY = "ghp_" + "x7Kq2Lm9Vb4Nc8Rt1Yw5Ze3Ua6Hs0Jd2Pf9G"
ODD_VALUES = (
    *(b"null", b"true", b"[]", b"{}", b"[[null]]", b'""', b"-1", b"1e999", b"9" * 30, b"9" * 5000, b"nan"),
    *(rb'"\ud800"', rb'"\u0000"', b'"../.."', b'"/"', b'"0001-01-01T00:00:00+14:00"', b'"9999-12-31T23:59:59-14:00"'),
    *(b'"0001-01-01T00:00:00Z"', b'"9999-12-31T23:59:59Z"', b'"2026-03-01T09:00:00"', b'"' + b"a" * 5000 + b'"'),
    *(b"[" * depth + b"]" * depth for depth in (200, 900, 5000)),
)
ODD_BYTES = (
    b"\0",
    b"\xff",
    b"\xef\xbb\xbf",
    b"\r",
    b"\n",
    b'"',
    b"\\",
    b"```",
    b"---\n",
    b"<!--",
    b"{{",
    b"\xe2\x80\xa8",
)
VALUE = re.compile(rb'(?<=[:=\[]) ?("(?:[^"\\]|\\.)*+"|-?[\d.]+|true|false|null)')
SCRAPS = (
    *("password", "api_key", "token", "Bearer ", "Authorization: ", "https://u:p@h/", "-----BEGIN PRIVATE KEY-----"),
    *("[REDACTED]", "--password ", "export ", "Zx81kQp0Lw73Vn2B", "${X}", '"""', "\\n", '\\"', "é", "鍵", "🙂"),
    *" \t\r\n=:\"'`\\,;#|>[]{}()<-_.\0",
)
PMS_FILE = b'---\ntriggers:\n  stop: true\nprivacy:\n  custom_redaction_patterns: ["A-[0-9]+"]\nmin_sessions: 12\n---\n'
PROJECT_FILE = (
    b'[thresholds]\nstale_days = 90\nmin_sessions = 3\n[privacy]\nexclude = ["~/x/*"]\n[rules]\ntoken_budget = 90\n'
)


def mangled(content, random):
    for _ in range(random.choice([1, 1, 2, 4])):
        start, values = random.randint(0, len(content)), list(VALUE.finditer(content))
        end = min(len(content), start + int(2 ** random.uniform(0, 8)))
        if values and random.random() < 0.6:
            (start, end), new = random.choice(values).span(1), random.choice(ODD_VALUES)
        else:
            new = random.choice([b"", content[start:end] * 2, random.randbytes(end - start), random.choice(ODD_BYTES)])
        content = content[:start] + new + (content[end:] if random.random() < 0.95 else b"")
    return content


def transcripts(stage, random):
    """One mangled sample of every format, all the way to rule files, and then again."""
    stage.rewind(STEPS[0])
    (folder := stage.folder / "transcripts").mkdir()
    paths = []
    for number, sample in enumerate([*sorted(FIXTURES.glob("*/contract*")), random.choice(LATE)]):
        path = folder / f"{number}{sample.suffix.replace('.sql', '.db')}"
        clean = write_database(path, sample.read_text("utf-8")) if sample.suffix == ".sql" else sample
        path.write_bytes(mangled(clean.read_bytes(), random))
        paths.append(path)
    with stage.open() as memory:
        report = memory.distill(*paths, proposer="local")
        memory.extract(proposer="agent")
        assert not memory.care.validate(check=True).damaged
        assert memory.encode(*paths).new_events == 0
    return Counter(files=len(paths), reported=len({each.path for each in report.encoded.skipped}))


def own_files(stage, random):
    """One of the files that people edit is mangled."""
    stage.rewind(STEPS[3])
    (stage.project / ".claude" / "pms.local.md").write_bytes(PMS_FILE)
    (stage.project / ".hardwon.toml").write_bytes(PROJECT_FILE)
    path = random.choice(
        [stage.memory / "config.toml", *sorted(filter(lambda p: p.is_file(), stage.project.rglob("*")))]
    )
    path.write_bytes(mangled(path.read_bytes(), random))
    with suppress(HardwonError), stage.open() as memory:
        memory.adopt(id) if (id := next(iter(memory.synthesize().edited), None)) else memory.remember("Be brief.")
        memory.extract(proposer="agent")
        return Counter()
    return Counter(refused=1)


def answers(stage, random):
    """A request stays open until an answer to it is taken."""
    stage.rewind(STEPS[0])
    counts = Counter()
    with stage.open() as memory:
        for request in memory.distill(*LATE, proposer="agent").requests:
            counts["answers"] += 1
            try:
                memory.answer(request.id, mangled(json.dumps(answer_to(request.prompt, SCRIPT)).encode(), random))
            except HardwonError:
                counts["refused"] += 1
                assert request.id in [each.id for each in memory.extract(proposer="agent").requests]
        memory.extract(proposer="agent")
        assert not memory.care.validate(check=True).damaged
    return counts


def redaction(stage, random, texts=500):
    """Among any scraps of secrets and syntax, a key goes, whole or cut, and a second pass changes nothing."""
    redactor = Redactor()
    for _ in range(texts):
        before, after = ("".join(random.choices(SCRAPS, k=random.randrange(30))) for _ in range(2))
        text, limit = f"{before} {KEY} {after}", random.randint(20, 200)
        redacted, excerpt = redactor.text(text), redactor.excerpt(text, limit)
        assert not any(KEY[4:10] in each or KEY[-6:] in each for each in (redacted, excerpt)), ascii(text)
        assert len(excerpt) <= limit, ascii(text)
        assert redactor.text(redacted) == redacted, ascii(text)
    return Counter(texts=texts)
