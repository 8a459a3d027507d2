import sys

import click

from gitmem.cli.options import json_option
from gitmem.cli.render import memory_lines
from gitmem.cli.run import perform, run
from gitmem.cli.writing import from_editor, from_stdin, handing_back
from gitmem.model import HAND_TYPES


@click.command("remember")
@click.argument("text", required=False)
@click.option(
    "--at",
    multiple=True,
    metavar="TARGET",
    type=click.Path(readable=False),
    help="The code that it is about.",
)
@click.option("--type", type=click.Choice(HAND_TYPES), help="What it is (note).")
@click.option("--room", "rooms", multiple=True, metavar="NAME", help="A topic to file it under.")
@click.option("--tag", "tags", multiple=True, metavar="NAME", help="A label to find it by.")
@click.option("--link", "links", multiple=True, metavar="ID", help="A related memory.")
@click.option("--supersedes", multiple=True, metavar="ID", help="A memory that it replaces.")
@click.option("--pin", is_flag=True, help="Put it first when agents are briefed.")
@click.option("--private", is_flag=True, help="Keep it in this clone.")
@json_option
def command(
    text: str | None,
    at: tuple[str, ...],
    type: str | None,
    rooms: tuple[str, ...],
    tags: tuple[str, ...],
    links: tuple[str, ...],
    supersedes: tuple[str, ...],
    pin: bool,
    private: bool,
    as_json: bool,
) -> None:
    """Write a decision, gotcha, runbook or note.

    Without TEXT it reads standard input, or on a terminal opens your editor. The first paragraph
    is what queries show. TARGET is FILE, FILE:LINE, FILE:FIRST-LAST, FILE:Symbol or a directory.
    Options that take a target, a name or an id may be repeated.
    """
    from gitmem.curate.remember import remember

    typed = None
    if text is None and sys.stdin.isatty():
        text = typed = perform(from_editor)
    elif text is None or text == "-":
        text = from_stdin()
    with handing_back(typed):
        run(
            lambda workspace: remember(
                workspace,
                text,
                at=at,
                type=type,
                rooms=rooms,
                tags=tags,
                links=links,
                supersedes=supersedes,
                pin=pin,
                private=private,
            ),
            as_json,
            lambda result: memory_lines(result.memory, indent=""),
        )
