"""One memory, with its verbatim exchange and its neighbours."""

from msgspec import Struct

from gitmem.cache.filters import Filters
from gitmem.ingest.catch_up import catch_up
from gitmem.locate.freshness import Freshness
from gitmem.model import Exchange, Memory, iso_time
from gitmem.search.fading import note_uses
from gitmem.store.records import Event, Forget, Reject, Tie
from gitmem.store.replay import in_order, surviving
from gitmem.tell.item import Item
from gitmem.tell.resolve import Resolver
from gitmem.workspace import Workspace


class Verbatim(Struct, frozen=True, kw_only=True):
    """An exchange word for word, except for secrets."""

    started_at: str
    prompt: str
    steering: tuple[str, ...]
    plan: str
    replies: tuple[str, ...]


class EventSummary(Struct, frozen=True, kw_only=True):
    """Something that was done to a memory."""

    kind: str
    at: str
    author: str
    reason: str


class Shown(Struct, frozen=True, kw_only=True):
    memory: Memory
    freshness: Freshness
    reasons: tuple[Item, ...]
    """The best first."""
    warnings: tuple[Item, ...]
    exchange: Verbatim | None
    """The conversation, which only the clone that captured it has."""
    previous: Memory | None
    next: Memory | None
    related: tuple[Memory, ...]
    """The memories that it is tied to: by a link, superseding, a conflict or as its source."""
    events: tuple[EventSummary, ...]
    """Oldest first."""


def show(workspace: Workspace, id: str) -> Shown:
    catch_up(workspace)
    resolver = Resolver(workspace)
    (memory,) = map(resolver.judged, resolver.each([workspace.cache.find(id)]))
    exchange = workspace.journal.exchange(memory.id)
    session = list(resolver.active(Filters(session=memory.session))) if memory.session else []
    place = (memory.created_at, memory.id)
    named = (*memory.superseded_by, *memory.conflict, *memory.supersedes, *memory.links)
    note_uses(workspace, [memory.id])
    return Shown(
        memory=memory,
        freshness=resolver.freshness.of(memory),
        reasons=tuple(resolver.reasons(memory)),
        warnings=tuple(resolver.warnings(memory)),
        exchange=_verbatim(exchange) if exchange else None,
        previous=next((m for m in session if (m.created_at, m.id) < place), None),
        next=next((m for m in reversed(session) if (m.created_at, m.id) > place), None),
        related=tuple(filter(None, map(resolver.get, dict.fromkeys([*named, memory.source])))),
        events=(*_withdrawals(workspace, memory), *_events(workspace, memory)),
    )


def _withdrawals(workspace: Workspace, memory: Memory) -> list[EventSummary]:
    """Return who took a memory out of the notes, if it lives on as a private one."""
    shared = workspace.cache.records(memory.id, local=False) if memory.local else []
    tombstones = (record for _, record in shared if isinstance(record, Forget))
    return [
        EventSummary(
            kind="forget", at=tombstone.at, author=tombstone.author, reason="your copy is private"
        )
        for tombstone in sorted(tombstones, key=lambda tombstone: tombstone.at)
    ]


def _events(workspace: Workspace, memory: Memory) -> tuple[EventSummary, ...]:
    """Return what was done to a memory. Relations are left out: either end may hold one."""
    records = (record for _, record in surviving(workspace.cache.records(memory.id)))
    return tuple(
        EventSummary(
            kind=str(event.__struct_config__.tag),
            at=event.at,
            author=event.author,
            reason=event.reason if isinstance(event, Reject) else "",
        )
        for event in in_order(r for r in records if isinstance(r, Event) and not isinstance(r, Tie))
    )


def _verbatim(exchange: Exchange) -> Verbatim:
    return Verbatim(
        started_at=iso_time(exchange.started_at),
        prompt=exchange.prompt,
        steering=exchange.steering,
        plan=exchange.plan,
        replies=exchange.replies,
    )
