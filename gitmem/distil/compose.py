"""Putting ranked statements together into one short text that does not repeat itself."""

from collections.abc import Sequence
from itertools import islice

from gitmem.distil.ranker import Change, Ranked, Ranker
from gitmem.distil.statements import Origin, Statement
from gitmem.model import MAX_REASON
from gitmem.text import cues
from gitmem.text.words import share, terms, width

# These were set by reading answers on the corpora of docs/benchmarks.md. Looser values make the
# answers longer, and hardly more often right.
_MAX_CANDIDATES = 20
_MAX_STATEMENTS = 3
# In points of the ranker's score: how far a further statement may lie below the first, and the
# head start of one that is worded as a reason.
_MAX_SCORE_GAP = 2.5
_REASON_BONUS = 1.0
# A statement is about the code if it shares this many terms with it. It needs none if the work
# had only so many lines, or if it is one of the first of the request or the commit's message.
_MIN_SHARED_TERMS = 3
_SMALL_WORK = 60
_OPENING_SENTENCES = 3
# Where there is more doubt, it must share this many with the very lines.
_MIN_TERMS_OF_LINES = 2
_STEP_SECONDS = 120
# A statement is a repeat if this share of its terms was said, or it has this share of another's.
_MAX_SHARE_SAID = 0.6
_MAX_SHARE_OF_ANOTHER = 0.8


def choose(ranker: Ranker, change: Change) -> list[Ranked]:
    """Return the best statement about a change, and up to two more that add to it."""
    candidates: list[Ranked] = []
    for entry in islice(ranker.rank(change), _MAX_CANDIDATES):
        if candidates and entry.score < candidates[0].score - _MAX_SCORE_GAP - _REASON_BONUS:
            break
        if _is_about(entry.statement, change):
            candidates.append(entry)
    if not candidates:
        return []
    lead = max(candidates, key=lambda e: e.score + _REASON_BONUS * e.statement.is_reason)
    chosen = [lead]
    for entry in candidates:
        statement, said = entry.statement, [other.statement for other in chosen]
        bonus = 0 if any(other.is_reason for other in said) else _REASON_BONUS
        if len(chosen) == _MAX_STATEMENTS or entry.score + bonus < lead.score - _MAX_SCORE_GAP:
            break
        # The last place is kept for a reason, if there is none yet.
        has_place = statement.is_reason or not bonus or len(chosen) < _MAX_STATEMENTS - 1
        # The commit's subject adds nothing to a sentence that names the change already.
        if statement.is_title and any(cues.ACTION.match(other.text) for other in said):
            continue
        is_connected = entry is not lead and _connects(statement, lead.statement, change)
        if has_place and is_connected and adds_to(statement, said, MAX_REASON):
            chosen.append(entry)
    return chosen


def without_stray_reasons(chosen: Sequence[Ranked], change: Change) -> list[Ranked]:
    """Return a doubtful choice without the reasons that may well be those of other code."""
    return [
        entry
        for entry in chosen
        if not entry.statement.is_reason
        or _is_about_all(entry.statement, change)
        or (
            _is_about_lines(entry.statement, change)
            and entry.statement.origin is not Origin.PROGRESS
        )
    ]


def adds_to(statement: Statement, said: Sequence[Statement], limit: int) -> bool:
    """Return whether a statement fits beside others, and says something that they do not.

    It takes the place of any that it holds whole, such as the sentence that it refers to.
    """
    said = [other for other in said if not other.terms < statement.terms]
    known = frozenset[str]().union(*(other.terms for other in said))
    return (
        sum(width(other.text) + 1 for other in said) + width(statement.text) <= limit
        and share(statement.terms, known) <= _MAX_SHARE_SAID
        and all(share(other.terms, statement.terms) <= _MAX_SHARE_OF_ANOTHER for other in said)
    )


def in_reading_order(chosen: Sequence[Statement]) -> list[Statement]:
    """Return the sentences of one text in their own order, and others with the problem first."""
    chosen = [s for s in chosen if not any(s.terms < other.terms for other in chosen)]
    if all(_are_from_one_text(s, chosen[0]) and not s.is_title for s in chosen):
        return sorted(chosen, key=lambda statement: statement.position)
    return sorted(chosen, key=_stage)


def _stage(statement: Statement) -> int:
    """Return a statement's place in a story: the symptom, its cause, the change, the gain."""
    if cues.BENEFIT.match(statement.text):
        return 3
    is_background = statement.is_reason or (statement.age > 0 and not statement.is_title)
    if not is_background or cues.ACTION.match(statement.text):
        return 2
    return 0 if statement.age and statement.origin is Origin.USER else 1


def _names_only_other_code(statement: Statement, change: Change) -> bool:
    """Return whether a statement names what the exchange defined, but nothing that is here."""
    named = statement.names
    if change.defined.isdisjoint(named):
        return False
    return not any(terms(name) <= change.symbol | change.lines for name in named)


def _tells_of_tests(statement: Statement, change: Change) -> bool:
    """Return whether a statement about tests is offered for other code.

    A failing test may be why the user asked, or why a small fix was made.
    """
    is_cause = statement.origin is Origin.USER or (
        statement.is_reason and change.size_of_work <= _SMALL_WORK
    )
    return change.is_product_code and not is_cause and bool(cues.ABOUT_TESTS.match(statement.text))


def _is_about(statement: Statement, change: Change) -> bool:
    if not statement.is_title and (
        _names_only_other_code(statement, change) or _tells_of_tests(statement, change)
    ):
        return False
    if _is_about_all(statement, change):
        return True
    # What is said midway is mostly about the next step. It explains no edit that came before.
    ahead = change.edited_at - statement.at
    if statement.origin is Origin.PROGRESS and change.edited_at and not 0 <= ahead <= _STEP_SECONDS:
        return ahead > 0 and _is_about_lines(statement, change)
    shared = len(statement.terms & change.symbol) + len(statement.terms & change.lines)
    return shared >= _MIN_SHARED_TERMS


def _is_about_all(statement: Statement, change: Change) -> bool:
    """Return whether a statement is about the whole work, and so about any part of it."""
    is_opening = statement.position < _OPENING_SENTENCES
    tells_aim = is_opening and statement.origin in (Origin.USER, Origin.COMMIT)
    is_small = change.size_of_work <= _SMALL_WORK
    return statement.is_title or (not statement.age and (tells_aim or is_small))


def _is_about_lines(statement: Statement, change: Change) -> bool:
    return len(statement.terms & change.lines) >= _MIN_TERMS_OF_LINES


def _connects(statement: Statement, lead: Statement, change: Change) -> bool:
    """Return whether a statement stood beside the leading one, or is on the same subject."""
    is_beside = (
        _are_from_one_text(statement, lead)
        and abs(statement.position - lead.position) == 1
        and (statement.sentence.previous or lead.sentence.previous or lead.is_title)
    )
    shared = len(statement.terms & change.lines) + len(statement.terms & lead.terms)
    return bool(is_beside) or shared >= _MIN_SHARED_TERMS


def _are_from_one_text(one: Statement, other: Statement) -> bool:
    return (one.origin, one.age, one.at) == (other.origin, other.age, other.at)
