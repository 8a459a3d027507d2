"""Choosing the few things that are worth telling an agent unasked.

A wrong reminder costs more than a missing one, so each function here usually finds nothing. None
loads a model, parses code or reads history.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from gitmem.cache.filters import Filters
from gitmem.locate.by_text import CodeReasons
from gitmem.model import Memory, MemoryWarning
from gitmem.store.records import Anchor
from gitmem.tell import render
from gitmem.text.topic import sentences, topic_of
from gitmem.text.words import STOP_WORDS, stem
from gitmem.warnings import lookup
from gitmem.workspace import Workspace

# Set by reading what the hooks say on real projects; docs/benchmarks.md has the counts.
_CLOSE_LOOK_LINES = 120
_FEW_MEMORIES = 4
"""If more lines than that are read, with more memories than this, any choice would be chance."""
_CERTAIN = 0.95
"""People's notes and `Why` lines reach this, and are passed on however much is read."""
_MAX_REASONS = 2
_MIN_SHARED_WORDS = 2
_MIN_SHARED_PART = 0.5
"""Of the words of a prompt's sentence or of a decision, whichever has fewer."""
_ERROR_PHRASE_WORDS = 4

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


class Reminder(NamedTuple):
    heading: str
    line: str
    text: str
    """The quoted words, by which a repeat is known."""
    memory: Memory
    is_passing: bool = False
    """True for what was captured about code that is only being read. That matters least."""


class Code(NamedTuple):
    """Some lines of a file, counted from 1, as they were before the agent's tool ran."""

    path: str
    content: bytes
    lines: Collection[int]
    is_edited: bool
    label: str
    """The path as the agent would write it."""


def for_code(workspace: Workspace, code: Code, session: str) -> Iterator[Reminder]:
    """Yield the warnings and the stated reasons for code that is being read or changed."""
    reasons = CodeReasons(workspace, code.path, code.content, code.lines)
    anchors = reasons.anchors()
    has_few = len({anchor.id for anchor in anchors}) <= _FEW_MEMORIES
    is_focused = code.is_edited or has_few or len(code.lines) <= _CLOSE_LOOK_LINES
    # A refusal or a removal is mostly of some detail, which matters only in its own place.
    warnings = (
        warning
        for warning in _code_warnings(workspace, code, anchors)
        if is_focused or warning.how in ("failed", "rule")
    )
    for reminder in islice(_warnings(workspace, warnings, session), 1):
        yield reminder._replace(is_passing=not code.is_edited)

    worthwhile = (
        reason
        for reason in reasons.best_first()
        if _is_news(reason.memory, session) and (is_focused or reason.confidence >= _CERTAIN)
    )
    # The limit comes before repeats are dropped, so that a second look brings nothing more.
    for position, reason in enumerate(islice(worthwhile, _MAX_REASONS)):
        if position and not code.is_edited and reason.confidence < _CERTAIN:
            break
        place = ":".join(filter(None, [code.label, reason.symbol]))
        line = render.memory_line(
            replace(reason.memory, exchange_core=reason.text),
            _line_numbers(reason.lines),
            freshness="changed" if reason.is_changed else "",
            most=_MAX_TEXT,
        )
        heading = f"Why {render.quoted(place, _MAX_NAME)} is so:"
        is_passing = not (code.is_edited or reason.memory.is_by_hand)
        yield Reminder(heading, line, reason.text, reason.memory, is_passing)


def _code_warnings(workspace: Workspace, code: Code, anchors: list[Anchor]) -> list[MemoryWarning]:
    symbols = sorted({anchor.symbol for anchor in anchors if anchor.symbol})
    is_whole_file = len(code.lines) >= code.content.count(b"\n")
    if not (symbols or is_whole_file):
        return []
    ids = [anchor.id for anchor in anchors]
    return lookup.for_code(workspace, code.path, () if is_whole_file else symbols, ids)


def guarding(workspace: Workspace, code: Code) -> Iterator[Reminder]:
    """Yield the pinned memories and the decisions whose code an edit would change."""
    heading = f"About {render.quoted(code.label, _MAX_NAME)}:"
    for reason in CodeReasons(workspace, code.path, code.content, code.lines).best_first():
        if reason.memory.pinned or reason.memory.type == "decision":
            memory = replace(reason.memory, exchange_core=reason.text)
            yield _quoting(memory, heading, _line_numbers(reason.lines))


