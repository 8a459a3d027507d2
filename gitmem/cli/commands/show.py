"""`show`: one memory in full."""

from collections.abc import Iterator

import click

from gitmem.cli.options import Reporting
from gitmem.cli.output import counted, join, style
from gitmem.cli.render import byline, day, item_lines, paragraphs, text_lines, wrap
from gitmem.cli.run import are_global, run
from gitmem.explain.show import Shown, show
from gitmem.model import SHORT_COMMIT, SHORT_ID, Memory

_MAX_REASONS = 5


@click.command("show", cls=Reporting)
@click.argument("id")
def show_command(id: str) -> None:
    """Show one memory, the conversation behind it, and its neighbours. ID may be a prefix."""
    run(lambda workspace: show(workspace, id), _lines, globally=are_global([id]))


def _lines(shown: Shown) -> Iterator[str]:
    memory = shown.memory
    summary = text_lines(memory, memory.exchange_core, "")
    if memory.type != "exchange" and memory.specific_context:
        summary += ["", *text_lines(memory, memory.specific_context, "")]
    summary.append(byline(memory))
    return paragraphs([summary, *_reasons(shown), *_conversation(shown), _fields(shown)])


def _fields(shown: Shown) -> Iterator[str]:
    memory = shown.memory
    fields = {
        "Specifics": memory.specific_context if memory.type == "exchange" else "",
        "Evidence": memory.evidence,
        "Rooms": ", ".join(room.room_key for room in memory.rooms),
        "Tags": ", ".join(memory.tags),
        "Files": ", ".join(memory.files_touched),
        "Symbols": ", ".join(memory.symbols),
        "Commits": ", ".join(commit[:SHORT_COMMIT] for commit in memory.commits),
        "Branch": memory.branch,
        "Session": memory.session and f"{memory.session} ({memory.harness})",
    }
    for label, value in fields.items():
        yield from _field(label, value)
    for label, other in _neighbours(shown):
        yield from _field(label, f"{other.id[:SHORT_ID]} {other.exchange_core}", 2)
    for position, event in enumerate(shown.events):
        by, why = event.author and f" by {event.author}", event.reason and f": {event.reason}"
        yield from _field("" if position else "Events", f"{day(event.at)} {event.kind}{by}{why}")


def _field(label: str, value: str, most: int | None = None) -> Iterator[str]:
    for position, line in enumerate(wrap(value, " " * 11, most)):
        yield line if position else join(style(f"{label:<11}", dim=True), line.lstrip())


def _reasons(shown: Shown) -> Iterator[list[str]]:
    for reason in shown.reasons[:_MAX_REASONS]:
        first, *others = (":".join(filter(None, place)) for place in reason.places)
        more = f" and {counted(len(others), 'other place')}" if others else ""
        yield [style(f"Why {first}{more}", bold=True), *item_lines(reason)]
    if rest := shown.reasons[_MAX_REASONS:]:
        yield [style(f"--json has {counted(len(rest), 'more reason')}.", dim=True)]
    for warning in shown.warnings:
        title = "Rule" if warning.how == "rule" else "Dropped"
        yield [style(title, bold=True), *item_lines(warning)]


def _neighbours(shown: Shown) -> Iterator[tuple[str, Memory]]:
    memory = shown.memory
    relations = {
        "Successor": memory.superseded_by,
        "Conflict": memory.conflict,
        "Supersedes": memory.supersedes,
        "Linked": memory.links,
        "Source": (memory.source,),
    }
    for label, ids in relations.items():
        yield from ((label, other) for other in shown.related if other.id in ids)
    for label, other in (("Previous", shown.previous), ("Next", shown.next)):
        if other:
            yield label, other


def _conversation(shown: Shown) -> Iterator[list[str]]:
    exchange = shown.exchange
    if exchange is None:
        if shown.memory.session:
            yield [style("The conversation stays in the clone that captured it.", dim=True)]
        return
    parts = {
        "User": exchange.prompt,
        "User, during the turn": "\n\n".join(exchange.steering),
        "Plan": exchange.plan,
        "Agent": "\n\n".join(exchange.replies),
    }
    for speaker, text in parts.items():
        if text:
            yield [style(speaker, bold=True), *(f"  {line}".rstrip() for line in text.splitlines())]
