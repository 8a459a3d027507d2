"""The skill and the Claude Code plugin. tests/e2e has the real agents take them."""

import json
import os
import re
import subprocess
from importlib.metadata import version

import pytest
import yaml

from gitmem.hooks import agents
from gitmem.shipped import shipped_folder

PLUGIN = shipped_folder("hooks") / "agents"
SKILL = (PLUGIN / "skills/git-loci/SKILL.md").read_text()


@pytest.fixture
def skill(home):
    return home / ".claude/skills/git-loci/SKILL.md"


def test_the_skill_comes_and_goes_with_the_hooks(project, home, skill):
    assert str(skill.parent) in project.loci("init", "--no-hooks", "--agent=claude").stderr
    assert skill.read_text() == SKILL
    project.loci("uninstall")
    assert not (home / ".claude").exists()


def test_an_upgrade_renews_the_skill(project, skill, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(agents.AgentHooks, "_wanted_skill", lambda _: "An earlier text")
        agents.AgentHooks("claude").install()
    agents.renew()
    assert skill.read_text() == SKILL


@pytest.mark.parametrize("is_edited_copy", [False, True])
def test_the_users_own_file_stays(project, skill, is_edited_copy):
    if is_edited_copy:
        agents.AgentHooks("claude").install()
    skill.parent.mkdir(parents=True, exist_ok=True)
    skill.write_text(SKILL + "Answer in French.\n")
    notices = project.loci("hook", "install", "--harness=claude").stderr
    assert "added the skill" not in notices
    project.loci("hook", "uninstall", "--harness=claude")
    assert skill.read_text() == SKILL + "Answer in French.\n"


def test_the_skill_gives_way_to_the_plugin_while_that_is_on(project, home, skill):
    agents.AgentHooks("claude").install()
    settings = home / ".claude/settings.json"
    for is_on in (True, False):
        enabled = {"enabledPlugins": {"git-loci@ours": is_on}}
        settings.write_text(json.dumps(json.loads(settings.read_text()) | enabled))
        agents.renew()
        assert skill.exists() != is_on


def test_the_skill_names_real_commands_and_options(project):
    assert yaml.safe_load(SKILL.split("---")[1])["name"] == "git-loci"
    commands = re.findall(r"`git loci (\w+)([^`]*)`", SKILL)
    assert len(commands) > 10
    for verb, rest in commands:
        manual = project.loci(verb, "-h").stdout
        assert all(option in manual for option in re.findall(r"--[a-z]+", rest))


def test_the_plugin_has_our_version_and_claudes_events():
    manifest = json.loads((PLUGIN / ".claude-plugin/plugin.json").read_text())
    assert manifest["version"] == version("git-loci")
    events = [
        (name, handler["command"].split()[-1], group.get("matcher", ""))
        for name, groups in json.loads((PLUGIN / manifest["hooks"]).read_text())["hooks"].items()
        for group in groups
        for handler in group["hooks"]
    ]
    assert events == list(agents.AgentHooks("claude").spec.events)


def test_the_plugins_hooks_step_aside_for_those_in_the_settings(project):
    def briefing():
        command = ["sh", PLUGIN / "claude-plugin.sh", "start"]
        payload = json.dumps({"session_id": os.urandom(4).hex(), "source": "startup"}).encode()
        return subprocess.check_output(command, cwd=project.root, input=payload)

    project.commit("Start", {"README": "A project\n"})
    assert briefing() == b""
    project.loci("init", "--no-hooks")
    assert b"records why" in briefing()
    project.loci("hook", "install", "--harness=claude")
    assert briefing() == b""
