"""Ranking passages of talk as reasons for a change, and judging how likely the best is to be one.

Both are linear models over the named features below. `tests/bench/fit_reasons.py` fits their
weights and writes them to `weights.json`.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import repeat
from operator import add, mul
from pathlib import Path
from typing import NamedTuple

import msgspec

from gitmem.model import grouped
from gitmem.talk.quotes import Quote
from gitmem.talk.sentences import Role

# Added to the number of quotes when weighing terms, so that a short exchange has rare ones too.
_RARITY_SMOOTHING = 10
# In points of the score. The fit sees only whether a quote holds the reason, and not whether a
# stranger could follow it, so these two were set by reading answers.
_CHAT_PENALTY, _ENTRY_PENALTY = 0.8, 0.4
# In log-odds. The fit counts only the reason for the very line, but a true motive for the work
# that the line is part of is worth stating too.
_MOTIVE_ALLOWANCE = 0.3

Columns = dict[str, list[float]]
"""Each feature's value for every quote."""


class Weights(msgspec.Struct, frozen=True):
    ranking: dict[str, float]
    confidence: dict[str, float]


class Change(NamedTuple):
    """What is to be explained, as terms, from the narrowest view of it to the widest."""

    lines: frozenset[str]
    symbol: frozenset[str]
    edit: frozenset[str]
    edited_at: float = 0
    size_of_work: int = 0
    """How many lines the whole exchange or commit wrote."""
    defined: frozenset[str] = frozenset()
    """The names that the whole exchange defined."""
    is_product_code: bool = False
    name: str = ""  # The symbol's own.


class Ranked(NamedTuple):
    score: float
    quote: Quote


_FITTED = msgspec.json.decode(Path(__file__).with_name("weights.json").read_bytes(), type=Weights)


class Ranker:
    """Ranks one set of quotes, for any number of changes."""

    def __init__(self, quotes: Iterable[Quote], weights: Weights = _FITTED) -> None:
        alike = grouped((quote.terms, quote) for quote in quotes)
        self.quotes = [first for first, *_ in alike.values()]
        self._weights = weights
        self._holders = grouped((term, n) for n, q in enumerate(self.quotes) for term in q.terms)
        self._overlaps: dict[frozenset[str], list[float]] = {}
        fitted = _weighted_sum(self.wording_features(), self._weights.ranking)
        self._wording_scores = list(map(add, fitted, map(_readability, self.quotes)))

    def rank(self, change: Change) -> Iterator[Ranked]:
        """Yield every quote, the best first."""
        columns = self.change_features(change)
        scores = list(map(add, _weighted_sum(columns, self._weights.ranking), self._wording_scores))
        for index in sorted(range(len(scores)), key=scores.__getitem__, reverse=True):
            yield Ranked(scores[index], self.quotes[index])

    def confidence(self, chosen: Ranked, change: Change) -> float:
        """Return the chance that a quote gives the reason for a change."""
        features = confidence_features(chosen, change)
        log_odds = sum(self._weights.confidence[name] * value for name, value in features.items())
        return 1 / (1 + math.exp(-log_odds - _MOTIVE_ALLOWANCE))

    def wording_features(self) -> Columns:
        quotes = self.quotes
        return {
            "reads_as_reason": [q.is_reason for q in quotes],
            "gives_cause": ["cause" in q.labels for q in quotes],
            "tells_problem": ["problem" in q.labels for q in quotes],
            "is_prose": [q.sentences[0].kind == "prose" for q in quotes],
            "opens_its_text": [2 / (2 + q.position) for q in quotes],
            "in_commit_message": [q.role is Role.COMMIT for q in quotes],
            "not_said_midway": [q.role not in (Role.PROGRESS, Role.DOCUMENT) for q in quotes],
            "in_this_exchange": [q.age == 0 for q in quotes],
        }

    def change_features(self, change: Change) -> Columns:
        times = [q.at if q.role is Role.PROGRESS else 0 for q in self.quotes]
        latest = max((at for at in times if 0 < at <= change.edited_at), default=None)
        return {
            "shares_with_lines": self._overlap(change.lines),
            "shares_with_symbol": self._overlap(change.symbol),
            "shares_with_edit": self._overlap(change.edit),
            "just_before_edit": [at == latest for at in times],
        }

    def _overlap(self, terms: frozenset[str]) -> list[float]:
        """Return how much each quote shares with some terms. Rare terms count for more."""
        if terms not in self._overlaps:
            shared = [0.0] * len(self.quotes)
            total = len(self.quotes) + _RARITY_SMOOTHING
            for term in sorted(self._holders.keys() & terms):
                holders = self._holders[term]
                rarity = math.log(total / (len(holders) + 1), total / 2)
                for index in holders:
                    shared[index] += rarity
            self._overlaps[terms] = list(map(math.log1p, shared))
        return self._overlaps[terms]


def confidence_features(chosen: Ranked, change: Change) -> dict[str, float]:
    return {
        "constant": 1,
        "score": chosen.score / 10,
        "gives_cause": "cause" in chosen.quote.labels,
        # The more that was written at once, the less of it anybody explained.
        "size_of_work": math.log10(1 + change.size_of_work),
    }


def _readability(quote: Quote) -> float:
    is_bare_entry = quote.sentences[0].kind == "entry" and not quote.title
    return -_CHAT_PENALTY * ("chat" in quote.labels) - _ENTRY_PENALTY * is_bare_entry


def _weighted_sum(columns: Columns, weights: dict[str, float]) -> list[float]:
    weighted = (map(mul, column, repeat(weights[name])) for name, column in columns.items())
    return list(map(sum, zip(*weighted, strict=True)))
