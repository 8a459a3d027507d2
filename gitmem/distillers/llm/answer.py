"""From whatever a model said to a draft that is fit to keep."""

import json
import re
import textwrap
from collections.abc import Callable, Iterator
from typing import Any

from gitmem.distillers.base import Draft
from gitmem.distillers.llm.prompt import RELATIONS
from gitmem.distillers.llm.provider import ModelError
from gitmem.model import Room
from gitmem.text.words import STOP_WORDS, slug, word_start

_LONGEST_CORE = 400
_LONGEST_CONTEXT = 300
_LONGEST_NAME = 60
_LONGEST_ANSWER = 20_000
_MOST_TOPICS = 2
_MOST_FACTS = 5
_FEWEST_WORDS = 3
_LEAST_GROUNDING = 0.4


def _record(**fields: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }


_TEXT = {"type": "string"}
_FACT = _record(subject=_TEXT, relation=_TEXT | {"enum": RELATIONS}, object=_TEXT)
SCHEMA = _record(
    exchange_core=_TEXT,
    specific_context=_TEXT,
    topics={"type": "array", "items": _TEXT, "maxItems": _MOST_TOPICS},
    facts={"type": "array", "items": _FACT, "maxItems": _MOST_FACTS},
)


def draft_from(answer: str, material: str, redact: Callable[[str], str]) -> Draft:
    """A bad core fails the answer. Any other bad part is only left out."""
    fields, known = _last_object(answer), _words(material)

    def clean(value: object, longest: int) -> str:
        text = value if isinstance(value, str) else ""
        text = "".join(c for c in " ".join(text.split()) if c.isprintable())
        text = redact(text)
        if len(text) <= longest:
            return text
        return "".join(textwrap.wrap(text, longest - 1)[:1]) + "…"

    def grounded(value: object, longest: int) -> str:
        text = clean(value, longest)
        words = _words(text)
        return text if len(words & known) >= _LEAST_GROUNDING * len(words) else ""

    if len(_words(clean(fields["exchange_core"], _LONGEST_CORE))) < _FEWEST_WORDS:
        raise ModelError("the model's summary is empty, or nearly so")
    if not (core := grounded(fields["exchange_core"], _LONGEST_CORE)):
        raise ModelError("the model's summary has too little in common with the exchange")
    topics = (clean(topic, _LONGEST_NAME) for topic in _items(fields.get("topics")))
    rooms = {key: Room("concept", key, topic) for topic in topics if (key := slug(topic))}
    facts = (
        (grounded(fact.get("subject"), _LONGEST_NAME), fact["relation"], other)
        for fact in _items(fields.get("facts"))
        if isinstance(fact, dict) and fact.get("relation") in RELATIONS
        if (other := grounded(fact.get("object"), _LONGEST_NAME))
    )
    return Draft(
        exchange_core=core,
        specific_context=grounded(fields.get("specific_context"), _LONGEST_CONTEXT),
        rooms=tuple(rooms.values())[:_MOST_TOPICS],
        facts=tuple(dict.fromkeys(f for f in facts if f[0] and f[0] != f[2]))[:_MOST_FACTS],
    )


def _last_object(answer: str) -> dict[str, Any]:
    """Models wrap JSON in fences and remarks, and think aloud before it."""
    spoken = answer.rpartition("</think>")[2][-_LONGEST_ANSWER:]
    found = [fields for fields in _objects(spoken) if "exchange_core" in fields]
    if not found:
        raise ModelError("the model's answer is cut off, or is not the JSON that was asked for")
    return found[-1]


def _objects(text: str) -> Iterator[dict[str, Any]]:
    decoder = json.JSONDecoder(strict=False)
    for opening in re.finditer(r'\{\s*"', text):
        try:
            yield decoder.raw_decode(text, opening.start())[0]
        except (ValueError, RecursionError):
            continue


def _items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _words(text: str) -> set[str]:
    """Return the start of each word. In scripts without spaces, each character is a word."""
    found = re.findall(r"[\u2e80-\ud7af]|[^\W_\u2e80-\ud7af]{3,}", text.casefold())
    return {word_start(word) for word in found if word not in STOP_WORDS}
