"""`forget`: removing memories."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import click

from gitmem.cli.commands.sync import prompting
from gitmem.cli.options import PRUNE_FORGET_GC, Reporting
from gitmem.cli.output import counted, echo
from gitmem.cli.render import memory_lines, paragraphs
from gitmem.cli.run import are_global, filters_of, perform, run
from gitmem.curate.forget import Forgotten, forget
from gitmem.errors import LociError, UsageError
from gitmem.model import SHORT_ID
from gitmem.workspace import Workspace

_MOST_IDS_SHOWN = 20
_MOST_MEMORIES_SHOWN = 5


@click.command("forget", epilog=PRUNE_FORGET_GC, cls=Reporting)
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--session", metavar="ID", help="All of this session: its id, or a unique prefix.")
@click.option("--file", metavar="PATH", help="Those that touched this file or folder.")
@click.option("--branch", metavar="NAME", help="Those made on this branch.")
@click.option("--author", metavar="NAME", help="Those by the author of this whole name.")
@click.option("--room", metavar="KEY", help="Those with this topic tag.")
@click.option("--since", metavar="DATE", help="Those from this date on.")
@click.option("--until", metavar="DATE", help="Those up to this date.")
@click.option("--purge", is_flag=True, help="Also from history, here and on the remote. No undo.")
@click.option("--dry-run", is_flag=True, help="List what would go.")
@click.option("--yes", is_flag=True, help="Do not ask before removing by filter.")
def forget_command(
    ids: tuple[str, ...], purge: bool, dry_run: bool, yes: bool, **options: str | None
) -> None:
    """Remove memories, by id or by filters that must all hold. A sync tells the other clones."""
    given = {name: value for name, value in options.items() if value is not None}
    for name, value in given.items():
        # An unset shell variable must not come to mean "every memory".
        if not value.strip():
            raise UsageError(f"--{name} is empty")

    is_named = not given or (list(given) == ["session"] and not purge)
    is_interactive = not (is_named or yes) and _is_terminal()

    def operation(workspace: Workspace, **plan: Any) -> Forgotten:
        filters = filters_of(workspace, options) if given else None
        return forget(workspace, ids, filters, purge=purge, is_interactive=is_interactive, **plan)

    done, planned = ("Purged", "Would purge") if purge else ("Forgot", "Would forget")
    confirmed = None
    if is_interactive and not dry_run:
        confirmed = _confirm(perform(partial(operation, dry_run=True)), purge)
    run(
        partial(operation, dry_run=dry_run, confirmed=confirmed, prompting=prompting()),
        lambda result: _lines(result, planned if dry_run else done),
        globally=are_global(ids),
    )


def _is_terminal() -> bool:
    """Return whether a person would see a question, and could answer it."""
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))


def _confirm(plan: Forgotten, purge: bool) -> tuple[str, ...]:
    """Show what would go, and return its ids if the user agrees."""
    if not plan.ids:
        return ()
    for line in paragraphs(map(memory_lines, plan.memories[:_MOST_MEMORIES_SHOWN])):
        echo(line, err=True)
    if len(plan.memories) > _MOST_MEMORIES_SHOWN:
        echo("... and more, which --dry-run lists.", err=True)
    count = counted(len(plan.ids), "memory")
    question = (
        f"Purge {count} for everyone, with no undo?"
        if purge
        else f"Forget {count} for everyone, and erase the conversations here?"
    )
    with suppress(click.Abort):
        if click.confirm(question, err=True):
            return plan.ids
    raise LociError("nothing was removed")


def _lines(result: Forgotten, verb: str) -> Iterator[str]:
    yield from paragraphs(map(memory_lines, result.memories))
    ids = " ".join(id[:SHORT_ID] for id in result.ids[:_MOST_IDS_SHOWN])
    more = " ..." if len(result.ids) > _MOST_IDS_SHOWN else ""
    count = counted(len(result.ids), "memory")
    yield f"{verb} {count}: {ids}{more}" if ids else "No memory matches."
