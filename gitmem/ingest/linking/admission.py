"""Applying the rules for what may leave to a session's links, and to its talk."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from itertools import pairwise

from gitmem.cache.cache import BlobAnchor
from gitmem.git.commits import Commit
from gitmem.ingest.linking.disclosure import Disclosure, Topic
from gitmem.ingest.linking.linker import Links
from gitmem.model import Exchange
from gitmem.store.records import Anchor
from gitmem.workspace import Workspace

Gained = dict[str, list[Commit]]
Anchors = dict[str, list[BlobAnchor]]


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
        return self._disclosure.is_about(exchange, self._topic(commit), following)

    def subject_of(self, id: str) -> Commit | None:
        """Return the commit that talk is about: the first one after it, or else the last before."""
        talk = self.exchanges[id]
        if talk.edits or talk.commit_calls:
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
