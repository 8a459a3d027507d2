"""Putting the best sentences together: the problem or the goal, then what was done."""

import heapq
import re

from gitmem.distillers.heuristic.reasons import states_problem
from gitmem.distillers.heuristic.scoring import (
    FROM_AGENT,
    GOOD_REASON,
    STRONG_REASON,
    Candidate,
    Origin,
)
from gitmem.text import cues as speech
from gitmem.text.sentences import finish, shorten
from gitmem.text.words import share, width

_WORTHLESS = -0.5
_WEAK_HEADLINE = 0.6
_WEAK_REASON = 1.0
_MIN_HEADLINE_WIDTH = 90
_FEW_SENTENCES = 4
"""Where so little was said, a second sentence need not be a reason."""
_SPACE_AFTER_WIDE_STOP = re.compile("(?<=[。？！]) ")
_STATE_AIMS = frozenset({Origin.PROMPT, Origin.EARLIER_PROMPT, Origin.COMMIT, Origin.PLAN})


def compose(pool: list[Candidate], limit: int, *, is_discussion: bool) -> str:
    """Empty if no sentence says anything."""
    if agreement := _agreement(pool, limit):
        return _SPACE_AFTER_WIDE_STOP.sub("", " ".join(agreement))
    if all(max(candidate.what, candidate.why) < _WORTHLESS for candidate in pool):
        return ""
    chosen = _best_pair(pool, limit, is_discussion)
    has_reason = is_discussion or max(candidate.why for candidate in chosen) >= STRONG_REASON
    if len(chosen) == 1 or not has_reason:
        chosen += _addition(chosen, pool, limit)
    texts = _fitted([candidate.text for candidate in chosen], limit)
    order = range(len(chosen)) if is_discussion else _problem_first(chosen)
    return _SPACE_AFTER_WIDE_STOP.sub("", " ".join(texts[index] for index in order))


def _agreement(pool: list[Candidate], limit: int) -> list[str]:
    """The symptom, its cause and the proposal. The symptom gives way to the others."""
    parts = []
    for origin in (Origin.SYMPTOM, Origin.DIAGNOSIS, Origin.PROPOSAL):
        parts += heapq.nlargest(1, (c for c in pool if c.origin is origin), key=lambda c: c.why)
    texts = [part.text for part in parts]
    if len(parts) == 3 and (
        width("  ".join(texts)) >= limit or share(parts[0].terms, parts[1].terms) > 0.5
    ):
        del texts[0]
    return _fitted(texts, limit) if len(texts) > 1 else []


def _problem_first(chosen: list[Candidate]) -> list[int]:
    """How things stood comes before the change. What the change achieves stays after it."""

    def is_background(candidate: Candidate) -> bool:
        text = candidate.text
        if speech.ACTION.match(text) or speech.FOLLOWS_ON.search(text):
            return False
        is_asked = speech.is_question(text) and candidate.origin is Origin.EARLIER_PROMPT
        is_diagnosis = " because " in text and candidate.origin is not Origin.STEERING
        return is_asked or is_diagnosis or candidate.is_background or states_problem(text)

    if is_background(chosen[0]) and chosen[0].origin is Origin.PROMPT:
        return list(range(len(chosen)))
    return sorted(range(len(chosen)), key=lambda at: not (at and is_background(chosen[at])))


