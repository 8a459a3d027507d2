"""Which language a file is in. A language is one query file; see docs/architecture.md."""

import os
import re
import zlib
from functools import cache
from typing import NamedTuple

_QUERIES = os.path.join(os.path.dirname(__file__), "queries")


class Language(NamedTuple):
    name: str
    grammar: str
    family: str
    """The language at the root of what it inherits. Code moves freely within a family."""
    suffixes: tuple[str, ...]
    depth: int | None
    """How deep in the tree a pattern may start. A limit spares the query most of the tree."""
    refuses: str | None
    """A regular expression for text that would crash the grammar."""
    query: str
    uses: str
    """The patterns for imports and references, which only the code map pays for."""
    stamp: str
    """A key for what is cached of its files, which changes whenever its patterns do."""


def language_for(path: str) -> Language | None:
    _, dot, suffix = path.rpartition(".")
    return _by_suffix().get(dot + suffix.lower())


def family_of(path: str) -> str:
    language = language_for(path)
    return language.family if language else ""


def languages() -> list[Language]:
    files = sorted(os.listdir(_QUERIES))
    return [_load(file.removesuffix(".scm")) for file in files if file.endswith(".scm")]


@cache
def _by_suffix() -> dict[str, Language]:
    return {suffix: language for language in languages() for suffix in language.suffixes}


@cache
def _load(name: str) -> Language:
    with open(f"{_QUERIES}/{name}.scm", encoding="utf-8") as file:
        query, _, uses = file.read().partition("\n; uses\n")
    header = query.partition("\n\n")[0]
    settings = dict(re.findall(r"(?m)^; (\w+): (.+)$", header))
    base = _load(settings["inherits"]) if "inherits" in settings else None
    if base:
        query, uses = base.query + query, base.uses + uses
    return Language(
        name=name,
        grammar=settings["grammar"],
        family=base.family if base else name,
        suffixes=tuple(settings.get("suffixes", "").split()),
        depth=int(settings["depth"]) if "depth" in settings else None,
        refuses=settings.get("refuses"),
        query=query,
        uses=uses,
        stamp=f"{name}-{zlib.crc32((query + uses).encode()):08x}",
    )
