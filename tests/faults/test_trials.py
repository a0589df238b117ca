"""A few of each of the trials that benchmarks/faults.py makes by the hundred."""

import shutil
import sys
from random import Random

import pytest

if sys.platform != "linux":
    pytest.skip("needs fork, resource limits and /proc", allow_module_level=True)

from hardwon import HardwonError
from support.faults import fuzzing, limits, trials
from support.faults.stage import STEPS, staged

# The one other thread is the stand-in's, and the forks do not touch it.
pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


def each(name, cases):
    return pytest.mark.parametrize(name, cases, ids=[case.name for case in cases])


@pytest.fixture(scope="module")
def lived(tmp_path_factory):
    with staged(tmp_path_factory.mktemp("faults")) as stage:
        yield stage


@pytest.fixture
def stage(lived, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "not-a-key")
    return lived


@pytest.fixture
def random(request):
    return Random(request.node.name)


def test_the_steps_do_what_they_say(stage):
    assert all(stage.before(step) != stage.after(step) for step in STEPS)
    assert stage.before(STEPS[-1])["holds the leak"]
    assert not stage.after(STEPS[-1])["holds the leak"]


@each("step", STEPS)
def test_a_killed_step_can_be_taken_again(stage, random, step):
    trials.killed(stage, random, step)


def test_twenty_writers_at_once_pay_once_and_lose_nothing(stage, random):
    assert trials.writers(stage, random)["billed"] > 0


@each("step", STEPS[:3])
def test_a_step_that_cannot_write_can_be_taken_again(stage, random, step):
    trials.size_limit(stage, random, step)


def test_no_model_is_asked_while_the_disk_is_full(stage, monkeypatch):
    stage.rewind(trials.DISTILL)
    billed, full = stage.new_account(), shutil.disk_usage(stage.memory)._replace(free=4096)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: full)

    with pytest.raises(HardwonError, match="Make room"):
        stage.take(trials.DISTILL)

    assert billed() == 0


@each("step", STEPS[1::2])
def test_a_broken_index_is_built_again(stage, random, step):
    trials.broken_index(stage, random, step)


@each("step", STEPS[2::4])
def test_a_cut_ledger_file_comes_back_whole(stage, random, step):
    trials.cut_ledger(stage, random, step)


def test_transcripts_that_grow_are_read_once(stage, random):
    assert trials.growing(stage, random)["runs"] > 1


@each("excess", limits.EXCESSES)
def test_what_is_past_a_limit_is_refused_under_a_cap_on_memory(stage, random, excess):
    limits.refused(stage, random, excess)


@pytest.mark.parametrize("fuzz", [fuzzing.transcripts, fuzzing.own_files, fuzzing.answers, fuzzing.redaction])
def test_mangled_input_is_taken_or_refused(stage, random, fuzz):
    for _ in range(2):
        fuzz(stage, random)
