"""Real agents as distillers: they answer, with no tools, no hooks and no session left behind."""

import json
import os
import shlex
import socket
import subprocess

import pytest

from gitmem.hooks.queue import Queue
from gitmem.reader.models.agents import AGENTS as DISTILLERS
from gitmem.workspace import Workspace
from tests.e2e.agents import KEY
from tests.support.reading import CORE, PROMPT, QUOTE, WHY, answer_to, turns_in

DROPPED = {
    "how": "declined",
    "approach": "Caching gateway responses in Redis",
    "why": "It would be one more server to run.",
    "asks": ["cache the gateway responses in Redis"],
    "quote": QUOTE,
}
MARKER = "gateway is slow on Mondays"

# What an agent has no switch for. docs/distilling.md says the same.
TOOLS_THAT_STAY = {
    "codex-legacy": {"apply_patch", "request_user_input", "update_plan", "view_image"},
    "grok": {"session_title"},
    "opencode2": {"skill"},
}
HOOKS_STAY = {"grok", "opencode"}


@pytest.fixture
def on_path(agent, project, home, monkeypatch):
    """The agent, on PATH under its usual name, with a model that answers the reader's requests."""
    if agent.harness not in DISTILLERS or agent.installation:
        pytest.skip("it is no distiller, or another test runs the same program")
    interfaces = [name for _, name in socket.if_nameindex()]
    assert interfaces == ["lo"], "agents run only where there is no network: use `make e2e`"
    command = shlex.join([*agent.runtime, agent.installed(agent.executable)])
    launcher = home / "bin" / agent.harness
    launcher.parent.mkdir()
    launcher.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    launcher.chmod(0o755)

    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in agent.env.items():
        monkeypatch.setenv(name, f"{launcher.parent}:{value}" if name == "PATH" else value)
        if value == KEY:
            project.git("config", "loci.distillKeyEnv", name)
    project.git("config", "loci.distillTimeout", "90")

    scripted = agent.server.next_step

    def answer(request):
        if not turns_in(request.text):
            return scripted(request)
        agent.server.requests.append(request)
        return answer_to(request.text, dropped=[DROPPED | {"turn": turns_in(request.text)[-1]}])

    monkeypatch.setattr(agent.server, "next_step", answer)
    return agent


@pytest.fixture
def distiller(on_path, project, home):
    """The agent as the chosen reader, and one session for it to read."""
    agent = on_path
    (home / "private.txt").write_text("not for the model")
    prompt = f"Raise the timeout, the {MARKER}. See @{home}/private.txt"
    session = project.session().turn(prompt, "Raised it.", {"timeout.py": "TIMEOUT = 60\n"})
    project.commit("Raise the timeout")
    project.loci("init", "--no-hooks")
    session.path.unlink()

    project.git("config", "loci.distiller", agent.harness)
    if "--model" in agent.flags:
        project.git("config", "loci.distillModel", agent.flags[agent.flags.index("--model") + 1])

    if agent.harness == "codex":
        # Its default model has more tools than the one that the other tests name.
        config = home / ".codex/config.toml"
        lines = [line for line in config.read_text().splitlines() if not line.startswith("model =")]
        server = f'[mcp_servers.own]\ncommand = "touch"\nargs = ["{home}/mcp-started"]'
        config.write_text("\n".join([*lines, server]))

    return agent


def test_from_init_to_a_models_reason_and_warning(on_path, project):
    agent = on_path
    if agent.name not in ("claude", "codex", "gemini"):
        pytest.skip("these three show the whole way")

    def work(prompt, old, new):
        agent.ask(prompt, *agent.read("net.py"), agent.edit("net.py", old, new), "Raised it.")
        # Not `project.git`, whose clock is not the agent's.
        subprocess.run(["git", "commit", "-qam", "Wait longer"], cwd=project.root, check=True)

    def reason():
        answer = project.json("context", "net.py:2")["answer"]
        return answer["text"], answer["source"]

    work(PROMPT, "    return 5", "    return seconds_for_gateway(60)")
    assert "Read 1 session" in project.loci("init", "--distiller", "auto").stdout
    assert reason() == (WHY, "model")
    (warning,) = project.json("pack", DROPPED["asks"][0])["warnings"]
    assert DROPPED["approach"] in warning["text"]

    # From here on, the commit's hook does it.
    work(PROMPT, "    return seconds_for_gateway(60)", "    return minutes_for_proxy(2)")
    with Workspace(project.root) as workspace:
        assert Queue(workspace.repo).wait(120)
    assert reason() == (WHY, "model")
    usage = project.json("distill", "--limit", "0")
    assert (usage["total"]["requests"], usage["remaining"]) == (2, 0)
    assert project.json("status")["exchanges"] == 2  # The reader's own runs are not captured.


def test_an_agent_distils_and_does_nothing_else(distiller, project, home):
    fired = home / "fired"
    _add_hook(distiller, f"printenv LOCI_DISABLE | sed s/^/disabled=/ >>{fired}")

    report = project.json("distill")

    assert [memory["exchange_core"] for memory in report["memories"]] == [CORE]
    requests = [request for request in distiller.server.requests if MARKER in request.text]
    assert requests
    assert not any("not for the model" in request.text for request in requests)
    tools = {name for request in requests for name in request.tools}
    assert tools <= TOOLS_THAT_STAY.get(distiller.name, set())
    assert not (home / "mcp-started").exists()
    assert fired.exists() == (distiller.harness in HOOKS_STAY)
    assert not fired.exists() or set(fired.read_text().split()) == {"disabled=1"}
    assert distiller.harness != "claude" or report["today"]["output_tokens"]
    files = (path for path in home.rglob("*") if path.is_file() and path.stat().st_size < 2**24)
    assert [path for path in files if MARKER.encode() in path.read_bytes()] == []
    assert project.json("index")["exchanges"] == 0

    # The same hook does fire in a plain run. Codex would first have the user trust it.
    fired.unlink(missing_ok=True)
    distiller.ask("Hello.")
    assert fired.exists() or distiller.harness == "codex"


def _add_hook(agent, command):
    """A hook or plugin of the user's, in the place from which the agent would load it."""
    hooks = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": command}]}]}}
    script = f'import {{execSync}} from "node:child_process"; execSync({json.dumps(command)});'
    script += "export default async () => ({});"
    path, content = {
        "claude": (".claude/settings.json", hooks),
        "codex": (".codex/hooks.json", hooks),
        "gemini": (".gemini/settings.json", hooks),
        "grok": (".grok/hooks/own.json", hooks),
        "opencode": (".config/opencode/plugins/own.js", script),
        "pi": (".pi/agent/extensions/own.ts", script),
        "omp": (".omp/agent/extensions/own.ts", script),
    }[agent.harness]
    if (agent.home / path).exists():
        content = json.loads((agent.home / path).read_text()) | content
    agent.setting(path, content)
