"""Memories as one Markdown document: what the team wrote down, then what was captured."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from gitmem.model import SHORT_COMMIT, SHORT_ID, Memory
from gitmem.store.records import UNDATED
from gitmem.tell.item import Item, item_of, remarks
from gitmem.text.markdown import escape

_SECTIONS = {"decision": "Decisions", "gotcha": "Gotchas", "runbook": "Runbooks", "note": "Notes"}
_MAX_PLACES = 3


class Card(NamedTuple):
    """What this document, and the page, show for one memory."""

    memory: Memory
    reasons: tuple[Item, ...]
    warnings: tuple[Item, ...]


def write(title: str, cards: Sequence[Card]) -> str:
    """Return the document for `cards`, which come newest first."""
    lines = [f"# Memories of {escape(title)}"]
    for type, heading in _SECTIONS.items():
        chosen = [card for card in cards if card.memory.type == type]
        lines += _section(f"## {heading}", sorted(chosen, key=lambda card: not card.memory.pinned))
    if captured := [card for card in cards if card.memory.type not in _SECTIONS]:
        lines += ["", "## From sessions"]
        for day, of_day in groupby(captured, lambda card: _day(card.memory)):
            lines += _section(f"### {day}", list(of_day))
    if not cards:
        lines += ["", "There are none yet."]
    return "\n".join(lines) + "\n"


def _day(memory: Memory) -> str:
    return "undated" if memory.created_at == UNDATED else memory.created_at[:10]


def _section(heading: str, cards: list[Card]) -> list[str]:
    lines = [line for card in cards for line in _card_lines(card)]
    return ["", heading, "", *lines] if lines else []


def _card_lines(card: Card) -> Iterator[str]:
    memory = card.memory
    yield f"- {escape(memory.exchange_core)}"
    for warning in card.warnings:
        yield f"  - **Warning ({warning.how}):** {_text(warning)}"
    for reason in card.reasons:
        yield f"  - **Why** {escape(_places(reason))}: {_text(reason)}"
    byline = (
        *(_day(memory), memory.author, f"id {memory.id[:SHORT_ID]}"),
        f"commit {memory.commits[0][:SHORT_COMMIT]}" if memory.commits else "",
        *remarks(item_of(memory)),
        "pinned" if memory.pinned else "",
        "local" if memory.local else "",
    )
    detail = memory.specific_context.splitlines()
    details = {
        "": " · ".join(filter(None, byline)),
        "Specifics: ": memory.specific_context if len(detail) == 1 else "",
        "Files: ": ", ".join(memory.files_touched),
        "Rooms: ": ", ".join(room.room_key for room in memory.rooms),
        "Tags: ": ", ".join(memory.tags),
        "Superseded by: ": ", ".join(id[:SHORT_ID] for id in memory.superseded_by),
        "Conflicts with: ": ", ".join(id[:SHORT_ID] for id in memory.conflict),
        "See also: ": ", ".join(id[:SHORT_ID] for id in memory.links),
    }
    yield from (f"  - {label}{escape(value)}" for label, value in details.items() if value)
    if len(detail) > 1:
        yield from (f"  {line}" for line in _fenced(detail))


def _text(item: Item) -> str:
    labels = remarks(item)
    return escape(f"{item.text} ({', '.join(labels)})" if labels else item.text)


def _places(reason: Item) -> str:
    names = list(dict.fromkeys(symbol or path for path, symbol in reason.places))
    more = f" and {len(names) - _MAX_PLACES} more" if len(names) > _MAX_PLACES else ""
    return ", ".join(names[:_MAX_PLACES]) + more


def _fenced(lines: list[str]) -> list[str]:
    """Return lines inside a code fence that none of them can close."""
    longest = max((len(run) for line in lines for run in re.findall("`+", line)), default=0)
    fence = "`" * max(3, longest + 1)
    return [fence, *lines, fence]
