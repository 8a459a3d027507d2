"""Deciding which exchanges of a session are filed under the commits that it is matched to."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache

from gitmem.cache.cache import BlobAnchor
from gitmem.git.commits import Commit
from gitmem.ingest.linking.proof import proven_work
from gitmem.model import Exchange
from gitmem.store.records import Anchor
from gitmem.workspace import Workspace


class SessionWork:
    """One session of the journal, and the commits that its exchanges are matched to."""

    def __init__(
        self,
        workspace: Workspace,
        session: str,
        gained: Mapping[str, Iterable[Commit]],
        anchors: Mapping[str, Iterable[BlobAnchor]],
    ) -> None:
        """`gained` and `anchors` are matches that are not stored yet."""
        self._workspace = workspace
        found = (workspace.journal.exchange(id) for id, _, _ in workspace.journal.timeline(session))
        self.exchanges = {exchange.id: exchange for exchange in found if exchange}
        self.noted: dict[str, tuple[str, ...]] = {}
        """The commits under which each exchange is filed already."""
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

    def explains(self, id: str, commit: Commit) -> bool:
        """Return whether an exchange that is matched to a commit is its work, or talk beside it."""
        # With no lines of its own to match, it has followed its commit through a rewrite.
        is_talk = not any(anchor.id == id for anchor in self._anchors[commit.id])
        return id in self._work(commit) or (is_talk and not self.exchanges[id].commit_calls)

    def _find_work(self, commit: Commit) -> set[str]:
        matched, anchors = self._matched.get(commit, []), self._anchors[commit.id]
        return {exchange.id for exchange in proven_work(self._workspace, commit, matched, anchors)}
