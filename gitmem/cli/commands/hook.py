"""`git loci hook`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gitmem.cli.output import emit, json_option, report_error
from gitmem.errors import LociError

if TYPE_CHECKING:
    from gitmem.hooks.git import HookReport


@click.group("hook")
def command() -> None:
    """Manage the hooks that keep memory up to date."""


@command.command()
@json_option
def install(as_json: bool) -> None:
    """Install the hooks, or renew them. Your own hooks still run."""
    from gitmem.hooks import git
    from gitmem.workspace import Workspace

    with Workspace(Path.cwd()) as workspace:
        emit(git.install(workspace.repo, workspace.settings), as_json, _render)


@command.command()
@json_option
def uninstall(as_json: bool) -> None:
    """Remove the hooks, and put your own back."""
    from gitmem.hooks import git
    from gitmem.workspace import Workspace

    with Workspace(Path.cwd()) as workspace:
        emit(git.uninstall(workspace.repo, workspace.settings), as_json, _render)


@command.command(hidden=True)
def run() -> None:
    """Do the work that hooks have queued. Always exits 0."""
    try:
        from gitmem.ops import worker

        worker.detach()
        worker.drain(Path.cwd())
    except Exception as error:
        report_error(LociError(str(error)))


def _render(report: "HookReport") -> Iterator[str]:
    yield f"Git hooks in effect: {', '.join(report.installed) or 'none'}"
