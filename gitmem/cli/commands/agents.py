"""The commands that give memories to agents."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gitmem.cli.output import counted, emit, join, notice, style
from gitmem.cli.render import memory_lines, paragraphs, wrap
from gitmem.cli.run import (
    SEARCH_RECALL_PACK,
    all_repos_option,
    filters_of,
    json_option,
    limit_option,
    perform,
    run,
    run_everywhere,
    words_argument,
)
from gitmem.errors import LociError
from gitmem.search import NOTHING_FITS
from gitmem.shipped import how_to_install

if TYPE_CHECKING:
    from gitmem.agent.recall import Recall, SessionSummary
    from gitmem.workspace import Workspace

budget_option = click.option(
    "--budget",
    type=click.IntRange(min=1),
    metavar="TOKENS",
    help="The most that a pack may take (loci.packBudget, or 1200).",
)


@click.command("pack", epilog=SEARCH_RECALL_PACK)
@words_argument("task", required=True)
@budget_option
@click.option("--at", multiple=True, metavar="TARGET", help="Code that the task concerns.")
@json_option
def pack_command(**options: Any) -> None:
    """Give an agent what is known about a task, or say that nothing is.

    TASK is plain text. A pack holds pinned memories, the memories that bear on the task and the
    definitions that they lead to. TARGET is FILE, FILE:LINE or FILE:Symbol.
    """
    from gitmem.agent.pack import pack

    run(partial(pack, **options), lambda result: result.text.splitlines())


@click.command("prime")
@json_option
def prime_command() -> None:
    """Brief an agent in at most 4 KB: what matters here, and how to ask for more."""
    from gitmem.agent.prime import prime

    run(prime, lambda briefing: briefing.text.splitlines())


@click.command("recall", epilog=SEARCH_RECALL_PACK)
@words_argument("query")
@click.option(
    "--session", default="", metavar="ID", help="Give this session's hand-off and memories."
)
@click.option("--file", type=click.Path(readable=False), help="Only those that touched this path.")
@click.option("--branch", default="", metavar="NAME", help="Only those on this branch.")
@limit_option("-n", default=5, show_default=True, help="Show at most this many.")
@all_repos_option
@json_option
def recall_command(query: str, session: str, limit: int, all_repos: bool, **given: Any) -> None:
    """List earlier sessions, with the command that resumes each.

    The newest come first, or with a QUERY the most relevant.
    """
    from gitmem.agent.recall import recall, recall_everywhere

    def operation(workspace: "Workspace") -> "Recall":
        filters = filters_of(workspace, given)
        return recall(workspace, query, session=session, filters=filters, limit=limit)

    def lines(result: "Recall") -> Iterable[str]:
        if not result.sessions:
            return ["No sessions found."]
        verdict = [[style(NOTHING_FITS, fg="yellow")]] if result.abstained else []
        return paragraphs([*verdict, *map(_digest if session else _entry, result.sessions)])

    if all_repos:
        run_everywhere(partial(recall_everywhere, operation, query, session, limit), lines)
    else:
        run(operation, lines)


def _entry(session: "SessionSummary") -> Iterator[str]:
    yield from _heading(session)
    yield from wrap(session.summary, most=3)
    yield from _footer(session, most_lines=1)


def _digest(session: "SessionSummary") -> Iterator[str]:
    memories = (memory_lines(memory) for memory in session.memories)
    titled = [*session.handoff.parts(), ("Memories", ())] if session.handoff else []
    parts = (
        [style(title, bold=True), *(line for entry in entries for line in wrap(f"- {entry}"))]
        for title, entries in titled
    )
    return paragraphs([_heading(session), *parts, *memories, _footer(session)])


def _heading(session: "SessionSummary") -> Iterator[str]:
    start, end = (
        datetime.fromisoformat(time).astimezone().strftime("%Y-%m-%d %H:%M")
        for time in (session.started_at, session.ended_at)
    )
    period = start if start == end else f"{start} to {end.removeprefix(start[:11])}"
    facts = (session.repository, session.harness, session.author, session.branch)
    yield join(style(period, bold=True), *(" ".join(f.split()) for f in facts), between=" · ")
    yield join(
        style(f"  session {' '.join(session.id.split())}", fg="cyan"),
        style(counted(len(session.memories), "memory"), dim=True),
        style(counted(len(session.commits), "commit"), dim=True),
        between=" · ",
    )


def _footer(session: "SessionSummary", most_lines: int | None = None) -> Iterator[str]:
    if files := ", ".join(session.files_touched):
        yield from (style(line, dim=True) for line in wrap(f"Files: {files}", most=most_lines))
    if session.resume:
        label = "Resume: " if session.captured_here else "Resume, on the machine where it ran: "
        yield join(style(f"  {label}", dim=True), session.resume)


@click.command("mcp")
def mcp_command() -> None:
    """Serve this repository's memory to an agent, by MCP on stdin and stdout.

    The tools are pack, context, search, show, remember, recall, code and diff.
    """
    if find_spec("mcp") is None:
        raise LociError("the MCP SDK is not installed", how_to_install("mcp"))
    from gitmem.mcp_server import server

    server(Path.cwd()).run("stdio")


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
def proxy_command(forward_to: str, port: int, budget: int | None, window: int | None) -> None:
    """Give memory to a chat client that keeps no transcript.

    Point an OpenAI or Anthropic client at the address that this prints. Each prompt gains a pack,
    and each finished turn is captured.
    """
    if find_spec("aiohttp") is None:
        raise LociError("aiohttp is not installed", how_to_install("proxy"))
    from gitmem.proxy.memory import ChatMemory
    from gitmem.proxy.server import Listening, serve

    def announce(listening: Listening) -> None:
        emit(listening, lambda at: [f"Forwarding {at.url} to {at.forward_to}"])

    perform(lambda workspace: None)  # Outside a repository, fail now and not at each request.
    serve(forward_to, port, ChatMemory(Path.cwd(), budget, window, notice), announce)
