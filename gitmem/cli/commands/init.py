import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from gitmem.cli.answers import index_lines
from gitmem.cli.options import json_option
from gitmem.cli.output import counted, join, style
from gitmem.cli.run import run

if TYPE_CHECKING:
    from gitmem.admin.setup import InitReport


@click.command("init")
@click.option("--no-hooks", is_flag=True, help="Install no git hooks.")
@click.option("--no-import", is_flag=True, help="Leave past sessions for `git loci index`.")
@click.option(
    "--agent",
    "agents",
    multiple=True,
    metavar="NAME",
    help="Add hooks to this agent's settings: claude, codex, gemini, grok, omp, opencode or pi.",
)
@click.option("--agents-md", is_flag=True, help="Add a section on git loci to AGENTS.md.")
@json_option
def command(
    no_hooks: bool, no_import: bool, agents: tuple[str, ...], agents_md: bool, as_json: bool
) -> None:
    """Set this repository up, and import its past sessions. It is safe to run again."""
    from gitmem.admin.setup import init

    run(
        lambda workspace: init(
            workspace,
            hooks=not no_hooks,
            import_sessions=not no_import,
            agents=agents,
            write_agents_md=agents_md,
        ),
        as_json,
        _lines,
    )


def _lines(report: "InitReport") -> Iterator[str]:
    if report.agents:
        yield f"Found sessions of {', '.join(report.agents)}."
        yield from index_lines(report)
    else:
        yield "No agent has worked in this clone yet."
    if report.total_memories:
        yield f"This clone now has {counted(report.total_memories, 'memory', 'memories')}."
    if report.hooks:
        yield "Git hooks are in place: from now on, just commit."
    if report.agent_hooks:
        yield f"Memories are passed on to {', '.join(report.agent_hooks)}."
    if report.unhooked_agents:
        flags = " ".join(f"--agent {name}" for name in report.unhooked_agents)
        yield join("To pass memories on to agents: ", style(f"git loci init {flags}", bold=True))
    yield f"Search uses {report.model}." if report.model else "Search uses keywords only."
    if report.example:
        yield ""
        yield join("Try: ", style(f"git loci context {shlex.quote(report.example)}", bold=True))
