import os

import pytest

from tests.e2e import scenario
from tests.e2e.model_server import ModelServer
from tests.harnesses.agents import AGENTS

CHOSEN = os.environ.get("AGENTS", "").split()


@pytest.fixture(
    params=[agent for agent in AGENTS if agent.name in CHOSEN or not CHOSEN],
    ids=lambda agent: agent.name,
)
def agent(request, project, home):
    """Each real agent in turn, in a project with one commit and a scripted model of its own."""
    project.commit("Start", scenario.FILES)
    with ModelServer() as server:
        yield request.param(project, home, server)
