"""Drawing proposals from the journal's exchanges. They stay in the journal until approved."""

from collections.abc import Iterator

from gitmem.cache.filters import Filters
from gitmem.curate.events import redacted
from gitmem.curate.proposals_likeness import Statements
from gitmem.harnesses.base import exchange_id
from gitmem.locks import file_lock
from gitmem.model import Exchange, Memory, iso_time
from gitmem.store.records import KeyedRecord, MemoryRecord
from gitmem.workspace import Workspace

_READ_TO = "proposals read to"
"""The stamp of the journal's version at the last reading. Losing it costs only time."""

SPEAKERS = {"user": "User", "plan": "Plan", "agent": "Agent", "commit": "Commit message"}


def propose(workspace: Workspace) -> None:
    """Read the exchanges that are new since the last call."""
    with file_lock(workspace.state_dir / "inbox.lock"):
        workspace.refresh()
        withdraw_forgotten(workspace)
        identity, revision = workspace.journal.version()
        read_identity, _, read_revision = workspace.cache.stamp(_READ_TO).partition(" ")
        start = int(read_revision) if read_identity == identity else 0
        if ids := workspace.journal.changed_since(start if start <= revision else 0):
            workspace.journal.add_records(
                [KeyedRecord("", r) for r in _new_proposals(workspace, ids)]
            )
            workspace.refresh()
        workspace.cache.set_stamp(_READ_TO, f"{identity} {revision}")


def waiting(workspace: Workspace) -> list[Memory]:
    """Newest first, less those that someone has since put in words of their own."""
    cache = workspace.cache
    settled = Statements(m for m in cache.statements() if m.status != "proposed")
    proposed = cache.newest(Filters(statuses=("proposed",)))
    return [memory for memory in proposed if not settled.has_like(memory.exchange_core, "")]


def withdraw_forgotten(workspace: Workspace) -> None:
    """A proposal quotes its exchange, so it goes when that is forgotten."""
    cache = workspace.cache
    for memory in cache.newest(Filters(local=True, statuses=("proposed", "rejected"))):
        if memory.source and cache.is_forgotten(memory.source):
            workspace.journal.erase(memory.id)
    workspace.refresh()


def _new_proposals(workspace: Workspace, ids: list[str]) -> list[MemoryRecord]:
    with workspace.progress(ids, "Reading exchanges") as ticks:
        exchanges = filter(None, map(workspace.journal.exchange, ticks))
        drafts = [draft for exchange in exchanges for draft in _drafts(workspace, exchange)]
    cache = workspace.cache
    known = Statements(cache.statements() if drafts else ())
    fresh = []
    # Of several wordings the latest is kept: it knows how things turned out.
    for draft in sorted(drafts, key=lambda draft: draft.created_at, reverse=True):
        if not known.has_like(draft.exchange_core, draft.session):
            known.add(draft.exchange_core, draft.session)
            if not cache.records(draft.id):  # Neither corrected out of all likeness, nor forgotten.
                fresh.append(draft)
    return fresh


def _drafts(workspace: Workspace, exchange: Exchange) -> Iterator[MemoryRecord]:
    from gitmem.curate.proposals_finding import findings

    if workspace.cache.is_forgotten(exchange.id):
        return
    source = workspace.cache.get(exchange.id)
    for found in findings(exchange):
        yield MemoryRecord(
            id=exchange_id("proposal", exchange.id, found.statement),
            type=found.type,
            exchange_core=redacted(workspace, found.statement),
            rooms=source.rooms if source else (),
            session=exchange.session,
            harness=exchange.harness,
            branch=exchange.branch,
            author=source.author if source else redacted(workspace, workspace.author),
            created_at=iso_time(exchange.started_at),
            distiller="heuristic",
            proposed=True,
            source=exchange.id,
            evidence=redacted(workspace, f"{SPEAKERS[found.speaker]}: {found.quote}"),
        )
