"""The default distiller. It needs no model and invents nothing: it selects sentences."""

from gitmem.distillers.base import Draft, Source
from gitmem.distillers.heuristic.candidates import candidates
from gitmem.distillers.heuristic.compose import compose
from gitmem.distillers.heuristic.details import specific_context
from gitmem.distillers.heuristic.reading import user_text
from gitmem.distillers.heuristic.rooms import rooms
from gitmem.distillers.heuristic.scoring import Candidate
from gitmem.model import Exchange
from gitmem.text.cues import subject_terms
from gitmem.text.sentences import finish, shorten

MAX_CORE = 300
_MAX_DISCUSSION = 190


def distil(source: Source) -> Draft | None:
    exchange = source.exchange
    changed = bool(exchange.edits or exchange.commit_calls or source.commit_messages)
    pool = [candidate for candidate in candidates(source) if candidate.terms]
    if not changed and not _is_worth_keeping(exchange, pool):
        return None
    limit = MAX_CORE if exchange.edits or exchange.plan else _MAX_DISCUSSION
    core = compose(pool, limit, is_discussion=not changed) or _describe_changes(exchange)
    if not core:
        return None
    # A short exchange has few details worth having, and must stay shorter than it was.
    spoken = sum(map(len, (exchange.prompt, exchange.plan, *exchange.replies)))
    context = specific_context(exchange, core, 32 + spoken // 150)
    return Draft(
        exchange_core=core, specific_context=context, rooms=rooms(exchange, f"{core} {context}")
    )


def _is_worth_keeping(exchange: Exchange, pool: list[Candidate]) -> bool:
    if exchange.plan:
        return True
    asked = subject_terms(" ".join([user_text(exchange), *exchange.steering]))
    best_reason = max((candidate.why for candidate in pool), default=0.0)
    if len(asked) < 2:
        return best_reason >= (3.0 if asked else 4.0)
    return bool(exchange.replies) or best_reason >= 3.0


def _describe_changes(exchange: Exchange) -> str:
    """The bare facts, for a change of which nothing was said."""
    if files := list(dict.fromkeys(edit.path for edit in exchange.edits)):
        return finish(shorten(f"Changed {', '.join(files)}", _MAX_DISCUSSION))
    if exchange.commit_calls:
        call = exchange.commit_calls[0]
        return finish(
            shorten(call.message.partition("\n")[0] or f"Committed {call.commit}", MAX_CORE)
        )
    return ""
