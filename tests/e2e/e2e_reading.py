"""Real agents at work, read back. `make e2e` runs the e2e_*.py files; plain pytest does not."""

import os

from tests.e2e import scenario
from tests.e2e.record import record


def test_context_gives_the_reason_for_an_agents_edit(agent, project):
    project.loci("init", "--no-hooks")
    scenario.play(agent)
    assert project.git("log", "-1", "--format=%s") == scenario.COMMIT_MESSAGE
    if os.environ.get("RECORD"):
        record(agent)

    project.loci("index")

    for target, reason in [("net.py:2", "gateway"), ("retry.py:2", "retries spread out")]:
        memory = project.json("context", target)["memories"][0]
        assert reason in memory["exchange_core"]
        assert (memory["harness"], memory["match"]) == (agent.harness, "line")
        assert memory["commits"] == [project.git("rev-parse", "HEAD")]


def test_the_server_records_what_an_agent_sends(agent):
    """Tests of what we inject rest on this, and on a new session knowing nothing of the last."""
    agent.ask("The first session's prompt.", "The first reply.")
    (request, *_) = agent.ask("The second session's prompt.", "The second reply.")
    assert "The second session's prompt." in request.text
    assert "The first reply." not in request.text
