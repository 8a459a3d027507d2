from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from gitmem.cli.options import as_of_option, json_option, moment
from gitmem.cli.render import (
    SHORT_COMMIT,
    SHORT_ID,
    commit_line,
    day,
    freshness_remark,
    memory_lines,
    paragraphs,
    short_name,
    shorten,
)
from gitmem.cli.run import run
from gitmem.text.markdown import escape

if TYPE_CHECKING:
    from gitmem.explain.history import Log
    from gitmem.workspace import Workspace

_TEXT_LIMIT = 20
# GitHub refuses a description of more than 65,536 characters, so no one memory may fill it.
_LONGEST_ITEM = 2000


@click.command("log")
@click.argument("revisions", metavar="[RANGE]", default="HEAD")
@click.option("--since", default="", metavar="DATE", help="Only commits after this date.")
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(1),
    metavar="N",
    help="At most N commits (20 in text, without RANGE).",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "markdown"]),
    default="text",
    help="Markdown suits a pull request.",
)
@as_of_option
@json_option
def command(
    revisions: str, since: str, limit: int | None, form: str, as_of: str | None, as_json: bool
) -> None:
    """List the memories behind commits, such as those of main..topic."""
    from gitmem.explain.history import log, undone

    if form == "text" and not (as_json or since or ".." in revisions):
        limit = limit or _TEXT_LIMIT
    gone: set[str] = set()

    def find(workspace: "Workspace") -> "Log":
        found = log(workspace, revisions, since=since, limit=limit, as_of=moment(workspace, as_of))
        if not as_json:
            gone.update(undone(workspace, found, revisions))
        return found

    render = _markdown if form == "markdown" else _text
    run(find, as_json, lambda found: render(found, gone))


def _text(result: "Log", gone: set[str]) -> Iterator[str]:
    if not result.commits:
        yield "No commit here has memories."
    for position, entry in enumerate(result.commits):
        if position:
            yield ""
        memories = (
            memory_lines(m, freshness_remark("gone") if m.id in gone else "", commit=False)
            for m in entry.memories
        )
        yield commit_line(entry)
        yield from paragraphs(memories)


def _markdown(result: "Log", gone: set[str]) -> Iterator[str]:
    """Oldest first, as a reviewer reads, and each memory once. Private ones are left out."""
    yield "## Why these changes"
    told: set[str] = set()
    for entry in reversed(result.commits):
        memories = [m for m in entry.memories if m.id not in told and not m.local]
        told.update(memory.id for memory in memories)
        if memories:
            yield from ("", f"### {escape(entry.subject)} ({entry.commit[:SHORT_COMMIT]})", "")
        for memory in memories:
            credit = ", ".join(
                filter(None, [escape(short_name(memory.author)), day(memory.created_at)])
            )
            undone = "**Since undone:** " if memory.id in gone else ""
            text = escape(shorten(memory.exchange_core, _LONGEST_ITEM))
            yield f"- {undone}{text} ({credit}, `{memory.id[:SHORT_ID]}`)"
    if not told:
        yield from ("", "No reasons are recorded for these commits.")
