"""Real agents find the skill, and Claude Code takes the plugin."""

import subprocess

import pytest

from gitmem.hooks import agents
from gitmem.shipped import shipped_folder
from tests.e2e.model_server import Call

LISTED = "recorded reasons, dropped approaches and earlier sessions"
BODY = "The oldest often has the reason."
BRIEFING = "This repository records why its code is so."
NOTE = "the load balancer drops idle connections"


def test_the_skill_is_listed_once(agent, project):
    # Some agents also look in the folders of others.
    for names in ([agent.harness], agents.hook_specs()):
        project.loci("init", "--no-hooks", *(f"--agent={name}" for name in names))
        text = agent.ask("Say hello.", "Hello.")[-1].text
        # Codex and Cline give only its name.
        by_name = text.count("git-loci/SKILL.md") + text.count("Available skills: git-loci.")
        assert (text.count(LISTED) or by_name) == 1


@pytest.mark.parametrize("with_init", [False, True])
def test_the_plugin_tells_everything_once(agent, project, with_init):
    if agent.name != "claude":
        pytest.skip("the plugin is Claude Code's")
    agent.ask("Hello.", "Hello.")  # This also refuses to go on where there is a network.
    folder = shipped_folder("hooks")
    for words in (
        ("validate", "--strict", folder),
        ("validate", "--strict", folder / "agents"),
        ("marketplace", "add", folder),
        ("install", "git-loci@git-loci"),
    ):
        command = [agent.installed(agent.executable), "plugin", *words]
        subprocess.run(command, cwd=agent.home, env=agent.env, stdin=subprocess.DEVNULL, check=True)
    project.loci("init", "--no-hooks", *(["--agent=claude"] if with_init else []))
    project.loci("remember", f"It is 5, as {NOTE}.", "--at=net.py:timeout")

    steps = Call("Skill", {"skill": "git-loci:git-loci"}), *agent.read("net.py"), "It is for that."
    first, *_, last = agent.ask("Why is this so?", *steps, flags=("--allowedTools", "Skill"))
    assert BODY not in first.text
    assert [last.text.count(text) for text in (LISTED, BODY, BRIEFING, NOTE)] == [1, 1, 1, 1]
