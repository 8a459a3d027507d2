"""Distilling exchanges, and storing each memory: in its commits' notes, or else in the journal."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache, partial
from itertools import chain, pairwise
from typing import NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from gitmem.cache.cache import BlobAnchor
from gitmem.database import transaction
from gitmem.distillers.base import Source
from gitmem.git.commits import Commit
from gitmem.ingest.linking.disclosure import RULES, Disclosure, Topic
from gitmem.ingest.linking.drafting import memory_of, source_of
from gitmem.ingest.linking.linker import Links
from gitmem.ingest.reasons import AnchorExplainer, Removals
from gitmem.ingest.second_process import in_second_process
from gitmem.model import Exchange
from gitmem.store.records import Anchor, KeyedRecord, MemoryRecord
from gitmem.store.replay import latest_anchors, latest_version, next_clock, surviving
from gitmem.workspace import Workspace

Gained = dict[str, list[Commit]]
Anchors = dict[str, list[BlobAnchor]]

# Two processes take turns at groups of this many memories. The second one costs about a second
# to start and to fill its caches, which it takes some hundreds of memories to make up for.
_GROUP_SIZE = 60
_MIN_GROUPS_TO_SHARE = 5


class Written(NamedTuple):
    memories: int
    """New ones, whether in the notes or in the journal."""
    links: int
    commits: int


class _News(NamedTuple):
    """What has happened to one memory since the last run."""

    id: str
    gained: list[Commit]
    anchors: list[BlobAnchor]
    has_grown: bool


class _Changes(Struct):
    """The records to add to the notes, and to add to or remove from the journal."""

    to_notes: list[KeyedRecord] = field(default_factory=list)
    to_journal: list[KeyedRecord] = field(default_factory=list)
    from_journal: list[KeyedRecord] = field(default_factory=list)
    links: set[tuple[str, str]] = field(default_factory=set)
    new: int = 0

    def extend(self, other: "_Changes") -> None:
        self.to_notes += other.to_notes
        self.to_journal += other.to_journal
        self.from_journal += other.from_journal
        self.links |= other.links
        self.new += other.new


def write_memories(
    workspace: Workspace, links: Sequence[Links], pending: dict[str, str]
) -> Written:
    """Distil and store what is new. `pending` maps new or grown exchanges to sessions."""
    disclosure = Disclosure(workspace)
    gained, anchors = admit(workspace, disclosure, links, set(pending.values()))
    noted = (placed for id in pending for placed in workspace.cache.anchors_of(id))
    removals = Removals(workspace, (anchor.commit for _, anchor in chain(noted, *anchors.values())))
    # In the order of their sessions, exchanges find the sentences of earlier ones still cached.
    ids = dict.fromkeys([*pending, *sorted({*gained, *anchors})])
    news = [_News(id, gained[id], anchors[id], has_grown=id in pending) for id in ids]
    batch = _distil_all(workspace, disclosure, removals, news)

    # In this order, an interrupted run leaves its exchanges pending, and the next one ends the job.
    if batch.to_notes:
        workspace.notes.add(batch.to_notes, "Link memories to commits")
    with transaction(workspace.journal.db):
        workspace.journal.remove_records(batch.from_journal)
        workspace.journal.add_records(batch.to_journal)
        workspace.journal.settle(pending)
    return Written(batch.new, len(batch.links), len({commit for commit, _ in batch.links}))


def _distil_all(
    workspace: Workspace, disclosure: Disclosure, removals: Removals, news: list[_News]
) -> _Changes:
    """Return the changes for all the news. If there is much, a second process takes half."""
    groups = [news[start : start + _GROUP_SIZE] for start in range(0, len(news), _GROUP_SIZE)]
    is_shared = len(groups) >= _MIN_GROUPS_TO_SHARE
    drafter, changes = _Drafter(workspace, disclosure, removals), _Changes()
    job = partial(_distil_groups, removals)
    with (
        in_second_process(workspace, job, groups[1::2] if is_shared else []) as theirs,
        workspace.progress(groups, "Distilling") as ticks,
    ):
        for number, group in enumerate(ticks):
            changes.extend(next(theirs) if is_shared and number % 2 else drafter.changes(group))
    return changes


def _distil_groups(
    removals: Removals, workspace: Workspace, groups: Sequence[list[_News]]
) -> Iterator[_Changes]:
    return map(_Drafter(workspace, Disclosure(workspace), removals).changes, groups)


class _Drafter:
    """Works out the records that follow from memories' news. It stores nothing."""

    def __init__(self, workspace: Workspace, disclosure: Disclosure, removals: Removals) -> None:
        self._workspace = workspace
        self._disclosure = disclosure
        self._removals = removals
        read_session = partial(SessionWork, workspace, disclosure, gained={}, anchors={})
        self._session = lru_cache(maxsize=16)(read_session)

    def changes(self, group: Iterable[_News]) -> _Changes:
        changes = _Changes()
        for news in group:
            self._add(news, changes)
        return changes

    def _add(self, news: _News, changes: _Changes) -> None:
        """Decide one memory's latest version, and where it and its new anchors are stored."""
        id, gained, anchors, has_grown = news
        cache = self._workspace.cache
        if cache.is_forgotten(id):
            return
        noted, local = (surviving(cache.records(id, local=side)) for side in (False, True))
        known = latest_version(noted + local)
        keys = {key for key, record in noted if isinstance(record, MemoryRecord)}
        version = known
        needs_text = has_grown or bool(gained and not keys)
        if (needs_text or anchors) and (exchange := self._workspace.journal.exchange(id)):
            if known and keys and known.rules < RULES:
                # An older version may have linked it wrongly. Nothing new is written there.
                keys -= self._wrongly_linked(exchange, keys)
                if not (keys or gained):
                    return
            commits = [*filter(None, map(self._workspace.commits.get, sorted(keys))), *gained]
            source = source_of(self._workspace, exchange, commits, self._disclosure)
            if needs_text:
                record = memory_of(self._workspace, self._disclosure, exchange, commits, source)
                version = _next_version(record, known, next_clock(noted))
            old = map(BlobAnchor._make, latest_anchors(noted + local) if has_grown else ())
            anchors = self._with_reasons(exchange, source, commits, anchors, old)
        if version is None:
            return
        changes.new += known is None

        drafts = [
            filed for filed in local if not filed.key and isinstance(filed.record, MemoryRecord)
        ]
        targets = {commit.id for commit in gained} | (keys if version != known else set())
        records = [KeyedRecord(key, version) for key in targets]
        records += [KeyedRecord(b, replace(a, generation=version.generation)) for b, a in anchors]
        changes.links.update((commit.id, id) for commit in gained)
        is_private = any(key for key, record in local if isinstance(record, MemoryRecord))
        if is_private or (records and self._workspace.journal.is_anothers(id)):
            changes.from_journal += drafts if targets else ()
            changes.to_journal += records  # A private memory follows its code, in the journal.
        elif targets or keys:
            # What was done to a memory while it was local goes along into the notes.
            home = min(keys or targets)
            changes.to_notes += records + [
                KeyedRecord(f.key or home, f.record) for f in local if f not in drafts
            ]
            changes.from_journal += local
        elif version != known:
            changes.from_journal += drafts
            changes.to_journal.append(KeyedRecord("", version))

    def _wrongly_linked(self, exchange: Exchange, keys: set[str]) -> set[str]:
        """Return the commits in whose notes today's rules would not put an exchange."""
        session = self._session(exchange.session)
        commits = filter(None, map(self._workspace.commits.get, keys))
        return {commit.id for commit in commits if not session.explains(exchange.id, commit)}

    def _with_reasons(
        self,
        exchange: Exchange,
        source: Source,
        commits: list[Commit],
        new: list[BlobAnchor],
        old: Iterable[BlobAnchor],
    ) -> list[BlobAnchor]:
        """Return the new anchors with their reasons, and the old ones that have gained one."""
        memory = self._workspace.cache.get(exchange.id)
        if memory and memory.is_by_hand:
            return new  # A person replaced the conversation's words, perhaps to keep them out.
        explainer = AnchorExplainer(
            self._workspace, self._disclosure, self._removals, exchange, source, commits
        )
        return [*map(explainer.for_new, new), *filter(None, map(explainer.for_noted, old))]


