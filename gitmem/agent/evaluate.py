"""Scoring search on a file of the user's own questions, one JSON object a line."""

import json
import re
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import mean, median
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from gitmem.errors import LociError, UsageError
from gitmem.model import Memory
from gitmem.search.search import Hit, Mode, Searcher
from gitmem.workspace import Workspace

MEASURES = ("recall_at_1", "recall_at_5", "mrr", "abstention")
_DEPTH = 10
_LINE_END = re.compile(r"\r\n?|\n")
_EXAMPLE = '{"query": "why are tokens cached?", "files": ["auth.py"]}'
_MAX_FAULTS_SHOWN = 5

_Id = Annotated[str, Meta(pattern=r"\A\s*\S{4,}\s*\Z")]
_Text = Annotated[str, Meta(pattern=r"\S")]


class Question(Struct, frozen=True, kw_only=True):
    """A query and its right answers. If every list is empty, the right answer is none."""

    query: _Text
    memories: list[_Id] | None = None
    sessions: list[_Id] | None = None
    commits: list[_Id] | None = None
    files: list[_Text] | None = None

    def __post_init__(self) -> None:
        if all(given is None for given in (self.memories, self.sessions, self.commits, self.files)):
            raise ValueError("it needs a list of `memories`, `sessions`, `commits` or `files`")

    @property
    def answerable(self) -> bool:
        return bool(self.memories or self.sessions or self.commits or self.files)

    def is_answered_by(self, memory: Memory) -> bool:
        return (
            _abbreviates(self.memories, memory.id)
            or _abbreviates(self.sessions, memory.session)
            or any(_abbreviates(self.commits, commit) for commit in memory.commits)
            or any(
                Path(path.strip()).as_posix() in memory.files_touched for path in self.files or ()
            )
        )


class Outcome(Struct, frozen=True, kw_only=True):
    query: str
    answerable: bool
    rank: int | None
    """The position of the first right memory, if it is among the first ten."""
    abstained: bool


class Evaluation(Struct, frozen=True, kw_only=True):
    """The scores. One is None if the file has no question of the kind that it needs."""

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
            abstained = not searcher.knows(question.query, hits)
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


def read_questions(file: Path) -> list[Question]:
    questions, faults = [], []
    for number, line in enumerate(_LINE_END.split(_content(file)), 1):
        try:
            if line.strip():
                questions.append(msgspec.json.decode(line, type=Question))
        except (msgspec.DecodeError, RecursionError) as error:
            faults.append(f"line {number}: {error}")
    if len(faults) > _MAX_FAULTS_SHOWN:
        faults[_MAX_FAULTS_SHOWN:] = [f"and {len(faults) - _MAX_FAULTS_SHOWN} more"]
    if faults or not questions:
        cause = "; ".join(faults) or "it has no questions"
        raise LociError(f"{file}: {cause}", f"write one object a line, such as {_EXAMPLE}")
    return questions


def _content(file: Path) -> str:
    try:
        data = file.read_bytes()
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise LociError(f"cannot read {file}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise LociError(f"{file}: line {line}: the text is not {error.encoding.upper()}") from None


def _abbreviates(prefixes: list[str] | None, id: str) -> bool:
    return any(id.lower().startswith(prefix.strip().lower()) for prefix in prefixes or ())
