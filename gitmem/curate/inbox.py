"""The inbox: decisions, gotchas and runbooks proposed from exchanges, and the verdicts on them."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import asdict

from gitmem.cache.filters import Filters
from gitmem.curate import proposals
from gitmem.curate.events import NOW, append
from gitmem.errors import LociError, UsageError
from gitmem.ingest.catch_up import catch_up
from gitmem.locate.freshness import Freshness, FreshnessChecker
from gitmem.model import UNAPPROVED, Memory
from gitmem.store.records import Reject
from gitmem.store.replay import in_order
from gitmem.workspace import Workspace


class Proposal(Memory, frozen=True, kw_only=True):
    reason: str = ""
    """Why it was rejected, if it was."""
    freshness: Freshness = "current"
    """What became of the code that it is about."""


class Inbox(Struct, frozen=True, kw_only=True):
    memories: tuple[Proposal, ...]
    total: int
    """Before the limit."""


class Judged(Struct, frozen=True, kw_only=True):
    memories: tuple[Memory, ...]


def inbox(workspace: Workspace, *, rejected: bool = False, limit: int | None = None) -> Inbox:
    """Return the proposals that wait, or those that were rejected, newest first."""
    catch_up(workspace, even_without_commits=True)
    proposals.propose(workspace)
    if rejected:
        found = workspace.cache.newest(Filters(statuses=("rejected",)))
    else:
        found = proposals.waiting(workspace)
    checker = FreshnessChecker(workspace)
    listed = (
        Proposal(
            **asdict(m),
            reason=_rejection_reason(workspace, m),
            freshness=proposals.freshness(workspace, checker, m),
        )
        for m in found[:limit]
    )
    return Inbox(memories=tuple(listed), total=len(found))


def approve(workspace: Workspace, ids: Sequence[str]) -> Judged:
    """Turn proposals into shared memories. This also undoes a rejection."""
    catch_up(workspace)
    chosen = _find_proposals(workspace, ids)
    if unapproved := [memory for memory in chosen if _is_unapproved(memory)]:
        proposals.share(workspace, unapproved)
    return _judged(workspace, chosen)


def reject(workspace: Workspace, ids: Sequence[str], reason: str) -> Judged:
    if not reason.strip():
        raise UsageError("a rejection needs a reason", "give --reason TEXT")
    chosen = _find_proposals(workspace, ids)
    for memory in chosen:
        if not _is_unapproved(memory):
            hint = "`git loci forget` removes it, and `git loci remember --supersedes` replaces it"
            raise LociError(f"{memory.id} is approved already", hint)
    append(workspace, [Reject(id=memory.id, at=NOW, reason=reason.strip()) for memory in chosen])
    return _judged(workspace, chosen)


def _find_proposals(workspace: Workspace, ids: Sequence[str]) -> list[Memory]:
    workspace.refresh()
    proposals.withdraw_forgotten(workspace)
    found = list(dict.fromkeys(map(workspace.cache.find, ids)))
    for memory in found:
        if not (memory.source or _is_unapproved(memory)):
            raise LociError(f"{memory.id} is not a proposal", "`git loci inbox` lists them")
    return found


def _is_unapproved(memory: Memory) -> bool:
    return memory.status in UNAPPROVED


def _judged(workspace: Workspace, memories: Sequence[Memory]) -> Judged:
    return Judged(memories=tuple(workspace.cache.find(memory.id) for memory in memories))


def _rejection_reason(workspace: Workspace, memory: Memory) -> str:
    records = workspace.cache.records(memory.id) if memory.status == "rejected" else ()
    verdicts = in_order(record for _, record in records if isinstance(record, Reject))
    return verdicts[-1].reason if verdicts else ""
