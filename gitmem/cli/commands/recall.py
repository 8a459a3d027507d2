"""`recall`: earlier sessions."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import partial
from typing import Any

import click

from gitmem.agent.recall import Recall, SessionSummary, recall, recall_everywhere
from gitmem.cli.options import (
    SEARCH_RECALL_PACK,
    Reporting,
    all_repos_option,
    limit_option,
    words_argument,
)
from gitmem.cli.output import counted, join, style
from gitmem.cli.render import memory_lines, paragraphs, wrap
from gitmem.cli.run import filters_of, run, run_everywhere
from gitmem.search import NOTHING_FITS
from gitmem.workspace import Workspace


@click.command("recall", epilog=SEARCH_RECALL_PACK, cls=Reporting)
@words_argument("query")
@click.option(
    "--session", default="", metavar="ID", help="Give this session's hand-off and memories."
)
@click.option("--file", type=click.Path(readable=False), help="Only those that touched this path.")
@click.option("--branch", default="", metavar="NAME", help="Only those on this branch.")
@limit_option("-n", default=5, show_default=True, help="Show at most this many.")
@all_repos_option
def recall_command(query: str, session: str, limit: int, all_repos: bool, **given: Any) -> None:
    """List earlier sessions, with the command that resumes each.

    The newest come first, or with a QUERY the most relevant.
    """

    def operation(workspace: Workspace) -> Recall:
        filters = filters_of(workspace, given)
        return recall(workspace, query, session=session, filters=filters, limit=limit)

    def lines(result: Recall) -> Iterable[str]:
        if not result.sessions:
            return ["No sessions found."]
        verdict = [[style(NOTHING_FITS, fg="yellow")]] if result.abstained else []
        return paragraphs([*verdict, *map(_digest if session else _entry, result.sessions)])

    if all_repos:
        run_everywhere(partial(recall_everywhere, operation, query, session, limit), lines)
    else:
        run(operation, lines)


def _entry(session: SessionSummary) -> Iterator[str]:
    yield from _heading(session)
    yield from wrap(session.summary, most=3)
    yield from _footer(session, most_lines=1)


def _digest(session: SessionSummary) -> Iterator[str]:
    memories = (memory_lines(memory) for memory in session.memories)
    titled = [*session.handoff.parts(), ("Memories", ())] if session.handoff else []
    parts = (
        [style(title, bold=True), *(line for entry in entries for line in wrap(f"- {entry}"))]
        for title, entries in titled
    )
    return paragraphs([_heading(session), *parts, *memories, _footer(session)])


def _heading(session: SessionSummary) -> Iterator[str]:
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


def _footer(session: SessionSummary, most_lines: int | None = None) -> Iterator[str]:
    if files := ", ".join(session.files_touched):
        yield from (style(line, dim=True) for line in wrap(f"Files: {files}", most=most_lines))
    if session.resume:
        label = "Resume: " if session.captured_here else "Resume, on the machine where it ran: "
        yield join(style(f"  {label}", dim=True), session.resume)
