"""One trial of each kind of fault. Each asserts what must hold, and returns what is worth counting."""

import os
import resource
import shutil
import signal
import sys
import time
from collections import Counter
from functools import cache, partial
from itertools import count

from support.faults.stage import EARLY, PARALLEL, REFUSED, STEPS, Step

DISTILL = STEPS[1]
PATIENCE_SECONDS = 300


def killed(stage, random, step):
    """SIGKILL, in half of the trials by the clock, and in half just before a change to a file."""
    seconds, changes = _extent(stage, step)
    while True:
        stage.rewind(step)
        billed, recorded = stage.new_account(), stage.calls_recorded()
        if random.random() < 0.5:
            process = stage.start(step)
            process.join(random.uniform(0, seconds))
            process.kill()
        else:
            process = stage.start(step, partial(_before_change, partial(_die_at, random.randrange(changes))))
        if (code := _ended(process)) != 0:
            break
    assert code == -signal.SIGKILL
    return _recovers(stage, step, billed, recorded)


def size_limit(stage, random, step):
    """No file can grow past some size."""
    stage.rewind(step)
    billed, recorded = stage.new_account(), stage.calls_recorded()
    limit = int(2 ** random.uniform(14, 20))
    code = _ended(stage.start(step, partial(resource.setrlimit, resource.RLIMIT_FSIZE, (limit, limit))))
    assert code in (0, REFUSED)
    return _recovers(stage, step, billed, recorded) + Counter(refused=code == REFUSED)


def full_disk(stage, random, step):
    """The stage's own small disk is full from the start, or fills up just before some change to a file."""
    _, changes = _extent(stage, step)
    stage.rewind(step)
    billed, recorded = stage.new_account(), stage.calls_recorded()
    ballast, when = stage.folder.with_name("ballast"), random.choice([0, random.randrange(changes)])
    left = random.choice([0, int(2 ** random.uniform(12, 20))])

    def fill(number):
        if number == when:
            os.posix_fallocate(descriptor, 0, max(1, shutil.disk_usage(ballast).free - left))

    descriptor = os.open(ballast, os.O_CREAT | os.O_WRONLY)
    try:
        code = _ended(stage.start(step, partial(_before_change, fill)))
        # Trying again, as a hook would, must not go on paying for answers that cannot be kept.
        billed_again, recorded_again = stage.new_account(), stage.calls_recorded()
        assert _ended(stage.start(step)) in (0, REFUSED)
        assert billed_again() == stage.calls_recorded() - recorded_again
    finally:
        os.close(descriptor)
        ballast.unlink()
    assert code in (0, REFUSED)
    return _recovers(stage, step, billed, recorded + billed_again()) + Counter(refused=code == REFUSED)


