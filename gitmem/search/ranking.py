"""Ranking the results of a search, by their keyword scores and their nearness in meaning."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

# These are judgements: measure a change with the search benchmark in docs/benchmarks.md.
_MEANING_WEIGHT = 2.0  # Of the cosine, where the best keyword match counts 1.
_OPENING_BONUS = 0.1  # For a session's first memory, where the user says what the work is for.
_REPEAT_FACTOR = 0.9  # For each better match from the same session.


class Candidate(NamedTuple):
    number: int
    session: str
    opens_session: bool
    bm25: float
    """Zero if it holds no word of the query."""
    cosine: float
    """Zero if vectors were not used."""


def ranked(candidates: list[Candidate], min_cosine: float) -> list[Candidate]:
    """Return the candidates best first, without those that have nothing to do with the query."""
    kept = [c for c in candidates if c.bm25 > 0 or c.cosine >= min_cosine]
    best_bm25 = max((c.bm25 for c in kept), default=0) or 1
    # Scores are added rather than ranks, so that one clear keyword match stays in front.
    scores = {c: c.bm25 / best_bm25 + _MEANING_WEIGHT * max(c.cosine, 0) for c in kept}
    for candidate in kept:
        if candidate.opens_session:
            scores[candidate] *= 1 + _OPENING_BONUS
    # One long session should not fill the page.
    seen: Counter[str] = Counter()
    for candidate in _best_first(scores):
        if candidate.session:
            scores[candidate] *= _REPEAT_FACTOR ** seen[candidate.session]
            seen[candidate.session] += 1
    return _best_first(scores)


def _best_first(scores: Mapping[Candidate, float]) -> list[Candidate]:
    return sorted(scores, key=lambda candidate: -scores[candidate])
