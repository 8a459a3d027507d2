"""How memories look as text."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING
from unicodedata import east_asian_width

import click
from msgspec.structs import replace

from gitmem.cli.output import join, plain, style, width
from gitmem.model import BY_HAND, GLOBAL, HAND_TYPES, SHORT_ID, UNAPPROVED, Memory
from gitmem.store.records import UNDATED
from gitmem.tell.item import BY_A_MODEL, CAVEATS, MILD, Item, commit_label, correction, item_of

if TYPE_CHECKING:
    from gitmem.locate.target import SymbolPlace

_CREDITS = {
    "hand": "{}",
    "user": "said by {}",
    "agent": "the agent, working with {}",
    "model": BY_A_MODEL + ", for {}",
    "commit": "commit message by {}",
}
_LONGEST_NAME = 60
_MOST_IDS = 5


def shorten(text: str, most: int) -> str:
    """Return the text on one line, cut to `most` characters."""
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most - 1]}…"


def short_name(text: str) -> str:
    """Return a name from a record, such as its author's, cut to fit among others on a line."""
    return shorten(text, _LONGEST_NAME)


def wrap(text: str, indent: str = "  ", most: int | None = None, room: int = 0) -> list[str]:
    """Wrap text as one paragraph, cut to `most` lines of `room` columns."""
    text = " ".join(plain(text).split())
    room = (room or width()) - len(indent)
    if most:
        text = text[: (most + 2) * room]  # Wrapping is slow, and the rest would be cut anyway.
    # Wide characters take two columns, and their scripts leave no spaces at which to break.
    room = room * len(text) // max(columns(text), 1) if text else room
    lines = textwrap.wrap(text, max(room, 2), break_on_hyphens=False)
    if most and len(lines) > most:
        lines[most - 1 :] = [" ".join(lines[most - 1 : most + 1])[: room - 1].rstrip() + "…"]
    return [indent + line for line in lines]


def quotation(text: str) -> list[str]:
    """Wrap text behind a bar."""
    lines = wrap(text, "", room=width() - 4) or [""]
    return [join(style("  │ ", dim=True), line) for line in lines]


def columns(text: str) -> int:
    if text.isascii():
        return len(text)
    return len(text) + sum(east_asian_width(character) in "WF" for character in text)


def day(iso: str) -> str:
    """Return the date in the user's time zone."""
    if iso <= UNDATED:
        return "undated"
    try:
        return datetime.fromisoformat(iso).astimezone().date().isoformat()
    except (OverflowError, ValueError):  # Here it is already the year 10000.
        return iso[:10]


def byline(memory: Memory, *remarks: str, commit: bool = True) -> str:
    """Return a memory's date, author, commit, id and status on one line."""
    item = replace(item_of(memory), caveats=())  # The status labels word them more fully.
    type = style(short_name(memory.type), fg="magenta") if memory.type != "exchange" else ""
    commit = commit and memory.repository != GLOBAL
    labels = item_byline(item, type, *_status_labels(memory), *remarks, commit=commit)
    return join(memory.repository and style(memory.repository, fg="green"), labels, between=" · ")


def _status_labels(memory: Memory) -> Iterator[str]:
    if memory.pinned and memory.status == "active":
        yield style("pinned", fg="green")
    if memory.local and memory.commits and memory.status not in UNAPPROVED:
        yield style("not shared", dim=True)
    if memory.superseded_by:
        yield style(f"superseded by {short_ids(memory.superseded_by)}", fg="red")
    elif memory.status != "active":
        yield style(memory.status, fg="red")
    if memory.supersedes:
        yield style(f"supersedes {short_ids(memory.supersedes)}", dim=True)
    if memory.conflict:
        yield style(f"in conflict with {short_ids(memory.conflict)}", fg="red", bold=True)
    yield from (caveat_label(c) for c in memory.caveats if c not in (memory.status, "conflict"))


def caveat_label(caveat: str) -> str:
    """Return the words for a caveat or a `Freshness`, which are none for "current"."""
    words = CAVEATS.get(caveat)
    return style(words, fg="blue" if caveat in MILD else "red") if words else ""


def short_ids(ids: Sequence[str]) -> str:
    more = f" and {len(ids) - _MOST_IDS:,} more" if len(ids) > _MOST_IDS else ""
    return ", ".join(id[:SHORT_ID] for id in ids[:_MOST_IDS]) + more


