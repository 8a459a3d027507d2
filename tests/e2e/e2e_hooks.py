"""Real agents with our hooks in their settings, and no git hooks to do the work for them."""

import shlex
import subprocess
import time
from pathlib import Path

import pytest

from gitmem.agent.evidence import OPENING, PREFACE
from gitmem.harnesses.base import load_harness
from gitmem.hooks import agents, queue
from gitmem.workspace import Workspace
from tests.e2e import scenario

BRIEFING = "`git loci recall` lists earlier sessions"
REASONS = 'Why "net.py:timeout" is so:'


@pytest.fixture
def hooked(agent, project):
    if agent.hook_flags is None:
        pytest.skip("its hooks can be trusted only at a terminal")
    # All of them, since some agents also run what they find in others' settings.
    project.loci("init", "--no-hooks", *(f"--agent={name}" for name in agents.hook_specs()))
    agent.flags = (*agent.flags, *agent.hook_flags)
    return agent


def wait_for_exchanges(project, count):
    """Watch the journal itself: a query would read the transcript, hook or no hook."""
    with Workspace(project.root) as workspace:
        for _ in range(300):
            if workspace.journal.exchange_count() == count:
                assert queue.wait(workspace.repo, 60)
                return
            time.sleep(0.1)
    pytest.fail("the end of the turn queued no index")


def test_one_sessions_reason_reaches_the_next(hooked, project):
    agent = hooked
    change = agent.edit("net.py", "    return 5", "\n".join(scenario.NEW_LINES))
    agent.ask(scenario.FIRST_PROMPT, *agent.read("net.py"), change, scenario.FIRST_REPLY)
    wait_for_exchanges(project, 1)

    # Not `project.git`, whose clock is not the agent's.
    subprocess.run(["git", "commit", "-qam", scenario.COMMIT_MESSAGE], cwd=project.root, check=True)
    memory = project.json("context", "net.py:2")["memories"][0]
    assert "gateway" in memory["exchange_core"]
    assert memory["commits"] == [project.git("rev-parse", "HEAD")]

    requests = agent.ask(
        "Wait a little longer.",
        *agent.read("net.py"),
        agent.edit("net.py", scenario.NEW_LINES[0], "    cold_start_seconds = 25"),
        agent.edit("net.py", scenario.NEW_LINES[1], "    return cold_start_seconds + 15"),
        "It now waits 40 seconds.",
    )
    briefed = requests[agent.requests_before_briefing].text
    assert PREFACE in briefed and BRIEFING in briefed and f"id {memory['id'][:8]}" in briefed
    assert requests[-1].text.count(BRIEFING) == 1
    assert REASONS in requests[-2].text and requests[-1].text.count(REASONS) == 1

    wait_for_exchanges(project, 2)
    newest, oldest = project.json("recall")["sessions"]
    assert newest["files_touched"] == ["net.py"]
    exchange = project.json("show", newest["memories"][0]["id"])["exchange"]
    assert exchange["prompt"] == "Wait a little longer."
    assert OPENING not in str(exchange) and "gateway" not in str(exchange)

    if agent.resume_flags is None:
        return
    _, *resume = shlex.split(oldest["resume"])
    (request, *_) = agent.ask("Where were we?", "At the timeout.", flags=resume)
    assert scenario.NEW_LINES[1] in request.text and "cold_start_seconds = 25" not in request.text


def test_the_briefing_is_renewed_after_compaction(hooked, project):
    if hooked.name != "claude":
        pytest.skip("only Claude Code is driven to compact")
    hooked.ask(scenario.FIRST_PROMPT, scenario.FIRST_REPLY)
    hooked.ask("/compact", "<summary>We spoke of the timeout.</summary>", resume=True)
    (session,) = load_harness("claude").sessions()
    after = Path(session.location).read_text().partition("compact_boundary")[2]
    assert "SessionStart:compact" in after and BRIEFING in after
