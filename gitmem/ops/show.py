"""One memory, with its verbatim exchange and its neighbours."""

from msgspec import Struct

from gitmem.index.filters import Filters
from gitmem.model import Exchange, Memory, iso_time
from gitmem.ops.catch_up import catch_up
from gitmem.ops.results import newest_commits_first
from gitmem.reasons.freshness import Freshness, Today
from gitmem.workspace import Workspace


class Verbatim(Struct, frozen=True, kw_only=True):
    """An exchange as it was said, but for secrets."""

    started_at: str
    prompt: str
    steering: tuple[str, ...]
    plan: str
    replies: tuple[str, ...]


class Shown(Struct, frozen=True, kw_only=True):
    memory: Memory
    freshness: Freshness
    exchange: Verbatim | None
    """Only the clone that captured it has it."""
    previous: Memory | None
    next: Memory | None


def show(workspace: Workspace, id: str) -> Shown:
    catch_up(workspace)
    (memory,) = newest_commits_first(workspace, [workspace.cache.find(id)])
    exchange = workspace.journal.exchange(memory.id)
    session = workspace.cache.newest(Filters(session=memory.session)) if memory.session else []
    place = (memory.created_at, memory.id)
    return Shown(
        memory=memory,
        freshness=Today(workspace).of(memory),
        exchange=_verbatim(exchange) if exchange else None,
        previous=next((m for m in session if (m.created_at, m.id) < place), None),
        next=next((m for m in reversed(session) if (m.created_at, m.id) > place), None),
    )


def _verbatim(exchange: Exchange) -> Verbatim:
    return Verbatim(
        started_at=iso_time(exchange.started_at),
        prompt=exchange.prompt,
        steering=exchange.steering,
        plan=exchange.plan,
        replies=exchange.replies,
    )
