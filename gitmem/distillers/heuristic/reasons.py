"""The reason for each change: the agent's own `Why` line, or the sentences that best explain it."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from gitmem.distillers.base import Source
from gitmem.distillers.heuristic import statements
from gitmem.distillers.heuristic.passages import Passage, code_terms, passage_at
from gitmem.distillers.heuristic.ranker import Change, Ranked, Ranker, Weights, fitted_weights
from gitmem.distillers.heuristic.statements import Origin, Statement
from gitmem.fingerprint import DISTINCTIVE
from gitmem.model import MAX_REASON, STATED, ChangeReason, Edit, ReasonSource, Symbol
from gitmem.text import cues
from gitmem.text.sentences import capitalise, finish, joined, shorten
from gitmem.text.why_lines import WhyLine, why_lines
from gitmem.text.words import share

# How an answer is put together. These were set by reading answers: looser values make them
# longer, and hardly more often right.
_MAX_STATEMENTS = 3
_SMALL_WORK = 60
_MIN_SHARED_TERMS = 3
_MAX_CANDIDATES = 20
_MAX_SCORE_GAP = 2.5
_MAX_REPEATED_SHARE = 0.6
_CONTAINED_SHARE = 0.8
_MIN_CONNECTING_TERMS = 3
_MISSING_REASON_BONUS = 1.0
_LEADING_REASON_BONUS = 1.0
_MAX_ACCOUNTS = 2

_SAMPLED_LINES = 200
# A commit's message is ranked without its diff. It is taken to have written this many lines.
_TYPICAL_COMMIT = 100
_MAX_CHOSEN_CONFIDENCE = 0.94
WHY_LINE_CONFIDENCE = 0.95
_SOURCES: dict[Origin, ReasonSource] = {Origin.USER: "user", Origin.COMMIT: "commit"}


class Question(NamedTuple):
    """A change, with the ranker over all that may explain it."""

    ranker: Ranker
    change: Change


class Explainer:
    """Finds the reasons for the passages that one exchange wrote."""

    def __init__(self, source: Source, weights: Weights | None = None) -> None:
        self._source = source
        self._exchange = source.exchange
        self._weights = weights or fitted_weights()
        self._commit_times = [call.at for call in self._exchange.commit_calls]
        self._sizes: Counter[int] = Counter()
        """How many lines the exchange wrote before each of its commits, and after the last."""
        for edit in self._exchange.edits or self._exchange.snippets:
            self._sizes[bisect_left(self._commit_times, edit.at)] += len(edit.added)
        self._rankers: dict[tuple[str, ...], Ranker] = {}
        self._edit_terms: dict[int, frozenset[str]] = {}

    def reason(self, passage: Passage, message: str = "") -> ChangeReason | None:
        """Return the reason for a passage. `message` is that of the commit which it went into."""
        if line := self._why_line(passage):
            text = finish(capitalise(shorten(line.text, MAX_REASON - 1)))
            return ChangeReason(text=text, source="agent", confidence=WHY_LINE_CONFIDENCE)
        return answer(self.question(passage, message))

    def question(self, passage: Passage, message: str) -> Question:
        edit = self._edit_of(passage)
        edited_at = edit.at if edit else 0
        # A squash may have lost the message under which the agent committed this edit.
        stage = bisect_left(self._commit_times, edited_at)
        calls = self._exchange.commit_calls[stage : stage + 1] if edit else ()
        messages = (message, *(call.message for call in calls))
        if messages not in self._rankers:
            committed = [s for text in messages for s in statements.from_commit(text)]
            self._rankers[messages] = Ranker([*committed, *self._conversation], self._weights)
        edited = self._terms_of(edit) if edit else passage.symbol_terms
        change = Change(passage.terms, passage.symbol_terms, edited, edited_at, self._sizes[stage])
        return Question(self._rankers[messages], change)

    @cached_property
    def _conversation(self) -> list[Statement]:
        return statements.from_conversation(self._exchange, self._source.earlier)

    @cached_property
    def _why_lines(self) -> list[WhyLine]:
        said = (remark.text for remark in self._exchange.remarks() if remark.speaker != "user")
        return [line for text in said for line in why_lines(text)]

    def _why_line(self, passage: Passage) -> WhyLine | None:
        """Return the line about this symbol, or else about its file. The later of equals wins."""
        about_file = [line for line in self._why_lines if _names_file(line.path, passage.path)]
        about_symbol = [line for line in about_file if _names_symbol(line.symbol, passage)]
        lines = about_symbol or [line for line in about_file if not line.symbol]
        return max(
            reversed(lines),
            key=lambda line: len(code_terms([line.text]) & passage.terms),
            default=None,
        )

    @cached_property
    def _edits_by_line(self) -> dict[str, list[int]]:
        numbers = defaultdict(list)
        for number, edit in enumerate(self._exchange.edits):
            for line in _distinctive([*edit.added, *edit.removed]):
                numbers[line].append(number)
        return numbers

    def _edit_of(self, passage: Passage) -> Edit | None:
        """Return the edit that wrote most of a passage, or else the first one of its file."""
        edits = self._exchange.edits
        votes = [
            n for line in _distinctive(passage.code) for n in self._edits_by_line.get(line, ())
        ]
        if not votes:
            return next((edit for edit in edits if edit.path == passage.path), None)
        best = max(set(votes), key=lambda n: (edits[n].path == passage.path, votes.count(n), -n))
        return edits[best]

    def _terms_of(self, edit: Edit) -> frozenset[str]:
        if id(edit) not in self._edit_terms:
            sample = edit.added[:_SAMPLED_LINES] + edit.removed[:_SAMPLED_LINES]
            self._edit_terms[id(edit)] = code_terms(sample)
        return self._edit_terms[id(edit)]


def reason_from_commit(
    message: str, path: str, lines: Sequence[str], line: int, symbols: Sequence[Symbol] = ()
) -> ChangeReason | None:
    """Return what a commit's message says about a line, given the file as the commit left it."""
    return answer(commit_question(message, passage_at(path, lines, line, symbols)))


