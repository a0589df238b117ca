import pytest

from support.real_hosts import RealHost
from support.scripted_model import ScriptedModel


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def real_host(model, home, project):
    """`real_host("codex")` is that program, set to ask `model`. Skips without HARDWON_TEST_HOSTS."""
    return lambda name: RealHost(name, model, home, project)
