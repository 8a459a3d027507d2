import itertools
import json
import os
import subprocess
import time

import pytest

from gitmem.agent import hook as agent_hook
from gitmem.agent.prime import Briefer
from gitmem.cli.commands import hook as hook_command
from gitmem.git.repo import Repo
from gitmem.harnesses.base import load_harness
from gitmem.harnesses.reading import bash
from gitmem.hooks import agent_settings, agents, commands, failures
from gitmem.hooks.payload import changed_lines
from gitmem.hooks.queue import Queue
from gitmem.tell.render import CLOSING, OPENING, PREFACE
from gitmem.tell.select import count_tokens
from gitmem.workspace import Workspace
from tests.support.project import Project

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


def through_shell(project, moment, cwd=None, fields=None, **variables):
    done = subprocess.run(
        ["sh", "-c", agent_settings.command("claude", moment)],
        cwd=cwd or project.root,
        env=os.environ | variables,
        input=json.dumps({"session_id": "s1"} | (fields or {})).encode(),
        capture_output=True,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


def test_session_start_gives_the_briefing(project, remembered):
    project.loci("remember", "The gateway scales to zero.", "--pin")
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
        assert Queue(workspace.repo).wait(60) and workspace.journal.exchange_count() == 3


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
    odd = [
        {"tool_input": {"command": command}, "tool_response": [7, None], "prompt": 7}
        for command in [
            "cat '",
            "cd \0; cat a",
            "sed -n",
            "head -n 99999999999999 x",
            "git -C",
            "\ud800",
        ]
    ]
    odd += [{"tool_input": {"files": [1], "path": "a", "offset": "x", "view_range": [None]}}]
    odd += [{"prompt": '"NEAR( \ud800 *'}, {"tool_input": 7}]
    for fields, moment in itertools.product(odd, ["used", "prompt", "guard"]):
        assert told(project, moment, "gemini", **fields) == ""
    for words in ([], ["claude"], ["--new", "a", "b"], ["claude", "unheard-of"]):
        assert project.loci("hook", "agent", *words, stdin="{}").output == ""
    assert failures.last_failure(Repo(project.root)) is None


def test_a_failure_is_logged_and_a_slow_answer_given_up(project, remembered, monkeypatch):
    project.git("config", "loci.guard", "soon")
    assert told(project, "edit", "claude", tool_input=EDIT) == ""
    assert "loci.guard" in failures.last_failure(Repo(project.root)).message

    woken = []
    monkeypatch.setattr(hook_command, "_ANSWER_SECONDS", 1)
    monkeypatch.setattr(Briefer, "briefing", lambda _: time.sleep(60))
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


@pytest.mark.parametrize(
    "arguments",
    [
        {"file_path": "net.py", "offset": 1, "limit": 3},
        {"filePath": "net.py", "startLine": 1, "endLine": 2},
        {"command": "view", "path": "net.py", "view_range": [2, 3]},
        {"files": [{"path": "net.py", "start_line": 2, "end_line": 2}]},
        {"command": "sed -n '1,3p' net.py"},
        {"command": "cd . && nl -ba net.py | sed -n 2p"},
        {"commands": ["head -n 2 net.py"]},
    ],
)
def test_a_read_gets_the_reason_for_those_lines_alone(project, remembered, arguments):
    text = told(project, "use", tool_input=arguments)
    assert 'Why "net.py:timeout" is so:' in text and "gateway" in text and "vendor" not in text
    assert told(project, "edit", tool_input=EDIT) == ""


def test_code_with_no_stated_reason_and_unrelated_work_get_nothing(project, remembered):
    project.agent("Add a logger.", "Done.", {"log.py": "def logger():\n    return make_it()\n"})
    project.commit()
    project.loci("index")
    for arguments in ({"path": "log.py"}, {"command": "grep -n x net.py"}, {"command": "pytest"}):
        assert told(project, "used", tool_input=arguments, tool_response="1 failed") == ""
    assert told(project, "prompt", prompt="Fix the typo in the README.") == ""
    assert project.json("status")["told"]["times"] == 0


def test_a_reason_follows_its_lines_to_another_file_and_ends_with_them(project, remembered):
    project.commit("Split", {"net.py": RETRIES, "wait.py": f"import time\n\n\n{TIMEOUT}"})
    assert "lines 4-5" in told(project, "use", tool_input={"path": "wait.py"})
    assert "gateway" not in told(project, "use", session="2", tool_input={"path": "net.py"})
    project.commit("Rewrite", {"wait.py": TIMEOUT.replace(OLD, NEW)})
    assert told(project, "use", session="3", tool_input={"path": "wait.py"}) == ""


def test_a_prompt_gets_the_warning_or_decision_that_it_touches(project, remembered):
    reply = "Done.\nDropped: polling the gateway every second, since it got our address banned."
    project.agent("Speed up the wake-up.", reply, {"wake.py": "WAKE_MODE = 'webhook'\n"})
    project.commit()
    project.loci("index")
    project.loci("remember", "Sessions stay in SQLite, not Redis.", "--type", "decision")
    assert "banned" in told(project, "prompt", prompt="Try polling the gateway every second.")
    assert "not Redis" in told(project, "prompt", prompt="Move the sessions to Redis.")
    assert told(project, "prompt", prompt="Move the sessions to Redis.") == ""
    assert told(project, "prompt", session="2", prompt="Log the number of sessions.") == ""


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("cd . && ENV=prod make -j4 deploy", "", "VPN"),
        ("make test", "", ""),
        ("uv run pytest -x tests/", "", "database"),
        ("python -m pytest", "", "database"),
        ("echo make deploy; cat pytest.ini", "", ""),
        ("./serve", "Exit code 1\nlisten EADDRINUSE: :8080", "emulator"),
        ("./serve", "error: the keyring is locked for user ann", "Log in"),
        ("./serve", "Exit code 1\nerror: the port is closed", ""),
        ("./serve", "Exit code 0\nretried after EADDRINUSE", ""),
        ("cat serve.log", "error: EADDRINUSE", ""),
    ],
)
def test_a_command_or_its_error_gets_only_a_lesson_that_names_it(
    project, command, output, expected
):
    project.commit()
    project.loci("init", "--no-hooks")
    lessons = {
        "make deploy hangs without the VPN.": "gotcha",
        "Start the database before `pytest`.": "runbook",
        "EADDRINUSE means that the emulator is still up.": "gotcha",
        'Log in again if it says "keyring is locked".': "gotcha",
        "We chose make test over tox.": "decision",
    }
    for lesson, type in lessons.items():
        project.loci("remember", lesson, "--type", type)
    text = told(project, "used", tool_input={"command": command}, tool_response=output)
    assert expected in text and text.count("\n- [") == bool(expected)


