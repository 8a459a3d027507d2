"""A folder's digest: the rules, decisions and dropped approaches that hold there."""

import zlib
from collections import Counter
from collections.abc import Iterable
from itertools import chain, islice

from msgspec import Struct

from gitmem.cache.filters import Filters
from gitmem.tell.item import Item, holds, item_of
from gitmem.tell.resolve import Resolver
from gitmem.tell.select import REVIEW, Selector
from gitmem.tell.weigh import Weighed, files_by_line, weigh
from gitmem.text.words import terms

_RULES, _DECISIONS, _DROPPED = 3, 10, 3  # About one screen.
# Limits on the time that the first digest of a commit takes. A full one reads all memories.
_MAX_MEMORIES = _MAX_FILES = 2000
_INTRODUCTION = 2000  # The bytes of a README that tell what a project is for.

_Pick = tuple[str, int, tuple[tuple[str, str], ...]]
"""A memory's id, the checksum of one of its texts, and the first place that it is about."""


class Digest(Struct, frozen=True):
    """Each part has its weightiest item first."""

    rules: tuple[Item, ...] = ()
    decisions: tuple[Item, ...] = ()
    """What people wrote down, and then the reasons for the most code."""
    dropped: tuple[Item, ...] = ()

    def parts(self) -> list[tuple[str, tuple[Item, ...]]]:
        """Return the title and the items of each part that has any."""
        titles = ("Rules", "Decisions", "Turned down or given up")
        parts = zip(titles, (self.rules, self.decisions, self.dropped), strict=True)
        return [(title, items) for title, items in parts if items]


def digest(resolver: Resolver, folder: str = ".", *, limit: int = 0, full: bool = False) -> Digest:
    """Return a screenful of what holds in a folder, or `limit` items of each part, or all."""
    workspace = resolver.workspace
    key = f"digest {resolver.shared} {limit} {full} {folder}"
    stamp = f"{workspace.cache.version()} {resolver.tip} {resolver.as_of}"

    def choose() -> list[list[_Pick]]:
        chosen = _choose(resolver, folder, limit, full)
        return [[(i.memory or "", _sum(i), i.places[:1]) for i in part] for part in chosen]

    # The choice is cached without its texts, of which `forget` must leave no copy.
    picks = workspace.tracker.results.cached(key, list[list[_Pick]], choose, stamp)
    return Digest(*(tuple(i for pick in part for i in _picked(resolver, pick)) for part in picks))


def _choose(resolver: Resolver, folder: str, limit: int, full: bool) -> list[list[Item]]:
    def is_inside(path: str) -> bool:
        return folder == "." or path.startswith(f"{folder}/")

    workspace = resolver.workspace
    memories = list(resolver.holding(Filters(file=folder), -1 if full else _MAX_MEMORIES))
    paths = set(filter(is_inside, resolver.files()))
    readme = min(sorted(p for p in paths if "/readme" in f"/{p.lower()}"), key=len, default="")
    introduction = workspace.repo.attempt("cat-file", "blob", f"{resolver.tip}:{readme}").stdout
    core = terms(introduction[:_INTRODUCTION].decode(errors="replace"))
    if len(paths) > _MAX_FILES:
        paths &= {path for memory in memories for path in memory.files_touched}
    code = files_by_line(workspace, resolver.tip, paths)
    captured = (memory for memory in memories if not memory.is_by_hand)
    found = weigh(resolver, captured, code, lambda anchor: is_inside(anchor.path), core)
    stated = (m for m in resolver.each(workspace.cache.statements()) if holds(m))
    notes = {m.id: m for m in (*memories, *stated) if m.is_by_hand}.values()
    notes_here = [m for m in notes if folder == "." or any(map(is_inside, m.files_touched))]
    notes_here.sort(key=lambda m: (m.pinned, m.type == "decision", m.created_at), reverse=True)
    ruling = resolver.holding(Filters(warns="rule"))
    here = (m for m in ruling if not m.files_touched or any(map(is_inside, m.files_touched)))
    rules = [i for m in here for i in resolver.warnings(m) if i.kind == "rule" and holds(i)]
    selector = Selector(REVIEW)

    def first(items: Iterable[Item], size: int) -> list[Item]:
        return list(islice(selector.taking(items), limit or (None if full else size)))

    def is_news(each: Weighed) -> bool:
        """What was only put off may have been done since, and a decision tells of its rivals."""
        told = ((e.item.session, e.path) for e in found if e.item in selector.items)
        is_told = len(found) > _DECISIONS and (each.item.session, each.path) in told
        is_sure = each.weight > 0 or each.item.declared
        return is_sure and each.item.how != "deferred" and not is_told

    written = (item_of(m) for m in notes_here if resolver.freshness.of(m) != "gone")
    return [
        first(sorted(rules, key=lambda item: -len(terms(item.text) & core)), _RULES),
        first(chain(written, _varied(e for e in found if not e.item.how)), _DECISIONS),
        first(_varied(e for e in found if e.item.how and (full or is_news(e))), _DROPPED),
    ]


def _varied(found: Iterable[Weighed]) -> list[Item]:
    """Reorder items, so that each weighs half as much for each above it of its session or file."""
    seen: Counter[str] = Counter()

    def lessened(each: Weighed) -> float:
        seen.update([each.item.session, each.path])
        return each.weight * 0.5 ** (seen[each.item.session] + seen[each.path])

    return [each.item for each in sorted(found, key=lessened, reverse=True)]


def _picked(resolver: Resolver, pick: _Pick) -> list[Item]:
    id, checksum, places = pick
    if (memory := resolver.get(id)) is None:
        return []
    if places:
        there = (p for p in resolver.anchors(memory) if (p.anchor.path, p.anchor.symbol) in places)
        items = resolver.reasons(memory, there)
    else:
        items = [item_of(memory), *resolver.warnings(memory)]
    return [item for item in items if _sum(item) == checksum][-1:]


def _sum(item: Item) -> int:
    return zlib.crc32(item.text.encode(errors="replace"))
