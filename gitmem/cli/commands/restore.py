import click

from gitmem.cli.options import json_option
from gitmem.cli.run import run
from gitmem.cli.writing import curated_lines, ids_argument


@click.command("restore")
@ids_argument
@json_option
def command(ids: tuple[str, ...], as_json: bool) -> None:
    """Bring back memories that were archived, or forgotten without --purge."""
    from gitmem.curate.edit import restore

    run(lambda workspace: restore(workspace, ids), as_json, curated_lines)