def text_lines(memory: Memory, text: str, indent: str, most: int | None = None) -> list[str]:
    """Wrap a memory's text. A person's keeps its lines and indents, as it may be commands."""
    if memory.distiller != BY_HAND:
        return wrap(text, indent, most)
    lines = []
    for line in text.expandtabs(4).splitlines()[: most and most + 1]:
        margin = indent + " " * min(len(line) - len(line.lstrip()), 20)
        lines += wrap(line, margin, most and most + 1) or [""]
    return lines if not most or len(lines) <= most else [*lines[: most - 1], f"{indent}…"]


def brief_line(memory: Memory, remark: str = "") -> str:
    """Return a memory on one line, for lists."""
    label = join(style(memory.id[:SHORT_ID], fg="cyan"), remark, between=" ")
    room = width() - len(click.unstyle(label)) - 3
    return join("  ", label, " ", *wrap(memory.exchange_core, "", 1, max(room, 20)))


def memory_lines(
    memory: Memory, *remarks: str, full: bool = False, indent: str = "  ", commit: bool = True
) -> Iterator[str]:
    """Yield a memory's text and byline; with `full`, also its specifics and files."""
    reason = text_lines(memory, memory.exchange_core, indent, None if full else 4)
    if not indent and memory.distiller == BY_HAND and len(memory.exchange_core.splitlines()) > 1:
        # At the margin, a line of the text could pass for a byline or for another memory.
        reason[1:] = (f"  {line}".rstrip() for line in reason[1:])
    yield from reason
    if full:
        files = ", ".join(memory.files_touched)
        for detail in (memory.specific_context, files and f"Files: {files}"):
            yield from (style(line, dim=True) for line in text_lines(memory, detail, indent))
    elif memory.type != "exchange" and memory.specific_context:
        remarks = (*remarks, style("more in `show`", dim=True))
    yield join(indent, byline(memory, *remarks, commit=commit))


def item_byline(item: Item, *remarks: str, commit: bool = True) -> str:
    """Return when an item was said and by whom, its commit, its memory and its caveats."""
    how = "standing rule" if item.how == "rule" else f"dropped: {item.how}"
    return join(
        style(how, fg="red") if item.how else "",
        style(day(item.date), dim=True),
        style(_credit(item), dim=True),
        style(short_name(correction(item)), dim=True) if correction(item) else "",
        style(commit_label(item), fg="yellow") if commit and (item.commit or not item.how) else "",
        style(f"id {item.memory[:SHORT_ID]}", fg="cyan") if item.memory else "",
        *map(caveat_label, item.caveats),
        *remarks,
        between=" · ",
    )


def _credit(item: Item) -> str:
    """Return whose words they are. A summary of work quotes both sides of a conversation."""
    person = short_name(item.author) or "someone"
    if item.name:
        return f"from {item.name}, for {person}"
    is_summary = item.kind in ("work", *HAND_TYPES) and item.source == "agent"
    return f"{person} and the agent" if is_summary else _CREDITS[item.source].format(person)


def item_lines(item: Item, *remarks: str, indent: str = "  ") -> list[str]:
    return [*wrap(item.text, indent), join(indent, item_byline(item, *remarks))]


def heading(path: str, symbol: "SymbolPlace | None") -> str:
    if symbol is None:
        return style(path, bold=True)
    place = f"{path}:{symbol.start_line}-{symbol.end_line}"
    return join(style(symbol.name, bold=True), style(place, dim=True), between="  ")


def paragraphs(blocks: Iterable[Iterable[str]]) -> Iterator[str]:
    """Yield blocks of lines, with an empty line between each two."""
    for position, block in enumerate(blocks):
        if position:
            yield ""
        yield from block


def table(titles: Sequence[str], rows: Iterable[Sequence[str | int]]) -> Iterator[str]:
    """Yield aligned columns, with numbers to the right. There must be at least one row."""
    rows = list(rows)
    cells = [titles, *([f"{v:,}" if isinstance(v, int) else plain(v) for v in row] for row in rows)]
    widths = [max(map(columns, column)) for column in zip(*cells, strict=True)]
    for position, row in enumerate(cells):
        gaps = (" " * (width - columns(cell)) for cell, width in zip(row, widths, strict=True))
        line = "  ".join(
            gap + cell if isinstance(sample, int) else cell + gap
            for cell, gap, sample in zip(row, gaps, rows[0], strict=True)
        ).rstrip()
        yield line if position else style(line, bold=True)
