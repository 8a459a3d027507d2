"""Scoring search and `context` on a file of the user's own questions, one JSON object a line."""

import math
import re
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, median
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from gitmem import limits
from gitmem.errors import LociError
from gitmem.explain.answer import Answers
from gitmem.ingest.catch_up import catch_up
from gitmem.locate.target import resolve_target
from gitmem.model import Memory
from gitmem.search.confidence import ENOUGH
from gitmem.search.search import Mode, Searcher, best_confidence
from gitmem.tell.resolve import Resolver
from gitmem.text.decoding import read_text
from gitmem.workspace import Workspace

# Each measure, and the kind of case that it needs.
MEASURES = {
    "recall_at_1": "answerable question",
    "recall_at_5": "answerable question",
    "precision_at_k": "answerable question",
    "mrr": "answerable question",
    "abstention": "unanswerable question",
    "told": "target with words to mention",
    "trust": "target for which a reason is stated",
}
_DEPTH = 10
_ID = re.compile(r"\S{4,}")
_EXAMPLE = '{"query": "why are tokens cached?", "files": ["auth.py"]}'
_MAX_FAULTS_SHOWN = 5

_Text = Annotated[str, Meta(pattern=r"\S")]


class QueryCase(Struct, frozen=True, kw_only=True):
    """A query and its right answers. If every list is empty, the right answer is none."""

    query: _Text
    memories: list[str] | None = None
    sessions: list[str] | None = None
    commits: list[str] | None = None
    files: list[_Text] | None = None

    def __post_init__(self) -> None:
        if all(given is None for given in (self.memories, self.sessions, self.commits, self.files)):
            raise ValueError("it needs a list of `memories`, `sessions`, `commits` or `files`")
        for field in ("memories", "sessions", "commits"):
            for index, id in enumerate(getattr(self, field) or ()):
                if not _ID.fullmatch(id.strip()):
                    raise ValueError(
                        f"an id needs four or more characters and no space, unlike {id!r}"
                        f" - at `$.{field}[{index}]`"
                    )

    def expected(self) -> list[str]:
        lists = (self.memories, self.sessions, self.commits, self.files)
        return [entry for entries in lists for entry in entries or ()]

    def met_by(self, memory: Memory) -> list[str]:
        """Return the expected ids and files that a memory matches."""
        return [
            *_abbreviations(self.memories, [memory.id]),
            *_abbreviations(self.sessions, [memory.session]),
            *_abbreviations(self.commits, memory.commits),
            *(p for p in self.files or () if Path(p.strip()).as_posix() in memory.files_touched),
        ]


class TargetCase(Struct, frozen=True, kw_only=True):
    """Some code, and the words that its reason must hold. With none, nobody gave a reason."""

    target: _Text
    mentions: list[_Text | Annotated[list[_Text], Meta(min_length=1)]]
    """The words that the answer must hold. An inner list gives alternatives."""


class Outcome(Struct, frozen=True):
    asked: str
    scores: dict[str, float]
    """Its score in each measure that applies to it."""
    failure: str
    """What went wrong, in a word or two; empty if nothing did."""
    missed: tuple[str, ...] = ()
    """The right answers that none of the first ten memories fits, or the words that are lacking."""


class Evaluation(Struct, frozen=True, kw_only=True):
    """The scores. One is None if the file has no question of the kind that it needs."""

    recall_at_1: float | None
    recall_at_5: float | None
    mrr: float | None
    abstention: float | None
    """The share of the unanswerable questions on which `pack` abstains."""
    precision_at_k: float | None
    told: float | None
    """The share of the targets with a reason whose answer has all the words."""
    trust: float | None
    """The share of the answers that claim to be a reason and have all the words."""
    k: int
    median_ms: float
    p95_ms: float
    slowest_ms: float
    questions: tuple[Outcome, ...]


