"""Distilling exchanges, and storing each memory in the journal, under its commits if it has any."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from gitmem.cache.cache import BlobAnchor
from gitmem.database import transaction
from gitmem.distil.base import Source
from gitmem.git.commits import Commit
from gitmem.ingest.linking.drafting import memory_of, source_of
from gitmem.ingest.linking.evidence import DAY
from gitmem.ingest.linking.linker import Links
from gitmem.ingest.reasons import AnchorExplainer, Removals
from gitmem.ingest.second_process import SharedJob
from gitmem.ingest.session_work import SessionWork
from gitmem.model import Exchange
from gitmem.privacy.publish import offer
from gitmem.store.records import KeyedRecord, Link, MemoryRecord
from gitmem.store.replay import latest_anchors, latest_version, next_clock, surviving
from gitmem.workspace import Workspace

if TYPE_CHECKING:
    from concurrent.futures import Future

Gained = dict[str, list[Commit]]
Anchors = dict[str, list[BlobAnchor]]

# A second process costs about a second to start and to fill its caches, which it takes some
# hundreds of exchanges to make up for.
_MIN_EXCHANGES_TO_SHARE = 300
# It begins on a session once the linker is this far past its end. If a later commit still links
# to that session, the result is discarded and the session is distilled again.
_SETTLED_AFTER = 2 * DAY


class Written(NamedTuple):
    memories: int
    """New ones."""
    links: int
    commits: int


class _SessionNews(NamedTuple):
    """What has happened to one session since the last run."""

    session: str
    """Empty for the memories whose conversations are not in the journal."""
    grown: tuple[str, ...] = ()
    """Its exchanges that are new or have grown."""
    links: tuple[Links, ...] = ()


class _News(NamedTuple):
    """What has happened to one memory since the last run."""

    id: str
    gained: list[Commit]
    anchors: list[BlobAnchor]
    has_grown: bool


class _Changes(Struct):
    """The records to add to the journal, and those that they make needless."""

    added: list[KeyedRecord] = field(default_factory=list)
    removed: list[KeyedRecord] = field(default_factory=list)
    links: set[tuple[str, str]] = field(default_factory=set)
    new: int = 0

    def extend(self, other: "_Changes") -> None:
        self.added += other.added
        self.removed += other.removed
        self.links |= other.links
        self.new += other.new


def write_memories(
    workspace: Workspace, links: Iterable[Links], pending: Mapping[str, str]
) -> Written:
    """Distil and store what is new. `pending` maps new or grown exchanges to sessions."""
    batch = _distil_all(workspace, links, pending)
    journal = workspace.journal
    with transaction(journal.db):
        offer(workspace, batch.added)
        journal.remove_records(set(batch.removed).difference(batch.added))
        journal.settle(pending)
    return Written(batch.new, len(batch.links), len({commit for commit, _ in batch.links}))


def _distil_all(
    workspace: Workspace, links: Iterable[Links], pending: Mapping[str, str]
) -> _Changes:
    """Return the changes for all that is new, session by session.

    If there is much, a second process begins on the oldest sessions while `links` are still being
    found. This one then works back from the newest, until the two meet.
    """
    journal = workspace.journal
    grown: dict[str, list[str]] = defaultdict(list)
    for id, session in pending.items():
        # A new turn may overrule the reason that was given for the work before it.
        last_work = [] if session in grown else _work_before(workspace, id, session)
        grown[session] += [*last_work, id]
    news = {session: _SessionNews(session, tuple(ids)) for session, ids in grown.items()}
    is_shared = len(pending) >= _MIN_EXCHANGES_TO_SHARE
    ends = {session: journal.timeline(session)[-1][1] for session in grown if is_shared}
    unsettled = sorted(ends, key=ends.__getitem__, reverse=True)
    offered: dict[str, Future[_Changes]] = {}

    with closing(SharedJob(workspace, _Drafter)) as job:
        for found in links:
            for session, own in _by_session(workspace, found).items():
                before = news.get(session, _SessionNews(session))
                news[session] = before._replace(links=(*before.links, own))
                if outdated := offered.pop(session, None):
                    outdated.cancel()
            while unsettled and ends[unsettled[-1]] + _SETTLED_AFTER < found.commit.committed_at:
                session = unsettled.pop()
                offered[session] = job.offer(news[session])
        offered |= {name: job.offer(news[name]) for name in ends if name not in offered}

        order = [*offered, *(session for session in news if session not in offered)]
        with workspace.progress(order[::-1], "Distilling") as sessions:
            done = {name: job.result(news[name], offered.get(name)) for name in sessions}
    changes = _Changes()
    for session in news:
        changes.extend(done[session])
    return changes


def _work_before(workspace: Workspace, id: str, session: str) -> list[str]:
    """Return the exchange just before this one, if it made edits."""
    pairs = pairwise(workspace.journal.timeline(session))
    return [last for (last, _, is_talk), (this, _, _) in pairs if this == id and not is_talk]


def _by_session(workspace: Workspace, links: Links) -> dict[str, Links]:
    """Divide a commit's links among the sessions of their memories."""
    ids = defaultdict(set)
    for id in sorted(links.memories.union(anchor.id for _, anchor in links.anchors)):
        ids[workspace.journal.session_of(id)].add(id)
    return {
        session: links._replace(
            memories=links.memories & own,
            anchors=[placed for placed in links.anchors if placed.anchor.id in own],
        )
        for session, own in ids.items()
    }


