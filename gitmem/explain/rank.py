"""Putting the memories of a target in the order in which they explain it."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from gitmem.cache.cache import BlobAnchor
from gitmem.history.model import MECHANICAL
from gitmem.locate.authorship import Authorship
from gitmem.locate.freshness import Freshness, FreshnessChecker, judge, overall
from gitmem.locate.trail import AnchorHit
from gitmem.model import epoch_time, grouped

MatchLevel = Literal["line", "symbol", "file", "directory", "semantic"]


class RankedMemory(NamedTuple):
    id: str
    match: MatchLevel
    freshness: Freshness
    commit: str = ""


def ranked(authorship: Authorship) -> Iterator[RankedMemory]:
    """Yield the memories of a target, best first. Those of uncommitted lines lead."""
    target = authorship.target
    match: MatchLevel = "line" if target.lines else "symbol" if target.symbol else "file"
    uncommitted = Counter(id for n, id in authorship.uncommitted.items() if n in target.asked)
    yield from (RankedMemory(id, match, "current") for id, _ in uncommitted.most_common())
    surviving = Counter(hit.placed.anchor.id for hit in authorship.writers.values())
    for found in (_for_file if target.is_whole_file else _for_region)(authorship, surviving):
        is_left = found.freshness == "gone" and surviving[found.id]
        yield found._replace(freshness="changed") if is_left else found


def _for_region(authorship: Authorship, surviving: Counter[str]) -> Iterator[RankedMemory]:
    """Yield the memories of a symbol or of some lines. `surviving` counts the lines of each."""
    target, trail, writers = authorship.target, authorship.trail, authorship.writers
    lines = target.asked if target.lines else ()
    asked = Counter(writers[line] for line in lines if line in writers)
    blamed = {source.origin.commit for source in map(authorship.of, lines) if source}

    def tier(hit: AnchorHit) -> int:
        """Return how directly an anchor explains the target; lower is better."""
        basis, is_substantial = hit.placed.anchor.basis, hit.change not in MECHANICAL
        tiers = (
            hit in asked and basis == "edit",  # It wrote an asked line,
            hit in asked,  # or at least committed it.
            basis == "hand",
            is_substantial and hit.commit in blamed,
            hit.change == "added",
            is_substantial,
        )
        return tiers.index(True) if any(tiers) else len(tiers)

    by_hand = [AnchorHit(placed, "") for placed in trail.hand_anchors]
    hits = dict.fromkeys([*writers.values(), *trail.hits, *by_hand])
    by_memory = grouped((hit.placed.anchor.id, hit) for hit in hits)

    def order(hit: AnchorHit) -> tuple[int, int, int, float]:
        anchor = hit.placed.anchor
        return tier(hit), -asked[hit], -surviving[anchor.id], -epoch_time(anchor.at)

    for best in sorted((min(own, key=tier) for own in by_memory.values()), key=order):
        anchor = best.placed.anchor
        match: MatchLevel = "symbol" if target.symbol else "line"
        if best in asked or (anchor.basis == "hand" and not anchor.symbol):
            match = "line" if anchor.lines else "file"
        freshness = _freshness(authorship, [hit.placed for hit in by_memory[anchor.id]])
        yield RankedMemory(anchor.id, match, freshness, best.commit)


def _for_file(authorship: Authorship, surviving: Counter[str]) -> Iterator[RankedMemory]:
    """Yield the memories of a whole file, first those that wrote the most of it."""
    workspace, view, writers = authorship.workspace, authorship.target.view, authorship.writers
    commits = {hit.placed.anchor.id: hit.commit for hit in writers.values()}
    written = (hit.placed for hit in writers.values())
    anchors = dict.fromkeys([*written, *authorship.trail.file_anchors])
    by_memory = grouped((p.anchor.id, p) for p in anchors if p.anchor.basis != "carrier")

    def order(id: str) -> tuple[bool, int, float]:
        anchor = by_memory[id][0].anchor
        return anchor.basis != "hand", -surviving[id], -epoch_time(anchor.at)

    checker = FreshnessChecker(workspace, view.revision)
    gone = []
    for id in sorted(by_memory, key=order):
        places = by_memory[id]
        freshness = overall(map(checker.of_anchor, _latest(places)))
        own = (placed.anchor.commit for placed in places)
        here = (commit for commit in own if workspace.commits.is_ancestor(commit, view.commit))
        found = RankedMemory(id, "file", freshness, commits.get(id) or next(here, ""))
        if freshness == "gone" and found.commit and not surviving[id]:
            gone.append(found)
        elif found.commit or freshness == "current" or places[0].anchor.basis == "hand":
            yield found
    yield from gone


def _freshness(authorship: Authorship, anchors: list[BlobAnchor]) -> Freshness:
    seen = authorship.target.view.seen

    def verdict(placed: BlobAnchor) -> Freshness:
        # Asked about a class, a method's anchor is still judged against that method.
        inner = [s for s in seen.symbols if s.name == placed.anchor.symbol]
        symbol = inner[0] if len(inner) == 1 else authorship.target.symbol
        return judge(authorship.workspace, placed, seen, symbol if placed.anchor.symbol else None)

    return overall(map(verdict, _latest(anchors)))


def _latest(anchors: list[BlobAnchor]) -> list[BlobAnchor]:
    """Return the latest anchor of each symbol: a memory may be committed in steps."""
    by_time = sorted(anchors, key=lambda placed: placed.anchor.at)
    return list({placed.anchor.symbol: placed for placed in by_time}.values())
