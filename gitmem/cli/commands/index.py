from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from gitmem.cli.output import counted, json_option
from gitmem.cli.run import run

if TYPE_CHECKING:
    from gitmem.ops.ingest import IndexReport


@click.command("index")
@click.option("--harness", "harnesses", multiple=True, metavar="NAME", help="Read only this agent.")
@click.option("--rebuild", is_flag=True, help="Discard the cache and build it anew.")
@click.option("--dry-run", is_flag=True, help="Count the new exchanges, and store none.")
@json_option
def command(harnesses: tuple[str, ...], rebuild: bool, dry_run: bool, as_json: bool) -> None:
    """Read new exchanges, link them to commits, and refresh the cache.

    Hooks do this for you. It returns when all queued work is done.
    """
    from gitmem.ops.index import index

    run(
        lambda workspace: index(workspace, harnesses=harnesses, rebuild=rebuild, dry_run=dry_run),
        as_json,
        _dry_run_lines if dry_run else report_lines,
    )


def report_lines(report: "IndexReport") -> Iterator[str]:
    if report.exchanges:
        yield f"Read {_amount(report)}, and made {counted(report.memories, 'memory', 'memories')}."
    if report.links:
        yield f"Made {counted(report.links, 'link')} to {counted(report.commits, 'commit')}."
    if report.skipped_lines:
        yield f"Skipped {counted(report.skipped_lines, 'broken or unknown transcript line')}."
    if not (report.exchanges or report.links):
        yield "Nothing new."


def _dry_run_lines(report: "IndexReport") -> Iterator[str]:
    yield f"Would read {_amount(report)}."


def _amount(report: "IndexReport") -> str:
    return f"{counted(report.exchanges, 'exchange')} in {counted(report.sessions, 'session')}"
