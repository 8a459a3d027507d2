"""What is known to have been written: journalled edits, and the anchors of other commits."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from gitmem.fingerprint import squeeze, telling_prints
from gitmem.index.cache import Cache
from gitmem.model import Edit, epoch_time
from gitmem.store.journal import Journal
from gitmem.store.records import Anchor, Basis, unpack_prints


@dataclass(frozen=True, eq=False)
class Writing:
    """Lines that one memory put into a file, or took out of it."""

    memory: str
    session: str
    path: str
    at: float
    added: frozenset[int]
    removed: frozenset[int]
    basis: Basis = "edit"
    edit: Edit | None = None
    anchors: tuple[Anchor, ...] = ()
    """For a writing known from the notes: its anchors, all of one commit."""

    @cached_property
    def squeezed(self) -> bytes:
        """The added code as one string, in which rewrapped lines can still be found."""
        return b"".join(squeeze(line.encode()) for line in self.edit.added) if self.edit else b""


class Evidence:
    """Loads each file's writings once."""

    def __init__(self, journal: Journal, cache: Cache, since: float) -> None:
        self._journal = journal
        self._cache = cache
        self._since = since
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

    def paths(self) -> set[str]:
        return {*self._journal.paths_edited(self._since), *self._cache.paths_anchored(self._since)}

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
        return [
            Writing(
                memory=id,
                session=self._cache.session_of(id) or id,
                path=group[0].path,
                at=max(epoch_time(anchor.at) for anchor in group),
                added=unpack_prints("".join(anchor.added for anchor in group)),
                removed=unpack_prints("".join(anchor.removed for anchor in group)),
                basis=basis,
                anchors=tuple(group),
            )
            for (id, _, basis), group in groups.items()
        ]


def _from_edit(memory: str, session: str, edit: Edit) -> Writing:
    added = telling_prints(line.encode() for line in edit.added)
    removed = telling_prints(line.encode() for line in edit.removed)
    # A line that was only indented anew is on both sides, and is nobody's news.
    return Writing(memory, session, edit.path, edit.at, added - removed, removed - added, edit=edit)
