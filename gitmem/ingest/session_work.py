"""Deciding which exchanges of a session go into the notes of the commits that it is matched to."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from itertools import pairwise

from gitmem.cache.cache import BlobAnchor
from gitmem.git.commits import Commit
from gitmem.ingest.linking.disclosure import Disclosure, Topic
from gitmem.model import Exchange
from gitmem.store.records import Anchor
from gitmem.workspace import Workspace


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
