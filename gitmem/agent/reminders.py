"""Choosing the few things that are worth telling an agent unasked.

A wrong reminder costs more than a missing one, so each function here usually finds nothing. None
follows code through history. What a read or a command can bring up must be listed by triggers.py,
or the hook will not be run for it.
"""

import re
from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from gitmem.cache.filters import Filters
from gitmem.locate.by_text import TextLocator
from gitmem.model import Memory
from gitmem.tell import render, warnings
from gitmem.tell.item import Item, holds, item_of, precedence
from gitmem.tell.resolve import Resolver
from gitmem.text.topic import sentences, topic_of
from gitmem.text.words import STOP_WORDS, stem

# Set by reading what the hooks say on real projects.
_CLOSE_LOOK_LINES = 120
_FEW_MEMORIES = 4
"""If more lines than that are read, with more memories than this, any choice would be chance."""
_MAX_REASONS = 2
_MIN_SHARED_WORDS = 2
_MIN_SHARED_PART = 0.5
"""Of the words of a prompt's sentence or of a decision, whichever has fewer."""
_ERROR_PHRASE_WORDS = 4

_MAX_LOCATED = 40
"""Locating an anchor reads its version of the file, so only the best few are tried."""
_MAX_MEMORIES_READ = 500
_MAX_PROMPT = 2000
_MAX_TEXT = 400
_MAX_NAME = 200
# Codes such as ECONNRESET, TS2345 and E0502, and the names of errors that are not built in.
_ERROR_NAME = (
    r"\b(?!ERROR|EMPTY|EVERY|EXIT|(?:Assertion|Attribute|Index|Key|Name|Runtime|Syntax|Type|Value)E)"
    r"(?:E[A-Z]{4,}|ERR_\w+|[A-Z]{1,3}\d{4,5}|[A-Z]\w+(?:Error|Exception))\b"
)
# These programs are also plain words, so a note names one only in backticks.
_PLAIN_WORDS = ("go", "git", "just", "make", "mix", "task")
LESSONS = ("gotcha", "runbook")
"""The types of memory that are told for a program or an error that they name."""


class Reminder(NamedTuple):
    heading: str
    item: Item
    lines: tuple[int, int] | None = None
    """The first and last line of the agent's file that it is about."""
    is_passing: bool = False
    """True for what was captured about code that is only being read. That matters least."""

    def line(self) -> str:
        first, last = self.lines or (0, 0)
        place = f"line {first}" if first == last else f"lines {first}-{last}"
        return render.line(self.item, place if self.lines else "", most=_MAX_TEXT)


class Code(NamedTuple):
    """Some lines of a file, counted from 1, as they were before the agent's tool ran."""

    path: str
    content: bytes
    lines: Collection[int]
    is_edited: bool
    label: str
    """The path as the agent would write it."""


def for_code(resolver: Resolver, code: Code, session: str) -> Iterator[Reminder]:
    """Yield the warnings and the stated reasons for code that is being read or changed."""
    locator = TextLocator(resolver.workspace, code.path, code.content, code.lines)
    anchors = locator.writers()
    ids = {anchor.id for anchor in anchors}
    is_focused = code.is_edited or len(ids) <= _FEW_MEMORIES or len(code.lines) <= _CLOSE_LOOK_LINES
    is_whole_file = len(code.lines) >= code.content.count(b"\n")
    symbols = [] if is_whole_file else sorted({a.symbol for a in anchors if a.symbol})
    found = warnings.for_code(resolver, code.path, symbols, ids) if symbols or is_whole_file else []
    # A refusal or a removal is mostly of some detail, which matters only in its own place.
    due = [w for w in found if _is_news(w, session) and (is_focused or w.how in ("failed", "rule"))]
    for warning in due[:1]:
        yield Reminder(render.WARNINGS_HEADING, warning, is_passing=not code.is_edited)

    worthwhile = (
        (item, lines)
        for item, lines in _located(resolver, locator)
        if _is_news(item, session) and (is_focused or _is_certain(item))
    )
    # The limit comes before repeats are dropped, so that a second look brings nothing more.
    for position, (item, lines) in enumerate(islice(worthwhile, _MAX_REASONS)):
        if position and not (code.is_edited or _is_certain(item)):
            break
        place = ":".join(filter(None, [code.label, item.places[0][1]]))
        heading = f"Why {render.quoted(place, _MAX_NAME)} is so:"
        yield Reminder(heading, item, lines, not (code.is_edited or item.source == "hand"))


def guarding(resolver: Resolver, code: Code) -> Iterator[Reminder]:
    """Yield the pinned memories and the decisions whose code an edit would change."""
    locator = TextLocator(resolver.workspace, code.path, code.content, code.lines)
    for item, lines in _located(resolver, locator):
        if item.kind == "decision" or _is_pinned(resolver, item):
            yield Reminder(f"About {render.quoted(code.label, _MAX_NAME)}:", item, lines)


