"""Writing events about memories, each to the store that holds its memory."""

import time
from collections.abc import Iterable

from msgspec.structs import replace

from gitmem.cache.filters import Filters
from gitmem.errors import LociError
from gitmem.git.notes import empty_tree
from gitmem.model import UNAPPROVED, Memory, iso_time, valid_utf8
from gitmem.store.records import (
    Event,
    KeyedRecord,
    MemoryRecord,
    MoveRoom,
    Supersede,
    Tie,
    Unreadable,
    decode,
    encode,
)
from gitmem.store.redaction import with_texts
from gitmem.store.replay import latest_version, placed_last, surviving
from gitmem.workspace import Workspace

NOW = ""
"""For an event's `at`, as in `Pin(id=id, at=NOW)`: `append` puts the time in its place."""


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
    batch.write("Curate memories")


class Batch:
    """Records that are written together. Nothing is stored unless all of them are valid."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._shared: list[KeyedRecord] = []
        self._local: list[KeyedRecord] = []
        self._is_local: dict[str, bool] = {}
        self._records: dict[str, list[KeyedRecord]] = {}

    def add_memory(self, key: str, record: MemoryRecord, *, local: bool) -> None:
        """Add a redacted memory to the note of the commit `key`, or if `local` to the journal."""
        self._is_local[record.id] = local
        self._records[record.id] = []
        self._put(KeyedRecord(key, record), local)

    def add(self, keyed: KeyedRecord) -> None:
        record = replace(keyed.record, generation=self._generation(keyed.record.id))
        self._put(KeyedRecord(keyed.key, record), self._is_local[record.id])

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
            if self._privacy(event.other) > self._privacy(event.id):
                event = _from_other_side(event)
        # Replay orders by generation first, so an event takes the highest that it has to outdo.
        generation = max(record.generation for _, record in self._records_of(event.id))
        event = placed_last(replace(event, generation=generation), about)
        # With every copy, since which of its commits will reach a remote is not known.
        for key in self._keys_of(event.id):
            self._put(KeyedRecord(key, event), self._is_local[event.id])

    def write(self, message: str) -> None:
        with self._workspace.writing():
            if self._shared:
                self._workspace.notes.add(self._shared, message)
            if self._local:
                self._workspace.journal.add_records(self._local)

    def _add_move(self, move: MoveRoom) -> None:
        """Add a room's move. It stays in the journal if the room has only local memories."""
        cache = self._workspace.cache
        earlier = [KeyedRecord("", m) for m in cache.room_moves()] + self._shared + self._local
        inside = cache.newest(Filters(room=move.room_key, statuses=()))
        keyed = KeyedRecord(empty_tree(self._workspace.repo), placed_last(move, earlier))
        self._records.setdefault(move.id, [])
        self._put(keyed, all(memory.local for memory in inside))

    def _put(self, keyed: KeyedRecord, local: bool) -> None:
        if isinstance(problem := decode(encode(keyed.record)), Unreadable):
            raise LociError(f"cannot store this: {problem.reason}")
        (self._local if local else self._shared).append(keyed)
        self._records[keyed.record.id].append(keyed)

    def _records_of(self, id: str) -> list[KeyedRecord]:
        if id not in self._records:
            memory: Memory = self._workspace.cache.find(id)
            self._is_local[id] = memory.local
            self._records[id] = surviving(self._workspace.cache.records(id))
        return self._records[id]

    def _generation(self, id: str) -> int:
        version = latest_version(self._records_of(id))
        return version.generation if version else 0

    def _keys_of(self, id: str) -> set[str]:
        keys = {key for key, record in self._records_of(id) if isinstance(record, MemoryRecord)}
        return keys if self._is_local[id] else keys - {""}

    def _privacy(self, id: str) -> int:
        """Return how private a memory is: 0 pushed, 1 unpushed, 2 uncommitted, 3 private."""
        keys = self._keys_of(id)
        if self._is_local[id]:
            return 3 if any(keys) else 2
        contains = [f"--contains={key}" for key in keys if self._workspace.commits.get(key)]
        listing = ("for-each-ref", "--count=1", *contains, "refs/remotes")
        return 0 if contains and self._workspace.repo.lines(*listing) else 1


def redacted(workspace: Workspace, text: str) -> str:
    """Return text as the journal may hold it. The notes apply their own, stricter rules."""
    return workspace.redactor.text(valid_utf8(text))


def _from_other_side(tie: Tie) -> Tie:
    """Return the same relation, recorded on the other memory."""
    turned = replace(tie, id=tie.other, other=tie.id)
    return replace(turned, reverse=not turned.reverse) if isinstance(turned, Supersede) else turned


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
