"""Walking from one version of some code to the versions before it, through merges."""

import heapq
from collections import Counter
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import asdict, replace

from gitmem.history.cache import HistoryCache
from gitmem.history.model import ChangeKind, History, Step
from gitmem.history.predecessors import CodeVersion, Predecessor, Predecessors
from gitmem.history.revisions import MissingObjectError, Revisions
from gitmem.model import Symbol

_MILDEST_FIRST = ("formatted", "moved", "documented", "modified", "signature", "renamed")


class CommitEffect(Struct, frozen=True, array_like=True):
    """What one commit did to the code. It never changes, so a longer history reuses it."""

    time: int
    change: ChangeKind | None
    earlier: tuple[CodeVersion, ...]
    """The code in the nearest commits before this one that changed its file."""
    truncated: bool = False


class Walk(NamedTuple):
    revisions: Revisions
    cache: HistoryCache
    stamp: str
    """A hash of all else that an edge depends on, for the cache's keys."""
    boundary: frozenset[str]
    """The commits at which a shallow clone is cut off."""

    def history(self, commit: str, path: str, code: Symbol | tuple[int, int]) -> History:
        edges: dict[CodeVersion, CommitEffect] = {}
        try:
            blob = self.revisions.blob(commit, path)
            if blob is None:
                raise MissingObjectError(path)
            if isinstance(code, tuple):
                code = Predecessors(self.revisions).lines(blob, *code)
            start = CodeVersion(self.revisions.last_change(commit, path), path, blob, code)
            waiting = [start]
            while waiting:
                version = waiting.pop()
                if version not in edges:
                    edges[version] = self._cached_edge(version)
                    waiting += edges[version].earlier
        except MissingObjectError:
            return History((), truncated=True)
        finally:
            self.revisions.stop_logs()
        steps: dict[str, Step] = {}
        for version in _newest_first(start, edges):
            if change := edges[version].change:
                steps.setdefault(version.commit, _step(version, change))
        return History(tuple(steps.values()), any(edge.truncated for edge in edges.values()))

    def _cached_edge(self, version: CodeVersion) -> CommitEffect:
        symbol = version.symbol
        place = f"{version.commit} {symbol.start_line} {symbol.end_line} {symbol.name}"
        key = f"link {self.stamp} {place}\0{version.path}"
        try:
            return self.cache.cached(key, CommitEffect, lambda: self._edge(version))
        except MissingObjectError:
            return CommitEffect(0, "added", (), truncated=True)

    def _edge(self, now: CodeVersion) -> CommitEffect:
        commit = self.revisions.commit(now.commit)
        parents, time = commit.parents, int(commit.committed_at)
        if now.commit in self.boundary:
            return CommitEffect(time, "added", (), truncated=bool(parents))
        found = self._in_parents(now, parents)
        earlier = tuple(self._at_last_change(now, then) for then, _ in found)
        changes = [change for _, change in found if change]
        mildest = min(changes, key=_MILDEST_FIRST.index) if changes else "added"
        return CommitEffect(time, mildest if len(changes) == len(found) else None, earlier)

    def _in_parents(self, now: CodeVersion, parents: tuple[str, ...]) -> list[Predecessor]:
        """Return the code in each parent, or only in the first that has it unchanged."""
        predecessors = Predecessors(self.revisions)
        nearby = {}
        for parent in parents:
            nearby[parent] = found = predecessors.in_same_file(now, parent)
            if found and found.change is None:
                return [found]
        everywhere = (nearby[p] or predecessors.elsewhere(now, p) for p in parents)
        return [found for found in everywhere if found]

    def _at_last_change(self, now: CodeVersion, then: CodeVersion) -> CodeVersion:
        commit = self.revisions.previous_change(now.commit, then.commit, then.path)
        return replace(then, commit=commit)


def _newest_first(start: CodeVersion, edges: dict[CodeVersion, CommitEffect]) -> list[CodeVersion]:
    """Sort versions by time, but never put a commit before its descendant."""
    children = Counter(earlier for edge in edges.values() for earlier in edge.earlier)
    order: list[CodeVersion] = []
    ready = [(0, 0, 0, start)]
    while ready:
        version = heapq.heappop(ready)[-1]
        order.append(version)
        for place, earlier in enumerate(edges[version].earlier):
            children[earlier] -= 1
            if not children[earlier]:
                heapq.heappush(ready, (-edges[earlier].time, len(order), place, earlier))
    return order


def _step(at: CodeVersion, change: ChangeKind) -> Step:
    return Step(commit=at.commit, path=at.path, blob=at.blob, change=change, **asdict(at.symbol))
