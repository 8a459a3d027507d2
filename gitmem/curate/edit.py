"""Correcting, relating, pinning, confirming and restoring memories. Ids may be prefixes."""

import time
from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from gitmem.curate import placing, wording
from gitmem.curate.echoes import warnings_after_edit
from gitmem.curate.events import NOW, append, find_all, replaceable
from gitmem.errors import LociError, UsageError
from gitmem.ingest import erasure
from gitmem.locate.target import resolve_target
from gitmem.model import BY_HAND, Memory, epoch_time, iso_time
from gitmem.privacy.publish import publish
from gitmem.store.records import (
    Confirm,
    Event,
    KeyedRecord,
    Link,
    Pin,
    Revise,
    Supersede,
    Unarchive,
    Unlink,
    Unpin,
)
from gitmem.workspace import Workspace

_WAY_BACK = {
    "active": "there is nothing to undo",
    "superseded": "`git loci show` names its successor; forgetting that brings it back",
    "archived": "`git loci restore` brings it back",
    "proposed": "`git loci inbox approve` accepts it",
    "rejected": "`git loci inbox approve` undoes that",
}


class Curated(Struct, frozen=True, kw_only=True):
    """The memories that a command named, as they are after it."""

    memories: tuple[Memory, ...]


def edit(
    workspace: Workspace,
    id: str,
    text: str | None = None,
    *,
    type: str | None = None,
    rooms: Sequence[str] = (),
    tags: Sequence[str] = (),
    supersedes: Sequence[str] = (),
    private: bool | None = None,
) -> Curated:
    """Change what is given of a memory. As a room or a tag, "" stands for none."""
    (memory,) = find_all(workspace, [id])
    if private:
        _set_private(workspace, memory, True)
    core, detail = (None, None) if text is None else wording.split_text(workspace, text)
    given = {
        "exchange_core": core,
        # The specifics of a captured memory are no part of a one-paragraph correction.
        "specific_context": detail or (None if memory.type == "exchange" else detail),
        "type": type,
        "rooms": wording.rooms_named(workspace, filter(None, rooms)) if rooms else None,
        "tags": wording.tags_named(workspace, filter(None, tags)) if tags else None,
    }
    changes: dict[str, object] = {
        name: new for name, new in given.items() if new not in (None, getattr(memory, name))
    }
    if changes.keys() & {"exchange_core", "specific_context"}:
        changes |= {"exchange_core": core or "", "distiller": BY_HAND}
        kept = tuple(warnings_after_edit(workspace, memory, f"{core} {detail}"))
        changes["dropped"] = kept or None
        if lost := len(memory.dropped) - len(kept):
            workspace.notices.append(
                f"warnings removed, since they repeat words that you took out: {lost};"
                " `git loci remember --type gotcha` writes one anew"
            )
    events: list[Event] = [replace(Revise(id=memory.id, at=NOW), **changes)] if changes else []
    for old in find_all(workspace, supersedes):
        if old.id not in memory.supersedes or old.id in memory.conflict:
            events.append(_supersede_event(workspace, memory, old))
    append(workspace, events)
    if private is False:  # Last, so that the words which were replaced never leave.
        _set_private(workspace, memory, False)
    return Curated(memories=find_all(workspace, [memory.id]))


def _set_private(workspace: Workspace, memory: Memory, private: bool) -> None:
    journal = workspace.journal
    if not private and journal.is_anothers(memory.id):
        raise LociError(f"{memory.id} is from a checkpoint, and may be someone else's to share")
    with workspace.writing():
        journal.outbox.allow(memory.id, not private)
        journal.mark_changed([memory.id])
        publish(workspace)
    if private and not workspace.cache.find(memory.id).local:
        workspace.notices.append(
            f"a remote has {memory.id} already, so only what is added from now on stays home;"
            " `git loci forget` takes it back"
        )


