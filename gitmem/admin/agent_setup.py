"""Hooking into coding agents, and out again."""

from collections.abc import Sequence

from gitmem.hooks import agents
from gitmem.hooks.git import HookReport
from gitmem.workspace import Workspace


def install(workspace: Workspace, names: Sequence[str]) -> HookReport:
    """If the settings of one are refused, those of none are changed."""
    before = agents.installed()
    for name in names:
        agents.check(name)
    notices: list[str] = []
    for name in dict.fromkeys(names):
        agents.install(workspace.repo, name)
        if name not in before:
            spec = agents.hook_spec(name)
            notices += filter(None, [f"added the {name} hooks to {spec.path}", spec.advice])
        notices += filter(None, [agents.obstacle(name)])
    return HookReport(installed=agents.installed(), notices=tuple(notices))


def uninstall(names: Sequence[str]) -> HookReport:
    for name in names:
        agents.hook_spec(name)
    for name in names:
        agents.uninstall(name)
    return HookReport(installed=agents.installed())
