"""Applying today's rules of privacy to notes that an older version wrote.

The notes here stay as they are. Only this user's conversations are judged: what a teammate wrote
has left already, and there is no conversation here to judge it by.
"""

from functools import cache, partial

from msgspec.structs import replace

from gitmem.ingest.linking.disclosure import RULES, Disclosure
from gitmem.ingest.linking.drafting import memory_of
from gitmem.ingest.session_work import SessionWork
from gitmem.store.records import KeyedRecord, MemoryRecord, Record, Revise
from gitmem.store.replay import latest_version, surviving
from gitmem.workspace import Workspace


class OlderNotes:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._disclosure = Disclosure(workspace)
        self._session = cache(
            partial(SessionWork, workspace, self._disclosure, gained={}, anchors={})
        )
        self._versions = cache(self._find_versions)
        self._current = cache(self._find_current)
        self.may_leave = cache(self._may_leave)
        """Whether a memory may be sent with a commit, given their ids."""

    def restated(self, record: Record) -> Record:
        """Return a record as it would be written today."""
        if isinstance(record, MemoryRecord) and _is_older(record):
            return self._current(record.id) or record
        if isinstance(record, Revise) and (record.distiller or "").startswith("model:"):
            return self._cleaned(record)
        return record

    def _may_leave(self, id: str, key: str) -> bool:
        workspace = self._workspace
        if not any(noted == key and _is_older(version) for noted, version in self._versions(id)):
            return True
        exchange, commit = workspace.journal.exchange(id), workspace.commits.get(key)
        if not exchange or not commit:
            return True
        return self._session(exchange.session).explains(id, commit)

    def _find_versions(self, id: str) -> list[tuple[str, MemoryRecord]]:
        records = surviving(self._workspace.cache.records(id, local=False))
        return [(key, record) for key, record in records if isinstance(record, MemoryRecord)]

    def _find_current(self, id: str) -> MemoryRecord | None:
        """Distil a memory anew, since its text may borrow from talk that must not be shared."""
        workspace, versions = self._workspace, self._versions(id)
        latest = latest_version(KeyedRecord(*version) for version in versions)
        exchange = workspace.journal.exchange(id)
        if latest is None or exchange is None:
            return None
        if not _is_older(latest):
            return latest
        keys = sorted({key for key, _ in versions if self.may_leave(id, key)})
        commits = list(filter(None, map(workspace.commits.get, keys)))
        fresh = memory_of(workspace, self._disclosure, exchange, commits) if commits else None
        if fresh is None:
            clean = partial(self._disclosure.text, exchange=exchange)
            fresh = replace(
                latest,
                exchange_core=clean(latest.exchange_core),
                specific_context=clean(latest.specific_context),
                files_touched=tuple(self._disclosure.files(exchange, commits)),
            )
        fresh = replace(fresh, generation=latest.generation, clock=latest.clock, rules=latest.rules)
        return latest if fresh == latest else replace(fresh, clock=latest.clock + 1, rules=RULES)

    def _cleaned(self, revision: Revise) -> Revise:
        """Cut private file names from what a model wrote."""
        exchange = self._workspace.journal.exchange(revision.id)
        if exchange is None:
            return revision
        clean = partial(self._disclosure.text, exchange=exchange)
        return replace(
            revision,
            exchange_core=revision.exchange_core and clean(revision.exchange_core),
            specific_context=revision.specific_context and clean(revision.specific_context),
            rooms=revision.rooms
            and tuple(room for room in revision.rooms if clean(room.room_label) == room.room_label),
            facts=revision.facts
            and tuple((clean(a), clean(b), clean(c)) for a, b, c in revision.facts),
            entities=revision.entities
            and tuple(e for e in revision.entities if clean(e[0]) == e[0]),
        )


def _is_older(memory: MemoryRecord) -> bool:
    return memory.type == "exchange" and memory.rules < RULES
