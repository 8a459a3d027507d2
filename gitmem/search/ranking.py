"""Ranking the results of a search, by their keyword scores and their nearness in meaning."""

from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from gitmem.cache.vectors import VectorIndex
from gitmem.embedders.base import Embedder, Vectors

# These are judgements: measure a change with the search benchmark in docs/benchmarks.md.
_PASSAGE_WEIGHT = 1.5  # Of the nearest passage's cosine, where a strong keyword match counts 1.
_SUMMARY_WEIGHT = 0.5  # Of the distilled text's cosine, which tells a topic from a passing remark.
_STRONG_MATCH = 1.5  # Times the BM25 of a memory that holds each of the query's words once.
_OPENING_BONUS = 0.1  # For a session's first memory, where the user says what the work is for.
_REPEAT_FACTOR = 0.9  # For each better match from the same session.
_MIN_MEANING = 2.5  # For a memory that has no word of the query.

_SAMPLE = 256
_MIN_SAMPLE = 40
_MIN_DEVIATION = 1e-3
_MEDIAN_TO_STANDARD_DEVIATION = 1.4826

# In a small store, a query may well be related to half of the passages. These make up the sample.
_UNRELATED = Path(__file__).with_name("unrelated.txt")


class Candidate(NamedTuple):
    number: int
    session: str
    opens_session: bool
    bm25: float
    """Zero if it holds no word of the query."""
    cosine: float
    """Of its nearest passage. Zero if vectors were not used."""
    summary_cosine: float = 0
    """Of its first passage, which holds the distilled text."""
    meaning: float | None = None
    """How many deviations `cosine` lies above that of a typical passage, if vectors were used."""

    @property
    def nearness(self) -> float:
        return _PASSAGE_WEIGHT * max(self.cosine, 0) + _SUMMARY_WEIGHT * max(self.summary_cosine, 0)


def ranked(candidates: list[Candidate], full_bm25: float = 0) -> list[Candidate]:
    """Return the candidates best first, without those that have nothing to do with the query.

    `full_bm25` is what a memory would score by holding each of the query's words once.
    """
    kept = [c for c in candidates if c.bm25 > 0 or (c.meaning or 0) >= _MIN_MEANING]
    # If even the best match has few of the words, they may be there by chance, and count for less.
    strong_bm25 = max([_STRONG_MATCH * full_bm25, *(c.bm25 for c in kept)]) or 1
    # Scores are added rather than ranks, so that one clear keyword match stays in front.
    sums = {c: c.bm25 / strong_bm25 + c.nearness for c in kept}
    scores = {c: sums[c] * (1 + _OPENING_BONUS if c.opens_session else 1) for c in kept}
    # One long session should not fill the page.
    seen: Counter[str] = Counter()
    for candidate in _best_first(scores):
        if candidate.session:
            scores[candidate] *= _REPEAT_FACTOR ** seen[candidate.session]
            seen[candidate.session] += 1
    return _best_first(scores)


def _best_first(scores: Mapping[Candidate, float]) -> list[Candidate]:
    return sorted(scores, key=lambda candidate: -scores[candidate])


def meaning_scale(
    vectors: VectorIndex, embedder: Embedder, query: Vectors
) -> Callable[[float], float]:
    """Return a function that gives how far a cosine stands out, in standard deviations.

    One model puts unrelated texts at 0.1, and another at 0.8, so no fixed cosine means "related".
    The store's own passages give the scale, since nearly all are unrelated to any one query.
    """
    cosines = vectors.sample_cosines(query, _SAMPLE)
    if len(cosines) < _MIN_SAMPLE:
        unrelated = embedder.embed(_UNRELATED.read_text().splitlines())
        cosines += (unrelated * query).sum(axis=1).tolist()
    # Medians, so that the few passages that are related move neither figure.
    middle = _median(cosines)
    deviation = _MEDIAN_TO_STANDARD_DEVIATION * _median([abs(c - middle) for c in cosines])
    return lambda cosine: (cosine - middle) / max(deviation, _MIN_DEVIATION)


def _median(values: list[float]) -> float:
    return sorted(values)[len(values) // 2]