@pytest.mark.parametrize(
    ("script", "programs"),
    [
        ("git -C api status && git push -f", ("git push",)),
        ("npm run build 2>&1 | tail -5", ("npm run build", "npm build")),
        ("sudo bash scripts/migrate.sh up", ("migrate.sh",)),
        ("cat > a.sh <<EOF\nterraform apply\nEOF", ()),
    ],
)
def test_programs_are_named_as_people_name_them(script, programs):
    assert commands.programs(bash.parse(script)) == programs


def test_a_session_is_told_only_so_much_and_status_counts_it(project):
    names = [f"part{number}.py" for number in range(agent_hook.MAX_IN_A_SESSION + 2)]
    project.commit("Start", {name: f"NAME = {name!r}\n" for name in names})
    project.loci("init", "--no-hooks")
    for name in names:
        project.loci("remember", f"Mind {name}.", "--at", name)
    texts = [told(project, "use", tool_input={"path": name}) for name in names]
    assert [bool(text) for text in texts] == [True] * agent_hook.MAX_IN_A_SESSION + [False] * 2

    counts = project.json("status")["told"]
    assert (counts["times"], counts["sessions"]) == (agent_hook.MAX_IN_A_SESSION, 1)
    assert counts["tokens"] == sum(count_tokens(text.strip()) for text in texts)
    latest = counts["latest"][0]
    assert latest["occasion"] == "read" and latest["memories"][0][:8] in texts[-3]
    assert f"{counts['times']} times" in project.loci("status").stdout


