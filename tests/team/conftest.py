import pytest

from support import services
from support.team import Team


@pytest.fixture
def anthropic():
    with services.serve(services.Anthropic()) as service:
        yield service


@pytest.fixture
def team(tmp_path, home, anthropic):
    with services.serve(services.GitHub()) as github:
        team = Team(tmp_path, home, anthropic, github)
        with team.closing:
            yield team
