import click

from gitmem.cli.options import json_option
from gitmem.cli.run import run
from gitmem.cli.writing import curated_lines, ids_argument


@click.command("unpin")
@ids_argument
@json_option
def command(ids: tuple[str, ...], as_json: bool) -> None:
    """Unpin memories."""
    from gitmem.curate.edit import pin

    run(lambda workspace: pin(workspace, ids, pinned=False), as_json, curated_lines)