class _Drafter:
    """Works out the records that follow from a session's news. It stores nothing."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def __call__(self, news: _SessionNews) -> _Changes:
        gained, anchors = self._admit(news)
        cache, changes = self._workspace.cache, _Changes()
        moved = {links.commit.id: links.moved for links in news.links if links.anchors}
        noted = (anchor.commit for id in news.grown for _, anchor in cache.anchors_of(id))
        removals, grown = Removals(self._workspace, moved, noted), set(news.grown)
        # In their own order, exchanges find the sentences of earlier ones still cached.
        for id in dict.fromkeys([*news.grown, *sorted({*gained, *anchors})]):
            self._add(_News(id, gained[id], anchors[id], id in grown), removals, changes)
        return changes

    def _admit(self, news: _SessionNews) -> tuple[Gained, Anchors]:
        """Return the commits and anchors that each memory gains, where the match is proof."""
        gained: Gained = defaultdict(list)
        anchors: Anchors = defaultdict(list)
        for links in news.links:
            for id in links.memories:
                gained[id].append(links.commit)
            for placed in links.anchors:
                anchors[placed.anchor.id].append(placed)

        workspace, head = self._workspace, None
        if workspace.settings.flag("loci.noteAllSessions"):
            head = workspace.commits.get(workspace.repo.find_commit("HEAD") or "-")
        session = SessionWork(workspace, news.session, gained, anchors)
        for id in session.exchanges:
            refused = {c.id for c in gained.get(id, ()) if not session.explains(id, c)}
            commits = [commit for commit in gained.pop(id, ()) if commit.id not in refused]
            kept = [placed for placed in anchors.pop(id, ()) if placed.anchor.commit not in refused]
            if head and not commits and not session.noted[id]:
                commits = [head]
            if commits:
                gained[id] = commits
            if kept:
                anchors[id] = kept
        return gained, anchors

    def _add(self, news: _News, removals: Removals, changes: _Changes) -> None:
        """Decide one memory's latest version, and file it and its new anchors."""
        id, gained, anchors, has_grown = news
        workspace = self._workspace
        if workspace.cache.is_forgotten(id):
            return
        records = surviving(workspace.cache.records(id))
        version = known = latest_version(records)
        keys = {key for key, record in records if key and isinstance(record, MemoryRecord)}
        needs_text = has_grown or bool(gained and not keys)
        if (needs_text or anchors) and (exchange := workspace.journal.exchange(id)):
            commits = [*filter(None, map(workspace.commits.get, sorted(keys))), *gained]
            source = source_of(workspace, exchange, commits)
            if needs_text:
                record = memory_of(workspace, source, commits)
                version = _next_version(record, known, next_clock(records))
            old = map(BlobAnchor._make, latest_anchors(records) if has_grown else ())
            anchors = self._with_reasons(source, commits, removals, anchors, old)
            if has_grown and version:
                changes.added += _links_to_plans(workspace, exchange, version)
        if version is None:
            return
        changes.new += known is None
        changes.links.update((commit.id, id) for commit in gained)
        if gained or version != known:
            # With no commit yet, it is a draft under an empty key.
            homes = keys | {commit.id for commit in gained} or {""}
            changes.added += (KeyedRecord(key, version) for key in homes)
            stored = workspace.journal.records(id)
            changes.removed += (k for k in stored if isinstance(k.record, MemoryRecord))
        changes.added += (
            KeyedRecord(b, replace(a, generation=version.generation)) for b, a in anchors
        )

    def _with_reasons(
        self,
        source: Source,
        commits: list[Commit],
        removals: Removals,
        new: list[BlobAnchor],
        old: Iterable[BlobAnchor],
    ) -> list[BlobAnchor]:
        """Return the new anchors with their reasons, and the old ones that have gained one."""
        memory = self._workspace.cache.get(source.exchange.id)
        if memory and memory.is_by_hand:
            return new  # A person replaced the conversation's words, perhaps to keep them out.
        explainer = AnchorExplainer(self._workspace, removals, source, commits)
        return [*map(explainer.for_new, new), *filter(None, map(explainer.for_noted, old))]


def _links_to_plans(
    workspace: Workspace, exchange: Exchange, memory: MemoryRecord
) -> Iterator[KeyedRecord]:
    """Link a memory to that of the turn which last wrote each plan file that it worked from."""
    for aside in exchange.asides:
        if aside.speaker == "document" and exchange.edits:
            edits = workspace.journal.edits_to(aside.name)
            writers = [id for id, _, edit in edits if edit.at < exchange.started_at]
            for other in writers[-1:]:
                at, generation = memory.created_at, memory.generation
                yield KeyedRecord("", Link(id=memory.id, other=other, at=at, generation=generation))


def _next_version(
    record: MemoryRecord | None, known: MemoryRecord | None, clock: int
) -> MemoryRecord | None:
    """Return the stored memory if nothing changed, and otherwise its next revision."""
    # If nothing is worth remembering any more, the memory stays, since others may name it.
    if not (record := record or (known and replace(known, dropped=()))):
        return None
    record = replace(record, generation=known.generation if known else 0, clock=clock)
    return known if known and replace(record, clock=known.clock) == known else record
