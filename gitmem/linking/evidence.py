"""What is known to have been written: journalled edits, and the anchors of other commits."""

from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass
from functools import cached_property

from gitmem.fingerprint import squeeze, telling_prints
from gitmem.index.cache import Cache
from gitmem.model import Edit, epoch_time, iso_time
from gitmem.store.journal import Journal
from gitmem.store.records import Anchor, Basis, unpack_prints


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
    origin: str = ""
    """For one from the notes, the commit of its anchors."""

    @cached_property
    def squeezed(self) -> bytes:
        """The added code as one string, in which rewrapped lines can still be found."""
        return b"".join(squeeze(line.encode()) for line in self.edit.added) if self.edit else b""


class Evidence:
    """Loads each file's writings once."""

    def __init__(self, journal: Journal, cache: Cache) -> None:
        self._journal = journal
        self._cache = cache
        self._writings: dict[str, list[Writing]] = {}
        self._anchors: dict[str, dict[str, list[Anchor]]] = {}

    def writings(self, path: str) -> list[Writing]:
        if path not in self._writings:
            edits = [_from_edit(*row) for row in self._journal.edits_to(path)]
            anchors = (a for group in self._anchors_in(path).values() for a in group)
            self._writings[path] = edits + self._from_anchors(anchors)
        return self._writings[path]

    def anchors(self, memory: str, path: str) -> list[Anchor]:
        return self._anchors_in(path)[memory]

    def anchors_at(self, commit: str, path: str) -> list[Anchor]:
        return [anchor for _, anchor in self._cache.anchors_at(commit, path)]

    def size(self, commit: str) -> int:
        """How many distinct lines a commit's anchors hold."""
        anchors = (anchor for _, anchor in self._cache.anchors_at(commit) if anchor.basis != "hand")
        return len(unpack_prints("".join(anchor.added or anchor.removed for anchor in anchors)))

    def paths(self, since: float) -> list[str]:
        return self._journal.paths_edited(since)

    def homeless(self, since: float, history: Container[str]) -> list[Writing]:
        """One for each anchor of the memories that have none in this history."""
        query = "SELECT DISTINCT id, commit_id FROM anchors WHERE at >= ?"
        commits = self._cache.db.execute(query, (iso_time(since),)).fetchall()
        ids = {id for id, _ in commits} - {id for id, commit in commits if commit in history}
        anchors = (
            anchor
            for id in sorted(ids)
            for _, anchor in self._cache.anchors_of(id, with_outdated=True)
        )
        return [self._writing([a]) for a in anchors if a.added and a.basis != "hand"]

    def learn(self, anchors: Iterable[Anchor]) -> None:
        """Take note of new anchors, which the cache does not have yet."""
        for anchor in anchors:
            self.writings(anchor.path)
            self._anchors_in(anchor.path)[anchor.id].append(anchor)

    def _anchors_in(self, path: str) -> dict[str, list[Anchor]]:
        if path not in self._anchors:
            self._anchors[path] = defaultdict(list)
            for _, anchor in self._cache.anchors_in(path):
                if anchor.basis != "hand":
                    self._anchors[path][anchor.id].append(anchor)
        return self._anchors[path]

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
            added=unpack_prints("".join(anchor.added for anchor in anchors)),
            removed=unpack_prints("".join(anchor.removed for anchor in anchors)),
            basis=first.basis,
            origin=first.commit,
        )


def _from_edit(memory: str, session: str, edit: Edit) -> Writing:
    added = telling_prints(line.encode() for line in edit.added)
    removed = telling_prints(line.encode() for line in edit.removed)
    # A line that was only indented anew is on both sides, and is nobody's news.
    return Writing(memory, session, edit.path, edit.at, added - removed, removed - added, edit=edit)
