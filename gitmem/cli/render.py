"""How memories look as text."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import TYPE_CHECKING

from gitmem.cli.output import join, plain, style, width
from gitmem.model import Memory

if TYPE_CHECKING:
    from gitmem.ops.history import HistoryEntry
    from gitmem.ops.log import LogEntry
    from gitmem.ops.results import SymbolPlace

SHORT_ID = 8
SHORT_COMMIT = 7


def wrap(text: str, indent: str = "  ", most: int | None = None, room: int = 0) -> list[str]:
    """One paragraph, cut to `most` lines of `room` columns."""
    import textwrap

    text = " ".join(plain(text).split())
    room = (room or width()) - len(indent)
    # Wide characters take two columns, and their scripts leave no spaces at which to break.
    room = room * len(text) // max(columns(text), 1) if text else room
    lines = textwrap.wrap(text, max(room, 2), break_on_hyphens=False)
    if most and len(lines) > most:
        lines[most - 1 :] = [" ".join(lines[most - 1 : most + 1])[: room - 1].rstrip() + "…"]
    return [indent + line for line in lines]


def columns(text: str) -> int:
    if text.isascii():
        return len(text)
    from unicodedata import east_asian_width

    return len(text) + sum(east_asian_width(character) in "WF" for character in text)


def day(iso: str) -> str:
    """The date in the user's time zone."""
    return datetime.fromisoformat(iso).astimezone().date().isoformat()


def byline(memory: Memory, *remarks: str, commit: bool = True) -> str:
    """Date, author, commit and id."""
    where = memory.commits[0][:SHORT_COMMIT] if memory.commits else "not committed"
    return join(
        style(day(memory.created_at), dim=True),
        style(memory.author, dim=True) if memory.author else "",
        style(where, fg="yellow") if commit else "",
        style(f"id {memory.id[:SHORT_ID]}", fg="cyan"),
        style(memory.type, fg="magenta") if memory.type != "exchange" else "",
        *remarks,
        between=" · ",
    )


def memory_lines(
    memory: Memory, *remarks: str, full: bool = False, indent: str = "  ", commit: bool = True
) -> Iterator[str]:
    """The reason, then its byline. In full, also its specifics and files."""
    yield from wrap(memory.exchange_core, indent, None if full else 4)
    if full:
        files = ", ".join(memory.files_touched)
        for detail in (memory.specific_context, files and f"Files: {files}"):
            yield from (style(line, dim=True) for line in wrap(detail, indent))
    yield join(indent, byline(memory, *remarks, commit=commit))


def freshness_remark(freshness: str) -> str:
    """Empty for current code, which needs no remark."""
    remark = {"changed": "code changed since", "gone": "code is gone"}.get(freshness)
    return style(remark, fg="red" if freshness == "gone" else "blue") if remark else ""


def heading(path: str, symbol: "SymbolPlace | None") -> str:
    if symbol is None:
        return style(path, bold=True)
    place = f"{path}:{symbol.start_line}-{symbol.end_line}"
    return join(style(symbol.name, bold=True), style(place, dim=True), between="  ")


def commit_line(entry: "HistoryEntry | LogEntry", remark: str = "") -> str:
    commit = style(entry.commit[:SHORT_COMMIT], fg="yellow")
    author = style(f"({entry.author})", dim=True)
    return join(
        commit, style(day(entry.date), dim=True), remark, entry.subject, author, between=" "
    )


def paragraphs(blocks: Iterable[Iterable[str]]) -> Iterator[str]:
    """Blocks of lines, with an empty line between each two."""
    for position, block in enumerate(blocks):
        if position:
            yield ""
        yield from block
