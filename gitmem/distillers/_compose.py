"""Putting the best sentences together: what was done, then why."""

import heapq

from gitmem.distillers._prose import finish, shorten
from gitmem.distillers._scoring import FROM_AGENT, Candidate, Origin
from gitmem.distillers._words import share, width

_WORTHLESS = -0.5
_WEAK_HEADLINE = 0.6
_WEAK_REASON = 1.0
_GOOD_REASON = 2.6
_STRONG_REASON = 3.2
_MIN_HEADLINE_WIDTH = 90
_FEW_SENTENCES = 4
"""Where so little was said, a second sentence need not be a reason."""
_STATE_AIMS = frozenset({Origin.PROMPT, Origin.EARLIER_PROMPT, Origin.COMMIT, Origin.PLAN})


def compose(pool: list[Candidate], limit: int, *, is_discussion: bool) -> str:
    """Empty if no sentence says anything."""
    if all(max(candidate.what, candidate.why) < _WORTHLESS for candidate in pool):
        return ""
    chosen = _best_pair(pool, limit, is_discussion)
    has_reason = is_discussion or max(candidate.why for candidate in chosen) >= _STRONG_REASON
    if len(chosen) == 1 or not has_reason:
        chosen += _addition(chosen, pool, limit)
    return _join([candidate.text for candidate in chosen], limit)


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
        if is_upstaged or not _adds_to(reason, [headline]):
            continue
        if not is_discussion and best.what + best.why - 0.5 > headline.what + reason.why:
            break
        if headline.what < _WEAK_HEADLINE or (headline.terms <= reason.terms and reason.what > 1):
            return [reason]
        return [headline, reason]
    return [best]


def _adds_to(candidate: Candidate, chosen: list[Candidate]) -> bool:
    new = candidate.terms.difference(*(other.terms for other in chosen))
    only_tells_what = candidate.what > candidate.why - 0.5 and candidate.why < _GOOD_REASON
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
    lacks_reason = max(candidate.why for candidate in chosen) < _GOOD_REASON
    heard = {candidate.origin for candidate in chosen}
    unheard = _STATE_AIMS - heard if lacks_reason and Origin.PLAN not in heard else frozenset()

    def worth(candidate: Candidate) -> float:
        value = max(candidate.why, candidate.what - 0.3 if candidate.origin in unheard else 0)
        return value + 0.6 * share(candidate.terms, said) if candidate.terms & said else value - 0.8

    bar = _GOOD_REASON + 0.4
    if lacks_reason:
        bar = _WEAK_REASON if len(chosen) == 1 else _GOOD_REASON - 0.4
    own = [c for c in pool if c.origin in (Origin.PROMPT, *FROM_AGENT)]
    always = own if len(own) <= _FEW_SENTENCES and len(chosen) == 1 else []
    worthy = [c for c in pool if len(c.terms) > 3 and worth(c) >= bar]
    worthy += [c for c in always if len(c.terms) > 2 and c.why > _WORTHLESS]
    fitting = (c for c in worthy if width(c.text) <= room and _adds_to(c, chosen))
    return heapq.nlargest(1, fitting, key=worth)


def _join(texts: list[str], limit: int) -> str:
    """The first sentence gives way to the others, as far as it can."""
    rest = sum(width(text) + 2 for text in texts[1:])
    core = finish(shorten(texts[0], max(_MIN_HEADLINE_WIDTH, limit - rest - 1)))
    for text in texts[1:]:
        gap = "" if core.endswith(("。", "？", "！")) else " "
        core += gap + finish(shorten(text, limit - width(core) - 2))
    return core
