from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from gitmem.cli.options import json_option
from gitmem.cli.output import style
from gitmem.cli.render import brief_line, table
from gitmem.cli.run import run

if TYPE_CHECKING:
    from gitmem.curate.walk import Ailing, RoomHealth, Walk

_MOST_ROOMS = 20


@click.command("walk")
@click.argument("room", default="")
@json_option
def command(room: str, as_json: bool) -> None:
    """Report each room's health, or list what ails one.

    A memory is fading when it has long gone unused, stale when its code has changed, and orphaned
    when its code is gone.
    """
    from gitmem.curate.walk import walk

    run(lambda workspace: walk(workspace, room), as_json, lambda result: _lines(result, bool(room)))


def _lines(result: "Walk", in_detail: bool) -> Iterator[str]:
    if not result.rooms:
        yield "There are no memories yet."
        return
    shown = [r for place, r in enumerate(result.rooms) if place < _MOST_ROOMS or _is_overfull(r)]
    yield from table(("Room", "Memories", "Fading", "Stale", "Orphaned", ""), map(_row, shown))
    if len(shown) < len(result.rooms):
        yield style(
            f"and {len(result.rooms) - len(shown):,} smaller ones, which --json lists", dim=True
        )
    # A captured memory tells what happened, which stays true. The others claim to hold today.
    ailing = [m for m in result.memories if in_detail or m.conflict or m.type != "exchange"]
    if ailing:
        yield ""
        yield from (brief_line(memory, _ailment(memory)) for memory in ailing)
        yield from (
            "",
            "`confirm` what still holds, `remember --supersedes` what does not, or `prune`.",
        )


def _is_overfull(room: "RoomHealth") -> bool:
    return room.capacity is not None and room.size > room.capacity


def _row(room: "RoomHealth") -> tuple[str | int, ...]:
    limit = (
        f"{'over its ' if _is_overfull(room) else ''}capacity {room.capacity:,}"
        if room.capacity
        else ""
    )
    return room.room_key or "(none)", room.size, room.fading, room.stale, room.orphaned, limit


def _ailment(memory: "Ailing") -> str:
    word = {"changed": "stale", "gone": "orphaned"}.get(memory.freshness, "fading")
    return style(f"{'conflict' if memory.conflict else word:<8}", fg="red", dim=word == "fading")
