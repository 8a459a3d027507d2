"""`search`: finding memories by words and meaning."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import click
from click.core import ParameterSource

from gitmem.cli.options import (
    SEARCH_RECALL_PACK,
    Reporting,
    all_repos_option,
    as_of_option,
    limit_option,
    words_argument,
)
from gitmem.cli.output import style
from gitmem.cli.render import item_lines, memory_lines, paragraphs, quotation
from gitmem.cli.run import as_of_time, filters_of, run, run_everywhere
from gitmem.errors import UsageError
from gitmem.model import HAND_TYPES
from gitmem.search import NEAREST_SHOWN, NOTHING_FITS
from gitmem.search.passages import Found
from gitmem.search.search import Mode, SearchResult, search
from gitmem.workspace import Workspace

mode_option = click.option(
    "--mode",
    type=click.Choice(["both", "text", "vector"]),
    default="both",
    show_default=True,
    help="Search by words, by meaning or by both.",
)


@click.command("search", epilog=SEARCH_RECALL_PACK, cls=Reporting)
@words_argument("query", required=True)
@limit_option("-n", default=10, show_default=True, help="Show at most this many.")
@mode_option
@click.option("--file", type=click.Path(readable=False), help="Only those that touched this path.")
@click.option("--branch", default="", metavar="NAME", help="Only those made on this branch.")
@click.option("--author", default="", metavar="NAME", help="Only by this author; a part will do.")
@click.option("--room", default="", metavar="NAME", help="Only those in this room.")
@click.option("--tag", default="", metavar="NAME", help="Only those with this tag.")
@click.option("--type", type=click.Choice(["exchange", *HAND_TYPES]), help="Only of this type.")
@click.option("--since", metavar="DATE", help="Only from this date on.")
@click.option("--until", metavar="DATE", help="Only up to this date.")
@as_of_option
@all_repos_option
@click.option("--global", "globally", is_flag=True, help="Look only in your global memories.")
def search_command(
    query: str,
    limit: int,
    mode: Mode,
    as_of: str | None,
    all_repos: bool,
    globally: bool,
    **given: Any,
) -> None:
    """Find memories by words and meaning.

    QUERY is plain text: a question, some names, an error message. Put -- before one that starts
    with a dash. An empty query lists the newest memories that pass the filters. If nothing fits
    well, it says so.
    """
    if all_repos and globally:
        raise UsageError("--all-repos and --global exclude each other", "--all-repos covers both")

    def operation(workspace: Workspace) -> SearchResult:
        if room := given["room"]:
            from gitmem.curate.wording import room_key

            room = room_key(workspace, room)
        filters = filters_of(workspace, given | {"room": room, "tag": given["tag"].casefold()})
        time = as_of_time(workspace, as_of)
        return search(
            workspace, query, limit=limit, mode=mode, filters=filters, as_of=time, passages=True
        )

    source = click.get_current_context().get_parameter_source("limit")
    render = partial(_search_lines, source is not ParameterSource.DEFAULT)
    if all_repos:
        from gitmem.search.everywhere import search_everywhere

        run_everywhere(partial(search_everywhere, operation, query, limit), render)
    else:
        run(operation, render, globally=globally)


def _search_lines(is_limited: bool, result: SearchResult) -> Iterable[str]:
    if not result.memories:
        return ["No memories found."]
    found = list(map(_match_lines, result.memories))
    if result.abstained:
        verdict = [style(NOTHING_FITS, fg="yellow")]
        return paragraphs([verdict, *(found if is_limited else found[:NEAREST_SHOWN])])
    return paragraphs([*(item_lines(warning, indent="") for warning in result.warnings), *found])


def _match_lines(memory: Found) -> list[str]:
    """Return a memory, with the passage that matched unless that is in view already."""
    *summary, byline = memory_lines(memory, indent="")
    if memory.passage in " ".join(summary):
        return [*summary, byline]
    marked = memory.passage.replace("«", '"').replace("»", '"')
    for start, end in reversed(memory.marks):
        marked = f"{marked[:start]}«{marked[start:end]}»{marked[end:]}"
    # Colour may be off, so the marks are characters.
    return [*summary, *quotation(f"{memory.passage_source}: {marked}"), byline]
