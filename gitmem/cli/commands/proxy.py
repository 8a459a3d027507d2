from importlib.util import find_spec
from pathlib import Path

import click

from gitmem.cli.commands.pack import budget_option
from gitmem.cli.options import json_option
from gitmem.cli.output import emit, notice
from gitmem.cli.run import perform
from gitmem.errors import LociError, how_to_install


@click.command("proxy")
@click.option("--forward-to", required=True, metavar="URL", help="The model server's base URL.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8417,
    show_default=True,
    metavar="N",
    help="Listen on this port of 127.0.0.1; 0 takes a free one.",
)
@budget_option
@click.option(
    "--window", type=click.IntRange(min=1), metavar="TURNS", help="Send only the latest turns."
)
@json_option
def command(forward_to: str, port: int, budget: int, window: int | None, as_json: bool) -> None:
    """Give memory to a chat client that keeps no transcript.

    Point an OpenAI or Anthropic client at the address that this prints. Each prompt gains a pack,
    and each finished turn is captured.
    """
    if find_spec("aiohttp") is None:
        raise LociError("aiohttp is not installed", how_to_install("proxy"))
    from gitmem.proxy.memory import ChatMemory
    from gitmem.proxy.server import Listening, serve

    def announce(listening: Listening) -> None:
        emit(listening, as_json, lambda at: [f"Forwarding {at.url} to {at.forward_to}"])

    perform(lambda workspace: None)  # Outside a repository, fail now and not at each request.
    serve(forward_to, port, ChatMemory(Path.cwd(), budget, window, notice), announce)