def _next_version(
    record: MemoryRecord | None, known: MemoryRecord | None, clock: int
) -> MemoryRecord | None:
    """Return a memory as a later version of the known one, or that one if they are the same."""
    if record is None:
        return known
    record = replace(record, generation=known.generation if known else 0, clock=clock)
    return known if known and replace(record, clock=known.clock) == known else record


def admit(
    workspace: Workspace, disclosure: Disclosure, links: Sequence[Links], grown: set[str]
) -> tuple[Gained, Anchors]:
    """Return the commits and anchors that each memory gains. `grown` are sessions with news."""
    gained: Gained = defaultdict(list)
    anchors: Anchors = defaultdict(list)
    for commit, memories, placed in links:
        for id in memories:
            gained[id].append(commit)
        for blob, anchor in placed:
            anchors[anchor.id].append(BlobAnchor(blob, anchor))

    everything = workspace.settings.flag("loci.noteAllSessions")
    head = workspace.commits.get(workspace.repo.find_commit("HEAD") or "-") if everything else None
    matched = filter(None, map(workspace.journal.exchange, {*gained, *anchors}))
    for name in grown | {exchange.session for exchange in matched}:
        session = SessionWork(workspace, disclosure, name, gained, anchors)
        for id in session.exchanges:
            refused = {c.id for c in gained.get(id, ()) if not session.explains(id, c)}
            commits = [commit for commit in gained.pop(id, ()) if commit.id not in refused]
            kept = [placed for placed in anchors.pop(id, ()) if placed.anchor.commit not in refused]
            if not commits and not session.noted[id] and (home := session.subject_of(id) or head):
                commits = [home]
            if commits:
                gained[id] = commits
            if kept:
                anchors[id] = kept
    return gained, anchors


