"""The default distiller. It needs no model and invents nothing: it selects sentences."""

from gitmem.distillers._candidates import Candidate, candidates, user_text
from gitmem.distillers._cues import subject_terms
from gitmem.distillers._details import specific_context
from gitmem.distillers._prose import finish, shorten
from gitmem.distillers._rooms import rooms
from gitmem.distillers._words import share, width
from gitmem.distillers.base import Draft, Source
from gitmem.model import Exchange

MAX_CORE = 300
MAX_CONTEXT = 200
_MAX_DISCUSSION = 190
_MAX_HEADLINE = 130
_GOOD_REASON = 2.4


def distil(source: Source) -> Draft | None:
    exchange = source.exchange
    changed = bool(exchange.edits or exchange.commit_calls)
    pool = [candidate for candidate in candidates(source) if candidate.terms]
    if not changed and not _is_worth_keeping(exchange, pool):
        return None
    limit = MAX_CORE if exchange.edits or exchange.plan else _MAX_DISCUSSION
    core = _compose(pool, limit, is_discussion=not changed) or _describe_changes(exchange)
    if not core:
        return None
    # A short exchange has few details worth having, and must stay shorter than it was.
    spoken = sum(map(len, (exchange.prompt, exchange.plan, *exchange.replies)))
    context = specific_context(exchange, core, min(MAX_CONTEXT, 24 + spoken // 120))
    return Draft(
        exchange_core=core, specific_context=context, rooms=rooms(exchange, f"{core} {context}")
    )


def _is_worth_keeping(exchange: Exchange, pool: list[Candidate]) -> bool:
    if exchange.plan:
        return True
    asked = subject_terms(" ".join([user_text(exchange), *exchange.steering]))
    best_reason = max((candidate.why for candidate in pool), default=0.0)
    if len(asked) < 2:
        return best_reason >= 3.5
    return best_reason >= (1.5 if exchange.replies else _GOOD_REASON)


def _compose(pool: list[Candidate], limit: int, *, is_discussion: bool) -> str:
    """The sentence that best says what, then the one that best says why."""
    headline = max(pool, key=lambda candidate: candidate.what, default=None)
    if headline is None or max(headline.what, *(candidate.why for candidate in pool)) < -1:
        return ""
    reason = _best_reason(pool, headline, is_discussion=is_discussion)
    if reason is None or (headline.why >= reason.why + 0.8 and not is_discussion):
        return finish(shorten(headline.text, limit - 1))
    if headline.what < 0.8 or share(headline.terms, reason.terms) > 0.8 and reason.what > 0:
        return finish(shorten(reason.text, limit - 1))
    room = max(min(_MAX_HEADLINE, limit // 2), limit - width(reason.text) - 3)
    first = finish(shorten(headline.text, room))
    second = finish(shorten(reason.text, limit - width(first) - 2))
    return first + ("" if first.endswith(("。", "？", "！")) else " ") + second


def _best_reason(
    pool: list[Candidate], headline: Candidate, *, is_discussion: bool
) -> Candidate | None:
    def fit(candidate: Candidate) -> float:
        """A reason should be about the headline, and add to it."""
        related = min(len(candidate.terms & headline.terms), 3) * 0.3
        answers = is_discussion and candidate.origin != headline.origin
        return candidate.why + related + answers

    others = [
        candidate
        for candidate in pool
        if len(candidate.terms - headline.terms) >= 2 and candidate.why > 0.6
    ]
    return max(others, key=fit, default=None)


def _describe_changes(exchange: Exchange) -> str:
    """The bare facts, for a change of which nothing was said."""
    if files := list(dict.fromkeys(edit.path for edit in exchange.edits)):
        return finish(shorten(f"Changed {', '.join(files)}", _MAX_HEADLINE))
    if exchange.commit_calls:
        call = exchange.commit_calls[0]
        return finish(
            shorten(call.message.partition("\n")[0] or f"Committed {call.commit}", MAX_CORE)
        )
    return ""
