"""Writing records about memories to the journal, from where the cleared ones reach the notes."""

import time
from collections.abc import Iterable

from msgspec.structs import replace

from gitmem.errors import LociError
from gitmem.git.notes import empty_tree
from gitmem.model import BY_HAND, UNAPPROVED, Memory, iso_time, valid_utf8
from gitmem.privacy.publish import offer, publish
from gitmem.store.records import (
    Event,
    KeyedRecord,
    MemoryRecord,
    MoveRoom,
    Tie,
    Unreadable,
    decode,
    encode,
)
from gitmem.store.redaction import redacted_record, with_texts
from gitmem.store.replay import latest_version, placed_last, surviving
from gitmem.workspace import Workspace

NOW = ""
"""For an event's `at`, as in `Pin(id=id, at=NOW)`: `append` puts the time in its place."""

_REDACTED = "what looks like a credential or personal data is left out of the notes"


def append(
    workspace: Workspace, events: Iterable[Event], extra_records: Iterable[KeyedRecord] = ()
) -> None:
    """Timestamp, redact and store events. `extra_records`, such as anchors, go with them."""
    workspace.refresh()
    batch = Batch(workspace)
    for event in events:
        batch.add_event(event)
    for keyed in extra_records:
        batch.add(keyed)
    batch.write()


class Batch:
    """Records that are written together. Nothing is stored unless all of them are valid."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._batch: list[KeyedRecord] = []
        self._private: set[str] = set()
        self._records: dict[str, list[KeyedRecord]] = {}

    def add_memory(self, key: str, record: MemoryRecord, *, private: bool = False) -> None:
        """File a redacted memory under the commit `key`, or none. A private one never leaves."""
        self._private.update([record.id] if private else [])
        self._records[record.id] = []
        self._put(KeyedRecord(key, record))

    def add(self, keyed: KeyedRecord) -> None:
        version = latest_version(self._records_of(keyed.record.id))
        record = replace(keyed.record, generation=version.generation if version else 0, cut=0)
        self._put(KeyedRecord(keyed.key, record))

    def add_event(self, event: Event) -> None:
        event = replace(
            event,
            at=event.at or iso_time(time.time()),
            author=event.author or self._workspace.author,
        )
        event = with_texts(event, lambda text, _: redacted(self._workspace, text))
        if isinstance(event, MoveRoom):
            self._add_move(event)
            return
        about = self._records_of(event.id)
        if isinstance(event, Tie):
            about = about + self._records_of(event.other)
        # Replay orders by generation first, so an event takes the highest that it has to outdo.
        generation = max(record.generation for _, record in self._records_of(event.id))
        self._put(KeyedRecord("", placed_last(replace(event, generation=generation), about)))

    def write(self) -> None:
        workspace = self._workspace
        with workspace.writing():
            offer(workspace, (k for k in self._batch if k.record.id not in self._private))
            workspace.journal.add_records(k for k in self._batch if k.record.id in self._private)
            publish(workspace)
        by_hand = (r for _, r in self._batch if getattr(r, "distiller", "") == BY_HAND)
        shared = (record for record in by_hand if not workspace.journal.is_private(record.id))
        if any(redacted_record(workspace.redactor, record) != record for record in shared):
            workspace.notices.append(_REDACTED)

    def _add_move(self, move: MoveRoom) -> None:
        """Record that a room was renamed or merged."""
        earlier = [KeyedRecord("", m) for m in self._workspace.cache.room_moves()] + self._batch
        self._records.setdefault(move.id, [])
        self._put(KeyedRecord(empty_tree(self._workspace.repo), placed_last(move, earlier)))

    def _put(self, keyed: KeyedRecord) -> None:
        if isinstance(problem := decode(encode(keyed.record)), Unreadable):
            raise LociError(f"cannot store this: {problem.reason}")
        self._batch.append(keyed)
        self._records[keyed.record.id].append(keyed)

    def _records_of(self, id: str) -> list[KeyedRecord]:
        if id not in self._records:
            cache = self._workspace.cache
            self._records[id] = surviving(cache.records(cache.find(id).id))
        return self._records[id]


def redacted(workspace: Workspace, text: str) -> str:
    """Return text as the journal may hold it. The notes apply their own, stricter rules."""
    return workspace.redactor.text(valid_utf8(text))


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
