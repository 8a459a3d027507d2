import click

from gitmem.cli.options import json_option
from gitmem.cli.run import run
from gitmem.cli.writing import curated_lines, ids_argument


@click.command("pin")
@ids_argument
@json_option
def command(ids: tuple[str, ...], as_json: bool) -> None:
    """Pin memories, so that they lead `prime` and never fade."""
    from gitmem.curate.edit import pin

    run(lambda workspace: pin(workspace, ids), as_json, curated_lines)
