from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from gitmem.cli.options import json_option
from gitmem.cli.output import counted, style
from gitmem.cli.render import brief_line
from gitmem.cli.run import run

if TYPE_CHECKING:
    from gitmem.curate.prune import Pruned


@click.command("prune")
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--room", default="", metavar="NAME", help="Only look in this room.")
@click.option("--apply", is_flag=True, help="Archive them. Without this, nothing changes.")
@json_option
def command(ids: tuple[str, ...], room: str, apply: bool, as_json: bool) -> None:
    """List memories that could be archived, and archive them if told to.

    The candidates are the IDs that you give, or else the memories that are both orphaned and
    fading, and the most faded in each room that is over its capacity. `restore` undoes it.
    """
    from gitmem.curate.prune import prune

    run(lambda workspace: prune(workspace, ids, room=room, apply=apply), as_json, _lines)


def _lines(result: "Pruned") -> Iterator[str]:
    if not result.memories:
        yield "There is nothing to prune."
        return
    for memory in result.memories:
        yield brief_line(memory, style(memory.cause, dim=True) if memory.cause != "named" else "")
    count = counted(len(result.memories), "memory", "memories")
    yield ""
    if result.archived:
        yield f"Archived {count}. `git loci restore ID` brings one back."
    else:
        yield f"Nothing was changed. Add --apply to archive {count}."
