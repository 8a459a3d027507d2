"""Helpers that the finders of secrets share."""

import re
from collections.abc import Iterator
from functools import cache
from typing import AnyStr

Span = tuple[int, int]

compiled = cache(re.compile)
"""Patterns are compiled at first use, since most commands redact little or nothing."""


def lower_ascii(text: str) -> bytes:
    """Return the text as lower-case ASCII, with one byte for each character.

    Searching this for a literal is many times quicker than a pattern that ignores case.
    """
    return text.encode("ascii", "replace").lower()


def lower_case(text: str) -> str:
    """Return the text in lower case, with each character at the same offset."""
    return text.replace("İ", "i").lower()  # No other letter grows in lower case.


def offsets(text: AnyStr, literal: AnyStr) -> Iterator[int]:
    """Yield each offset at which the literal starts."""
    at = text.find(literal)
    while at >= 0:
        yield at
        at = text.find(literal, at + len(literal))


def trimmed(found: re.Match[str], group: int | str) -> Span:
    """Return the place of a value, without the punctuation or the emphasis around it."""
    value, start = found[group], found.start(group)
    core = value.lstrip("*")
    start += len(value) - len(core)
    return start, start + len(core.rstrip(".,:;?*"))
