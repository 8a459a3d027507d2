from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from gitmem.cli.options import json_option
from gitmem.cli.output import style
from gitmem.cli.render import brief_line, day, paragraphs, short_ids
from gitmem.cli.run import run
from gitmem.model import Memory

if TYPE_CHECKING:
    from gitmem.curate.diff import Diff

_MOST_CAPTURED = 10


@click.command("diff")
@click.option(
    "--since", required=True, metavar="DATE|REV", help="A date, or a commit for its date."
)
@json_option
def command(since: str, as_json: bool) -> None:
    """Tell which memories were added, approved, superseded or archived, or went stale."""
    from gitmem.curate.diff import diff

    run(lambda workspace: diff(workspace, since), as_json, _lines)


def _lines(result: "Diff") -> Iterator[str]:
    sections = {
        "Added": result.added,
        "Approved": result.approved,
        "Superseded": result.superseded,
        "Archived": result.archived,
        "Went stale": result.stale,
    }
    blocks = [_section(title, memories) for title, memories in sections.items() if memories]
    return paragraphs(blocks or [iter([f"Nothing has changed since {day(result.since)}."])])


def _section(title: str, memories: tuple[Memory, ...]) -> Iterator[str]:
    """All that people wrote or approved, and the newest few that were captured."""
    captured = [memory for memory in memories if memory.type == "exchange"]
    written = [memory for memory in memories if memory.type != "exchange"]
    yield style(f"{title} ({len(memories):,})", bold=True)
    for memory in written + captured[:_MOST_CAPTURED]:
        yield brief_line(memory, _remark(memory))
    if rest := captured[_MOST_CAPTURED:]:
        yield style(f"  and {len(rest):,} more, which --json lists", dim=True)


def _remark(memory: Memory) -> str:
    if memory.conflict:
        return style(f"in conflict with {short_ids(memory.conflict)}:", fg="red")
    if memory.superseded_by:
        return style(f"by {short_ids(memory.superseded_by)}:", dim=True)
    return style(f"{memory.type}:", fg="magenta") if memory.type != "exchange" else ""
