from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from gitmem.cli.options import json_option
from gitmem.cli.output import counted, join, style
from gitmem.cli.render import memory_lines, paragraphs, table
from gitmem.cli.run import run
from gitmem.errors import UsageError

if TYPE_CHECKING:
    from gitmem.curate.rooms import Browsed, Rooms

_TEXT_LIMIT = 20


@click.command("rooms")
@click.argument("room", required=False)
@click.option("--rename", metavar="NAME", help="Give ROOM a new name.")
@click.option("--merge-into", metavar="OTHER", help="Move ROOM's memories into another room.")
@click.option(
    "--limit",
    type=click.IntRange(1),
    metavar="N",
    help="At most N of ROOM's memories (20 in text).",
)
@json_option
def command(
    room: str | None, rename: str | None, merge_into: str | None, limit: int | None, as_json: bool
) -> None:
    """List the rooms, or browse, rename or merge one.

    A room is a topic. Memories that arrive later follow a rename or a merge too.
    """
    from gitmem.curate import rooms

    if rename is not None and merge_into is not None:
        raise UsageError("give --rename or --merge-into, but not both")
    if room is None:
        if rename is not None or merge_into is not None:
            raise UsageError("no room is given", "as in `git loci rooms OLD --rename NEW`")
        run(rooms.list_rooms, as_json, _listing)
    elif rename is not None:
        run(lambda workspace: rooms.rename(workspace, room, rename), as_json, _contents)
    elif merge_into is not None:
        run(lambda workspace: rooms.merge(workspace, room, merge_into), as_json, _contents)
    else:
        most = limit or (None if as_json else _TEXT_LIMIT)
        run(lambda workspace: rooms.browse(workspace, room, limit=most), as_json, _contents)


def _listing(result: "Rooms") -> Iterator[str]:
    if not result.rooms:
        return iter(["There are no rooms yet."])
    rows = [(room.room_key, room.room_type, room.size) for room in result.rooms]
    return table(("Room", "Type", "Memories"), rows)


def _contents(result: "Browsed") -> Iterator[str]:
    room = result.room
    size = counted(room.size, "memory", "memories")
    title = join(style(room.room_key, bold=True), style(size, dim=True), between="  ")
    yield from paragraphs([[title], *map(memory_lines, result.memories)])
    if 0 < len(result.memories) < room.size:
        yield from ("", f"{room.size - len(result.memories):,} more; raise --limit.")
