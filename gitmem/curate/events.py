"""Writing records about memories to the journal, from where the cleared ones reach the notes."""

import time
from collections.abc import Iterable, Sequence
from functools import cache

from msgspec.structs import replace

from gitmem.errors import LociError
from gitmem.model import BY_HAND, UNAPPROVED, Memory, iso_time
from gitmem.privacy.publish import offer, publish
from gitmem.store.records import Event, KeyedRecord, MoveRoom, Tie, Unreadable, decode, encode
from gitmem.store.redaction import redacted_record, with_texts
from gitmem.store.replay import latest_version, placed_last, surviving
from gitmem.workspace import Workspace

NOW = ""
"""For an event's `at`, as in `Pin(id=id, at=NOW)`: `append` puts the time in its place."""

_REDACTED = "what looks like a credential or personal data is left out of the notes"


def append(
    workspace: Workspace,
    items: Iterable[KeyedRecord | Event],
    *,
    private: bool = False,
    replacing: Sequence[KeyedRecord] = (),
) -> None:
    """Store events, and memories and anchors under their keys: all, or none if one is invalid.

    A new memory is redacted already, and comes before what is about it. `private` records never
    leave. The journal's records in `replacing` go in the same transaction.
    """
    workspace.refresh()
    journal, records = workspace.journal, _stamped(workspace, items)
    if not records:
        return
    with workspace.writing():
        with journal.transaction():
            journal.remove_records(replacing)
            if private:
                journal.add_records(records)
            else:
                offer(workspace, records)
        publish(workspace)
    by_hand = (r for _, r in records if getattr(r, "distiller", "") == BY_HAND)
    shared = (record for record in by_hand if not journal.is_private(record.id))
    if any(redacted_record(workspace.redactor, record) != record for record in shared):
        workspace.notices.append(_REDACTED)


def _stamped(workspace: Workspace, items: Iterable[KeyedRecord | Event]) -> list[KeyedRecord]:
    """Return valid records that replay puts after those which are stored, and in this order."""
    known = cache(lambda id: surviving(workspace.cache.records(id)))
    records = []
    for item in items:
        if isinstance(item, Event):
            # Replay orders by generation first, so an event takes the highest that it has to outdo.
            generation = max((record.generation for _, record in known(item.id)), default=0)
            at, author = item.at or iso_time(time.time()), item.author or workspace.author
            event = replace(item, at=at, author=author, generation=generation)
            event = with_texts(event, lambda text, _: workspace.redactor.text(text))
            about = known(item.id) + (known(item.other) if isinstance(item, Tie) else [])
            key = workspace.repo.empty_tree if isinstance(item, MoveRoom) else ""
            keyed = KeyedRecord(key, placed_last(event, about))
        else:
            version = latest_version(known(item.record.id))
            generation = version.generation if version else 0
            keyed = item._replace(record=replace(item.record, generation=generation, cut=0))
        if isinstance(problem := decode(encode(keyed.record)), Unreadable):
            raise LociError(f"cannot store this: {problem.reason}")
        records.append(keyed)
        known(keyed.record.id).append(keyed)
    return records


def find_all(workspace: Workspace, ids: Iterable[str]) -> tuple[Memory, ...]:
    """Return the memories with these ids, or starts of ids, each once and as it is now."""
    workspace.refresh()
    return tuple(dict.fromkeys(map(workspace.cache.find, ids)))


def replaceable(workspace: Workspace, prefix: str) -> Memory:
    """Return a memory that may be superseded. Raise if it is unapproved or superseded already."""
    old = workspace.cache.find(prefix)
    if old.status in UNAPPROVED:
        raise LociError(
            f"{old.id} is {old.status}, so nothing can supersede it", "see `git loci inbox`"
        )
    if old.superseded_by:
        newer = " and ".join(old.superseded_by)
        raise LociError(f"{old.id} is already superseded by {newer}", "supersede that instead")
    return old
