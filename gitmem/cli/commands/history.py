"""The commands that lay memories beside lines or commits."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import TYPE_CHECKING

import click

from gitmem.cli.output import join, style, width
from gitmem.cli.render import (
    SHORT_COMMIT,
    SHORT_ID,
    answer_byline,
    columns,
    commit_line,
    day,
    freshness_remark,
    heading,
    memory_lines,
    paragraphs,
    short_name,
    shorten,
    wrap,
)
from gitmem.cli.run import as_of_option, as_of_time, json_option, run
from gitmem.text.markdown import escape

if TYPE_CHECKING:
    from gitmem.explain.answer import Answer
    from gitmem.explain.blame import Blame, Run
    from gitmem.explain.history import Log, SymbolHistory
    from gitmem.workspace import Workspace

_MARGIN_WIDTH = 44
_MAX_REASON_LINES = 4
# The share of a file's lines that must fit beside a margin.
_MUST_FIT = 0.95
_HISTORY_INDENT = " " * 8
_TEXT_LIMIT = 20
# GitHub refuses a description of more than 65,536 characters, so no one memory may fill it.
_LONGEST_ITEM = 2000


@click.command("blame")
@click.argument("file", type=click.Path(readable=False))
@click.option("--rev", metavar="REV", help="Read the file at this revision.")
@json_option
def blame_command(file: str, rev: str | None, as_json: bool) -> None:
    """Print a file with the reason beside or above each run of lines.

    FILE:FIRST-LAST and FILE:Symbol print a part. An id of eight digits is a memory's, for
    `git loci show`. One of seven is a commit's.
    """
    from gitmem.explain.blame import blame

    run(lambda workspace: blame(workspace, file, revision=rev), as_json, _blame_lines)


def _blame_lines(result: "Blame") -> Iterator[str]:
    """Put the reasons in a margin if nearly all the code fits beside it, and else above."""
    from shutil import get_terminal_size

    code = sorted(columns(line.expandtabs(4)) for part in result.runs for line in part.lines)
    if not code:
        return
    digits = len(str(result.runs[-1].end_line))
    screen = get_terminal_size((width(), 0)).columns
    gutter = digits + len("  │ ")
    needed = SHORT_ID + 1 + _MARGIN_WIDTH + gutter + code[int(_MUST_FIT * (len(code) - 1))]
    in_conflict = {memory.id for memory in result.memories if memory.conflict}
    shown: set[str] = set()
    for part in result.runs:
        label, reason = _label_and_reason(part.answer, in_conflict)
        if needed <= screen:
            yield from _run_with_margin(part, label, reason, digits)
            continue
        is_new = part.answer and part.answer.stated and reason not in shown
        room = _MAX_REASON_LINES if is_new else 1
        shown.add(reason)
        yield from _run_with_heading(
            part, label, wrap(reason, "", room, max(screen - gutter - SHORT_ID, 20)), digits
        )


def _label_and_reason(answer: "Answer | None", in_conflict: set[str]) -> tuple[str, str]:
    """Return the id of a run's memory or commit, and its text. One that is no reason is marked."""
    if answer is None:
        return "", ""
    label = answer.memory[:SHORT_ID] if answer.memory else (answer.commit or "")[:SHORT_COMMIT]
    mark = (
        "(in conflict) " if answer.memory in in_conflict else "" if answer.stated else "Part of: "
    )
    return label, mark + answer.text


def _run_with_margin(part: "Run", label: str, reason: str, digits: int) -> Iterator[str]:
    margin = wrap(reason, "", min(len(part.lines), _MAX_REASON_LINES), _MARGIN_WIDTH)
    for offset, (code, text) in enumerate(zip_longest(part.lines, margin, fillvalue="")):
        yield join(
            _styled_label(part, f"{'┆' if offset and label else label:>{SHORT_ID}} "),
            _styled_reason(part, text + " " * (_MARGIN_WIDTH - columns(text))),
            style(f" {part.start_line + offset:>{digits}} │ ", dim=True),
            code.expandtabs(4),
        )


def _run_with_heading(part: "Run", label: str, reason: list[str], digits: int) -> Iterator[str]:
    for position, text in enumerate(reason or [""]):
        yield join(
            style(f"{'':>{digits}} {'┆' if position else '┌'} ", dim=True),
            _styled_label(part, f"{'' if position else label:<{SHORT_ID}} "),
            _styled_reason(part, text),
        )
    for number, code in enumerate(part.lines, part.start_line):
        yield join(style(f"{number:>{digits}} │ ", dim=True), code.expandtabs(4))


