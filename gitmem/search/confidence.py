"""How strongly a memory bears on a task, on a scale that is the same in every repository.

Ranks and BM25 will not do: something always comes first, and BM25 grows with the collection.
"""

from collections.abc import Mapping, Sequence
from math import exp, log
from typing import NamedTuple

from gitmem.cache.cache import Cache
from gitmem.cache.text import frequency, holders
from gitmem.text.topic import Topic

ENOUGH = 0.5
"""With no memory of this confidence, a pack abstains."""

_DISTILLED_FIELDS = ("core", "context", "code")
_DISTILLED_WEIGHT = 0.3
_MEANING_WEIGHT = 3.0
_BAR_FOR_WORDS = 0.5
_BAR_WITH_MEANING = 2.1
_STEEPNESS = 2.5
_FAMILIAR = 20
_MOST_COUNTED = 20_000


class Support(NamedTuple):
    """Shares of a topic's words, in which the rarer ones weigh more."""

    held: float
    distilled: float
    """Held in the memory's own text, and not merely somewhere in its conversation."""
    foreign: float
    """Held by no memory, though the rest are familiar: the task is about something else."""

    def confidence(self, cosine: float) -> float:
        """From 0 to 1. `cosine` is zero if there is no model."""
        words = self.held + _DISTILLED_WEIGHT * self.distilled - self.foreign
        if cosine:
            margin = words + _MEANING_WEIGHT * cosine - _BAR_WITH_MEANING
        else:
            margin = words - _BAR_FOR_WORDS
        return 1 / (1 + exp(-_STEEPNESS * margin))


def supports(cache: Cache, topics: Sequence[Topic], ids: Sequence[str]) -> dict[str, list[Support]]:
    """For each memory, by id, its support for each topic that has words."""
    db, numbers = cache.db, cache.numbers(ids)
    among = numbers.values()

    words = {word for topic in topics for word in topic.words}
    counts = {word: frequency(db, word, _MOST_COUNTED) for word in words}
    anywhere = {word: holders(db, word, among) for word in words}
    distilled = {word: holders(db, word, among, _DISTILLED_FIELDS) for word in words}
    weighed = [_weights({w: counts[w] for w in topic.words}) for topic in topics if topic.words]
    return {
        id: [
            Support(
                held=sum(weights[word] for word in weights if number in anywhere[word]),
                distilled=sum(weights[word] for word in weights if number in distilled[word]),
                foreign=foreign,
            )
            for weights, foreign in weighed
        ]
        for id, number in numbers.items()
    }


def _weights(counts: Mapping[str, int]) -> tuple[dict[str, float], float]:
    """Each word's share of a topic, and the share that is foreign.

    Rarity is measured against the topic's commonest word, so the number of memories drops out.
    """
    commonest = max(counts.values())
    rarity = {word: 1 + log((commonest + 1) / (count + 1)) for word, count in counts.items()}
    shares = {word: value / sum(rarity.values()) for word, value in rarity.items()}
    unknown = sum(shares[word] for word in counts if not counts[word])
    # Where little has been said at all, it means little that a word has not been.
    return shares, unknown * commonest / (commonest + _FAMILIAR)
