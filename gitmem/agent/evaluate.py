"""Scoring search on the user's own questions."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import mean, median

from msgspec import Struct

from gitmem.agent.questions import Question, read_questions
from gitmem.agent.selection import knows
from gitmem.errors import UsageError
from gitmem.search.search import Hit, Mode, Searcher
from gitmem.workspace import Workspace

MEASURES = ("recall_at_1", "recall_at_5", "mrr", "abstention")
_DEPTH = 10


class Outcome(Struct, frozen=True, kw_only=True):
    query: str
    answerable: bool
    rank: int | None
    """Of the first right memory, if one is among the first ten."""
    abstained: bool


class Evaluation(Struct, frozen=True, kw_only=True):
    """A measure is None when the file has no question of the kind that it needs."""

    recall_at_1: float | None
    recall_at_5: float | None
    mrr: float | None
    abstention: float | None
    """The share of the unanswerable questions on which `pack` abstains."""
    median_ms: float
    slowest_ms: float
    below_floor: tuple[str, ...]
    questions: tuple[Outcome, ...]


def evaluate(
    workspace: Workspace, file: Path, *, mode: Mode = "both", floors: Mapping[str, float]
) -> Evaluation:
    questions = read_questions(file)
    searcher = Searcher(workspace, mode)
    outcomes, milliseconds = [], []
    with workspace.progress(questions, "Asking") as asked:
        for question in asked:
            start = time.perf_counter()
            hits = searcher.hits(question.query, _DEPTH)
            milliseconds.append(1000 * (time.perf_counter() - start))
            abstained = not knows(workspace, searcher, question.query)
            outcomes.append(_outcome(question, hits, abstained))
    measures = _measures(outcomes)
    return Evaluation(
        **measures,
        median_ms=round(median(milliseconds), 1),
        slowest_ms=round(max(milliseconds), 1),
        below_floor=tuple(name for name in floors if _is_below(name, measures[name], floors[name])),
        questions=tuple(outcomes),
    )


def _outcome(question: Question, hits: Sequence[Hit], abstained: bool) -> Outcome:
    right = (rank for rank, hit in enumerate(hits, 1) if question.is_answered_by(hit.memory))
    return Outcome(
        query=question.query,
        answerable=question.answerable,
        rank=next(right, None),
        abstained=abstained,
    )


def _measures(outcomes: Sequence[Outcome]) -> dict[str, float | None]:
    ranks = [outcome.rank or float("inf") for outcome in outcomes if outcome.answerable]
    samples: dict[str, Sequence[float]] = {
        "recall_at_1": [rank <= 1 for rank in ranks],
        "recall_at_5": [rank <= 5 for rank in ranks],
        "mrr": [1 / rank for rank in ranks],
        "abstention": [outcome.abstained for outcome in outcomes if not outcome.answerable],
    }
    return {name: round(float(mean(s)), 4) if s else None for name, s in samples.items()}


def _is_below(name: str, value: float | None, floor: float) -> bool:
    if value is None:
        kind = "unanswerable" if name == "abstention" else "answerable"
        raise UsageError(f"{name} has a floor, but the file has no {kind} question")
    return value < floor
