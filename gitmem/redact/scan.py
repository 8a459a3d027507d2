"""Helpers that the finders of secrets share."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, AnyStr

Span = tuple[int, int]


@cache
def vocabulary() -> dict[str, Any]:
    """Return the word lists and tables of vocabulary.toml."""
    import tomllib

    return tomllib.loads(Path(__file__).with_name("vocabulary.toml").read_text(encoding="utf-8"))


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compile a pattern, in which `<NAME>` stands for a list of the vocabulary.

    That happens at its first use, since most commands redact little or nothing.
    """
    return re.compile(re.sub("<([A-Z_]+)>", lambda name: vocabulary()[name[1]], pattern))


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
