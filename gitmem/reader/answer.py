"""The shape of a model's answer, and finding it in what the model sent."""

import json
import re
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from gitmem.model import Handoff
from gitmem.reader.models.provider import ModelError

Item = TypeVar("Item")
_MAX_ITEMS = 300
_MAX_STARTS = 50
_OPENING = re.compile(r'\{\s*"')
_NOTHING = re.compile(r"\s*(?:```\w*\s*)?\{\s*\}[\s`]*")


class Reason(Struct):
    changes: list[str]
    why: str
    quote: str


class Approach(Struct):
    how: str
    approach: str
    quote: str
    why: str = ""
    turn: str = ""
    commit: str = ""
    asks: tuple[str, ...] = ()


class Rule(Struct):
    rule: str
    quote: str
    turn: str = ""
    commit: str = ""


class Summary(Struct):
    turn: str
    summary: str
    quote: str
    details: str = ""
    topics: tuple[str, ...] = ()
    facts: tuple[list[str], ...] = ()
    entities: tuple[list[str], ...] = ()


class Note(Struct):
    type: str
    text: str
    quote: str
    replaces: str = ""


class Ending(Struct):
    earlier: str
    quote: str


class Answer(Struct):
    """What a model says of a request. instructions.txt explains each field."""

    reasons: list[Reason]
    dropped: list[Approach]
    rules: list[Rule]
    turns: list[Summary]
    notes: list[Note]
    ended: list[Ending]
    private: list[str]
    handoff: Handoff | None

    def quotes(self) -> list[str]:
        lists = (self.reasons, self.dropped, self.rules, self.turns, self.notes, self.ended)
        return [item.quote for items in lists for item in items]


def schema() -> dict[str, Any]:
    """Return the JSON schema of an answer. Servers want an object at its root, not a reference."""
    _, definitions = msgspec.json.schema_components([Answer])
    return {**definitions.pop("Answer"), "$defs": definitions}


def parse(text: str) -> Answer:
    """Return the answer in a reply, less any item of the wrong form. Raise if there is none."""
    fields = _last_object(text.rpartition("</think>")[2])
    answer = Answer(
        reasons=_valid(fields.get("reasons"), Reason),
        dropped=_valid(fields.get("dropped"), Approach),
        rules=_valid(fields.get("rules"), Rule),
        turns=_valid(fields.get("turns"), Summary),
        notes=_valid(fields.get("notes"), Note),
        ended=_valid(fields.get("ended"), Ending),
        private=[str(turn) for turn in _listed(fields.get("private"))],
        handoff=next(iter(_valid(fields.get("handoff"), Handoff)), None),
    )
    if not answer.quotes() and any(fields.get(name) for name in ("reasons", "dropped", "turns")):
        raise ModelError("no item of the answer has the form that was asked for")
    return answer


def _last_object(text: str) -> dict[str, Any]:
    """Return the last answer in a text, which may also hold fences, remarks or a draft."""
    if not text.strip():
        raise ModelError("the answer is empty")
    if _NOTHING.fullmatch(text):
        return {}  # The session had nothing worth keeping.
    decoder, position = json.JSONDecoder(strict=False), 0
    found: dict[str, Any] | None = None
    problems = []
    for _ in range(_MAX_STARTS):
        if not (start := _OPENING.search(text, position)):
            break
        try:
            fields, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            problems.append(f"is cut off, or is broken JSON: {error}")
            position = start.end()
            continue
        if fields.keys() & set(Answer.__struct_fields__):
            found = fields
    if found is None:
        raise ModelError(f"the answer {[*problems, 'is not the JSON that was asked for'][0]}")
    return found


def _listed(value: object) -> list[Any]:
    return value[:_MAX_ITEMS] if isinstance(value, list) else [value] if value else []


def _valid(value: object, kind: type[Item]) -> list[Item]:
    items = []
    for fields in _listed(value):
        with suppress(msgspec.ValidationError, AttributeError, UnicodeError):
            items.append(msgspec.convert({k: v for k, v in fields.items() if v}, kind))
    return items
