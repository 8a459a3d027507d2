from collections.abc import Iterator
from itertools import zip_longest
from typing import TYPE_CHECKING

import click

from gitmem.cli.options import json_option
from gitmem.cli.output import join, style
from gitmem.cli.render import SHORT_ID, columns, wrap
from gitmem.cli.run import run

if TYPE_CHECKING:
    from gitmem.explain.blame import Blame

_MARGIN = 44
_MOST_LINES = 4


@click.command("blame")
@click.argument("file", type=click.Path(readable=False))
@click.option("--rev", metavar="REV", help="Read the file at this revision.")
@json_option
def command(file: str, rev: str | None, as_json: bool) -> None:
    """Print a file with a short reason beside each run of lines.

    FILE:FIRST-LAST and FILE:Symbol print a part. Give an id in the margin to `git loci show`.
    """
    from gitmem.explain.blame import blame

    run(lambda workspace: blame(workspace, file, revision=rev), as_json, _lines)


def _lines(result: "Blame") -> Iterator[str]:
    reasons = {
        memory.id: ("(in conflict) " if memory.conflict else "") + memory.exchange_core
        for memory in result.memories
    }
    digits = len(str(result.runs[-1].end_line)) if result.runs else 0
    for part in result.runs:
        room = min(len(part.lines), _MOST_LINES)
        margin = wrap(reasons[part.memory], "", room, _MARGIN) if part.memory else []
        for offset, (code, reason) in enumerate(zip_longest(part.lines, margin, fillvalue="")):
            label = "" if not part.memory else "┆" if offset else part.memory[:SHORT_ID]
            yield join(
                style(f"{label:>{SHORT_ID}} ", fg="cyan"),
                reason + " " * (_MARGIN - columns(reason)),
                style(f" {part.start_line + offset:>{digits}} │ ", dim=True),
                code.expandtabs(4),
            )
