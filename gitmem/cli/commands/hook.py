"""`hook`: installing hooks, and the entry points that they call."""

import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gitmem import limits, posix
from gitmem.cli.options import Reporting, repeated_option
from gitmem.cli.output import emit, report_error
from gitmem.cli.run import perform, run
from gitmem.errors import LociError
from gitmem.text.decoding import read_at_most
from gitmem.workspace import Workspace

if TYPE_CHECKING:
    from gitmem.hooks.git import HookReport

# Well within the time that agents are told to allow, so that they report no failure.
_ANSWER_SECONDS = 6
_TRY_AGAIN = 75
harness_option = repeated_option(
    "--harness",
    "harnesses",
    help="An agent's hooks, not git's; see `git loci docs supported-agents`.",
)


@click.group("hook")
def hook_command() -> None:
    """Manage the hooks that keep memory up to date, and pass it on to agents."""


@hook_command.command(cls=Reporting)
@harness_option
def install(harnesses: tuple[str, ...]) -> None:
    """Install the hooks, or renew them. Your own hooks still run."""
    from gitmem.hooks import agents, git

    def operation(workspace: Workspace) -> "HookReport":
        if not harnesses:
            return git.GitHooks(workspace.repo, workspace.settings).install()
        if not workspace.settings.flag("loci.enabled"):
            workspace.notices.append("the hooks do nothing here until you run `git loci init`")
        workspace.notices += agents.install(workspace.repo, harnesses)
        return git.HookReport(installed=agents.installed())

    run(operation, _render("Agent" if harnesses else "Git"))


@hook_command.command(cls=Reporting)
@harness_option
def uninstall(harnesses: tuple[str, ...]) -> None:
    """Remove the hooks, and put your own back. An agent's are removed for all repositories."""
    from gitmem.hooks import agents, git

    if harnesses:
        for agent in [agents.AgentHooks(name) for name in harnesses]:
            agent.uninstall()
        emit(git.HookReport(installed=agents.installed()), _render("Agent"))
    else:
        run(lambda w: git.GitHooks(w.repo, w.settings).uninstall(), _render("Git"))


@hook_command.command("run", hidden=True)
def drain() -> None:
    """Do the work that hooks have queued. Always exits 0."""
    posix.detach()
    try:
        from gitmem.admin import worker

        worker.forget_hook()
        worker.drain(Path.cwd())
    except Exception as error:
        report_error(LociError(str(error)))


@hook_command.command(hidden=True)
def guard() -> None:
    """Exit with 75 if a push, given as to `pre-push`, would send notes that are not cleared."""
    from gitmem.privacy.publish import is_safe_to_push

    refs = [line.split() for line in sys.stdin]
    if not perform(lambda workspace: is_safe_to_push(workspace, {r[0]: r[1] for r in refs if r})):
        sys.exit(_TRY_AGAIN)


@hook_command.command(hidden=True, context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1)
def agent(words: tuple[str, ...]) -> None:
    """Answer the hook of HARNESS at MOMENT. Always exits 0: to an agent, 2 means "blocked"."""
    from gitmem.agent.hook import TooSlowError, respond
    from gitmem.hooks.payload import Payload

    with suppress(Exception, TooSlowError), posix.deadline(_ANSWER_SECONDS, TooSlowError):
        harness, moment = words
        data = read_at_most(limits.HOOK_PAYLOAD_BYTES, sys.stdin.buffer, "the payload")
        if text := respond(Path.cwd(), harness, moment, Payload(data, moment)):
            click.echo(text.encode())


def _render(kind: str) -> Callable[["HookReport"], Iterable[str]]:
    return lambda report: [f"{kind} hooks in effect: {', '.join(report.installed) or 'none'}"]
