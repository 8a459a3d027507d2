import sys
from typing import TYPE_CHECKING

import click

from gitmem.cli.options import json_option
from gitmem.cli.run import perform, run
from gitmem.cli.writing import curated_lines, from_editor, from_stdin, handing_back
from gitmem.model import HAND_TYPES

if TYPE_CHECKING:
    from gitmem.workspace import Workspace


@click.command("edit")
@click.argument("id")
@click.argument("text", required=False)
@click.option("--type", type=click.Choice(HAND_TYPES), help="What it is.")
@click.option("--room", "rooms", multiple=True, metavar="NAME", help="Its rooms; '' for none.")
@click.option("--tag", "tags", multiple=True, metavar="NAME", help="Its tags; '' for none.")
@click.option("--supersedes", multiple=True, metavar="ID", help="A memory that it replaces.")
@json_option
def command(
    id: str,
    text: str | None,
    type: str | None,
    rooms: tuple[str, ...],
    tags: tuple[str, ...],
    supersedes: tuple[str, ...],
    as_json: bool,
) -> None:
    """Correct a memory.

    With only an ID it reads standard input, or on a terminal opens your editor. The earlier text
    stays in the notes: to remove it, use `forget`.
    """
    from gitmem.curate.edit import edit

    def in_editor(workspace: "Workspace") -> str:
        memory = workspace.cache.find(id)
        return from_editor(
            workspace, f"{memory.exchange_core}\n\n{memory.specific_context}".strip()
        )

    typed = None
    wants_text = text is None and not (type or rooms or tags or supersedes)
    if wants_text and sys.stdin.isatty():
        text = typed = perform(in_editor)
    elif wants_text or text == "-":
        text = from_stdin()
    with handing_back(typed):
        run(
            lambda workspace: edit(
                workspace,
                id,
                text,
                type=type,
                rooms=list(filter(None, rooms)) if rooms else None,
                tags=list(filter(None, tags)) if tags else None,
                supersedes=supersedes,
            ),
            as_json,
            curated_lines,
        )