def for_prompt(workspace: Workspace, prompt: str, session: str) -> Iterator[Reminder]:
    """Yield the warnings, rules and decisions that a prompt clearly touches."""
    prompt = prompt[:_MAX_PROMPT]
    own = {m.id for m in workspace.cache.newest(Filters(session=session))} if session else set()
    yield from _warnings(workspace, lookup.for_task(workspace, prompt, skip=own), session)
    if decisions := _of_types(workspace, "decision"):
        for memory in _clearly_matching(workspace, prompt, decisions):
            yield _quoting(memory, "Decided before:")


def for_programs(workspace: Workspace, programs: Collection[str]) -> Iterator[Reminder]:
    """Yield the gotchas and runbooks that name one of these programs, such as `make deploy`."""
    for memory in _of_types(workspace, "gotcha", "runbook") if programs else ():
        text = " ".join(_whole_text(memory).split())
        for name in programs:
            pattern = f"`{name}`" if name in _PLAIN_WORDS else re.escape(name)
            if re.search(rf"(?<![\w-]){pattern}(?![\w/-]|[.:]\w)", text, re.IGNORECASE):
                yield _quoting(memory, f"About {render.quoted(name, _MAX_NAME)}:")
                break


def for_error(workspace: Workspace, output: str) -> Iterator[Reminder]:
    """Yield the gotchas and runbooks that name an error in a failed command's output."""
    lessons = _of_types(workspace, "gotcha", "runbook") if output else []
    said = _normalised(output) if lessons else ""
    for memory in lessons:
        text = _whole_text(memory)
        if any(f" {phrase} " in said for phrase in _error_phrases(text)):
            yield _quoting(memory, "About this error:")


def _error_phrases(text: str) -> Iterator[str]:
    """Yield what in a note could be an error's own words: a code, a quotation or a run of words."""
    yield from (name.lower() for name in re.findall(_ERROR_NAME, text))
    quotations = (_normalised(q).split() for q in re.findall(r'"[^"\n]+"|“[^”\n]+”', text))
    words = _normalised(text).split()
    runs = (
        words[at : at + _ERROR_PHRASE_WORDS] for at in range(len(words) - _ERROR_PHRASE_WORDS + 1)
    )
    in_backticks = (_normalised(q).split() for q in re.findall(r"`[^`\n]+`", text))
    for phrase in (*quotations, *runs, *(q for q in in_backticks if len(q) > 2)):
        if sum(word not in STOP_WORDS for word in phrase) >= _MIN_SHARED_WORDS:
            yield " ".join(phrase)


def _normalised(text: str) -> str:
    """Return a text's words in lower case, with a space around each. A path stays one word."""
    words = re.findall(r"\w+(?:[./-]\w+)*", text.lower())
    return f" {' '.join(words)} "


def _clearly_matching(
    workspace: Workspace, prompt: str, decisions: Iterable[Memory]
) -> Iterator[Memory]:
    def stems(text: str) -> set[str]:
        return set(map(stem, topic_of(text).words))

    parts = [stems(sentence) for sentence in sentences(prompt)]
    for memory in decisions:
        said = stems(memory.exchange_core)
        for part in parts:
            enough = max(_MIN_SHARED_WORDS, _MIN_SHARED_PART * min(len(part), len(said)))
            if len(part & said) >= enough:
                yield memory
                break


def _warnings(
    workspace: Workspace, warnings: Iterable[MemoryWarning], session: str
) -> Iterator[Reminder]:
    for warning in warnings:
        if (memory := workspace.cache.get(warning.memory)) and _is_news(memory, session):
            line = render.warning_line(warning, memory)
            yield Reminder(render.WARNINGS_HEADING, line, warning.text, memory)


def _is_news(memory: Memory, session: str) -> bool:
    """Return False for a session's own work, which it knows."""
    return not memory.session or memory.session != session


def _of_types(workspace: Workspace, *types: str) -> list[Memory]:
    found = (workspace.cache.newest(Filters(type=type), _MAX_MEMORIES_READ) for type in types)
    return [memory for memories in found for memory in memories]


def _quoting(memory: Memory, heading: str, *remarks: str) -> Reminder:
    line = render.memory_line(memory, *remarks, details=True, most=_MAX_TEXT)
    return Reminder(heading, line, memory.exchange_core, memory)


def _whole_text(memory: Memory) -> str:
    return f"{memory.exchange_core}\n{memory.specific_context}"


def _line_numbers(lines: tuple[int, int] | None) -> str:
    if lines is None:
        return ""
    first, last = lines
    return f"line {first}" if first == last else f"lines {first}-{last}"