def _best_pair(pool: list[Candidate], limit: int, is_discussion: bool) -> list[Candidate]:
    """A headline and a reason, or one sentence where it does better alone."""

    def fit(pair: tuple[Candidate, Candidate]) -> float:
        headline, reason = pair
        related = min(len(headline.terms & reason.terms), 3) * 0.4
        answers = 1.5 * (is_discussion and reason.origin in FROM_AGENT)
        overflow = max(0, width(headline.text) + width(reason.text) + 3 - limit) / 50
        return 1.2 * headline.what + reason.why + related + answers - overflow

    headlines = heapq.nlargest(4, pool, key=lambda candidate: candidate.what)
    reasons = heapq.nlargest(12, (c for c in pool if c.why > _WEAK_REASON), key=lambda c: c.why)
    best = headlines[0]
    headlines = [headline for headline in headlines if headline.what > best.what - 1.2]
    pairs = sorted(((h, r) for h in headlines for r in reasons), key=fit, reverse=True)
    for headline, reason in pairs:
        # A request that gives its own reason needs no item of the agent's summary before it.
        is_upstaged = reason is best and headline.origin in FROM_AGENT
        if not is_discussion and _restates(reason, headline):
            return [reason]
        if is_upstaged or not _adds_to(reason, [headline]):
            continue
        if not is_discussion and best.what + best.why - 0.5 > headline.what + reason.why:
            break
        if headline.what < _WEAK_HEADLINE or (headline.terms <= reason.terms and reason.what > 1):
            return [reason]
        return [headline, reason]
    return [best]


def _restates(reason: Candidate, headline: Candidate) -> bool:
    """Whether it says what the headline says, and more, so that it can stand alone."""
    return (
        reason.origin in _STATE_AIMS
        and len(reason.terms) > len(headline.terms) + 1
        and share(headline.terms, reason.terms) >= 0.66
        and (reason.origin is Origin.PROMPT or bool(speech.ACTION.match(reason.text)))
    )


def _adds_to(candidate: Candidate, chosen: list[Candidate]) -> bool:
    new = candidate.terms.difference(*(other.terms for other in chosen))
    only_tells_what = candidate.what > candidate.why - 0.5 and candidate.why < GOOD_REASON
    # A plan's goal repeats its title, but goes on to say what for.
    only_tells_what &= candidate.origin is not Origin.PLAN
    return len(new) >= max(2, 0.4 * len(candidate.terms)) and not any(
        other.text[:30].lower() in candidate.text.lower()
        or (only_tells_what and share(other.terms, candidate.terms) > 0.55)
        for other in chosen
    )


def _addition(chosen: list[Candidate], pool: list[Candidate], limit: int) -> list[Candidate]:
    """One more reason. Where none was given, the request or the wider work is the nearest thing."""
    room = limit - sum(width(candidate.text) + 2 for candidate in chosen) - 1
    said = frozenset().union(*(candidate.terms for candidate in chosen))
    lacks_reason = max(candidate.why for candidate in chosen) < GOOD_REASON
    heard = {candidate.origin for candidate in chosen}
    unheard = _STATE_AIMS - heard if lacks_reason and Origin.PLAN not in heard else frozenset()

    def worth(candidate: Candidate) -> float:
        value = max(candidate.why, candidate.what - 0.3 if candidate.origin in unheard else 0)
        return value + 0.6 * share(candidate.terms, said) if candidate.terms & said else value - 0.8

    bar = GOOD_REASON + 0.4
    if lacks_reason:
        bar = _WEAK_REASON if len(chosen) == 1 else GOOD_REASON - 0.4
    own = [c for c in pool if c.origin in (Origin.PROMPT, *FROM_AGENT)]
    always = own if len(own) <= _FEW_SENTENCES and len(chosen) == 1 else []
    worthy = [c for c in pool if len(c.terms) > 3 and worth(c) >= bar]
    worthy += [c for c in always if len(c.terms) > 2 and c.why > _WORTHLESS]
    fitting = (c for c in worthy if width(c.text) <= room and _adds_to(c, chosen))
    return heapq.nlargest(1, fitting, key=worth)


def _fitted(texts: list[str], limit: int) -> list[str]:
    """The headline gives way to the reasons, as far as it can."""
    rest = sum(width(text) + 2 for text in texts[1:])
    fitted = [finish(shorten(texts[0], max(_MIN_HEADLINE_WIDTH, limit - rest - 1)))]
    for text in texts[1:]:
        fitted.append(finish(shorten(text, limit - width(" ".join(fitted)) - 2)))
    return fitted
