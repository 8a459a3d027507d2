"""Real agents at work, read back. `make e2e` runs the e2e_*.py files; plain pytest does not."""

import os
import subprocess

import pytest

from gitmem.harnesses.base import load_harness
from tests.e2e import scenario
from tests.e2e.record import record, record_with_subagent
from tests.harnesses.agents import specimen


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


def test_a_subagents_task_is_not_the_users_words(agent, project, home):
    if not agent.delegate:
        pytest.skip("it has no subagent that we can drive")
    scenario.play_with_a_subagent(agent)
    if os.environ.get("RECORD"):
        record_with_subagent(agent)
    scenario.assert_delegated(specimen(agent.name, home).read_all(), project.root)


def test_the_server_records_what_an_agent_sends(agent):
    """Tests of what we inject rest on this, and on a new session knowing nothing of the last."""
    agent.ask("The first session's prompt.", "The first reply.")
    (request, *_) = agent.ask("The second session's prompt.", "The second reply.")
    assert "The second session's prompt." in request.text
    assert "The first reply." not in request.text


def test_claudes_auto_mode_edits_through_the_shell(agent, project):
    """The user commits: auto mode refuses to, without the safety check of its maker's server."""
    if agent.name != "claude":
        pytest.skip("only Claude Code has this mode")
    project.loci("init", "--no-hooks")
    agent.flags = ("--permission-mode", "auto")
    change = agent.shell("sed -i 's/5/cold_start_seconds + 10/' net.py")
    agent.ask(scenario.FIRST_PROMPT, change, scenario.FIRST_REPLY)
    # Not `project.git`, whose clock is not the agent's.
    subprocess.run(["git", "commit", "-qam", "Wait longer"], cwd=project.root, check=True)

    memory = project.json("context", "net.py:2")["memories"][0]
    assert "gateway" in memory["exchange_core"] and memory["match"] == "line"
    claude = load_harness("claude")
    (session,) = claude.sessions()
    (chunk,) = claude.Reader(session.location).read("")
    (edit,) = chunk.exchanges[0].edits
    assert (edit.added, edit.inferred) == (("    return cold_start_seconds + 10",), False)
