"""Topic tags. They come from directory names and two fixed lists, so that they recur."""

import re
from collections import Counter
from functools import cache
from pathlib import Path

from msgspec import toml

from gitmem.distil.passages import DOCUMENTS
from gitmem.model import Exchange, Room
from gitmem.text.patterns import lazy_pattern
from gitmem.text.words import slug, terms

_TEST = lazy_pattern(r"(?:^|[/_.-])(?:tests?|spec)(?:[/_.-])|Tests?\.")
_REVIEW = lazy_pattern(r"review|feedback|severity|pr comment|审查|レビュー", re.IGNORECASE)
_FIX = lazy_pattern(
    r"\b(?:fix|bug|broke|crash|fail|incorrect|wrong)|修复|修正|失败|バグ", re.IGNORECASE
)
_REFACTOR = lazy_pattern(
    r"\b(?:refactor|renam|extract|simplif|consolidat|duplicat|unused|clean ?up)|重构|リファクタ",
    re.IGNORECASE,
)


def rooms(exchange: Exchange, text: str) -> tuple[Room, ...]:
    """Where the work was, what it was about, and what kind of work it was."""
    labels = {
        "file": _area(exchange),
        "concept": _concept(text),
        "workflow": _workflow(exchange, text),
    }
    return tuple(Room(kind, key, name) for kind, name in labels.items() if (key := slug(name)))


def _area(exchange: Exchange) -> str:
    """The most edited directory, by the last two parts of its path."""
    sizes: Counter[str] = Counter()
    for edit in exchange.edits:
        if area := "/".join(edit.path.split("/")[-3:-1]):
            weight = 1 if _TEST.search(edit.path) else 4
            sizes[area] += weight * (len(edit.added) + len(edit.removed))
    return max(sizes, key=sizes.__getitem__, default="")


def _concept(text: str) -> str:
    words = terms(text)
    hits = {
        label: len(words & stems) + sum(word in text for word in unspaced)
        for label, (stems, unspaced) in _concepts().items()
    }
    best = max(hits, key=hits.__getitem__)
    return best if hits[best] else ""


@cache
def _concepts() -> dict[str, tuple[frozenset[str], list[str]]]:
    """Return the stems of each concept's English words, and its words in other scripts."""
    table = toml.decode(Path(__file__).with_name("concepts.toml").read_bytes())
    return {
        label: (terms(re.sub("[^ -~]", "", words)), re.findall("[^ -~]+", words))
        for label, words in table.items()
    }


def _workflow(exchange: Exchange, text: str) -> str:
    paths = [edit.path for edit in exchange.edits]
    if paths and all(path.endswith(DOCUMENTS) for path in paths):
        return "Documentation"
    if paths and all(map(_TEST.search, paths)):
        return "Testing"
    if _REVIEW.search(exchange.prompt[:200]):
        return "Code review"
    if not paths and not exchange.commit_calls:
        return "Planning" if exchange.plan else "Discussion"
    if _FIX.search(text):
        return "Bug fix"
    return "Refactoring" if _REFACTOR.search(text) else "Feature"
