from importlib.util import find_spec
from pathlib import Path

import click

from gitmem.errors import LociError, how_to_install


@click.command("mcp")
def command() -> None:
    """Serve this repository's memory to an agent, by MCP on stdin and stdout.

    The tools are pack, context, search, show and remember.
    """
    if find_spec("mcp") is None:
        raise LociError("the MCP SDK is not installed", how_to_install("mcp"))
    from gitmem.mcp_server import server

    server(Path.cwd()).run("stdio")
