"""The commands that survey and tidy the memories as a whole."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import click

from gitmem.cli.options import PRUNE_FORGET_GC, Reporting, limit_option
from gitmem.cli.output import counted, join, style, wants_json
from gitmem.cli.render import brief_line, day, memory_lines, paragraphs, short_ids, table
from gitmem.cli.run import are_global, run
from gitmem.curate import rooms
from gitmem.curate.diff import Diff, diff
from gitmem.curate.health import HealthReport, Pruned, RoomHealth, UnhealthyMemory, prune, walk
from gitmem.curate.rooms import Browsed, Rooms
from gitmem.errors import UsageError
from gitmem.model import Memory

_TEXT_LIMIT = 20
_MOST_ROOMS = 20
_MOST_CAPTURED = 10


@click.command("rooms", cls=Reporting)
@click.argument("room", required=False)
@click.option("--rename", metavar="NAME", help="Give ROOM a new name.")
@click.option("--merge-into", metavar="OTHER", help="Move ROOM's memories into another room.")
@limit_option(help="At most N of ROOM's memories (20 in text).")
def rooms_command(
    room: str | None, rename: str | None, merge_into: str | None, limit: int | None
) -> None:
    """List the rooms, or browse, rename or merge one.

    A room is a topic. Memories that arrive later follow a rename or a merge too.
    """
    if rename is not None and merge_into is not None:
        raise UsageError("give --rename or --merge-into, but not both")
    if room is None:
        if rename is not None or merge_into is not None:
            raise UsageError("no room is given", "as in `git loci rooms OLD --rename NEW`")
        run(rooms.list_rooms, _listing)
    elif rename is not None:
        run(lambda workspace: rooms.rename(workspace, room, rename), _contents)
    elif merge_into is not None:
        run(lambda workspace: rooms.merge(workspace, room, merge_into), _contents)
    else:
        most = limit or (None if wants_json() else _TEXT_LIMIT)
        run(lambda workspace: rooms.browse(workspace, room, limit=most), _contents)


def _listing(result: Rooms) -> Iterator[str]:
    if not result.rooms:
        return iter(["There are no rooms yet."])
    rows = [(room.room_key, room.room_type, room.size) for room in result.rooms]
    return table(("Room", "Type", "Memories"), rows)


def _contents(result: Browsed) -> Iterator[str]:
    room = result.room
    size = counted(room.size, "memory")
    title = join(style(room.room_key, bold=True), style(size, dim=True), between="  ")
    yield from paragraphs([[title], *map(memory_lines, result.memories)])
    if 0 < len(result.memories) < room.size:
        yield from ("", f"{room.size - len(result.memories):,} more; raise --limit.")


@click.command("walk", cls=Reporting)
@click.argument("room", default="")
def walk_command(room: str) -> None:
    """Report each room's health, or list one room's unhealthy memories.

    A memory is fading when it has long gone unused, stale when its code has changed, and orphaned
    when its code is gone.
    """
    run(partial(walk, room=room), partial(_walk_lines, in_detail=bool(room)))


def _walk_lines(result: HealthReport, in_detail: bool) -> Iterator[str]:
    if not result.rooms:
        yield "There are no memories yet."
        return
    shown = [r for place, r in enumerate(result.rooms) if place < _MOST_ROOMS or _is_overfull(r)]
    yield from table(("Room", "Memories", "Fading", "Stale", "Orphaned", ""), map(_row, shown))
    if rest := len(result.rooms) - len(shown):
        yield style(f"and {rest:,} smaller ones, which --json lists", dim=True)
    # A captured memory tells what happened, which stays true. The others claim to hold today.
    unhealthy = [m for m in result.memories if in_detail or m.conflict or m.type != "exchange"]
    if unhealthy:
        yield ""
        yield from (brief_line(memory, _health_label(memory)) for memory in unhealthy)
        yield ""
        yield "`confirm` what still holds, `remember --supersedes` what does not, or `prune`."


def _is_overfull(room: RoomHealth) -> bool:
    return room.capacity is not None and room.size > room.capacity


def _row(room: RoomHealth) -> tuple[str | int, ...]:
    over = "over its " if _is_overfull(room) else ""
    limit = f"{over}capacity {room.capacity:,}" if room.capacity else ""
    return room.room_key or "(none)", room.size, room.fading, room.stale, room.orphaned, limit


def _health_label(memory: UnhealthyMemory) -> str:
    word = {"changed": "stale", "gone": "orphaned"}.get(memory.freshness, "fading")
    return style(f"{'conflict' if memory.conflict else word:<8}", fg="red", dim=word == "fading")


@click.command("prune", epilog=PRUNE_FORGET_GC, cls=Reporting)
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--room", default="", metavar="NAME", help="Only look in this room.")
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    default=0,
    metavar="WEIGHT",
    help="Also take every memory that has faded below this weight, from 0 to 1.",
)
@click.option("--apply", is_flag=True, help="Archive them. Without this, nothing changes.")
def prune_command(ids: tuple[str, ...], **options: Any) -> None:
    """List memories that could be archived, and archive them if told to.

    The candidates are the IDs that you give, or else the memories that are both orphaned and
    fading, and the most faded in each room that is over its capacity. `restore` undoes it.
    """
    run(partial(prune, ids=ids, **options), _prune_lines, globally=are_global(ids))


def _prune_lines(result: Pruned) -> Iterator[str]:
    if not result.memories:
        yield "There is nothing to prune."
        return
    for memory in result.memories:
        yield brief_line(memory, style(memory.cause, dim=True) if memory.cause != "named" else "")
    count = counted(len(result.memories), "memory")
    yield ""
    if result.archived:
        yield f"Archived {count}. `git loci restore ID` brings one back."
    else:
        yield f"Nothing was changed. Add --apply to archive {count}."


@click.command("diff", cls=Reporting)
@click.option(
    "--since", required=True, metavar="DATE|REV", help="A date, or a commit for its date."
)
def diff_command(since: str) -> None:
    """Tell which memories were added, approved, superseded or archived, or went stale."""
    run(lambda workspace: diff(workspace, since), _diff_lines)


def _diff_lines(result: Diff) -> Iterator[str]:
    blocks = [_section(title, memories) for title, memories in result.parts()]
    return paragraphs(blocks or [iter([f"Nothing has changed since {day(result.since)}."])])


def _section(title: str, memories: tuple[Memory, ...]) -> Iterator[str]:
    """List all that people wrote or approved, and the newest few that were captured."""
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