def evaluate(workspace: Workspace, file: Path, *, mode: Mode, k: int) -> Evaluation:
    """Score each case of a file. Precision is that of the first `k` places."""
    cases = read_cases(file)
    catch_up(workspace)
    searcher = Searcher(Resolver(workspace), mode)
    outcomes, milliseconds = [], []
    for case in workspace.progress(cases, "Asking"):
        start = time.perf_counter()
        if isinstance(case, TargetCase):
            outcomes.append(_target_outcome(workspace, case))
        else:
            outcomes.append(_outcome(searcher, case, k))
        milliseconds.append(round(1000 * (time.perf_counter() - start), 1))
    samples = {name: [o.scores[name] for o in outcomes if name in o.scores] for name in MEASURES}
    measures = {name: round(fmean(each), 4) if each else None for name, each in samples.items()}
    return Evaluation(
        **measures,
        k=k,
        median_ms=round(median(milliseconds), 1),
        p95_ms=sorted(milliseconds)[math.ceil(0.95 * len(milliseconds)) - 1],
        slowest_ms=max(milliseconds),
        questions=tuple(outcomes),
    )


def _outcome(searcher: Searcher, question: QueryCase, k: int) -> Outcome:
    hits = searcher.hits(question.query, max(_DEPTH, k))
    if not question.expected():
        abstained = best_confidence(hits) < ENOUGH
        return Outcome(question.query, {"abstention": abstained}, "" if abstained else "answered")
    met = [question.met_by(hit.memory) for hit in hits]
    rank = next((rank for rank, entries in enumerate(met[:_DEPTH], 1) if entries), math.inf)
    scores = {
        "recall_at_1": rank <= 1,
        "recall_at_5": rank <= 5,
        "precision_at_k": sum(map(bool, met[:k])) / k,
        "mrr": 1 / rank,
    }
    found = {entry for entries in met[:_DEPTH] for entry in entries}
    missed = tuple(entry for entry in question.expected() if entry not in found)
    failure = "" if not missed else "partly found" if found else "missed"
    return Outcome(question.query, scores, failure, missed)


def _target_outcome(workspace: Workspace, case: TargetCase) -> Outcome:
    try:
        answer = Answers(Resolver(workspace), resolve_target(workspace, case.target.strip())).best()
    except LociError as error:
        # Code moves on, and one outdated case should not hide the other scores.
        workspace.notices.append(f"{case.target}: {error.message}")
        answer = None
    text = answer.text if answer else ""
    groups = ([words] if isinstance(words, str) else words for words in case.mentions)
    lacking = (g for g in groups if not any(word.casefold() in text.casefold() for word in g))
    missed = tuple(" or ".join(group) for group in lacking)
    is_told = bool(case.mentions) and not missed
    applies = {"told": case.mentions, "trust": answer and answer.stated}
    scores = {name: float(is_told) for name in applies if applies[name]}
    failure = "not told" if missed else "answered" if scores and not is_told else ""
    return Outcome(case.target, scores, failure, missed)


def read_cases(file: Path) -> list[QueryCase | TargetCase]:
    """Return a file's cases, or raise an error that names its bad lines."""
    cases: list[QueryCase | TargetCase] = []
    faults = []
    for number, line in enumerate(read_text(limits.EVAL_BYTES, file).split("\n"), 1):
        try:
            if line.strip():
                fields = msgspec.json.decode(line, type=dict)
                if "target" in fields and "query" not in fields:
                    cases.append(msgspec.convert(fields, TargetCase))
                else:
                    cases.append(msgspec.convert(fields, QueryCase))
        except (msgspec.DecodeError, RecursionError) as error:
            faults.append(f"line {number}: {error}")
    if len(faults) > _MAX_FAULTS_SHOWN:
        faults[_MAX_FAULTS_SHOWN:] = [f"and {len(faults) - _MAX_FAULTS_SHOWN} more"]
    if faults or not cases:
        cause = "; ".join(faults) or "it has no questions"
        raise LociError(f"{file}: {cause}", f"write one object a line, such as {_EXAMPLE}")
    return cases


def _abbreviations(prefixes: list[str] | None, ids: Sequence[str]) -> list[str]:
    """Return those of the prefixes that match one of the ids."""
    return [
        p for p in prefixes or () if any(id.lower().startswith(p.strip().lower()) for id in ids)
    ]
