"""Memories as they stand today, or as they stood at an earlier time."""

from collections.abc import Iterable
from functools import cached_property

from msgspec.structs import replace

from gitmem.cache.cache import BlobAnchor, Cache
from gitmem.cache.dates import dated_memory
from gitmem.cache.filters import Filters
from gitmem.git.commits import Commits
from gitmem.model import Memory, Status, iso_time
from gitmem.store.records import KeyedRecord, MoveRoom, Record, Tie, time_of
from gitmem.store.replay import latest_anchors, replay, surviving


def titled(memory: Memory, commits: Commits) -> Memory:
    """Return a memory, with its commit's subject for a summary if none of its own was cleared."""
    if memory.exchange_core:
        return memory
    subjects = (commit.subject for commit in commits.each(memory.commits))
    return replace(memory, exchange_core=next(subjects, ""))


class States:
    """Looks memories up, ignoring records later than `as_of`. Forgotten ones never return.

    With `shared`, it ignores the journal's records too, and so gives what the notes say.
    """

    def __init__(
        self, cache: Cache, commits: Commits, as_of: float | None = None, *, shared: bool = False
    ) -> None:
        self.cache, self._commits = cache, commits
        self._shared = shared
        self._as_of = as_of
        self._until = None if as_of is None else iso_time(as_of)
        self._known: dict[str, Memory | None] = {}

    def get(self, id: str) -> Memory | None:
        # Many memories of one query can lead through the same long line of successors.
        if id not in self._known:
            is_as_cached = self._until is None and not self._shared
            self._known[id] = self.cache.get(id) if is_as_cached else self.replayed(id)
        return self._known[id]

    def active(self, memories: Iterable[Memory]) -> list[Memory]:
        """Return those of today's memories that were active at the time, as they stood then."""
        then = memories if self._until is None else (self.get(memory.id) for memory in memories)
        return [memory for memory in then if memory and memory.status == "active"]

    def newest(self, filters: Filters) -> list[Memory]:
        """Return the memories that pass the filters today and were active then, newest first."""
        return self.active(self.cache.newest(filters.with_former(self._as_of)))

    def anchors(self, id: str) -> list[BlobAnchor]:
        if self._shared:
            return [BlobAnchor(*keyed) for keyed in latest_anchors(self._records(id))]
        return self.cache.anchors_of(id, with_outdated=True)

    def own_status(self, id: str) -> Status:
        """Return the status that a memory would have if nothing superseded it."""
        memory = self._without_relations(id, self._records(id))
        return memory.status if memory else "active"

    def replayed(self, id: str) -> Memory | None:
        """Return a memory as its records and those of its related memories give it."""
        return self._related.get(id) or self._without_relations(id, self._records(id))

    @cached_property
    def _related(self) -> dict[str, Memory]:
        from gitmem.store.relations import relate

        records = {id: self._records(id) for id in self.cache.related()}
        memories = {
            id: memory for id in records if (memory := self._without_relations(id, records[id]))
        }
        ties = (tie for each in records.values() for _, tie in each if isinstance(tie, Tie))
        return relate(memories, ties)

    @cached_property
    def _moves(self) -> list[MoveRoom]:
        return list(filter(self._is_in_time, self.cache.room_moves()))

    def _without_relations(self, id: str, records: list[KeyedRecord]) -> Memory | None:
        today = self.cache.get(id)
        memory = replay(records, local=today.local, moves=self._moves) if today else None
        return titled(dated_memory(memory, records), self._commits) if memory else None

    def _records(self, id: str) -> list[KeyedRecord]:
        records = self.cache.records(id, local=False if self._shared else None)
        return [keyed for keyed in surviving(records) if self._is_in_time(keyed.record)]

    def _is_in_time(self, record: Record) -> bool:
        return self._until is None or time_of(record) <= self._until
