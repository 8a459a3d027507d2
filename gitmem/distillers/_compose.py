"""Putting the best sentences together: what was done, then why."""

import heapq

from gitmem.distillers._candidates import Candidate
from gitmem.distillers._prose import finish, shorten
from gitmem.distillers._words import share, width

_WEAK_HEADLINE = 0.6
_WEAK_REASON = 1.0
_GOOD_REASON = 2.6
_MIN_HEADLINE_WIDTH = 90


def compose(pool: list[Candidate], limit: int, *, is_discussion: bool) -> str:
    """Empty if no sentence says anything."""
    if max((max(candidate.what, candidate.why) for candidate in pool), default=-9) < -0.5:
        return ""
    headlines = heapq.nlargest(4, pool, key=lambda candidate: candidate.what)
    reasons = heapq.nlargest(12, pool, key=lambda candidate: candidate.why)
    pairs = [(h, r) for h in headlines for r in reasons if _adds_to(r, h) and r.why > _WEAK_REASON]
    best = headlines[0]
    if not pairs:
        chosen = [best]
    else:
        headline, reason = max(pairs, key=lambda pair: _fit(pair[0], pair[1], limit, is_discussion))
        if not is_discussion and best.what + best.why - 0.5 > headline.what + reason.why:
            chosen = [best]
        elif headline.what < _WEAK_HEADLINE or (headline.terms <= reason.terms and reason.what > 1):
            chosen = [reason]
        else:
            chosen = [headline, reason]
    if extra := _addition(chosen, pool, limit, is_discussion):
        chosen.append(extra)
    return _join([candidate.text for candidate in chosen], limit)


def _adds_to(candidate: Candidate, *others: Candidate) -> bool:
    said = frozenset().union(*(other.terms for other in others))
    repeats = any(other.text[:30].lower() in candidate.text.lower() for other in others)
    restates = candidate.what > candidate.why and share(others[0].terms, candidate.terms) > 0.55
    return not (repeats or restates) and len(candidate.terms - said) >= max(
        2, 0.4 * len(candidate.terms)
    )


def _fit(headline: Candidate, reason: Candidate, limit: int, is_discussion: bool) -> float:
    """A reason should be about its headline, and the two should fit without a cut."""
    related = min(len(headline.terms & reason.terms), 3) * 0.35
    answers = is_discussion and reason.origin in ("reply", "summary", "answer")
    overflow = max(0, width(headline.text) + width(reason.text) + 3 - limit) / 60
    return headline.what + reason.why + related + 1.5 * answers - overflow


def _addition(
    chosen: list[Candidate], pool: list[Candidate], limit: int, is_discussion: bool
) -> Candidate | None:
    """Where no good reason was given, the request or the wider work is the nearest thing to one."""
    if max(candidate.why for candidate in chosen) >= _GOOD_REASON + 0.6 and len(chosen) > 1:
        return None
    if is_discussion and len(chosen) > 1:
        return None
    room = limit - sum(width(candidate.text) + 2 for candidate in chosen) - 1
    said = frozenset().union(*(candidate.terms for candidate in chosen))
    lacks_reason = max(candidate.why for candidate in chosen) < _GOOD_REASON

    origins = {candidate.origin for candidate in chosen}
    wanting = set() if "plan" in origins else {"user", "earlier user", "commit", "plan"} - origins

    def worth(candidate: Candidate) -> float:
        states_aim = lacks_reason and candidate.origin in wanting
        value = max(candidate.why, candidate.what - 0.3 if states_aim else 0)
        return value + 0.6 * share(candidate.terms, said) if candidate.terms & said else value - 0.8

    fitting = (
        c for c in pool if max(c.what, c.why) > 1.8 and len(c.terms) > 3 and width(c.text) <= room
    )
    extra = max((c for c in fitting if _adds_to(c, *chosen)), key=worth, default=None)
    bar = _GOOD_REASON + (0.4 if not lacks_reason else -0.4 if not is_discussion else 0.0)
    return extra if extra and worth(extra) >= bar else None


def _join(texts: list[str], limit: int) -> str:
    """The first sentence gives way to the others, as far as it can."""
    rest = sum(width(text) + 2 for text in texts[1:])
    core = finish(shorten(texts[0], max(_MIN_HEADLINE_WIDTH, limit - rest - 1)))
    for text in texts[1:]:
        gap = "" if core.endswith(("。", "？", "！")) else " "
        core += gap + finish(shorten(text, limit - width(core) - 2))
    return core