def _styled_label(part: "Run", text: str) -> str:
    return style(text, fg="cyan" if part.answer and part.answer.memory else "yellow")


def _styled_reason(part: "Run", text: str) -> str:
    return style(text, fg="green") if part.answer and part.answer.stated else style(text, dim=True)


@click.command("history")
@click.argument("target", type=click.Path(readable=False))
@click.option("--rev", metavar="REV", help="Start from this revision.")
@json_option
def history_command(target: str, rev: str | None, as_json: bool) -> None:
    """List the commits that changed a symbol or some lines, with their reasons.

    It follows renames and moves, and leaves out changes to layout or doc comments alone, unless
    they have a memory. It needs no `init`.
    """
    from gitmem.explain.history import history

    run(lambda workspace: history(workspace, target, revision=rev), as_json, _history_lines)


def _history_lines(result: "SymbolHistory") -> Iterator[str]:
    yield heading(result.path, result.symbol)
    yield ""
    place = (result.path, result.symbol.name if result.symbol else "")
    for entry in result.commits:
        yield commit_line(entry, style(f"{entry.change:<10}", fg="magenta"))
        if (entry.path, entry.name) != place:
            place = (entry.path, entry.name)
            yield join(_HISTORY_INDENT, style(f"then {':'.join(filter(None, place))}", dim=True))
        # A reason stands in for the exchanges' summaries, which may tell of other code.
        answer = entry.answer if entry.answer and entry.answer.source != "hand" else None
        if answer:
            beyond_subject = answer.text.removeprefix(f"{entry.subject.rstrip('.')}. ")
            yield from wrap(beyond_subject, _HISTORY_INDENT)
        if answer and answer.memory:
            yield join(_HISTORY_INDENT, answer_byline(answer, commit=False))
        for memory in entry.memories:
            if not answer or memory.is_by_hand:
                yield from memory_lines(memory, indent=_HISTORY_INDENT, commit=False)
    if not result.commits:
        yield "It is not committed yet."


@click.command("log")
@click.argument("revisions", metavar="[RANGE]", default="HEAD")
@click.option("--since", default="", metavar="DATE", help="Only commits after this date.")
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(1),
    metavar="N",
    help="At most N commits (20 in text, without RANGE).",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "markdown"]),
    default="text",
    help="Markdown suits a pull request.",
)
@as_of_option
@json_option
def log_command(
    revisions: str, since: str, limit: int | None, form: str, as_of: str | None, as_json: bool
) -> None:
    """List the memories behind commits, such as those of main..topic."""
    from gitmem.explain.history import log, undone

    if form == "text" and not (as_json or since or ".." in revisions):
        limit = limit or _TEXT_LIMIT
    gone: set[str] = set()

    def find(workspace: "Workspace") -> "Log":
        found = log(
            workspace, revisions, since=since, limit=limit, as_of=as_of_time(workspace, as_of)
        )
        if not as_json:
            gone.update(undone(workspace, found, revisions))
        return found

    render = _log_markdown if form == "markdown" else _log_text
    run(find, as_json, lambda found: render(found, gone))


def _log_text(result: "Log", gone: set[str]) -> Iterator[str]:
    if not result.commits:
        yield "No commit here has memories."
    for position, entry in enumerate(result.commits):
        if position:
            yield ""
        memories = (
            memory_lines(m, freshness_remark("gone") if m.id in gone else "", commit=False)
            for m in entry.memories
        )
        yield commit_line(entry)
        yield from paragraphs(memories)


def _log_markdown(result: "Log", gone: set[str]) -> Iterator[str]:
    """Yield Markdown with the oldest commit first, and each memory once. None is private."""
    yield "## Why these changes"
    told: set[str] = set()
    for entry in reversed(result.commits):
        memories = [m for m in entry.memories if m.id not in told and not m.local]
        told.update(memory.id for memory in memories)
        if memories:
            yield from ("", f"### {escape(entry.subject)} ({entry.commit[:SHORT_COMMIT]})", "")
        for memory in memories:
            credit = ", ".join(
                filter(None, [escape(short_name(memory.author)), day(memory.created_at)])
            )
            undone = "**Since undone:** " if memory.id in gone else ""
            text = escape(shorten(memory.exchange_core, _LONGEST_ITEM))
            yield f"- {undone}{text} ({credit}, `{memory.id[:SHORT_ID]}`)"
    if not told:
        yield from ("", "No reasons are recorded for these commits.")
