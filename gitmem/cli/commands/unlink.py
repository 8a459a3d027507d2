import click

from gitmem.cli.options import json_option
from gitmem.cli.run import run
from gitmem.cli.writing import curated_lines


@click.command("unlink")
@click.argument("id")
@click.argument("others", metavar="OTHER...", nargs=-1, required=True)
@json_option
def command(id: str, others: tuple[str, ...], as_json: bool) -> None:
    """Remove the links between a memory and others."""
    from gitmem.curate.edit import link

    run(lambda workspace: link(workspace, id, others, linked=False), as_json, curated_lines)
