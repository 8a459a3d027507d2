"""`context`: why code is so."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from gitmem.cli.output import join, style
from gitmem.cli.render import freshness_remark, heading, memory_lines, paragraphs
from gitmem.cli.run import as_of_option, as_of_time, json_option, run

if TYPE_CHECKING:
    from gitmem.explain.context import Context, Reason


@click.command("context")
@click.argument("target", default="", type=click.Path(readable=False))
@click.option("--symbol", default="", metavar="NAME", help="A symbol, in TARGET or in any file.")
@click.option("--branch", default="", metavar="NAME", help="Only what was said on this branch.")
@click.option("--rev", metavar="REV", help="Read the file at this revision.")
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(1, 10**6),
    default=5,
    metavar="N",
    help="At most N reasons (5).",
)
@click.option("--full", is_flag=True, help="Add specifics, files, and reasons whose code is gone.")
@as_of_option
@json_option
def context_command(
    target: str,
    symbol: str,
    branch: str,
    rev: str | None,
    limit: int,
    full: bool,
    as_of: str | None,
    as_json: bool,
) -> None:
    """Explain why code is so.

    TARGET is FILE, FILE:LINE, FILE:FIRST-LAST, FILE:Symbol or a directory. The conversation that
    wrote the asked line comes first, then the symbol's origin and its later changes.
    """
    from gitmem.explain.context import context

    run(
        lambda workspace: context(
            workspace,
            target,
            symbol=symbol,
            branch=branch,
            revision=rev,
            limit=limit,
            with_gone=full,
            as_of=as_of_time(workspace, as_of),
        ),
        as_json,
        lambda result: _context_lines(result, full),
    )


def _context_lines(result: "Context", full: bool = False) -> Iterator[str]:
    reasons = [memory_lines(reason, *_remarks(reason), full=full) for reason in result.memories]
    top = [heading(result.path, result.symbol)]
    if not reasons or result.widened:
        remark = "No reason is recorded. Nearby:" if reasons else "No reason is recorded."
        top += ["", join("  ", style(remark, fg="yellow"))]
    return paragraphs([top, *reasons])


def _remarks(reason: "Reason") -> Iterator[str]:
    if reason.match == "line":
        yield style("wrote this" if reason.type == "exchange" else "about this", fg="green")
    elif reason.match in ("directory", "semantic") and reason.files_touched:
        yield style(f"in {reason.files_touched[0].rpartition('/')[2]}", dim=True)
    yield freshness_remark(reason.freshness)
