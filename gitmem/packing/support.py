"""How strongly a memory bears on a task, on a scale that is the same in every repository.

Ranks and BM25 will not do: something always comes first, and BM25 grows with the collection.
"""

import sqlite3
from collections.abc import Mapping, Sequence
from math import exp
from typing import NamedTuple

from msgspec.json import encode

from gitmem.index.lists import IN_LIST, as_list
from gitmem.packing.topic import Topic

ENOUGH = 0.5
"""With no memory of this confidence, a pack abstains."""

_DISTILLED_WEIGHT = 0.3
_PAIR_WEIGHT = 0.3
_UNKNOWN_WEIGHT = 0.5
_MEANING_WEIGHT = 2.0
_BAR_FOR_WORDS = 0.67
_BAR_WITH_MEANING = 1.75
_STEEPNESS = 3.0


class Support(NamedTuple):
    """Shares of a topic's words, or of its pairs."""

    held: float
    distilled: float
    """Held in the memory's own text, and not merely somewhere in its conversation."""
    pairs: float
    unknown: float
    """Held by no memory at all: a sign that the task is about something else."""

    def confidence(self, cosine: float) -> float:
        """From 0 to 1. `cosine` is zero if there is no model."""
        words = (
            self.held
            + _DISTILLED_WEIGHT * self.distilled
            + _PAIR_WEIGHT * self.pairs
            - _UNKNOWN_WEIGHT * self.unknown
        )
        margin = words - _BAR_FOR_WORDS
        if cosine:
            margin = words + _MEANING_WEIGHT * cosine - _BAR_WITH_MEANING
        return 1 / (1 + exp(-_STEEPNESS * margin))


def supports(
    db: sqlite3.Connection, topics: Sequence[Topic], ids: Sequence[str]
) -> dict[str, list[Support]]:
    """For each memory, by id, its support for each topic that has words."""
    numbers = dict(
        db.execute(f"SELECT id, number FROM memories WHERE id {IN_LIST}", (encode(ids).decode(),))
    )
    among = as_list(numbers.values())

    def holders(expression: str) -> set[int]:
        query = f"SELECT rowid FROM words(?) WHERE rowid {IN_LIST}"
        return {number for (number,) in db.execute(query, (expression, among))}

    words = {word for topic in topics for word in topic.words}
    pairs = {pair for topic in topics for pair in topic.pairs}
    anywhere = {phrase: holders(f'"{phrase}"') for phrase in words | pairs}
    distilled = {word: holders(f'{{core context code}}: "{word}"') for word in words}
    known = "SELECT 1 FROM words(?) LIMIT 1"
    unknown = {word for word in words if not db.execute(known, (f'"{word}"',)).fetchone()}
    return {
        id: [
            Support(
                held=_share(topic.words, anywhere, number),
                distilled=_share(topic.words, distilled, number),
                pairs=_share(topic.pairs, anywhere, number),
                unknown=len(unknown.intersection(topic.words)) / len(topic.words),
            )
            for topic in topics
            if topic.words
        ]
        for id, number in numbers.items()
    }


def _share(phrases: Sequence[str], holders: Mapping[str, set[int]], number: int) -> float:
    return sum(number in holders[phrase] for phrase in phrases) / max(len(phrases), 1)
