"""How strongly a memory bears on a task, on a scale that is the same in every repository.

Ranks and BM25 will not do: something always comes first, and BM25 grows with the collection. Nor
will a cosine, since each model has a range of its own.
"""

from collections.abc import Mapping, Sequence
from math import exp, log

from gitmem.cache.cache import Cache
from gitmem.model import Memory
from gitmem.text.topic import Topic, sentences, topics_of

ENOUGH = 0.5
"""With no memory of this confidence, nothing is known."""

DECIDING_HITS = 5
"""Further down the list, some long conversation holds the words by chance."""

# Set on the questions of docs/benchmarks.md, with three models and with none.
_DISTILLED_WEIGHT = 0.3
_MEANING_WEIGHT = 0.05
_USUAL_MEANING, _MAX_MEANING = 3.0, 4.0
"""The best of many unrelated passages stands about three deviations out.

Meaning counts for little, since some models put unanswerable questions six deviations out.
"""
_BAR = 0.2
_STEEPNESS = 2.5
_FAMILIAR = 20
"""With this many memories on a topic, a word that none of them has counts half against it."""
_MIN_FOREIGN_WEIGHT = 0.2
_MAX_COUNTED = 20_000

_DISTILLED_FIELDS = ("core", "context", "code", "dropped")


def confidences(
    cache: Cache, task: str, found: Sequence[tuple[Memory, float | None]]
) -> list[float]:
    """Return how strongly each memory, or one that it superseded, bears on a task, from 0 to 1.

    Each comes with the deviations by which its cosine stands out, if vectors were used.
    """
    lineages = [_lineage(cache, memory) for memory, _ in found]
    topics, ids = topics_of(task), [id for ids in lineages for id in ids]
    if len(topics[0].words) == 1:
        # One word comes up in passing too easily, so a memory must make a statement about it.
        ids = [m.id for m in map(cache.get, ids) if m and topics[0].count_in(_statements(m))]
    supports = _supports(cache, topics, ids)
    return [
        max((_confidence(supports[id], meaning) for id in ids if id in supports), default=0)
        for (_, meaning), ids in zip(found, lineages, strict=True)
    ]


def _confidence(support: float, meaning: float | None) -> float:
    margin = support - _BAR
    if meaning is not None:
        margin += _MEANING_WEIGHT * (min(meaning, _MAX_MEANING) - _USUAL_MEANING)
    return 1 / (1 + exp(-_STEEPNESS * margin))


def _statements(memory: Memory) -> str:
    """Return what a memory says and touches, without its questions and URLs."""
    said = [memory.exchange_core, *(dropped.text for dropped in memory.dropped)]
    if memory.type != "exchange":
        said.append(memory.specific_context)
    stated = (s for s in sentences("\n".join(said)) if not s.endswith("?"))
    words = (word for sentence in stated for word in sentence.split() if "://" not in word)
    return " ".join([*words, *memory.files_touched, *memory.symbols])


def _lineage(cache: Cache, memory: Memory) -> list[str]:
    ids = list(memory.supersedes)
    for earlier in filter(None, map(cache.get, ids)):  # The list grows as it is read.
        ids += [id for id in earlier.supersedes if id not in ids]
    return [memory.id, *ids]


def _supports(cache: Cache, topics: Sequence[Topic], ids: Sequence[str]) -> dict[str, float]:
    """Return how much of a topic's words each memory holds, for the topic that it fits best.

    A word counts more in the memory's own text than merely somewhere in its conversation.
    """
    numbers = cache.numbers(ids)
    among = numbers.values()

    words = {word for topic in topics for word in topic.words}
    counts = {word: cache.words.frequency(word, _MAX_COUNTED) for word in words}
    anywhere = {word: cache.words.holders(word, among) for word in words}
    distilled = {word: cache.words.holders(word, among, *_DISTILLED_FIELDS) for word in words}
    weighed = [_weights({w: counts[w] for w in topic.words}) for topic in topics if topic.words]

    def support(number: int, weights: Mapping[str, float], foreign: float) -> float:
        held = sum(weights[word] for word in weights if number in anywhere[word])
        in_own_text = sum(weights[word] for word in weights if number in distilled[word])
        return held + _DISTILLED_WEIGHT * in_own_text - foreign

    return {id: max(support(n, *each) for each in weighed) for id, n in numbers.items() if weighed}


def _weights(counts: Mapping[str, int]) -> tuple[dict[str, float], float]:
    """Return each word's weight in a topic, and how far the topic is foreign.

    It is foreign if no memory has some of its words, though the rest are familiar.
    Rarity is measured against the topic's commonest word, so the number of memories drops out.
    """
    commonest = max(counts.values())
    rarity = {word: 1 + log((commonest + 1) / (count + 1)) for word, count in counts.items()}
    shares = {word: value / sum(rarity.values()) for word, value in rarity.items()}
    unknown = sum(shares[word] for word in counts if not counts[word])
    # Where little has been said at all, it means little that a word has not been.
    return shares, unknown * max(commonest / (commonest + _FAMILIAR), _MIN_FOREIGN_WEIGHT)