def commit_question(message: str, passage: Passage, weights: Weights | None = None) -> Question:
    ranker = Ranker(statements.from_commit(message), weights or fitted_weights())
    around = passage.symbol_terms
    return Question(ranker, Change(passage.terms, around, around, size_of_work=_TYPICAL_COMMIT))


def answer(question: Question) -> ChangeReason | None:
    """Return the best statements as one text. None if nothing was said."""
    chosen = choose(question)
    if not chosen:
        return None
    confidence = question.ranker.confidence(chosen, question.change)
    if not any(entry.statement.is_reason for entry in chosen):
        confidence = min(confidence, STATED / 2)
    ordered = in_reading_order([entry.statement for entry in chosen])
    return ChangeReason(
        text=joined(*(statement.text for statement in ordered)),
        source=_SOURCES.get(ordered[0].origin, "agent"),
        confidence=round(min(confidence, _MAX_CHOSEN_CONFIDENCE), 2),
    )


def choose(question: Question) -> list[Ranked]:
    """Return the best statement, and up to two more that add to it."""
    change = question.change
    best = islice(question.ranker.rank(change), _MAX_CANDIDATES)
    candidates = [entry for entry in best if _is_about(entry.statement, change)]
    if not candidates:
        return []
    # Where it is close, a reason leads, and not an account of the change.
    lead = max(candidates, key=lambda e: e.score + _LEADING_REASON_BONUS * e.statement.is_reason)
    chosen = [lead]
    for entry in candidates:
        statement, said = entry.statement, [other.statement for other in chosen]
        has_reason = any(other.is_reason for other in said)
        gap = _MAX_SCORE_GAP + (0 if has_reason else _MISSING_REASON_BONUS)
        if len(chosen) == _MAX_STATEMENTS or entry.score < lead.score - gap:
            break
        connecting = len(statement.terms & change.lines) + len(statement.terms & said[0].terms)
        if (
            connecting >= _MIN_CONNECTING_TERMS
            and (statement.is_reason or sum(not other.is_reason for other in said) < _MAX_ACCOUNTS)
            and adds_to(statement, said, MAX_REASON)
        ):
            chosen.append(entry)
    return chosen


def _is_about(statement: Statement, change: Change) -> bool:
    """All that is said of a small piece of work is about the change. Of a large one, little is."""
    if statement.is_title or (change.size_of_work <= _SMALL_WORK and not statement.age):
        return True
    return (
        len(statement.terms & change.symbol) + len(statement.terms & change.lines)
        >= _MIN_SHARED_TERMS
    )


def adds_to(statement: Statement, said: Sequence[Statement], limit: int) -> bool:
    """Return whether a statement fits beside others, and says something that they do not."""
    # It takes the place of those that it holds whole, such as the sentence that it refers to.
    said = [other for other in said if not _is_part(other, statement)]
    if sum(len(other.text) + 1 for other in said) + len(statement.text) > limit:
        return False
    known = frozenset[str]().union(*(other.terms for other in said))
    holds_another = any(share(other.terms, statement.terms) > _CONTAINED_SHARE for other in said)
    return share(statement.terms, known) <= _MAX_REPEATED_SHARE and not holds_another


def in_reading_order(chosen: Sequence[Statement]) -> list[Statement]:
    """Put the problem before the change, and keep the sentences of one text in their order."""

    def stage(statement: Statement) -> int:
        """Tell the problem first, then the change, and last what the change achieves."""
        if cues.BENEFIT.match(statement.text):
            return 2
        is_background = statement.is_reason or (statement.age > 0 and not statement.is_title)
        return 0 if is_background and not cues.ACTION.match(statement.text) else 1

    chosen = [s for s in chosen if not any(_is_part(s, other) for other in chosen)]
    texts = [(s.origin, s.age, s.at) for s in chosen]
    if len(set(texts)) == 1 and not any(s.is_title for s in chosen):
        return sorted(chosen, key=lambda statement: statement.position)
    return sorted(chosen, key=lambda s: (stage(s), not (s.age and s.origin is Origin.USER)))


def _is_part(statement: Statement, other: Statement) -> bool:
    """Return whether another statement says all that this one does, and more."""
    return statement.terms < other.terms


def _names_file(written: str, path: str) -> bool:
    written = "/" + written.replace("\\", "/").removeprefix("./")
    return f"/{path}".endswith(written) or written.endswith(f"/{path}")


def _names_symbol(written: str, passage: Passage) -> bool:
    """Return whether a name is the passage's symbol or holds it, or is in its code."""
    name = f".{written.replace('::', '.')}."
    if name in f".{passage.symbol}.":
        return bool(written)
    return bool(written) and not passage.symbol and any(written in line for line in passage.code)


def _distinctive(lines: Iterable[str]) -> set[str]:
    return {text for line in lines if len(text := line.strip()) >= DISTINCTIVE}
