"""What is known to have been written: journalled edits, and the anchors of other commits."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass
from functools import cached_property

from gitmem.cache.cache import Cache
from gitmem.fingerprint import line_hash, line_hashes, squeeze
from gitmem.model import Edit, epoch_time
from gitmem.store.journal import Journal
from gitmem.store.records import Anchor, Basis, unpack_hashes

DAY = 86400
RECENT_WORK = 30 * DAY
"""Code is looked for in other files, other layouts and other branches for so long."""
LONGEST_WAIT = 180 * DAY
"""Between an edit, or a branch's commit, and the commit that takes it in."""


@dataclass(frozen=True, eq=False)
class Writing:
    """Lines that one memory put into a file, or took out of it."""

    memory: str
    session: str
    path: str
    """Empty for a snippet: code that an exchange spelled out, but made no edit of."""
    at: float
    added: frozenset[int]
    removed: frozenset[int]
    basis: Basis = "edit"
    edit: Edit | None = None
    """None for a writing that is known from the notes."""
    anchors: tuple[Anchor, ...] = ()
    """For such a one: its anchors, all of one commit."""

    @property
    def origin(self) -> str:
        return self.anchors[0].commit if self.anchors else ""

    @cached_property
    def copies(self) -> Counter[int]:
        """How often it wrote each line. Anchors know only in how many symbols."""
        if self.edit:
            return Counter(line_hash(line.encode()) for line in self.edit.added)
        return Counter(value for anchor in self.anchors for value in unpack_hashes(anchor.added))

    @cached_property
    def around(self) -> frozenset[int]:
        return line_hashes(line.encode() for line in self.edit.around) if self.edit else frozenset()

    @cached_property
    def squeezed(self) -> bytes:
        """The added code as one string, in which rewrapped lines can still be found."""
        return b"".join(squeeze(line.encode()) for line in self.edit.added) if self.edit else b""


class Evidence:
    """Loads each file's writings once, from a given time on."""

    def __init__(self, journal: Journal, cache: Cache, since: float) -> None:
        self._journal = journal
        self._cache = cache
        self._since = since
        self._edits: dict[str, list[Writing]] = {}
        self._noted: dict[str, list[Writing]] = {}
        self._anchors: dict[str, list[Anchor]] = {}

    def edits(self, path: str) -> list[Writing]:
        if path not in self._edits:
            rows = self._journal.edits_to(path, self._since - LONGEST_WAIT)
            self._edits[path] = [_from_edit(*row) for row in rows]
        return self._edits[path]

    def noted(self, path: str, since: float, until: float) -> list[Writing]:
        if path not in self._noted:
            placed = self._cache.anchors_since(path, self._since - RECENT_WORK)
            found = self._from_anchors(anchor for _, anchor in placed if anchor.basis != "hand")
            self._noted[path] = sorted(found, key=_time)
        found = self._noted[path]
        return found[bisect_left(found, since, key=_time) : bisect_right(found, until, key=_time)]

    def anchors(self, memory: str) -> list[Anchor]:
        if memory not in self._anchors:
            placed = self._cache.anchors_of(memory, with_outdated=True)
            self._anchors[memory] = [anchor for _, anchor in placed if anchor.basis != "hand"]
        return self._anchors[memory]

    def anchors_at(self, commit: str, path: str) -> list[Anchor]:
        return [anchor for _, anchor in self._cache.anchors_at(commit, path)]

    def size(self, commit: str) -> int:
        """How many distinct lines a commit's anchors hold."""
        anchors = (anchor for _, anchor in self._cache.anchors_at(commit) if anchor.basis != "hand")
        return len(unpack_hashes("".join(anchor.added or anchor.removed for anchor in anchors)))

    def paths_edited(self) -> list[str]:
        return self._journal.paths_edited(self._since - RECENT_WORK)

    def homeless(self, since: float, history: Container[str]) -> list[Writing]:
        """One for each anchor of the memories that have none in this history."""
        commits = self._cache.commits_anchored(since)
        ids = {id for id, _ in commits} - {id for id, commit in commits if commit in history}
        return [self._writing([anchor]) for id in sorted(ids) for anchor in self.anchors(id)]

    def learn(self, anchors: Iterable[Anchor]) -> None:
        """Take note of new anchors, which the cache does not have yet."""
        for anchor in anchors:
            self.anchors(anchor.id).append(anchor)

    def _from_anchors(self, anchors: Iterable[Anchor]) -> list[Writing]:
        groups: dict[tuple[str, str, Basis], list[Anchor]] = defaultdict(list)
        for anchor in anchors:
            groups[anchor.id, anchor.commit, anchor.basis].append(anchor)
        return list(map(self._writing, groups.values()))

    def _writing(self, anchors: list[Anchor]) -> Writing:
        first = anchors[0]
        return Writing(
            memory=first.id,
            session=self._cache.session_of(first.id) or first.id,
            path=first.path,
            at=max(epoch_time(anchor.at) for anchor in anchors),
            added=unpack_hashes("".join(anchor.added for anchor in anchors)),
            removed=unpack_hashes("".join(anchor.removed for anchor in anchors)),
            basis=first.basis,
            anchors=tuple(anchors),
        )


def _time(writing: Writing) -> float:
    return writing.at


def _from_edit(memory: str, session: str, edit: Edit) -> Writing:
    added = line_hashes(line.encode() for line in edit.added)
    removed = line_hashes(line.encode() for line in edit.removed)
    # A line that was only indented anew is on both sides, and is nobody's news.
    return Writing(memory, session, edit.path, edit.at, added - removed, removed - added, edit=edit)
