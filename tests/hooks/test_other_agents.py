"""The hooks of agents whose settings are flat, or that also run Claude Code's hooks."""

import json
import os
import re
import subprocess

import pytest

from gitmem.harnesses.base import hook_specs
from gitmem.hooks import agent_settings

OLD, NEW = "    return cold_start_seconds + 10", "    return 99"
CURSOR = {"conversation_id": "c1", "generation_id": "g1", "cursor_version": "3.1.0"}
VSCODE = {
    "sessionId": "v1",
    "timestamp": "2026-12-25T10:00:00.000Z",
    "transcript_path": "/User/workspaceStorage/0a1b/GitHub.copilot-chat/transcripts/v1.jsonl",
}


@pytest.fixture
def hooked(project):
    project.commit("Start", {"README": "A project\n"})
    reason = "Raise the timeout because the gateway is slow to wake."
    project.agent(reason, "Done.", {"net.py": f"def timeout():\n{OLD}\n"})
    project.commit()
    project.loci("init", "--no-hooks", "--agent=claude", "--agent=cursor", "--agent=copilot")
    return project


def fire(name, event, fields, cwd, tool="", **variables):
    """Run the commands that an agent's settings hold for an event. Return their JSON answers."""
    with open(hook_specs()[name].path) as file:
        entries = json.load(file)["hooks"][event]
    answers = []
    for entry in entries:
        if tool and not re.fullmatch(entry.get("matcher", ".*"), tool):
            continue
        for handler in entry.get("hooks", [entry]):
            stdin = fields if isinstance(fields, bytes) else json.dumps(fields).encode()
            done = subprocess.run(
                ["sh", "-c", handler["command"]],
                cwd=cwd,
                env=os.environ | variables,
                input=stdin,
                capture_output=True,
            )
            assert (done.returncode, done.stderr) == (0, b"")
            answers += [json.loads(done.stdout)] if done.stdout else []
    return answers


def test_cursor_is_answered_once_and_from_its_own_folder(hooked, home):
    variables = {"CURSOR_PROJECT_DIR": str(hooked.root)}
    assert fire("claude", "SessionStart", CURSOR, hooked.root) == []
    (briefing,) = fire("cursor", "sessionStart", CURSOR, home / ".cursor", **variables)
    assert briefing["additional_context"] == hooked.loci("prime").stdout.strip()

    write = CURSOR | {"conversation_id": "c2", "tool_input": {"file_path": "net.py"}}
    assert fire("claude", "PreToolUse", write, hooked.root, "Write") == []
    (reason,) = fire("cursor", "postToolUse", write, home / ".cursor", "Write", **variables)
    assert "gateway" in reason["additional_context"]
    assert fire("cursor", "sessionStart", CURSOR, home, CURSOR_PROJECT_DIR="/gone") == []


def test_vscode_is_answered_once_although_it_ignores_matchers(hooked):
    search = VSCODE | {"tool_name": "list_code_usages", "tool_input": {"filePath": "net.py"}}
    assert fire("claude", "SessionStart", VSCODE, hooked.root) == []
    assert fire("claude", "PreToolUse", search, hooked.root) == []
    assert fire("copilot", "PostToolUse", search, hooked.root) == []

    hooked.write("net.py", f"def timeout():\n{NEW}\n")
    change = {"replacements": [{"filePath": "net.py", "oldString": OLD, "newString": NEW}]}
    edit = VSCODE | {"tool_name": "multi_replace_string_in_file", "tool_input": change}
    (answer,) = fire("copilot", "PostToolUse", edit, hooked.root)
    assert "gateway" in answer["hookSpecificOutput"]["additionalContext"]


def test_claude_code_is_answered_even_if_it_comes_to_date_its_input(hooked):
    fields = {"timestamp": "2026-12-25", "transcript_path": "/h/.claude/projects/-p/s.jsonl"}
    assert len(fire("claude", "SessionStart", fields, hooked.root)) == 1


def test_a_copilot_hook_never_fails(hooked, home):
    events = {event.name for event in hook_specs()["copilot"].events}
    assert not [answer for e in events - {"SessionStart"} for answer in broken(e, hooked.root)]
    (home / agent_settings.SCRIPT).with_name("python").write_text("/bin/false\n")
    assert not [answer for event in events for answer in broken(event, hooked.root)]
    (home / agent_settings.SCRIPT).unlink()
    assert not [answer for event in events for answer in broken(event, home)]


def broken(event, cwd):
    return fire("copilot", event, b"\xff{", cwd)


@pytest.mark.parametrize(
    "text",
    [
        None,
        "{}",
        '{"version": 1, "hooks": {}}',
        '{\r\n\t"version": 1,\r\n\t"hooks": {"stop": [{"command": "say done"}]}\r\n}\r\n',
        '{"hooks": { }}',
        '{"hooks": {"stop": []}}',
        '{"hooks": {"stop": [{"command": "say done"}]}}',
    ],
)
def test_removing_from_flat_settings_reverses_adding(text):
    spec = hook_specs()["cursor"]
    hooked, empties = agent_settings.with_entries(text, spec)
    assert "agent.sh cursor stop" in json.loads(hooked)["hooks"]["stop"][-1]["command"]
    assert agent_settings.our_entries(hooked, spec) == agent_settings.wanted_entries(spec)
    assert agent_settings.without_entries(hooked, spec, empties) == text


def test_the_version_stays_for_hooks_that_the_user_added_later():
    spec = hook_specs()["cursor"]
    hooked, empties = agent_settings.with_entries(None, spec)
    value = json.loads(hooked)
    value["hooks"]["stop"].append({"command": "mine"})
    left = agent_settings.without_entries(json.dumps(value), spec, empties)
    assert json.loads(left) == {"version": 1, "hooks": {"stop": [{"command": "mine"}]}}
