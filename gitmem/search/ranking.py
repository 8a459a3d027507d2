"""Putting the evidence of words and of meaning in one order."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

_MEANING_WEIGHT = 2.0
_LEAST_COSINE = 0.25
_OPENING_BONUS = 0.1
_REPEAT_FACTOR = 0.9


class Candidate(NamedTuple):
    number: int
    session: str
    opens_session: bool
    bm25: float
    """Zero if it holds no word of the query."""
    cosine: float
    """Zero if vectors were not used."""


def ranked(candidates: list[Candidate]) -> list[Candidate]:
    """Best first, without those that have nothing in common with the query."""
    kept = [c for c in candidates if c.bm25 > 0 or c.cosine >= _LEAST_COSINE]
    best_bm25 = max((c.bm25 for c in kept), default=0) or 1
    # Scores are added rather than ranks, so that one clear keyword match stays in front.
    scores = {c: c.bm25 / best_bm25 + _MEANING_WEIGHT * max(c.cosine, 0) for c in kept}
    for candidate in kept:
        if candidate.opens_session:  # That is where the user says what the work is for.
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
