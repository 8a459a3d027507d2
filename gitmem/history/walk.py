"""Walking from one version of some code to the versions before it, through merges."""

import heapq
from collections import Counter
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from gitmem.history.cache import Cache
from gitmem.history.model import Change, History, Step
from gitmem.history.predecessors import Predecessor, Predecessors, Version
from gitmem.history.revisions import MissingObjectError, Revisions

_MILDEST_FIRST = ("formatted", "moved", "documented", "modified", "signature", "renamed")


class Link(Struct, frozen=True, array_like=True):
    """What a commit did to the code. It never changes, so a longer history reuses it."""

    time: int
    change: Change | None
    earlier: tuple[Version, ...]
    """The code in the nearest commits before this one that changed its file."""
    truncated: bool = False


class Walk(NamedTuple):
    revisions: Revisions
    predecessors: Predecessors
    cache: Cache
    stamp: str
    """Stands for all else that a link depends on."""
    boundary: frozenset[str]
    """The commits at which a shallow clone is cut off."""

    def history(self, start: Version) -> History:
        links: dict[Version, Link] = {}
        try:
            start = replace(start, commit=self.revisions.last_change(start.commit, start.path))
            waiting = [start]
            while waiting:
                version = waiting.pop()
                if version not in links:
                    links[version] = self._cached_link(version)
                    waiting += links[version].earlier
        finally:
            self.revisions.stop_logs()
        steps: dict[str, Step] = {}
        for version in _newest_first(start, links):
            if change := links[version].change:
                steps.setdefault(version.commit, _step(version, change))
        return History(tuple(steps.values()), any(link.truncated for link in links.values()))

    def _cached_link(self, version: Version) -> Link:
        symbol = version.symbol
        place = f"{version.commit} {symbol.start_line} {symbol.end_line} {symbol.name}"
        key = f"link {self.stamp} {place}\0{version.path}"
        if link := self.cache.get(key, Link):
            return link
        try:
            link = self._link(version)
        except MissingObjectError:
            return Link(0, "added", (), truncated=True)
        self.cache.put(key, link)
        return link

    def _link(self, now: Version) -> Link:
        parents, time = self.revisions.commit(now.commit)
        if now.commit in self.boundary:
            return Link(time, "added", (), truncated=bool(parents))
        found = self._in_parents(now, parents)
        earlier = tuple(self._at_last_change(now, then) for then, _ in found)
        changes = [change for _, change in found if change]
        if len(changes) < len(found):
            return Link(time, None, earlier)
        mildest = min(changes, key=_MILDEST_FIRST.index) if changes else "added"
        return Link(time, mildest, earlier)

    def _in_parents(self, now: Version, parents: tuple[str, ...]) -> list[Predecessor]:
        """A parent that has the very same code accounts for it alone."""
        nearby = {}
        for parent in parents:
            nearby[parent] = found = self.predecessors.in_same_file(now, parent)
            if found and found.change is None:
                return [found]
        everywhere = (nearby[p] or self.predecessors.elsewhere(now, p) for p in parents)
        return [found for found in everywhere if found]

    def _at_last_change(self, now: Version, then: Version) -> Version:
        commit = self.revisions.previous_change(now.commit, then.commit, then.path)
        return replace(then, commit=commit)


def _newest_first(start: Version, links: dict[Version, Link]) -> list[Version]:
    """By time, except that a wrong clock never puts a commit before its descendant."""
    children = Counter(earlier for link in links.values() for earlier in link.earlier)
    order: list[Version] = []
    ready = [(0, 0, 0, start)]
    while ready:
        version = heapq.heappop(ready)[-1]
        order.append(version)
        for place, earlier in enumerate(links[version].earlier):
            children[earlier] -= 1
            if not children[earlier]:
                heapq.heappush(ready, (-links[earlier].time, len(order), place, earlier))
    return order


def _step(version: Version, change: Change) -> Step:
    symbol = version.symbol
    lines = symbol.start_line, symbol.end_line, symbol.lead_line
    return Step(
        version.commit, version.path, version.blob, symbol.name, *lines, symbol.fingerprint, change
    )
