from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from gitmem.cli.options import json_option
from gitmem.cli.output import join, style
from gitmem.cli.render import commit_line, heading, memory_lines
from gitmem.cli.run import run

if TYPE_CHECKING:
    from gitmem.explain.history import SymbolHistory

_INDENT = " " * 8


@click.command("history")
@click.argument("target", type=click.Path(readable=False))
@click.option("--rev", metavar="REV", help="Start from this revision.")
@json_option
def command(target: str, rev: str | None, as_json: bool) -> None:
    """List the commits that changed a symbol or some lines, with their memories.

    It follows renames and moves, and leaves out changes to layout or doc comments alone, unless
    they have a memory. It needs no `init`.
    """
    from gitmem.explain.history import history

    run(lambda workspace: history(workspace, target, revision=rev), as_json, _lines)


def _lines(result: "SymbolHistory") -> Iterator[str]:
    yield heading(result.path, result.symbol)
    yield ""
    place = (result.path, result.symbol.name if result.symbol else "")
    for entry in result.commits:
        yield commit_line(entry, style(f"{entry.change:<10}", fg="magenta"))
        if (entry.path, entry.name) != place:
            place = (entry.path, entry.name)
            yield join(_INDENT, style(f"then {':'.join(filter(None, place))}", dim=True))
        for memory in entry.memories:
            yield from memory_lines(memory, indent=_INDENT, commit=False)
    if not result.commits:
        yield "It is not committed yet."