def writers(stage, random, number=20):
    """At once: half distill the same transcripts with a model, and half remember a sentence of their own."""
    stage.rewind(STEPS[0])
    shutil.rmtree(stage.memory / "local")
    billed = stage.new_account()
    own = [f"Service {number} listens on port {8000 + number}." for number in range(number // 2)]
    steps = [Step(text, lambda memory, ids, text=text: memory.remember(text)) for text in own] + [DISTILL] * len(own)
    random.shuffle(steps)
    assert [_ended(process) for process in [stage.start(step) for step in steps]] == [0] * len(steps)

    view, alone = stage.view(), stage.after(DISTILL)
    assert view["findings"] == sorted(alone["findings"] + [(text, "active", 1, 1) for text in own])
    assert view["sessions, turns, calls, unread"] == alone["sessions, turns, calls, unread"]
    assert sorted(view["copies of each rule"]) == sorted(own)
    assert view["stamps"] == 2 * len(own) + 2  # in a folder and in a block, which has two marks of its own
    assert billed() == stage.calls_recorded()
    assert not stage.read_twice()
    return Counter(billed=billed())


def broken_index(stage, random, step):
    """The index is deleted, emptied, cut short or partly overwritten. The step runs as if it were not."""
    stage.rewind(step)
    [index] = stage.memory.glob("local/index-*.sqlite")
    content = bytearray(index.read_bytes())
    match random.choice(["deleted", "emptied", "cut", "header", "pages", "pages", "pages"]):
        case "deleted":
            index.unlink()
        case "emptied":
            index.write_bytes(b"")
        case "cut":
            index.write_bytes(content[: random.randrange(len(content))])
        case how:
            for page in [0] if how == "header" else random.sample(range(len(content) // 4096), random.randint(1, 5)):
                content[page * 4096 : (page + 1) * 4096] = random.choice([bytes(4096), random.randbytes(4096)])
            index.write_bytes(content)
    billed, recorded = stage.new_account(), stage.calls_recorded()
    stage.take(step)
    _same(stage.view(), stage.after(step))
    assert billed() == stage.calls_recorded() - recorded
    assert not stage.read_twice()
    return Counter()


def cut_ledger(stage, random, step):
    """A ledger file loses its end. Life goes on, and `validate` brings the file back byte for byte."""
    stage.rewind(step)
    path = random.choice(sorted(stage.memory.glob("p*/*/ledger/*/*.jsonl")))
    content = path.read_bytes()
    path.write_bytes(content[: random.randrange(len(content) - 1)])
    stage.new_account()
    with stage.open() as memory:
        memory.distill(*EARLY, proposer="claude")
        assert [damage.whole for damage in memory.care.validate().damaged] == [True]
    assert path.read_bytes() == content
    assert not stage.read_twice()
    stage.take(step)
    _same(stage.view(), stage.after(step))
    return Counter()


def growing(stage, random):
    """Another process appends to the transcripts, a few bytes at a time, while they are distilled again and again."""
    folder = stage.folder / "transcripts"
    distill = Step("distill", lambda memory, ids: memory.distill(folder, proposer="claude"))

    def append(*_):
        for source in EARLY:
            with source.open("rb") as whole, (folder / source.name).open("ab", buffering=0) as part:
                while part.write(whole.read(random.randint(1, 300))):
                    time.sleep(0.005)

    stage.rewind(STEPS[0])
    folder.mkdir()
    billed, host, runs = stage.new_account(), stage.start(Step("host", append)), 1
    while host.is_alive():
        stage.take(distill)
        runs += 1
    stage.take(distill)
    _same(stage.view(), stage.after(DISTILL))
    assert billed() == stage.calls_recorded()
    assert not stage.read_twice()
    return Counter(runs=runs)


def _recovers(stage, step, billed, recorded):
    """No file is damaged, nothing earlier is gone, and taking the step again ends where one clean run would."""
    with stage.open() as memory:
        assert not memory.care.validate(check=True).damaged
    lasting = set(stage.before(step)["findings"]) & set(stage.after(step)["findings"])
    assert lasting <= set(stage.view()["findings"])
    kept = stage.calls_recorded() - recorded
    billed_again = stage.new_account()
    stage.take(step)
    _same(stage.view(), stage.after(step))
    assert not stage.read_twice()
    assert stage.calls_recorded() == recorded + kept + billed_again()
    assert 0 <= billed() - kept <= PARALLEL
    return Counter(billed=billed() + billed_again(), lost_in_flight=billed() - kept)


def _same(view, expected):
    differences = {name: (seen, expected[name]) for name, seen in view.items() if seen != expected[name]}
    assert not differences, differences


@cache
def _extent(stage, step):
    """How many seconds a step takes, and how many changes to files."""
    stage.rewind(step)
    tally = stage.folder / "changes"
    descriptor, started = os.open(tally, os.O_CREAT | os.O_WRONLY), time.perf_counter()
    assert _ended(stage.start(step, partial(_before_change, lambda _: os.write(descriptor, b".")))) == 0
    os.close(descriptor)
    return time.perf_counter() - started, tally.stat().st_size


def _before_change(act):
    """Calls `act` with 0, 1, 2... before each file that this process opens to write, renames or removes."""
    numbers = count()

    def hook(event, arguments):
        if event in ("os.rename", "os.remove", "os.rmdir") or (event == "open" and arguments[2] & os.O_CREAT):
            act(next(numbers))

    sys.addaudithook(hook)


def _die_at(wanted, number):
    if number == wanted:
        os.kill(os.getpid(), signal.SIGKILL)


def _ended(process):
    process.join(PATIENCE_SECONDS)
    return process.exitcode
