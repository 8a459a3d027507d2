"""Real agents with our hooks in their settings, and no git hooks to do the work for them."""

import shlex
import subprocess
import time
from pathlib import Path

import pytest

from gitmem.harnesses.base import load_harness
from gitmem.hooks import agents
from gitmem.hooks.queue import Queue
from gitmem.tell.render import OPENING, PREFACE, WHY_LINES
from gitmem.workspace import Workspace
from tests.e2e import scenario

BRIEFING = "This repository records why its code is so."
REASONS = 'Why "net.py:timeout" is so:'
ASKED = "For the repository's records"
WHY = "the load balancer drops connections that are idle for 35 seconds"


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
                assert Queue(workspace.repo).wait(60)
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
    assert BRIEFING in requests[agent.requests_before_briefing].text
    assert PREFACE in requests[-1].text and f"id {memory['id'][:8]}" in requests[-1].text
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


def commit(project):
    subprocess.run(["git", "commit", "-qam", "Change net.py"], cwd=project.root, check=True)


def require(agent, ability):
    if not getattr(agents.AgentHooks(agent.harness).spec, ability):
        pytest.skip("its hooks do not allow it")


def test_the_agent_is_told_at_the_right_moments_and_at_no_others(hooked, project):
    agent = hooked
    dropped = "polling the gateway every second, since the vendor banned our address"
    reply = f"Done.\n\n- **Why `net.py:timeout`:** {WHY}\n- **Dropped:** {dropped}"
    change = agent.edit("net.py", "    return 5", "    return 30")
    requests = agent.ask("Change the timeout.", *agent.read("net.py"), change, reply)
    assert WHY_LINES in requests[-1].text
    wait_for_exchanges(project, 1)
    commit(project)
    answer = project.json("context", "net.py:2")["answer"]
    assert WHY[1:] in answer["text"] and (answer["stated"], answer["source"]) == (True, "agent")
    project.loci("remember", "`uname` lies inside the sandbox.", "--type=gotcha")
    project.loci("remember", "EADDRINUSE means that the emulator is up.", "--type=gotcha")

    unrelated = agent.write("notes.txt", "Hello\n"), agent.shell("ls"), "Written."
    *_, last = agent.ask("Write a greeting in notes.txt.", *unrelated)
    assert PREFACE not in last.text and last.text.count(BRIEFING) == 1

    steps = [
        *(agent.read("net.py") or [agent.shell("cat net.py")]),
        agent.edit("net.py", "    return 30", "    return 60"),
        agent.shell("uname"),
        agent.shell("sh -c 'echo listen EADDRINUSE; exit 1'; ./absent"),
        "Done.",
    ]
    prompted, read, _, ran, failed = agent.ask("Try polling the gateway every second.", *steps)
    assert ("banned our address" in prompted.text) == agent.is_told_on_prompts
    # The request that the model answers with its edit.
    assert WHY[1:] not in prompted.text and WHY[1:] in read.text
    assert "lies inside" not in read.text and "lies inside" in ran.text
    assert "emulator" not in ran.text and ("emulator" in failed.text) == agent.is_told_on_failures
    assert failed.text.count(WHY[1:]) == 1

    wait_for_exchanges(project, 3)
    newest = project.json("recall")["sessions"][0]["memories"][0]
    exchange = project.json("show", newest["id"])["exchange"]
    assert exchange["prompt"] == "Try polling the gateway every second."
    assert "banned" not in str(exchange) and "emulator" not in str(exchange)


def test_ask_why_asks_once_and_the_reply_becomes_the_answer(hooked, project):
    require(hooked, "can_continue")
    project.git("config", "loci.askWhy", "true")
    change = hooked.edit("net.py", "    return 5", "    return 30")
    steps = *hooked.read("net.py"), change, "Done.", f"Why net.py:timeout: {WHY}"
    requests = hooked.ask("Change the timeout.", *steps)
    assert [ASKED in request.text for request in requests] == [False] * (len(steps) - 1) + [True]
    wait_for_exchanges(project, 1)
    commit(project)
    answer = project.json("context", "net.py:2")["answer"]
    assert WHY[1:] in answer["text"] and answer["stated"]
    exchange = project.json("show", answer["memory"])["exchange"]
    assert (exchange["prompt"], exchange["steering"]) == ("Change the timeout.", [])
    assert project.json("status")["exchanges"] == 1

    change = hooked.edit("net.py", "    return 30", "    return 60")
    steps = *hooked.read("net.py"), change, "Done.", "None"
    assert len(hooked.ask("Change it again.", *steps)) == len(steps)


def test_the_guard_stops_an_edit_once(hooked, project):
    require(hooked, "can_refuse")
    project.git("config", "loci.guard", "true")
    project.loci("remember", f"It is 5, as {WHY}.", "--at=net.py:timeout", "--type=decision")
    change = hooked.edit("net.py", "    return 5", "    return 30")
    steps = *hooked.read("net.py"), change, hooked.shell("cp net.py between.txt"), change, "Done."
    requests = hooked.ask("Change the timeout.", *steps)
    assert "stopped this edit once" in requests[-3].text and WHY in requests[-3].text
    assert "return 5" in project.read("between.txt") and "return 30" in project.read("net.py")
