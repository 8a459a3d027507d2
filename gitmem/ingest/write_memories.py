"""Distilling exchanges, and filing each memory: with its commits, or else in the journal."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from gitmem.cache.cache import BlobAnchor
from gitmem.database import transaction
from gitmem.git.commits import Commit
from gitmem.ingest.linking.admission import admit
from gitmem.ingest.linking.disclosure import Disclosure
from gitmem.ingest.linking.drafting import memory_of
from gitmem.ingest.linking.linker import Links
from gitmem.store.records import KeyedRecord, MemoryRecord
from gitmem.store.replay import latest_version, next_clock, surviving
from gitmem.workspace import Workspace


class Published(NamedTuple):
    memories: int
    """New ones, whether in the notes or in the journal."""
    links: int
    commits: int


def publish(workspace: Workspace, links: Sequence[Links], pending: dict[str, str]) -> Published:
    """`pending` maps each new or grown exchange to its session."""
    disclosure = Disclosure(workspace)
    gained, anchors = admit(workspace, disclosure, links, set(pending.values()))
    filing = _Filing(workspace, disclosure)
    with workspace.progress(sorted({*pending, *gained, *anchors}), "Distilling") as ids:
        for id in ids:
            filing.file(id, gained[id], anchors[id], has_grown=id in pending)

    # In this order, an interrupted run leaves its exchanges pending, and the next one ends the job.
    if filing.to_notes:
        workspace.notes.add(filing.to_notes, "Link memories to commits")
    with transaction(workspace.journal.db):
        workspace.journal.remove_records(filing.from_journal)
        workspace.journal.add_records(filing.to_journal)
        workspace.journal.settle(pending)
    return Published(filing.new, len(filing.links), len({commit for commit, _ in filing.links}))


class _Filing:
    def __init__(self, workspace: Workspace, disclosure: Disclosure) -> None:
        self._workspace = workspace
        self._disclosure = disclosure
        self.to_notes: list[KeyedRecord] = []
        self.to_journal: list[KeyedRecord] = []
        self.from_journal: list[KeyedRecord] = []
        self.links: set[tuple[str, str]] = set()
        self.new = 0

    def file(
        self, id: str, gained: list[Commit], anchors: list[BlobAnchor], *, has_grown: bool
    ) -> None:
        cache = self._workspace.cache
        if cache.is_forgotten(id):
            return
        noted, local = (surviving(cache.records(id, local=side)) for side in (False, True))
        known = latest_version(noted + local)
        keys = {key for key, record in noted if isinstance(record, MemoryRecord)}
        version = known
        if has_grown or (not keys and gained):
            earlier = filter(None, map(self._workspace.commits.get, sorted(keys)))
            version = self._distilled(id, [*earlier, *gained], known, next_clock(noted)) or known
        if version is None:
            return
        self.new += known is None

        drafts = [
            filed for filed in local if not filed.key and isinstance(filed.record, MemoryRecord)
        ]
        targets = {commit.id for commit in gained} | (keys if version != known else set())
        records = [KeyedRecord(key, version) for key in targets]
        records += [KeyedRecord(b, replace(a, generation=version.generation)) for b, a in anchors]
        self.links.update((commit.id, id) for commit in gained)
        if any(key for key, record in local if isinstance(record, MemoryRecord)):
            self.to_journal += records  # It is private: it follows its code, but stays home.
        elif targets or keys:
            # What was done to a memory while it was local goes along into the notes.
            home = min(keys or targets)
            self.to_notes += records + [
                KeyedRecord(f.key or home, f.record) for f in local if f not in drafts
            ]
            self.from_journal += local
        elif version != known:
            self.from_journal += drafts
            self.to_journal.append(KeyedRecord("", version))

    def _distilled(
        self, id: str, commits: list[Commit], known: MemoryRecord | None, clock: int
    ) -> MemoryRecord | None:
        exchange = self._workspace.journal.exchange(id)
        record = exchange and memory_of(self._workspace, self._disclosure, exchange, commits)
        if not record:
            return None
        record = replace(record, generation=known.generation if known else 0, clock=clock)
        return known if known and replace(record, clock=known.clock) == known else record
