import json
import os
import subprocess
import time

import pytest

from gitmem.agent import hook as agent_hook
from gitmem.agent.evidence import CLOSING, OPENING, PREFACE
from gitmem.cli.commands import hook as hook_command
from gitmem.git.repo import Repo
from gitmem.hooks import agent_settings, failures, queue
from gitmem.hooks.payload import changed_lines
from gitmem.workspace import Workspace

TIMEOUT = "def timeout():\n    return cold_start_seconds + 10\n"
RETRIES = "\n\ndef retries():\n    return attempts_allowed_by_vendor\n"
OLD, NEW = "    return cold_start_seconds + 10", "    return 99"
PATCH = (
    f"*** Begin Patch\n*** Update File: net.py\n@@\n def timeout():\n-{OLD}\n+{NEW}\n*** End Patch"
)
EDIT = {"file_path": "net.py", "old_string": OLD, "new_string": NEW}


@pytest.fixture
def remembered(project):
    """Returns the session that wrote `timeout`."""
    project.commit("Start", {"README": "A project\n"})
    reason = "Raise the timeout because the gateway is slow to wake."
    session = project.agent(reason, "Done.", {"net.py": TIMEOUT})
    project.commit()
    project.agent("Cap retries because the vendor bans us.", "Done.", {"net.py": TIMEOUT + RETRIES})
    project.commit()
    project.loci("init", "--no-hooks", "--agent", "claude")
    return session


def told(project, moment, harness="pi", session="s1", **fields):
    stdin = json.dumps({"session_id": session} | fields)
    return project.loci("hook", "agent", harness, moment, stdin=stdin).stdout


def through_shell(project, moment, **variables):
    done = subprocess.run(
        ["sh", "-c", agent_settings.command("claude", moment)],
        cwd=project.root,
        env=os.environ | variables,
        input=json.dumps({"session_id": "s1"}).encode(),
        capture_output=True,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


def test_session_start_gives_the_briefing(project, remembered):
    output = json.loads(through_shell(project, "start"))
    text = project.loci("prime").stdout.strip()
    assert output == {
        "hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}
    }
    assert "gateway" in text


def test_the_end_of_a_turn_gets_it_indexed(project, remembered):
    project.agent("Why is the gateway slow?", "It scales to zero.")
    assert through_shell(project, "stop") == b""
    with Workspace(project.root) as workspace:
        assert queue.wait(workspace.repo, 60) and workspace.journal.exchange_count() == 3


def test_hooks_are_silent_where_they_are_not_wanted_or_cannot_run(project, remembered, home):
    assert through_shell(project, "start", LOCI_DISABLE="1") == b""
    assert through_shell(project, "start", GROK_HOOK_EVENT="session_start") == b""
    project.git("config", "loci.enabled", "false")
    assert through_shell(project, "start") == b"" and told(project, "start") == ""
    project.git("config", "loci.enabled", "true")

    script = home / agent_settings.SCRIPT
    (script.parent / "python").write_text("/bin/false\n")
    assert through_shell(project, "start") == b""
    (script.parent / "python").write_text(f"{home}/gone\n")
    assert through_shell(project, "start") == b""
    assert "which is gone" in project.loci("status").stderr
    script.unlink()
    assert through_shell(project, "start") == b""


def test_every_agents_edit_gets_the_reason_for_that_code_alone(project, remembered):
    before = [
        EDIT | {"file_path": str(project.root / "net.py")},
        {"file_path": "net.py", "edits": [{"old_string": OLD, "new_string": NEW}]},
        {"command": PATCH},
    ]
    after = [
        {"filePath": "net.py", "oldString": OLD, "newString": NEW},
        {"path": "net.py", "edits": [{"oldText": OLD, "newText": NEW}]},
        {"patchText": PATCH},
    ]
    texts = [told(project, "edit", session=str(i), tool_input=i) for i in before]
    project.write("net.py", (TIMEOUT.replace(OLD, NEW) + RETRIES).replace("\n", "\r\n").encode())
    texts += [told(project, "edited", session=str(i), toolInput=i) for i in after]
    for text in texts:
        assert text.startswith(f"{OPENING}\n{PREFACE}") and text.endswith(f"{CLOSING}\n")
        assert "gateway" in text and "vendor" not in text


def test_a_session_hears_a_reason_once(project, remembered):
    assert told(project, "edit", session=remembered, tool_input=EDIT) == ""
    assert "gateway" in told(project, "edit", tool_input=EDIT)
    told(project, "start", source="resume")
    whole_file = told(project, "edit", tool_input={"file_path": "net.py", "content": ""})
    assert "vendor" in whole_file and "gateway" not in whole_file
    assert told(project, "edit", tool_input=EDIT) == ""
    assert "gateway" in told(project, "edit", tool_input=EDIT, agent_id="helper")
    told(project, "start", source="compact")
    assert "gateway" in told(project, "edit", tool_input=EDIT)


def test_a_superseded_reason_is_not_passed_on(project, remembered):
    old = project.json("context", "net.py:2")["memories"][0]["id"]
    project.loci("remember", "The proxy needs the wait.", "--at", "net.py:2", "--supersedes", old)
    text = told(project, "edit", tool_input=EDIT)
    assert "proxy" in text and "gateway" not in text


def test_a_late_briefing_comes_once_and_again_after_compaction(project, remembered):
    moments = ["work", "work", "compacted", "work"]
    assert [bool(told(project, moment)) for moment in moments] == [True, False, False, True]


def test_nothing_that_an_agent_sends_makes_a_hook_fail(project, remembered):
    paths = ["new.py", "/etc/passwd", ".", "a\0b", "\ud800", "x" * 5000, 7]
    inputs = [json.dumps({"tool_input": {"path": path}}) for path in paths]
    for stdin in ["", "[]", "{", b"\xff", '{"tool_input": {"path": "a", "edits": [1]}}', *inputs]:
        assert project.loci("hook", "agent", "claude", "edit", stdin=stdin).output == ""
    for words in ([], ["claude"], ["--new", "a", "b"], ["claude", "unheard-of"]):
        assert project.loci("hook", "agent", *words, stdin="{}").output == ""
    assert failures.last_failure(Repo(project.root)) is None


def test_a_failure_is_logged_and_a_slow_answer_given_up(project, remembered, monkeypatch):
    project.git("config", "loci.halfLife", "soon")
    assert told(project, "start") == ""
    assert "loci.halfLife" in failures.last_failure(Repo(project.root)).message

    woken = []
    monkeypatch.setattr(hook_command, "_ANSWER_SECONDS", 1)
    monkeypatch.setattr(agent_hook, "_briefing", lambda _: time.sleep(60) or "late")
    monkeypatch.setattr(agent_hook, "wake_worker", woken.append)
    assert told(project, "start") == "" and woken


@pytest.mark.parametrize(
    ("here", "other", "lines"),
    [
        ("b\nc\nd", "b\nX\nd", (3, 3)),
        ("b\nc\n", "X\n", (2, 3)),
        ("c", "c\nX", (3, 3)),
        ("absent", "X", None),
        ("", "X", None),
    ],
)
def test_context_lines_of_an_edit_do_not_count(here, other, lines):
    assert changed_lines("a\nb\nc\nd\n", here, other) == lines
