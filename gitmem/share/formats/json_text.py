"""JSON as text: reading it as editors save it, and finding a value's line."""

import json
import re
from collections.abc import Iterator
from typing import Any

_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


def parse(content: bytes) -> tuple[str, Any]:
    """The text and its value, from UTF-8, -16 or -32. Every failure is a `JSONDecodeError`."""
    encoding = json.detect_encoding(content)
    try:
        text = re.sub("\r\n?", "\n", content.decode(encoding))
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(encoding, "replace")
        cause = f"the text is not {encoding.removesuffix('-sig').upper()}"
        raise json.JSONDecodeError(cause, before, len(before)) from None
    if not text.strip():
        raise json.JSONDecodeError("the file is empty", "", 0)
    try:
        return text, json.loads(text)
    except json.JSONDecodeError as error:
        is_cut = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        cause = f"{error.msg.removesuffix(' at').lower()} at column {error.colno}"
        cause = "the file is cut short" if is_cut else f"not valid JSON: {cause}"
        raise json.JSONDecodeError(cause, text, min(error.pos, len(text.rstrip()))) from None
    except (RecursionError, ValueError):
        found = re.search(r"\d{4000}|(?:\[\s*|\{\s*\"[^\"]*\"\s*:\s*){50}", text)
        cause = "a value is too long, or nested too deep"
        raise json.JSONDecodeError(cause, text, found.start() if found else 0) from None


def line_of(text: str, field: str, position: int | None = None) -> int:
    """In a valid JSON object: where a field's value begins, or one item of it; else line 1."""
    starts = list(_children(text, text.index("{")))
    names = (_DECODER.raw_decode(text, start)[0] for start in starts[::2])
    start = dict(zip(names, starts[1::2], strict=True)).get(field, 0)
    if position is not None:
        start = list(_children(text, start))[position]
    return text.count("\n", 0, start) + 1


def _children(text: str, opening: int) -> Iterator[int]:
    """Where each item of a list begins, or each name and each value of an object."""
    at = opening + 1
    while (gap := _BETWEEN_VALUES.match(text, at)) and text[gap.end()] not in "]}":
        yield gap.end()
        _, at = _DECODER.raw_decode(text, gap.end())
