"""The inbox: proposed memories and held sentences, and a person's verdicts on them."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import asdict

from gitmem.cache.cache import SHORTEST_PREFIX
from gitmem.cache.filters import Filters
from gitmem.curate import proposals
from gitmem.curate.events import NOW, append, find_all
from gitmem.errors import LociError, UsageError
from gitmem.ingest.catch_up import catch_up
from gitmem.locate.freshness import Freshness
from gitmem.model import UNAPPROVED, Memory
from gitmem.privacy.held import HeldSentence, held_sentences
from gitmem.privacy.publish import publish
from gitmem.store.records import Reject
from gitmem.store.replay import in_order
from gitmem.tell.resolve import Resolver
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
    held: tuple[HeldSentence, ...] = ()
    """Sentences that stay in this clone until they are approved or rewritten."""
    held_total: int = 0


class Judged(Struct, frozen=True, kw_only=True):
    memories: tuple[Memory, ...] = ()
    sentences: tuple[HeldSentence, ...] = ()


def inbox(workspace: Workspace, *, rejected: bool = False, limit: int | None = None) -> Inbox:
    """Return the proposals that wait, or those that were rejected, newest first."""
    catch_up(workspace, even_without_commits=True)
    proposals.propose(workspace)
    held = [each for each in _held(workspace) if (each.cause == "left") == rejected]
    resolver = Resolver(workspace)
    if rejected:
        found = workspace.cache.newest(Filters(statuses=("rejected",)))
    else:
        found = proposals.waiting(resolver)
    listed = (
        Proposal(
            **asdict(m),
            reason=_rejection_reason(workspace, m),
            freshness=proposals.freshness(resolver, m),
        )
        for m in found[:limit]
    )
    return Inbox(
        memories=tuple(listed), total=len(found), held=tuple(held[:limit]), held_total=len(held)
    )


def approve(
    workspace: Workspace, ids: Sequence[str], *, wording: str | None = None, every: bool = False
) -> Judged:
    """Share proposals and held sentences, or `every` held sentence. This undoes a rejection.

    `wording` is what to share in place of one sentence.
    """
    catch_up(workspace)
    sentences, others = _find_sentences(workspace, ids, every)
    if wording is not None and (others or len({held.id for held in sentences}) != 1):
        raise UsageError("--as rewrites one held sentence", "`git loci edit` changes a proposal")
    chosen = _find_proposals(workspace, others)
    if wording is not None and not (wording := " ".join(workspace.redactor.text(wording).split())):
        raise UsageError("the new wording is empty", "`git loci inbox leave` keeps a sentence home")
    _judge(workspace, sentences, wording)
    proposals.share(workspace, [memory for memory in chosen if memory.status in UNAPPROVED])
    return Judged(memories=find_all(workspace, others), sentences=_distinct(sentences))


def leave(workspace: Workspace, ids: Sequence[str], *, every: bool = False) -> Judged:
    """Keep held sentences in this clone, and out of the inbox."""
    catch_up(workspace)
    sentences, others = _find_sentences(workspace, ids, every)
    if others:
        raise LociError(f"no held sentence has the id {others[0]}", "`git loci inbox` lists them")
    _judge(workspace, sentences, "")
    return Judged(sentences=_distinct(sentences))


def reject(workspace: Workspace, ids: Sequence[str], reason: str) -> Judged:
    if not reason.strip():
        raise UsageError("a rejection needs a reason", "give --reason TEXT")
    if ids and (held := _find_sentences(workspace, ids, every=False)[0]):
        raise LociError(f"{held[0].id} is a held sentence", "`git loci inbox leave` keeps it home")
    chosen = _find_proposals(workspace, ids)
    for memory in chosen:
        if memory.status not in UNAPPROVED:
            hint = "`git loci forget` removes it, and `git loci remember --supersedes` replaces it"
            raise LociError(f"{memory.id} is approved already", hint)
    append(workspace, [Reject(id=memory.id, at=NOW, reason=reason.strip()) for memory in chosen])
    return Judged(memories=find_all(workspace, ids))


def _held(workspace: Workspace) -> list[HeldSentence]:
    """Return the held sentences, each once, from the newest memory on."""
    publish(workspace)

    def age(held: HeldSentence) -> str:
        memory = workspace.cache.get(held.memory)
        return memory.created_at if memory else ""

    return list(_distinct(sorted(held_sentences(workspace), key=age, reverse=True)))


def _distinct(sentences: Sequence[HeldSentence]) -> tuple[HeldSentence, ...]:
    return tuple({held.id: held for held in reversed(sentences)}.values())[::-1]


def _find_sentences(
    workspace: Workspace, ids: Sequence[str], every: bool
) -> tuple[list[HeldSentence], list[str]]:
    """Return the held sentences that ids name, and the other ids."""
    if every == bool(ids):
        raise UsageError("give either ids or --all", "`git loci inbox` lists the ids")
    waiting, others = held_sentences(workspace), []
    found = [held for held in waiting if every and held.cause != "left"]
    for id in (id.lower() for id in ids):
        named = [held for held in waiting if held.id.startswith(id)]
        if len({held.id for held in named}) == 1 and len(id) >= SHORTEST_PREFIX:
            found += named
        else:
            others.append(id)
    return found, others


def _judge(workspace: Workspace, sentences: Sequence[HeldSentence], wording: str | None) -> None:
    """Store what may leave in place of some sentences: their own words if `wording` is None."""
    if sentences:
        with workspace.writing():
            with workspace.journal.transaction():
                for held in sentences:
                    words = held.text if wording is None else wording
                    workspace.journal.outbox.judge(held.memory, held.text, words)
                workspace.journal.mark_changed(held.memory for held in sentences)
            publish(workspace)


def _find_proposals(workspace: Workspace, ids: Sequence[str]) -> tuple[Memory, ...]:
    workspace.refresh()
    proposals.withdraw_forgotten(workspace)
    found = find_all(workspace, ids)
    for memory in found:
        if not (memory.source or memory.status in UNAPPROVED):
            raise LociError(f"{memory.id} is not a proposal", "`git loci inbox` lists them")
    return found


def _rejection_reason(workspace: Workspace, memory: Memory) -> str:
    records = workspace.cache.records(memory.id) if memory.status == "rejected" else ()
    verdicts = in_order(record for _, record in records if isinstance(record, Reject))
    return verdicts[-1].reason if verdicts else ""