def _located(
    resolver: Resolver, locator: TextLocator
) -> Iterator[tuple[Item, tuple[int, int] | None]]:
    """Yield each memory's best item for the wanted lines, pinned ones first, with its lines."""
    candidates = [
        (item, placed, spans)
        for placed in locator.nearby()
        for memory in filter(holds, resolver.standing_for(placed.anchor.id)[:1])
        for item, spans in resolver.on_anchor(memory, placed.anchor)
    ]
    candidates.sort(key=lambda c: (_is_pinned(resolver, c[0]), precedence(c[0]), c[0].date))
    given = set()
    for item, placed, spans in islice(reversed(candidates), _MAX_LOCATED):
        is_note = item.source == "hand"
        if item.memory not in given and (found := locator.locate(placed, spans, is_note=is_note)):
            given.add(item.memory)
            changed = ("changed",) if found.is_changed else ()
            yield replace(item, caveats=item.caveats + changed), found.lines


def for_prompt(resolver: Resolver, prompt: str, session: str) -> Iterator[Reminder]:
    """Yield the warnings, rules and decisions that a prompt clearly touches."""
    prompt = prompt[:_MAX_PROMPT]
    own = resolver.workspace.cache.newest(Filters(session=session)) if session else []
    for warning in warnings.for_task(resolver, prompt, skip={memory.id for memory in own}):
        yield Reminder(render.WARNINGS_HEADING, warning)
    decisions = _of_types(resolver, "decision")
    parts = list(map(_stems, sentences(prompt))) if decisions else []
    for decision in decisions:
        said = _stems(decision.exchange_core)
        if any(_shares_enough(part, said) for part in parts):
            yield Reminder("Decided before:", item_of(decision, details=True))


def for_programs(resolver: Resolver, programs: Collection[str]) -> Iterator[Reminder]:
    """Yield the gotchas and runbooks that name one of these programs, such as `make deploy`."""
    for memory in _of_types(resolver, *LESSONS) if programs else ():
        item = item_of(memory, details=True)
        text = " ".join(item.text.split())
        for name in programs:
            pattern = f"`{name}`" if name in _PLAIN_WORDS else re.escape(name)
            if re.search(rf"(?<![\w-]){pattern}(?![\w/-]|[.:]\w)", text, re.IGNORECASE):
                yield Reminder(f"About {render.quoted(name, _MAX_NAME)}:", item)
                break


def for_error(resolver: Resolver, output: str) -> Iterator[Reminder]:
    """Yield the gotchas and runbooks that name an error in a failed command's output."""
    lessons = _of_types(resolver, *LESSONS) if output else []
    said = f" {' '.join(_words(output))} " if lessons else ""
    for item in (item_of(memory, details=True) for memory in lessons):
        if any(f" {phrase} " in said for phrase in error_phrases(item.text)):
            yield Reminder("About this error:", item)


def error_phrases(text: str) -> Iterator[str]:
    """Yield what in a note could be an error's own words: a code, a quotation or a run of words."""
    yield from (name.lower() for name in re.findall(_ERROR_NAME, text))
    quotations = map(_words, re.findall(r'"[^"\n]+"|“[^”\n]+”', text))
    words = _words(text)
    runs = zip(*(words[start:] for start in range(_ERROR_PHRASE_WORDS)), strict=False)
    in_backticks = map(_words, re.findall(r"`[^`\n]+`", text))
    for phrase in (*quotations, *runs, *(q for q in in_backticks if len(q) > 2)):
        if sum(word not in STOP_WORDS for word in phrase) >= _MIN_SHARED_WORDS:
            yield " ".join(phrase)


def _words(text: str) -> list[str]:
    """Return a text's words in lower case. A path stays one word."""
    return re.findall(r"\w+(?:[./-]\w+)*", text.lower())


def _stems(text: str) -> set[str]:
    return set(map(stem, topic_of(text).words))


def _shares_enough(one: set[str], other: set[str]) -> bool:
    return len(one & other) >= max(_MIN_SHARED_WORDS, _MIN_SHARED_PART * min(len(one), len(other)))


def _is_news(item: Item, session: str) -> bool:
    """Return False for a session's own work, which it knows."""
    return not item.session or item.session != session


def _is_certain(item: Item) -> bool:
    """Return True for people's notes and `Why` lines, which are passed on however much is read."""
    return item.source == "hand" or item.declared


def _is_pinned(resolver: Resolver, item: Item) -> bool:
    memory = resolver.get(item.memory or "")
    return memory is not None and memory.pinned


def _of_types(resolver: Resolver, *types: str) -> list[Memory]:
    return [m for type in types for m in resolver.holding(Filters(type=type), _MAX_MEMORIES_READ)]
