from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import TYPE_CHECKING

import click

from gitmem.cli.options import json_option
from gitmem.cli.output import counted, join, style
from gitmem.cli.render import memory_lines, paragraphs, wrap
from gitmem.cli.run import run

if TYPE_CHECKING:
    from gitmem.agent.recall import Recall, Session
    from gitmem.workspace import Workspace


@click.command("recall")
@click.argument("query", nargs=-1)
@click.option("--session", default="", metavar="ID", help="Give this session's digest.")
@click.option("--file", type=click.Path(readable=False), help="Only those that touched this path.")
@click.option("--branch", default="", metavar="NAME", help="Only those on this branch.")
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(min=1),
    default=5,
    show_default=True,
    metavar="N",
    help="Show at most this many.",
)
@json_option
def command(
    query: tuple[str, ...], session: str, file: str | None, branch: str, limit: int, as_json: bool
) -> None:
    """List earlier sessions, with the command that resumes each.

    The newest come first, or with a QUERY the most relevant.
    """
    from gitmem.agent.recall import recall
    from gitmem.cache.filters import Filters

    def operation(workspace: "Workspace") -> "Recall":
        filters = Filters(file=workspace.repo.path_filter(file), branch=branch)
        return recall(workspace, " ".join(query), session=session, filters=filters, limit=limit)

    def lines(result: "Recall") -> Iterable[str]:
        blocks = map(_digest if session else _entry, result.sessions)
        return paragraphs(blocks) if result.sessions else ["No sessions found."]

    run(operation, as_json, lines)


def _entry(session: "Session") -> Iterator[str]:
    yield from _heading(session)
    yield from wrap(session.summary, most=3)
    yield from _footer(session, most_lines=1)


def _digest(session: "Session") -> Iterator[str]:
    memories = (memory_lines(memory) for memory in session.memories)
    return paragraphs([_heading(session), *memories, _footer(session)])


def _heading(session: "Session") -> Iterator[str]:
    start, end = (
        datetime.fromisoformat(time).astimezone().strftime("%Y-%m-%d %H:%M")
        for time in (session.started_at, session.ended_at)
    )
    period = start if start == end else f"{start} to {end.removeprefix(start[:11])}"
    facts = (session.harness, session.author, session.branch)
    yield join(style(period, bold=True), *(" ".join(f.split()) for f in facts), between=" · ")
    yield join(
        style(f"  session {' '.join(session.id.split())}", fg="cyan"),
        style(counted(len(session.memories), "memory", "memories"), dim=True),
        style(counted(len(session.commits), "commit"), dim=True),
        between=" · ",
    )


def _footer(session: "Session", most_lines: int | None = None) -> Iterator[str]:
    if files := ", ".join(session.files_touched):
        yield from (style(line, dim=True) for line in wrap(f"Files: {files}", most=most_lines))
    if session.resume:
        label = "Resume: " if session.captured_here else "Resume, on the machine where it ran: "
        yield join(style(f"  {label}", dim=True), session.resume)
