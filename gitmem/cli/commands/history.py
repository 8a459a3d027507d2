"""`history` and `log`: memories beside commits."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from gitmem.cli.options import Reporting, as_of_option, limit_option
from gitmem.cli.output import counted, join, style, wants_json
from gitmem.cli.render import (
    day,
    heading,
    item_byline,
    memory_lines,
    paragraphs,
    short_name,
    shorten,
    wrap,
)
from gitmem.cli.run import as_of_time, run
from gitmem.errors import UsageError
from gitmem.explain.history import Log, LogEntry, SymbolHistory, history, line_log, log
from gitmem.model import SHORT_COMMIT, SHORT_ID
from gitmem.tell.item import BY_A_MODEL, Item, caveat_labels
from gitmem.text.markdown import escape

if TYPE_CHECKING:
    from gitmem.explain.summary import Summary

_HISTORY_INDENT = " " * 8
_TEXT_LIMIT = 20
_MAX_TITLE = 100


@click.command("history", cls=Reporting)
@click.argument("target", type=click.Path(readable=False))
@click.option("--rev", metavar="REV", help="Start from this revision.")
def history_command(target: str, rev: str | None) -> None:
    """List the commits that changed a symbol or some lines, with their reasons.

    It follows renames and moves, and leaves out changes to layout or doc comments alone, unless
    they have a memory. It needs no `init`.
    """
    run(lambda workspace: history(workspace, target, revision=rev), history_lines)


def history_lines(result: SymbolHistory) -> Iterator[str]:
    yield heading(result.path, result.symbol)
    yield ""
    place = (result.path, result.symbol.name if result.symbol else "")
    for entry in result.commits:
        yield _commit_line(entry, style(f"{entry.change:<10}", fg="magenta"))
        if (entry.path, entry.name) != place:
            place = (entry.path, entry.name)
            yield join(_HISTORY_INDENT, style(f"then {':'.join(filter(None, place))}", dim=True))
        # A reason stands in for the exchanges' summaries, which may tell of other code.
        answer = entry.answer if entry.answer and entry.answer.source != "hand" else None
        if answer:
            beyond_subject = answer.text.removeprefix(f"{entry.subject.rstrip('.')}. ")
            yield from wrap(beyond_subject, _HISTORY_INDENT)
        if answer and (answer.memory or answer.caveats):
            yield join(_HISTORY_INDENT, item_byline(answer, commit=False))
        for memory in entry.memories:
            if not answer or memory.is_by_hand:
                yield from memory_lines(memory, indent=_HISTORY_INDENT, commit=False)
    if not result.commits:
        yield "It is not committed yet."


@click.command("log", cls=Reporting)
@click.argument("revisions", metavar="[RANGE]", default="HEAD")
@click.option(
    "-L",
    "lines",
    multiple=True,
    metavar="LINES:FILE",
    help="Only commits that changed this code, as in git: -L 10,20:FILE or -L :NAME:FILE.",
)
@click.option("--since", default="", metavar="DATE", help="Only commits after this date.")
@limit_option("-n", help="At most N commits (20 in text, without RANGE).")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "markdown"]),
    default="text",
    help="Markdown gives a short summary for a pull request.",
)
@as_of_option
def log_command(lines: tuple[str, ...], form: str, as_of: str | None, **span: Any) -> None:
    """List the memories behind commits, such as those of main..topic."""
    if lines:
        if lines[1:] or as_of or form == "markdown":
            raise UsageError("-L can be given once, and not with --as-of or --format markdown")
        run(
            partial(line_log, spec=lines[0], **span),
            lambda found: history_lines(found) if found.commits else ["No commit here changed it."],
        )
    elif form == "markdown" and not wants_json():
        from gitmem.explain.summary import summarise

        run(
            lambda workspace: summarise(workspace, as_of=as_of_time(workspace, as_of), **span),
            _summary_lines,
        )
    else:
        if not (wants_json() or span["since"] or ".." in span["revisions"]):
            span["limit"] = span["limit"] or _TEXT_LIMIT
        span["mark_gone"] = not wants_json()
        run(lambda workspace: log(workspace, as_of=as_of_time(workspace, as_of), **span), _log_text)


def _commit_line(entry: LogEntry, remark: str = "") -> str:
    commit, date = style(entry.commit[:SHORT_COMMIT], fg="yellow"), style(day(entry.date), dim=True)
    author = style(f"({entry.author})", dim=True)
    return join(commit, date, remark, entry.subject, author, between=" ")


def _log_text(result: Log) -> Iterator[str]:
    blocks = (
        [_commit_line(entry), *paragraphs(memory_lines(m, commit=False) for m in entry.memories)]
        for entry in result.commits
    )
    return paragraphs(blocks if result.commits else [["No commit here has memories."]])


def _summary_lines(summary: "Summary") -> Iterator[str]:
    """Yield a summary as Markdown, in which memories' text stays text."""
    if not summary.commits:
        yield "There are no commits."
        return
    yield f"## {escape(shorten(summary.title, _MAX_TITLE))}"
    earlier = (_item(item, short_name(item.author), day(item.date)) for item in summary.earlier)
    others = ((escape(shorten(c.subject, _MAX_TITLE)), c.id) for c in summary.others)
    parts = {
        "Why": [*map(_item, summary.reasons)] or ["No reason was found for the main change."],
        "Also in this branch": [f"- {subject} ({id[:SHORT_COMMIT]})" for subject, id in others],
        "Tried and dropped": [*map(_item, summary.dropped)],
        "Earlier decisions whose code changes here": [*earlier],
    }
    for title, lines in parts.items():
        yield from ("", f"### {title}", "", *lines) if lines else ()
    items = (*summary.reasons, *summary.dropped, *summary.earlier)
    footer = [f"† marks {BY_A_MODEL}."] if any(i.source == "model" for i in items) else []
    if silent := summary.without_conversation:
        total, has = counted(summary.commits, "commit"), "has" if silent == 1 else "have"
        footer.append(f"{silent:,} of {total} {has} no shared conversation.")
    yield from ("", " ".join(footer)) if footer else ()


def _item(item: Item, *credit: str) -> str:
    """Return a list item, led by the file that it is mainly about."""
    name = "".join(path.rpartition("/")[2] for path, _ in item.places[:1])
    place = f"**{escape(name)}:** " if name not in item.text else ""
    labels = escape(", ".join(filter(None, [*credit, *caveat_labels(item)])))
    text = escape(" ".join(item.text.split())) + " †" * (item.source == "model")
    id = f"`{item.memory[:SHORT_ID]}`" if item.memory else f"({item.commit:.{SHORT_COMMIT}})"
    return f"- {place}{text}{labels and f' ({labels})'} {id}"
