"""What the finders of secrets share."""

import re
from collections.abc import Iterator
from functools import cache

Span = tuple[int, int]

compiled = cache(re.compile)
"""Patterns are compiled at first use, since most commands redact little or nothing."""


def shadow_of(text: str) -> bytes:
    """The text as lower-case ASCII, a byte for each character, so that offsets carry over.

    Searching this for a literal is many times quicker than a pattern that ignores case.
    """
    return text.encode("ascii", "replace").lower()


def offsets(shadow: bytes, literal: bytes) -> Iterator[int]:
    at = shadow.find(literal)
    while at >= 0:
        yield at
        at = shadow.find(literal, at + len(literal))


def trimmed(found: re.Match[str], group: int | str) -> Span:
    """Return the place of a value, without the punctuation or the emphasis around it."""
    value, start = found[group], found.start(group)
    core = value.lstrip("*")
    start += len(value) - len(core)
    return start, start + len(core.rstrip(".,:;?*"))
