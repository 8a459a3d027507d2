"""One memory, with its verbatim exchange and its neighbours."""

from collections.abc import Iterator

from msgspec import Struct

from gitmem.cache.filters import Filters
from gitmem.ingest.catch_up import catch_up
from gitmem.locate.freshness import Freshness
from gitmem.model import Exchange, Memory, iso_time
from gitmem.store.records import Event, Forget, Reject, Revise, Tie
from gitmem.store.replay import in_order, surviving
from gitmem.tell.item import Item
from gitmem.tell.resolve import Resolver
from gitmem.workspace import Workspace


class Verbatim(Struct, frozen=True):
    """An exchange word for word, except for secrets."""

    started_at: str
    prompt: str
    steering: tuple[str, ...]
    plan: str
    replies: tuple[str, ...]


class EventSummary(Struct, frozen=True):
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
    workspace.journal.count_uses([memory.id])
    return Shown(
        memory=memory,
        freshness=resolver.freshness.of(memory),
        reasons=tuple(resolver.reasons(memory)),
        warnings=tuple(resolver.warnings(memory)),
        exchange=_verbatim(exchange) if exchange else None,
        previous=next((m for m in session if (m.created_at, m.id) < place), None),
        next=next((m for m in reversed(session) if (m.created_at, m.id) > place), None),
        related=tuple(filter(None, map(resolver.get, dict.fromkeys([*named, memory.source])))),
        events=tuple(_events(workspace, memory)),
    )


def _events(workspace: Workspace, memory: Memory) -> Iterator[EventSummary]:
    """Yield what was done to a memory. Relations are left out: either end may hold one."""
    # Someone may have taken it out of the notes, while it lives on as a private one.
    shared = workspace.cache.records(memory.id, local=False) if memory.local else []
    for tombstone in sorted((r for _, r in shared if isinstance(r, Forget)), key=lambda r: r.at):
        yield EventSummary("forget", tombstone.at, tombstone.author, "your copy is private")
    records = (record for _, record in surviving(workspace.cache.records(memory.id)))
    for event in in_order(r for r in records if isinstance(r, Event) and not isinstance(r, Tie)):
        reason = event.reason if isinstance(event, Reject) else ""
        author = "a model" if isinstance(event, Revise) and _is_a_models(event) else event.author
        yield EventSummary(str(event.__struct_config__.tag), event.at, author, reason)


def _is_a_models(revise: Revise) -> bool:
    """Return whether a model made a revision. Its `author` is the person in whose clone it ran."""
    return bool(revise.ends or revise.confidential or str(revise.distiller).startswith("model:"))


def _verbatim(exchange: Exchange) -> Verbatim:
    started_at = iso_time(exchange.started_at)
    return Verbatim(started_at, exchange.prompt, exchange.steering, exchange.plan, exchange.replies)
