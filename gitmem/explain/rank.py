"""Putting the memories of a target in the order in which they explain it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from enum import IntEnum
from typing import Literal, NamedTuple

from gitmem.cache.cache import BlobAnchor
from gitmem.history.model import MECHANICAL
from gitmem.locate.authorship import uncommitted_writers
from gitmem.locate.freshness import Freshness, FreshnessChecker, judge, overall
from gitmem.locate.target import Target
from gitmem.locate.trail import AnchorHit, Trail
from gitmem.model import epoch_time
from gitmem.workspace import Workspace

MatchLevel = Literal["line", "symbol", "file", "directory", "semantic"]


class RankedMemory(NamedTuple):
    id: str
    match: MatchLevel
    freshness: Freshness
    commit: str = ""


class _Tier(IntEnum):
    """How directly a memory explains the target; lower is better."""

    WROTE_THE_LINE = 0
    COMMITTED_THE_LINE = 1
    SAID_BY_HAND = 2
    SAME_COMMIT = 3
    ORIGIN = 4
    SUBSTANTIAL = 5
    MECHANICAL = 6


def for_region(workspace: Workspace, target: Target, trail: Trail) -> Iterator[RankedMemory]:
    """Yield the memories of a symbol or of some lines, best first."""
    yield from _uncommitted(workspace, target)
    first, last = target.lines or (0, -1)
    asked = Counter(trail.writers[n] for n in range(first, last + 1) if n in trail.writers)
    blamed = {trail.origins[n].commit for n in range(first, last + 1) if n in trail.origins}
    surviving_lines = Counter(hit.placed.anchor.id for hit in trail.writers.values())

    def tier(hit: AnchorHit) -> _Tier:
        basis = hit.placed.anchor.basis
        if hit in asked:
            return _Tier.WROTE_THE_LINE if basis == "edit" else _Tier.COMMITTED_THE_LINE
        if basis == "hand":
            return _Tier.SAID_BY_HAND
        if hit.change in MECHANICAL:
            return _Tier.MECHANICAL
        if hit.commit in blamed:
            return _Tier.SAME_COMMIT
        return _Tier.ORIGIN if hit.change == "added" else _Tier.SUBSTANTIAL

    by_memory: dict[str, list[AnchorHit]] = defaultdict(list)
    by_hand = [AnchorHit(placed, "") for placed in trail.written_by_hand()]
    for hit in dict.fromkeys([*trail.writers.values(), *trail.hits, *by_hand]):
        by_memory[hit.placed.anchor.id].append(hit)

    def order(id: str) -> tuple[int, int, int, float]:
        best = min(by_memory[id], key=tier)
        return tier(best), -asked[best], -surviving_lines[id], -epoch_time(best.placed.anchor.at)

    for id in sorted(by_memory, key=order):
        best = min(by_memory[id], key=tier)
        anchor = best.placed.anchor
        match: MatchLevel = "symbol" if target.symbol else "line"
        if best in asked or (anchor.basis == "hand" and not anchor.symbol):
            match = "line" if anchor.lines else "file"
        freshness = _freshness(workspace, target, [hit.placed for hit in by_memory[id]])
        yield RankedMemory(
            id,
            match,
            "changed" if freshness == "gone" and surviving_lines[id] else freshness,
            best.commit,
        )


def for_file(workspace: Workspace, target: Target, trail: Trail) -> Iterator[RankedMemory]:
    """Yield the memories of a whole file, first those that wrote the most of it."""
    yield from (candidate._replace(match="file") for candidate in _uncommitted(workspace, target))
    surviving_lines = Counter(hit.placed.anchor.id for hit in trail.writers.values())
    commits = {hit.placed.anchor.id: hit.commit for hit in trail.writers.values()}
    by_memory: dict[str, list[BlobAnchor]] = defaultdict(list)
    anchors = [placed for path in trail.paths for placed in workspace.cache.anchors_in(path)]
    for placed in dict.fromkeys([*(hit.placed for hit in trail.writers.values()), *anchors]):
        if placed.anchor.basis != "carrier":
            by_memory[placed.anchor.id].append(placed)

    def order(id: str) -> tuple[bool, int, float]:
        anchor = by_memory[id][0].anchor
        return anchor.basis != "hand", -surviving_lines[id], -epoch_time(anchor.at)

    checker = FreshnessChecker(workspace, target.view.revision)
    tip, is_ancestor = target.view.commit, workspace.commits.is_ancestor
    gone = []
    for id in sorted(by_memory, key=order):
        places = by_memory[id]
        freshness = overall(map(checker.of_anchor, _latest(places)))
        if surviving_lines[id]:
            yield RankedMemory(
                id, "file", "changed" if freshness == "gone" else freshness, commits[id]
            )
            continue
        commit = next((p.anchor.commit for p in places if is_ancestor(p.anchor.commit, tip)), "")
        if freshness == "gone" and commit:
            gone.append(RankedMemory(id, "file", freshness, commit))
        elif commit or freshness == "current" or places[0].anchor.basis == "hand":
            yield RankedMemory(id, "file", freshness, commit)
    yield from gone


def _uncommitted(workspace: Workspace, target: Target) -> Iterator[RankedMemory]:
    for id, _ in Counter(uncommitted_writers(workspace, target).values()).most_common():
        yield RankedMemory(id, "line" if target.lines else "symbol", "current")


def _freshness(workspace: Workspace, target: Target, anchors: list[BlobAnchor]) -> Freshness:
    seen = target.view.seen

    def verdict(placed: BlobAnchor) -> Freshness:
        # Asked about a class, a method's anchor is still judged against that method.
        inner = [s for s in seen.symbols if s.name == placed.anchor.symbol]
        symbol = inner[0] if len(inner) == 1 else target.symbol
        return judge(workspace, placed, seen, symbol if placed.anchor.symbol else None)

    return overall(map(verdict, _latest(anchors)))


def _latest(anchors: list[BlobAnchor]) -> list[BlobAnchor]:
    """Return the latest anchor of each symbol: a memory may be committed in steps."""
    by_time = sorted(anchors, key=lambda placed: placed.anchor.at)
    return list({placed.anchor.symbol: placed for placed in by_time}.values())
