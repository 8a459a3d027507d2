from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from gitmem.cli.commands.sync import prompting
from gitmem.cli.options import json_option
from gitmem.cli.output import counted
from gitmem.cli.render import SHORT_ID, memory_lines, paragraphs
from gitmem.cli.run import run
from gitmem.errors import UsageError

if TYPE_CHECKING:
    from gitmem.ops.forget import Forgotten
    from gitmem.workspace import Workspace

_MOST_IDS_SHOWN = 20


@click.command("forget")
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--session", metavar="ID", help="All of this session; the id's start will do.")
@click.option("--file", metavar="PATH", help="Those that touched this file or folder.")
@click.option("--branch", metavar="NAME", help="Those made on this branch.")
@click.option("--author", metavar="NAME", help="Those by this author; a part will do.")
@click.option("--room", metavar="KEY", help="Those with this topic tag.")
@click.option("--since", metavar="DATE", help="Those from this date on.")
@click.option("--until", metavar="DATE", help="Those up to this date.")
@click.option("--purge", is_flag=True, help="Also from history, here and on the remote. No undo.")
@click.option("--dry-run", is_flag=True, help="List what would go.")
@json_option
def command(
    ids: tuple[str, ...], purge: bool, dry_run: bool, as_json: bool, **options: str | None
) -> None:
    """Remove memories, by id or by filters that must all hold. A sync tells the other clones."""
    from gitmem.git.dates import parse_date
    from gitmem.index.filters import Filters
    from gitmem.ops.forget import forget

    given = {name: value for name, value in options.items() if value is not None}
    for name, value in given.items():
        # An unset shell variable must not come to mean "every memory".
        if not value.strip():
            raise UsageError(f"--{name} is empty")

    def operation(workspace: "Workspace") -> "Forgotten":
        repo = workspace.repo
        filters = Filters(
            session=given.get("session", ""),
            file=repo.repo_path(given["file"]) if "file" in given else "",
            branch=given.get("branch", ""),
            author=given.get("author", ""),
            room=given.get("room", ""),
            since=parse_date(repo, given["since"]) if "since" in given else None,
            until=parse_date(repo, given["until"], end_of_day=True) if "until" in given else None,
        )
        if given and filters == Filters(file="."):
            raise UsageError("--file names the whole repository", "name a file or a folder in it")
        return forget(
            workspace,
            ids,
            filters if given else None,
            purge=purge,
            dry_run=dry_run,
            prompting=prompting(),
        )

    done, planned = ("Purged", "Would purge") if purge else ("Forgot", "Would forget")
    run(operation, as_json, lambda result: _lines(result, planned if dry_run else done))


def _lines(result: "Forgotten", verb: str) -> Iterator[str]:
    yield from paragraphs(map(memory_lines, result.memories))
    ids = " ".join(id[:SHORT_ID] for id in result.ids[:_MOST_IDS_SHOWN])
    more = " ..." if len(result.ids) > _MOST_IDS_SHOWN else ""
    count = counted(len(result.ids), "memory", "memories")
    yield f"{verb} {count}: {ids}{more}" if ids else "No memory matches."
