"""Choosing the one passage that explains a change: the best ranked that is about that code."""

import re
from itertools import islice

from gitmem.distil.ranker import Change, Ranked, Ranker
from gitmem.model import STATED, ChangeReason
from gitmem.talk.quotes import Quote
from gitmem.talk.sentences import Role
from gitmem.text.words import terms

# These were set by reading answers on the corpora of tests/bench.
_MAX_CANDIDATES = 12
_CLOSE_SCORE = 1.5
# A quote is about the code if it shares this many terms with it. It needs none if the work had
# only so many lines, or if it opens the plan or the commit's message.
_MIN_SHARED_TERMS = 3
_SMALL_WORK = 60
# In so few lines, all that was said is about one change.
_ONE_CHANGE = 20
# Where there is more doubt, it must share this many with the very lines.
_MIN_TERMS_OF_LINES = 2
_STEP_SECONDS = 120
# No chosen passage is as sure as what the agent declared to be its reason.
_MAX_CONFIDENCE = 0.94


def answer(ranker: Ranker, change: Change) -> ChangeReason | None:
    """Return the passage that gives the reason for a change, or else a sober account of it."""
    for place, entry in enumerate(candidates(ranker, change)):
        quote, is_best = entry.quote, place == 0
        confidence = ranker.confidence(entry, change) if is_best and quote.is_reason else 0
        if confidence >= STATED or _is_account(quote, change, is_best=is_best):
            confidence = round(min(confidence, _MAX_CONFIDENCE), 2) if confidence >= STATED else 0
            source, name = quote.source, quote.name
            return ChangeReason(text=quote.text(), source=source, name=name, confidence=confidence)
    return None


def candidates(ranker: Ranker, change: Change) -> list[Ranked]:
    """Return the quotes about a change, best first."""
    found = [e for e in islice(ranker.rank(change), _MAX_CANDIDATES) if _is_about(e.quote, change)]
    if not found:
        return []
    best = found[0]
    if best.quote.is_reason and best.quote.role is Role.SUMMARY:
        # A summary often gives a reason for each change. Among those, the very lines decide.
        near = (entry for entry in found if entry.score >= best.score - _CLOSE_SCORE)
        siblings = (e for e in near if e.quote.is_reason and e.quote.at == best.quote.at)
        best = max(siblings, key=lambda entry: len(entry.quote.terms & change.lines))
    elif not best.quote.is_reason and _only_names_the_change(best.quote, change):
        best = next((e for e in found if "cause" in e.quote.labels and e.quote.age <= 1), best)
    if _is_of_other_lines(lead := best.quote, change):
        # The same text may have a passage that names this symbol.
        beside = (e for e in found if (e.quote.role, e.quote.at) == (lead.role, lead.at))
        best = next((e for e in beside if change.name in re.findall(r"\w+", e.quote.body)), best)
    return sorted(found, key=lambda entry: entry is not best)


def _is_of_other_lines(quote: Quote, change: Change) -> bool:
    """Return whether a quote names only other code. An author's aim or cause may well do that."""
    is_aim = quote.role is Role.COMMIT and not quote.position
    is_cause = quote.role is not Role.USER and "cause" in quote.labels
    is_here = not quote.names or any(terms(name) <= change.lines for name in quote.names)
    return not (is_aim or is_cause or is_here)


def _only_names_the_change(quote: Quote, change: Change) -> bool:
    """Return whether a quote leads only since a request or a report has the words of the code."""
    if quote.role is Role.USER or "title" in quote.labels:
        return change.size_of_work <= _SMALL_WORK
    return quote.role is not Role.COMMIT and change.size_of_work <= _ONE_CHANGE


def _is_account(quote: Quote, change: Change, *, is_best: bool) -> bool:
    """Return whether a quote that may be no reason still tells what these lines are for.

    Chat is never given, since out of its place it misleads.
    """
    is_jotting = "chat" in quote.labels or "→" in quote.body
    if quote.role is not Role.COMMIT and (not is_best or quote.age or is_jotting):
        return False
    is_close = len(quote.terms & change.lines) >= _MIN_TERMS_OF_LINES
    tells_aim = quote.role is Role.COMMIT and _is_about_all(quote, change)
    return is_close or tells_aim or (is_best and quote.is_reason)


def _is_about(quote: Quote, change: Change) -> bool:
    if "title" in quote.labels and not quote.position:
        return True
    if _names_only_other_code(quote, change) or _tells_of_tests(quote, change):
        return False
    if _is_about_all(quote, change):
        return True
    of_lines = len(quote.terms & change.lines)
    # What is said midway is mostly about the next step. It explains no edit that came before.
    ahead = change.edited_at - quote.at
    if quote.role is Role.PROGRESS and change.edited_at and not 0 <= ahead <= _STEP_SECONDS:
        return ahead > 0 and of_lines >= _MIN_TERMS_OF_LINES
    return len(quote.terms & change.symbol) + of_lines >= _MIN_SHARED_TERMS


def _is_about_all(quote: Quote, change: Change) -> bool:
    """Return whether a quote is about the whole work, and so about any part of it."""
    if quote.age or quote.role is Role.DOCUMENT:
        return False
    is_opening = not quote.position and quote.sentences[0].kind != "entry"
    # A prompt may as well open with orders about how to go about the work.
    is_on_topic = quote.role is Role.USER and len(quote.terms & change.edit) >= _MIN_TERMS_OF_LINES
    tells_aim = is_opening and (is_on_topic or quote.role in (Role.PLAN, Role.COMMIT))
    return tells_aim or change.size_of_work <= _SMALL_WORK


def _names_only_other_code(quote: Quote, change: Change) -> bool:
    """Return whether a quote names what the exchange defined, but nothing that is here."""
    is_overview = quote.role is Role.COMMIT and not quote.position
    named = quote.names if change.defined and not is_overview else ()
    if change.defined.isdisjoint(named):
        return False
    return not any(terms(name) <= change.symbol | change.lines for name in named)


def _tells_of_tests(quote: Quote, change: Change) -> bool:
    """Return whether a quote about tests is offered for other code.

    A failing test may be why the user asked, or why a small fix was made.
    """
    is_cause = quote.role is Role.USER or (quote.is_reason and change.size_of_work <= _SMALL_WORK)
    return change.is_product_code and "tests" in quote.labels and not is_cause
