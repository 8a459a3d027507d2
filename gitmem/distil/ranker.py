"""Ranking statements as reasons for a change, and judging how likely the choice is to be one.

Both are linear models over the named features below. `tests/bench/fit_reasons.py` fits their
weights and writes them to `weights.json`; docs/benchmarks.md has the method and the figures.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import repeat
from operator import add, mul
from pathlib import Path
from typing import NamedTuple

import msgspec

from gitmem.distil.statements import Origin, Statement

# Added to the number of statements when weighing terms, so that a short exchange has rare ones too.
_RARITY_SMOOTHING = 10

Columns = dict[str, list[float]]
"""Each feature's value for every statement."""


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


class Ranked(NamedTuple):
    score: float
    statement: Statement
    shares_with_lines: float


@cache
def fitted_weights() -> Weights:
    stored = Path(__file__).with_name("weights.json").read_bytes()
    return msgspec.json.decode(stored, type=Weights)


class Ranker:
    """Ranks one set of statements, for any number of changes."""

    def __init__(self, statements: Iterable[Statement], weights: Weights) -> None:
        self.statements = list(_without_repeats(statements))
        self._weights = weights
        self._holders: dict[str, list[int]] = defaultdict(list)
        for index, statement in enumerate(self.statements):
            for term in statement.terms:
                self._holders[term].append(index)
        self._rarity = _rarity(self.statements)
        self._overlaps: dict[frozenset[str], list[float]] = {}
        self._wording = _wording_features(self.statements)
        self._context_scores: dict[Change, list[float]] = {}
        self._neighbours = [_neighbours(self.statements, n) for n in range(len(self.statements))]

    def features(self, change: Change) -> Columns:
        return self._wording | self._context_features(change) | self._line_features(change)

    def rank(self, change: Change) -> Iterator[Ranked]:
        """Yield every statement, the best first."""
        # The passages of a symbol differ only in their lines, so the rest is summed once.
        context = change._replace(lines=frozenset())
        if context not in self._context_scores:
            columns = self._wording | self._context_features(change)
            self._context_scores[context] = _weighted_sum(columns, self._weights.ranking)
        columns = self._line_features(change)
        own = _weighted_sum(columns, self._weights.ranking)
        scores = list(map(add, own, self._context_scores[context]))
        for index in sorted(range(len(scores)), key=scores.__getitem__, reverse=True):
            yield Ranked(scores[index], self.statements[index], columns["shares_with_lines"][index])

    def confidence(self, chosen: Sequence[Ranked], change: Change) -> float:
        """Return the chance that the chosen statements give the reason for a change."""
        features = confidence_features(chosen, change)
        log_odds = sum(self._weights.confidence[name] * value for name, value in features.items())
        return 1 / (1 + math.exp(-log_odds))

    def _line_features(self, change: Change) -> Columns:
        with_lines = self._overlap(change.lines)
        return {
            "shares_with_lines": with_lines,
            # A reason often has words of its own, and stands beside a sentence with the code's.
            "neighbour_shares_with_lines": [max(with_lines[near]) for near in self._neighbours],
        }

    def _context_features(self, change: Change) -> Columns:
        times = [0 if s.age else s.at for s in self.statements]
        latest = max((at for at in times if 0 < at <= change.edited_at), default=None)
        return {
            "shares_with_symbol": self._overlap(change.symbol),
            "shares_with_edit": self._overlap(change.edit),
            "just_before_edit": [at == latest for at in times],
        }

    def _overlap(self, terms: frozenset[str]) -> list[float]:
        """Return how much each statement shares with some terms. Rare terms count for more."""
        if terms not in self._overlaps:
            shared = [0.0] * len(self.statements)
            for term in sorted(self._holders.keys() & terms):
                for index in self._holders[term]:
                    shared[index] += self._rarity[term]
            self._overlaps[terms] = list(map(math.log1p, shared))
        return self._overlaps[terms]


def confidence_features(chosen: Sequence[Ranked], change: Change) -> dict[str, float]:
    reasons = [entry for entry in chosen if entry.statement.is_reason]
    return {
        "constant": 1,
        "reason_shares_with_lines": max((r.shares_with_lines for r in reasons), default=0),
        "gives_cause": any(entry.statement.gives_cause for entry in reasons),
        "reason_leads": chosen[0].statement.is_reason,
        # The more that was written at once, the less of it anybody explained.
        "size_of_work": math.log10(1 + change.size_of_work),
    }


def _wording_features(statements: Sequence[Statement]) -> Columns:
    return {
        "reads_as_reason": [s.is_reason for s in statements],
        "tells_problem": [s.tells_problem for s in statements],
        "is_prose": [s.sentence.kind == "prose" for s in statements],
        "opens_its_text": [3 / (3 + s.position) for s in statements],
        "in_commit_message": [s.origin is Origin.COMMIT for s in statements],
        "not_said_midway": [s.origin is not Origin.PROGRESS for s in statements],
        "in_this_exchange": [s.age == 0 for s in statements],
    }


def _weighted_sum(columns: Columns, weights: dict[str, float]) -> list[float]:
    weighted = (map(mul, column, repeat(weights[name])) for name, column in columns.items())
    return list(map(sum, zip(*weighted, strict=True)))


def _rarity(statements: Sequence[Statement]) -> dict[str, float]:
    """Return each term's inverse document frequency, scaled to 1 for a term that occurs once."""
    counts = Counter(term for statement in statements for term in statement.terms)
    total = len(statements) + _RARITY_SMOOTHING
    return {term: math.log(total / (n + 1), total / 2) for term, n in counts.items()}


def _neighbours(statements: Sequence[Statement], index: int) -> slice:
    """Return the range of a statement and of those that stood right beside it."""

    def follows(later: int) -> bool:
        if not 0 < later < len(statements):
            return False
        return statements[later].position == statements[later - 1].position + 1

    return slice(index - follows(index), index + 1 + follows(index + 1))


def _without_repeats(statements: Iterable[Statement]) -> Iterable[Statement]:
    first: dict[frozenset[str], Statement] = {}
    for statement in statements:
        first.setdefault(statement.terms, statement)
    return first.values()