class SessionWork:
    """One session of the journal, and the commits that its exchanges are matched to."""

    def __init__(
        self,
        workspace: Workspace,
        disclosure: Disclosure,
        session: str,
        gained: Mapping[str, Iterable[Commit]],
        anchors: Mapping[str, Iterable[BlobAnchor]],
    ) -> None:
        """`gained` and `anchors` are matches that the notes do not have yet."""
        self._disclosure = disclosure
        self._notes_everything = workspace.settings.flag("loci.noteAllSessions")
        found = (workspace.journal.exchange(id) for id, _, _ in workspace.journal.timeline(session))
        self.exchanges = {exchange.id: exchange for exchange in found if exchange}
        self.noted: dict[str, tuple[str, ...]] = {}
        """The commits in whose notes each exchange is already."""
        self._anchors: dict[str, list[Anchor]] = defaultdict(list)
        self._matched: dict[Commit, list[Exchange]] = defaultdict(list)
        for id, exchange in self.exchanges.items():
            memory = workspace.cache.get(id)
            self.noted[id] = memory.commits if memory else ()
            noted = filter(None, map(workspace.commits.get, self.noted[id]))
            for commit in dict.fromkeys([*gained.get(id, ()), *noted]):
                self._matched[commit].append(exchange)
            known = workspace.cache.anchors_of(id, with_outdated=True)
            for _, anchor in (*known, *anchors.get(id, ())):
                if anchor.basis != "hand":
                    self._anchors[anchor.commit].append(anchor)
        self._work = cache(self._find_work)
        self._topic = cache(self._find_topic)

    def explains(self, id: str, commit: Commit) -> bool:
        """Return whether an exchange may be in a commit's note: as its work, or as talk of it."""
        exchange = self.exchanges[id]
        if self._notes_everything and not any(a.id == id for a in self._anchors[commit.id]):
            return True
        work = self._work(commit)
        if not work or id in work:
            return id in work
        following = work.get(self._next.get(id, ""))
        topic = self._topic(commit)
        answered = (done for done in work.values() if self._next.get(done.id) == id)
        return self._disclosure.is_about(exchange, topic, following) or any(
            self._disclosure.turns_down(exchange, done, topic) for done in answered
        )

    def subject_of(self, id: str) -> Commit | None:
        """Return the commit that talk is about: the first one after it, or else the last before."""
        talk = self.exchanges[id]
        is_rewound = any(other.takes_back(talk) for other in self.exchanges.values())
        if talk.edits or talk.commit_calls or is_rewound:
            return None

        def distance(commit: Commit) -> tuple[bool, float, float]:
            gap = self._matched[commit][-1].started_at - talk.started_at
            # Of a commit and its rewrite, the rewrite is the one that will be pushed.
            return gap < 0, abs(gap), -commit.committed_at

        return next((c for c in sorted(self._matched, key=distance) if self.explains(id, c)), None)

    @cached_property
    def _next(self) -> dict[str, str]:
        return dict(pairwise(self.exchanges))

    def _find_work(self, commit: Commit) -> dict[str, Exchange]:
        matched, anchors = self._matched.get(commit, []), self._anchors[commit.id]
        return {e.id: e for e in self._disclosure.proven_work(commit, matched, anchors)}

    def _find_topic(self, commit: Commit) -> Topic:
        return self._disclosure.topic(commit, self._work(commit).values(), self._anchors[commit.id])
