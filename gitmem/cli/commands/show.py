from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from gitmem.cli.output import join, json_option, style
from gitmem.cli.render import SHORT_COMMIT, SHORT_ID, byline, freshness_remark, paragraphs, wrap
from gitmem.cli.run import run

if TYPE_CHECKING:
    from gitmem.ops.show import Shown


@click.command("show")
@click.argument("id")
@json_option
def command(id: str, as_json: bool) -> None:
    """Show one memory, the conversation behind it, and its neighbours. ID may be a prefix."""
    from gitmem.ops.show import show

    run(lambda workspace: show(workspace, id), as_json, _lines)


def _lines(shown: "Shown") -> Iterator[str]:
    memory = shown.memory
    summary = [*wrap(memory.exchange_core, ""), byline(memory, freshness_remark(shown.freshness))]
    return paragraphs([summary, _fields(shown), *_conversation(shown)])


def _fields(shown: "Shown") -> Iterator[str]:
    memory = shown.memory
    fields = {
        "Specifics": memory.specific_context,
        "Rooms": ", ".join(room.room_key for room in memory.rooms),
        "Files": ", ".join(memory.files_touched),
        "Symbols": ", ".join(memory.symbols),
        "Commits": ", ".join(commit[:SHORT_COMMIT] for commit in memory.commits),
        "Branch": memory.branch,
        "Session": memory.session and f"{memory.session} ({memory.harness})",
    }
    for label, other in (("Previous", shown.previous), ("Next", shown.next)):
        fields[label] = f"{other.id[:SHORT_ID]} {other.exchange_core}" if other else ""
    for label, value in fields.items():
        lines = wrap(value, " " * 11, 2 if label in ("Previous", "Next") else None)
        for position, line in enumerate(lines):
            yield line if position else join(style(f"{label:<11}", dim=True), line.lstrip())


def _conversation(shown: "Shown") -> Iterator[list[str]]:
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
