"""Reading stored memories, reasons and warnings as they stand on one checkout.

Every surface reads through a `Resolver`, which alone knows what corrects, supersedes or ends an
item, and which caveats it has.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, get_args

from msgspec.structs import replace

from gitmem.cache.cache import BlobAnchor
from gitmem.cache.filters import Filters
from gitmem.cache.states import States
from gitmem.git.commits import Commit
from gitmem.locate.freshness import Freshness, FreshnessChecker
from gitmem.model import MAX_REASON, MAX_WARNING, ChangeReason, Dropped, How, Memory, iso_time
from gitmem.store.records import Anchor
from gitmem.tell.checkout import Checkout
from gitmem.tell.item import Item, holds, item_of, precedence
from gitmem.tell.select import Selector
from gitmem.workspace import Workspace

if TYPE_CHECKING:
    from gitmem.warnings.removed import Removals

Spans = Sequence[tuple[int, int]]

# A convention, not a measurement: the confidence that is left to an inferred or altered edit.
_CAVEAT_DISCOUNT = 0.9
# A fetched record may claim any number of these.
_MAX_WARNINGS_OF_A_MEMORY = 30
_MAX_LINES_CHECKED = 500


class Resolver:
    """Gives memories and items with their caveats, as of `revision` or else the working tree.

    `as_of` leaves out what was recorded later. With `shared`, only the copies in the notes are
    read: use that for any text that is meant for other people.
    """

    def __init__(
        self,
        workspace: Workspace,
        revision: str | None = None,
        *,
        as_of: float | None = None,
        shared: bool = False,
    ) -> None:
        self.workspace, self.revision = workspace, revision
        self.as_of, self.shared = as_of, shared
        self._stored = States(workspace.cache, workspace.commits, as_of, shared=shared)
        self._checkout = Checkout(workspace, revision)
        self.tip = self._checkout.tip
        self._resolved: dict[tuple[str, str], Memory | None] = {}

    # Memories.

    def get(self, id: str, commit: str = "") -> Memory | None:
        """Return a memory with its caveats, but for those that `judged` adds.

        `commit` is one of this history that it is known to be behind. It comes first in `commits`.
        """
        if (id, commit) not in self._resolved:
            stored = self._stored.get(id)
            self._resolved[id, commit] = self._resolve(stored, commit) if stored else None
        return self._resolved[id, commit]

    def standing_for(self, id: str, commit: str = "") -> list[Memory]:
        """Return a memory if it is active here, or else its active successors, newest first."""
        found, waiting, seen = [], [id], {id}
        for each in waiting:  # The list grows as it is read.
            memory = self.get(each, commit if each == id else "")
            if memory and memory.status == "active":
                found.append(memory)
            elif memory:
                waiting += [newer for newer in memory.superseded_by if newer not in seen]
                seen.update(memory.superseded_by)
        return sorted(found, key=lambda memory: memory.created_at, reverse=True)

    def active(self, filters: Filters, limit: int = -1) -> Iterator[Memory]:
        """Yield those of the newest memories that pass the filters which are active here."""
        stored = self.workspace.cache.newest(filters.with_former(self.as_of), limit)
        return (m for m in self.each(stored) if m.status == "active")

    def holding(self, filters: Filters, limit: int = -1) -> Iterator[Memory]:
        """Yield those of `active` that hold. `Filters(file=FOLDER)` gives a folder's."""
        return filter(holds, self.active(filters, limit))

    def behind(self, commit: str, ids: Iterable[str] | None = None) -> list[Memory]:
        """Return a commit's memories, oldest first, with successors for superseded ones.

        `ids` stand in for those that the cache has on it.
        """
        cache = self.workspace.cache
        stored = cache.on_commit(commit) if ids is None else filter(None, map(cache.get, ids))
        by_age = sorted(stored, key=lambda memory: memory.created_at)
        found = {m.id: m for own in by_age for m in self.standing_for(own.id, commit)}
        return list(found.values())

    def each(self, stored: Iterable[Memory]) -> Iterator[Memory]:
        """Yield memories that were read from the cache, as `get` gives them."""
        return filter(None, (self.get(memory.id) for memory in stored))

    def judged(self, memory: Memory, freshness: Freshness | None = None) -> Memory:
        """Return a memory with the caveat "changed" or "gone", if due. Judging that is slow."""
        if not {"reverted", "unmerged", "changed", "gone"}.isdisjoint(memory.caveats):
            return memory
        freshness = freshness or self.freshness.of(memory)
        if freshness == "current" or (freshness == "changed" and "altered" in memory.caveats):
            return memory
        return replace(memory, caveats=(*memory.caveats, freshness))

    @cached_property
    def freshness(self) -> FreshnessChecker:
        return FreshnessChecker(self.workspace, self.revision)

    @cached_property
    def removals(self) -> "Removals":
        from gitmem.warnings.removed import Removals

        return Removals(self.workspace, self.tip)

    def anchors(self, memory: Memory) -> list[BlobAnchor]:
        return self._stored.anchors(memory.id)

    # Items. Each takes a memory that this resolver gave.

    def reasons(self, memory: Memory, among: Iterable[BlobAnchor] | None = None) -> list[Item]:
        """Return each of a memory's stated reasons once, with all its places, the best first.

        A person's correction of the memory replaces them all. `among` keeps to some anchors.
        """
        placed = self.anchors(memory) if among is None else among
        anchors = [] if memory.is_by_hand else [anchor for _, anchor in placed]
        anchors.sort(key=lambda anchor: anchor.commit not in memory.commits[:1])
        found = [item for anchor in anchors for item, _ in self.on_anchor(memory, anchor)]
        merged: dict[str, Item] = {}
        for item in sorted(found, key=precedence, reverse=True):
            first = merged.get(item.text, item)
            merged[item.text] = replace(
                first,
                places=tuple(dict.fromkeys(first.places + item.places)),
                caveats=tuple(dict.fromkeys(first.caveats + item.caveats)),
            )
        return list(merged.values())

    def on_anchor(self, memory: Memory, anchor: Anchor) -> list[tuple[Item, Spans]]:
        """Return what is stated for an anchor's code, each with the lines that it is about.

        `memory` is the one that stands for the anchor's own.
        """
        if memory.is_by_hand:
            return [(replace(item_of(memory), places=_places(anchor)), anchor.lines)]
        is_here = self._checkout.has(anchor.commit)
        commit = anchor.commit if is_here else next(iter(memory.commits), "")
        return [
            (self.reason(reason, memory, self.commit(commit), anchor), reason.lines or anchor.lines)
            for reason in anchor.reasons
            if memory.id == anchor.id and reason.stated and _comes_first(reason, anchor)
        ]

    def reason(
        self,
        reason: ChangeReason,
        memory: Memory | None,
        commit: Commit | None,
        anchor: Anchor | None = None,
    ) -> Item:
        """Return a reason as an item. It comes from a memory, a commit or both."""
        if commit and (memory is None or reason.source == "commit"):
            author, date = commit.author, iso_time(commit.authored_at)
        else:
            assert memory
            author, date = memory.author, memory.created_at
        doubts = [name for name in ("inferred", "altered") if getattr(anchor, name, False)]
        # What was altered or changed in the memory's other code says nothing of this reason.
        standing = [
            c for c in (memory.caveats if memory else ()) if c not in ("altered", "changed")
        ]
        if commit and not memory and commit.id in self._checkout.reverted:
            standing = ["reverted"]
        subject = commit.subject if commit and reason.stated else ""
        return Item(
            kind="reason" if reason.stated else "work",
            text=within_limit(reason.text),
            stated=reason.stated,
            source=reason.source,
            name=reason.name,
            declared=reason.declared,
            confidence=round(reason.confidence * (_CAVEAT_DISCOUNT if doubts else 1), 2),
            caveats=(*doubts, *standing),
            memory=memory.id if memory else None,
            session=memory.session if memory else "",
            commit=commit.id if commit else next(iter(memory.commits if memory else ()), None),
            author=author,
            date=date,
            places=_places(anchor) if anchor else (),
            part_of=within_limit(subject) if Selector(said=[reason.text]).is_new(subject) else "",
        )

    def warnings(self, memory: Memory) -> list[Item]:
        """Return a memory's warnings and rules. Those that have ended say so."""
        return [self.warning(memory, dropped) for dropped in stored_warnings(memory)]

    def warning(self, memory: Memory, dropped: Dropped) -> Item:
        """Return a warning as an item. It outlasts the code of its memory."""
        from gitmem.tell.adoption import is_adopted  # Most queries meet no warning.

        caveats = [c for c in memory.caveats if c not in ("altered", "changed", "gone")]
        ender = self.get(dropped.ended_by) if dropped.ended_by else None
        if (ender and holds(ender)) or (not caveats and is_adopted(self, memory, dropped)):
            caveats.append("ended")
        return replace(
            item_of(memory),
            kind="rule" if dropped.how == "rule" else "warning",
            text=dropped.text[:MAX_WARNING],
            stated=True,
            source=dropped.source,
            declared=dropped.declared,
            confidence=0,
            caveats=tuple(caveats),
            how=dropped.how,
            approach=dropped.approach,
        )

    def files(self) -> list[str]:
        """Return the paths of the checkout's committed files."""
        return self.workspace.repo.fields("ls-tree", "-rz", "--name-only", self.tip)

    def commit(self, id: str) -> Commit | None:
        """Return a commit if its message can explain its lines, and else None.

        The oldest commit of a shallow clone cannot, since it seems to add every line.
        """
        commits = self.workspace.commits
        commit = commits.get(id)
        if not (commit and commit.subject):
            return None
        is_cut_off = self.workspace.repo.shallow and not all(map(commits.get, commit.parents))
        is_later = self.as_of is not None and commit.authored_at > self.as_of
        return None if is_cut_off or is_later else commit

    # What holds.

    def _resolve(self, memory: Memory, commit: str) -> Memory:
        successors = tuple(filter(self._is_here, memory.superseded_by))
        status = memory.status
        if status == "superseded" and not successors:
            status = self._stored.own_status(memory.id)
        conflict = tuple(filter(self._is_here, memory.conflict))
        is_vouched_for = memory.is_by_hand or memory.confirmed_at
        caveats = (
            "altered" if not is_vouched_for and self.workspace.cache.is_altered(memory.id) else "",
            "conflict" if conflict else "",
            "" if status == "active" else status,
            self._absence(memory, commit),
        )
        others = [id for id in memory.commits if id != commit]
        return replace(
            memory,
            status=status,
            superseded_by=successors,
            conflict=conflict,
            commits=(*filter(None, [commit]), *(self._in_use_first(others))),
            caveats=tuple(filter(None, caveats)),
        )

    def _is_here(self, id: str) -> bool:
        memory = self._stored.get(id)
        return memory is not None and not self._absence(memory)

    def _absence(self, memory: Memory, known: str = "") -> str:
        """Return the caveat of a memory whose work is not part of this checkout, or else ""."""
        checkout, is_captured = self._checkout, memory.is_captured
        if not (memory.commits or known):
            return "rewound" if is_captured and self.workspace.journal.is_rewound(memory.id) else ""
        # A note is stored on whatever commit was the newest, so it outlasts that commit's revert.
        undone = False
        for commit in filter(None, [known, *memory.commits]):
            if commit == known or checkout.has(commit):
                if not (is_captured and commit in checkout.reverted):
                    return ""
                undone = True
        own = [a for _, a in self.anchors(memory) if is_captured or a.basis == "carrier"]
        if checkout.has_lines(own):
            return ""
        if undone:
            return "reverted"
        if any(map(checkout.may_have_had, memory.commits)):
            return "" if self.freshness.of(memory) != "gone" else "unmerged"
        # A note also outlasts a rewrite of its own branch that drops the commit.
        return "" if not is_captured and memory.branch == checkout.branch != "" else "unmerged"

    def _in_use_first(self, commits: list[str]) -> list[str]:
        """Sort commits with those of this history first, and then the newest."""

        def order(id: str) -> tuple[bool, float]:
            commit = self.workspace.commits.get(id)
            return self._checkout.has(id), commit.committed_at if commit else 0

        return sorted(commits, key=order, reverse=True) if commits[1:] else commits


def stored_warnings(memory: Memory) -> list[Dropped]:
    """Return a memory's warnings, but for kinds that only a later version knows."""
    return [d for d in memory.dropped[:_MAX_WARNINGS_OF_A_MEMORY] if d.how in get_args(How)]


def within_limit(text: str) -> str:
    if len(text) <= MAX_REASON:
        return text
    from gitmem.text.sentences import shorten

    return shorten(text, MAX_REASON)


def _comes_first(reason: ChangeReason, anchor: Anchor) -> bool:
    """Return whether a reason is the one for some line, and not only a fallback behind others."""
    lines = (n for first, last in reason.lines or anchor.lines for n in range(first, last + 1))
    checked = list(islice(lines, _MAX_LINES_CHECKED)) or [0]
    return any(anchor.reason_at(line) == reason for line in checked)


def _places(anchor: Anchor) -> tuple[tuple[str, str], ...]:
    return ((anchor.path, anchor.symbol),)
