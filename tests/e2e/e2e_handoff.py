"""Work that one real agent leaves unfinished reaches another."""

import pytest

from gitmem.hooks import agents
from tests.e2e import scenario
from tests.e2e.e2e_hooks import wait_for_exchanges
from tests.e2e.model_server import Call, ModelServer
from tests.harnesses.agents import AGENTS

CONSTRAINT = "Do not change the signature of timeout."
DONE, *LEFT = "Raise the timeout", "Add a retry with jitter", "Document the new limit"


@pytest.mark.parametrize("has_list", [True, False])
def test_unfinished_work_in_claude_code_reaches_codexs_first_request(project, home, has_list):
    project.commit("Start", scenario.FILES)
    kinds = {agent.name: agent for agent in AGENTS}
    with ModelServer() as server:
        claude, codex = (kinds[name](project, home, server) for name in ("claude", "codex"))
        project.loci("init", "--no-hooks", *(f"--agent={name}" for name in agents.hook_specs()))
        # Its to-do list is off by default.
        claude.env |= {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"} if has_list else {}
        todos = [Call("TaskCreate", {"subject": s, "description": s}) for s in (DONE, *LEFT)]
        todos.append(Call("TaskUpdate", {"taskId": "1", "status": "completed"}))
        claude.ask(
            f"Make the client survive cold starts of the gateway. {CONSTRAINT}",
            *(todos if has_list else ()),
            *claude.read("net.py"),
            claude.edit("net.py", "    return 5", "    return 30"),
            claude.shell("sh -c 'echo error: test_cold_start failed; exit 1'"),
            "I have to stop here." if has_list else f"Still open: {'. '.join(LEFT)}.",
        )
        wait_for_exchanges(project, 1)
        first, *_ = codex.ask("Carry on.", "I will.", flags=codex.hook_flags)
    told = first.text.partition("Unfinished work on this branch")[2]
    assert f'Constraints: "{CONSTRAINT}"' in told and "test_cold_start failed" in told
    assert all(item in told for item in LEFT) and DONE not in told
    assert 'Left: "Not committed: net.py"' in told
