import click

from gitmem.cli.options import json_option
from gitmem.cli.run import run
from gitmem.cli.writing import curated_lines, ids_argument


@click.command("confirm")
@ids_argument
@click.option(
    "--at",
    multiple=True,
    metavar="TARGET",
    type=click.Path(readable=False),
    help="Where it applies now, if elsewhere.",
)
@json_option
def command(ids: tuple[str, ...], at: tuple[str, ...], as_json: bool) -> None:
    """Say that memories still hold for today's code, so that they are no longer stale."""
    from gitmem.curate.edit import confirm

    run(lambda workspace: confirm(workspace, ids, at=at), as_json, curated_lines)
