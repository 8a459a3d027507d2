"""The commands that give memories to other programs: agents, chat clients and editors."""

from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from gitmem.cli.options import SEARCH_RECALL_PACK, Reporting, count_option, words_argument
from gitmem.cli.output import emit, notice
from gitmem.cli.run import perform, run
from gitmem.errors import LociError
from gitmem.shipped import how_to_install

budget_option = count_option(
    "--budget", metavar="TOKENS", help="The most that a pack may take (loci.packBudget, or 1200)."
)


@click.command("pack", epilog=SEARCH_RECALL_PACK, cls=Reporting)
@words_argument("task", required=True)
@budget_option
@click.option("--at", multiple=True, metavar="TARGET", help="Code that the task concerns.")
def pack_command(**options: Any) -> None:
    """Give an agent what is known about a task, or say that nothing is.

    TASK is plain text. A pack holds pinned memories, the memories that bear on the task and the
    definitions that they lead to. TARGET is FILE, FILE:LINE or FILE:Symbol.
    """
    from gitmem.agent.pack import pack

    run(partial(pack, **options), lambda result: result.text.splitlines())


@click.command("prime", cls=Reporting)
def prime_command() -> None:
    """Brief an agent in at most 4 KB: what matters here, and how to ask for more."""
    from gitmem.agent.prime import prime

    run(prime, lambda briefing: briefing.text.splitlines())


@click.command("mcp")
def mcp_command() -> None:
    """Serve this repository's memory to an agent, by MCP on stdin and stdout.

    The tools are pack, context, search, show, remember, recall, code and diff.
    """
    if find_spec("mcp") is None:
        raise LociError("the MCP SDK is not installed", how_to_install("mcp"))
    from gitmem.mcp_server import server

    server(Path.cwd()).run("stdio")


@click.command("proxy", cls=Reporting)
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
@count_option("--window", metavar="TURNS", help="Send only the latest turns.")
def proxy_command(forward_to: str, port: int, budget: int | None, window: int | None) -> None:
    """Give memory to a chat client that keeps no transcript.

    Point an OpenAI or Anthropic client at the address that this prints. Each prompt gains a pack,
    and each finished turn is captured.
    """
    if find_spec("aiohttp") is None:
        raise LociError("aiohttp is not installed", how_to_install("proxy"))
    from gitmem.proxy.memory import ChatMemory
    from gitmem.proxy.server import serve

    def announce(url: str, upstream: str) -> None:
        emit({"url": url, "forward_to": upstream}, lambda _: [f"Forwarding {url} to {upstream}"])

    perform(lambda workspace: None)  # Outside a repository, fail now and not at each request.
    serve(forward_to, port, ChatMemory(Path.cwd(), budget, window, notice), announce)


@click.command("lsp")
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # Many clients add it.
def lsp_command() -> None:
    """Serve reasons to an editor, by the Language Server Protocol on stdin and stdout.

    Hover gives a line's reason and warnings, and a code lens opens a symbol's history.
    `git loci docs context` tells how to set up VS Code, Neovim and Helix.
    """
    if find_spec("pygls") is None:
        raise LociError("pygls is not installed", how_to_install("lsp"))
    from gitmem.cli.lsp_server import serve

    serve()
