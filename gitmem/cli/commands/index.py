import click

from gitmem.cli.answers import dry_index_lines, index_lines
from gitmem.cli.options import json_option
from gitmem.cli.run import run


@click.command("index")
@click.option("--harness", "harnesses", multiple=True, metavar="NAME", help="Read only this agent.")
@click.option("--rebuild", is_flag=True, help="Discard the cache and build it anew.")
@click.option("--dry-run", is_flag=True, help="Count the new exchanges, and store none.")
@json_option
def command(harnesses: tuple[str, ...], rebuild: bool, dry_run: bool, as_json: bool) -> None:
    """Read new exchanges, link them to commits, and refresh the cache.

    Hooks do this for you. It returns when all queued work is done.
    """
    from gitmem.admin.index import index

    run(
        lambda workspace: index(workspace, harnesses=harnesses, rebuild=rebuild, dry_run=dry_run),
        as_json,
        dry_index_lines if dry_run else index_lines,
    )
