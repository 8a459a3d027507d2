import click

from gitmem.cli.options import json_option
from gitmem.cli.run import run
from gitmem.cli.writing import curated_lines


@click.command("link")
@click.argument("id")
@click.argument("others", metavar="OTHER...", nargs=-1, required=True)
@json_option
def command(id: str, others: tuple[str, ...], as_json: bool) -> None:
    """Relate a memory to others, both ways. `show` lists the links."""
    from gitmem.curate.edit import link

    run(lambda workspace: link(workspace, id, others), as_json, curated_lines)
