import pytest

from tests.support.team import Team


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path)


@pytest.fixture
def alice(team):
    return team.alice


@pytest.fixture
def bob(team):
    return team.join("bob")