@pytest.mark.parametrize(("harness", "moment"), [("claude", "edit"), ("gemini", "guard")])
def test_the_guard_stops_an_edit_under_a_decision_once(project, remembered, harness, moment):
    project.loci(
        "remember", "The contract fixes the wait.", "--at", "net.py:timeout", "--type=decision"
    )
    project.loci("remember", "The vendor counts these.", "--at", "net.py:retries")

    def is_stopped(session, arguments):
        output = told(project, moment, harness, session, tool_input=arguments)
        return '"deny"' in output and "contract" in output

    assert not is_stopped("off", EDIT)
    project.git("config", "loci.guard", "true")
    elsewhere = EDIT | {"old_string": "attempts_allowed_by_vendor"}
    appending = {"file_path": "net.py", "content": f"{TIMEOUT}{RETRIES}MORE = 1\n"}
    assert [is_stopped("on", a) for a in (elsewhere, appending, EDIT, EDIT)] == [0, 0, 1, 0]
    assert is_stopped("other", {"file_path": "net.py", "content": RETRIES})


def test_hooks_work_in_a_folder_above_several_repositories(project, remembered):
    above = project.root.parent
    other = Project.create(above / "other")
    other.commit()
    other.loci("init", "--no-hooks")
    other.loci("remember", "Never log tokens.", "--pin")
    project.loci("remember", "Deploy on Mondays.", "--pin")

    briefing = json.loads(through_shell(project, "start", above))["hookSpecificOutput"]
    text = briefing["additionalContext"]
    assert "tokens" in text and "Mondays" in text and text.count("Dropped:") == 1
    path = f"{project.root.name}/net.py"
    read = through_shell(project, "use", above, {"tool_input": {"command": f"head -2 {path}"}})
    assert f"{path}:timeout" in read.decode() and b"gateway" in read
    elsewhere = {"tool_input": {"file_path": str(project.root / "net.py")}}
    assert through_shell(project, "use", other.root, elsewhere) == b""


def test_ask_why_asks_once_and_only_after_unexplained_changes(project, remembered, monkeypatch):
    monkeypatch.setattr(agent_hook, "wake_worker", lambda _: None)

    def asks(session, **fields):
        (path,) = (s.location for s in load_harness("claude").sessions() if session in s.location)
        output = told(project, "stop", "claude", session, transcript_path=path, **fields)
        return bool(output) and json.loads(output)["decision"] == "block"

    files = {"log.py": "def logger():\n    return make_it()\n"}
    bare = project.agent("Add a logger.", "Done.", files)
    assert not asks(bare)
    project.git("config", "loci.askWhy", "true")
    assert not asks(bare, stop_hook_active=True)
    assert not asks(bare, last_assistant_message="Why log.py: support cannot see failures")
    assert [asks(bare), asks(bare)] == [True, False]
    assert not asks(remembered) and not asks(project.agent("What is this?", "A client."))


def test_the_worker_brings_the_hooks_of_an_earlier_version_up_to_date(project, remembered, home):
    settings, script = home / ".claude/settings.json", home / agent_settings.SCRIPT
    current = json.loads(settings.read_text())
    hooks = {name: current["hooks"][name][:1] for name in ("SessionStart", "PreToolUse", "Stop")}
    settings.write_text(json.dumps({"hooks": hooks}))
    agents.renew()
    assert json.loads(settings.read_text()) == {"hooks": hooks}  # The user deleted the others.

    (receipt,) = script.parent.glob("claude-*.json")
    receipt.write_text(
        json.dumps({"repositories": json.loads(receipt.read_text())["repositories"]})
    )
    assert project.json("status")["agent_hooks"] == ["claude"]
    through_shell(project, "stop")
    assert Queue(Repo(project.root)).wait(60)
    assert json.loads(settings.read_text()) == current
