import click

from gitmem.cli.options import json_option
from gitmem.cli.run import run


@click.command("prime")
@json_option
def command(as_json: bool) -> None:
    """Brief an agent in at most 4 KB: what matters here, and how to ask for more."""
    from gitmem.agent.prime import prime

    run(prime, as_json, lambda briefing: briefing.text.splitlines())