def link(workspace: Workspace, id: str, others: Sequence[str], *, linked: bool = True) -> Curated:
    (memory,), rest = find_all(workspace, [id]), find_all(workspace, others)
    if memory in rest:
        raise UsageError("a memory cannot be linked to itself", "give two different ids")
    kind = Link if linked else Unlink
    changing = (other for other in rest if (other.id in memory.links) != linked)
    events = [kind(id=memory.id, other=other.id, at=NOW) for other in changing]
    return _apply(workspace, events, [memory, *rest])


def pin(workspace: Workspace, ids: Sequence[str], *, pinned: bool = True) -> Curated:
    memories = find_all(workspace, ids)
    if pinned:
        require_active(memories)
    kind = Pin if pinned else Unpin
    events = [kind(id=memory.id, at=NOW) for memory in memories if memory.pinned != pinned]
    return _apply(workspace, events, memories)


def confirm(workspace: Workspace, ids: Sequence[str], *, at: Sequence[str] = ()) -> Curated:
    """Mark memories as still true, and anchor them to their code as it is now, or to `at`."""
    memories = find_all(workspace, ids)
    require_active(memories)
    targets = [resolve_target(workspace, target) for target in at]
    records: list[KeyedRecord | Event] = []
    for memory in memories:
        old = [
            p.anchor for p in workspace.cache.anchors_of(memory.id) if p.anchor.basis != "carrier"
        ]
        # Later than every anchor that it replaces, whatever the clocks say.
        now = max([time.time() - 1, *(epoch_time(anchor.at) + 1 for anchor in old)])
        new = [a for target in targets for a in placing.anchors_on(memory.id, target, now + 1)]
        new = new or placing.renewed(workspace, memory, now)
        if any(anchor.added or anchor.basis == "hand" for anchor in old) and not new:
            hint = "say where it applies now with --at, or archive it with `git loci prune`"
            raise LociError(f"the code of {memory.id} is gone", hint)
        records += [Confirm(id=memory.id, at=iso_time(now)), *new]
    append(workspace, records)
    workspace.journal.count_uses(memory.id for memory in memories)
    return Curated(memories=find_all(workspace, (memory.id for memory in memories)))


def restore(workspace: Workspace, ids: Sequence[str]) -> Curated:
    """Undo archiving, or a plain `forget`. A forgotten conversation does not come back."""
    workspace.refresh()
    chosen = list(dict.fromkeys(erasure.find_even_forgotten(workspace, id) for id in ids))
    forgotten = list(filter(workspace.cache.is_forgotten, chosen))
    with workspace.writing():
        new_ids = erasure.restore(workspace, forgotten)
        workspace.refresh()
        publish(workspace)
    workspace.notices += [
        f"{old} can only come back under a new id: {new}"
        for old, new in new_ids.items()
        if new != old
    ]
    memories = find_all(workspace, [new_ids.get(id, id) for id in chosen])
    archived = [memory for memory in memories if memory.status == "archived"]
    workspace.notices += [
        f"{memory.id} is {memory.status}; {_WAY_BACK[memory.status]}"
        for memory in memories
        if memory not in archived and memory.id not in new_ids.values()
    ]
    # Or else the next `prune` would offer them again.
    workspace.journal.count_uses(memory.id for memory in archived)
    return _apply(workspace, [Unarchive(id=memory.id, at=NOW) for memory in archived], memories)


def _supersede_event(workspace: Workspace, memory: Memory, old: Memory) -> Supersede:
    if old.id == memory.id:
        raise UsageError("a memory cannot supersede itself")
    require_active([memory])
    if old.id in memory.supersedes:
        raise LociError(
            f"{memory.id} and {old.id} supersede each other",
            "archive one with `git loci prune`, or `remember` a successor to both",
        )
    return Supersede(id=memory.id, other=replaceable(workspace, old.id).id, at=NOW)


def require_active(memories: Iterable[Memory]) -> None:
    for memory in memories:
        if memory.status != "active":
            raise LociError(f"{memory.id} is {memory.status}", _WAY_BACK[memory.status])


def _apply(workspace: Workspace, events: Sequence[Event], memories: Iterable[Memory]) -> Curated:
    """Store events, and return `memories` as they are afterwards."""
    append(workspace, events)
    return Curated(memories=find_all(workspace, (memory.id for memory in memories)))
