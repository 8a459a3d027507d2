"""Which code is public, and which of a memory's records are about such code."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property

import msgspec

from gitmem.git.remote import reachable, reachable_objects
from gitmem.git.repo import Repo
from gitmem.store.records import (
    Anchor,
    Confirm,
    KeyedRecord,
    MemoryRecord,
    MoveRoom,
    Revise,
    readable,
)
from gitmem.workspace import Workspace

_MAX_FILE_BYTES = 8 * 2**20


class PublicCode:
    """The history of some commits: those that are cleared, or those that one remote has."""

    def __init__(self, repo: Repo, tips: Collection[str]) -> None:
        self._repo, self._tips = repo, tips
        self._known: dict[str, bool] = {}
        self._versions = cache(self._find_versions)

    def learn(self, commits: Iterable[str]) -> None:
        """Ask git about many commits at once, which is much quicker than one by one."""
        new = {commit for commit in commits if commit and commit not in self._known}
        public = reachable(self._repo, new, self._tips)
        self._known |= {commit: commit in public for commit in new}

    def has(self, commit: str) -> bool:
        if commit not in self._known:
            self.learn([commit])
        return self._known.get(commit, False)

    def select(
        self, records: Sequence[KeyedRecord], noted_at: Collection[str] = ()
    ) -> list[KeyedRecord]:
        """Return those of one memory's records that are about public code.

        `noted_at` are commits in whose notes the memory is already. They may be out of sight by
        now: beyond a shallow clone, or on a branch that was deleted.
        """
        by_hand = [(key, r) for key, r in records if isinstance(r, Anchor) and r.basis == "hand"]
        keys = {key for key, record in records if isinstance(record, MemoryRecord)}
        homes = {*filter(self.has, keys), *noted_at}
        is_uncommitted = bool(by_hand) and all(self._is_uncommitted(*each) for each in by_hand)
        if not homes or (is_uncommitted and not noted_at):
            return []

        def is_public(key: str, record: object) -> bool:
            if isinstance(record, MemoryRecord):
                return key in homes
            if isinstance(record, Confirm):
                # Without its new anchors it would void the old ones, and nothing could go stale.
                new = [each for each in by_hand if each[1].at >= record.at]
                return not new or any(self._has_anchor(*each) for each in new)
            return not isinstance(record, Anchor) or self._has_anchor(key, record)

        return [keyed for keyed in records if is_public(*keyed)]

    @cached_property
    def objects(self) -> set[str]:
        """Every commit, tree and file in the history. This is slow."""
        return reachable_objects(self._repo, self._tips)

    def _has_anchor(self, blob: str, anchor: Anchor) -> bool:
        if anchor.basis != "hand":
            return self.has(anchor.commit)
        # A hand anchor is not made anew after a rewrite, so it may name a commit that is gone.
        if not self.has(anchor.commit):
            return blob in self.objects
        return not self._is_uncommitted(blob, anchor)

    def _is_uncommitted(self, blob: str, anchor: Anchor) -> bool:
        committed = self._repo.objects.info(f"{anchor.commit}:{anchor.path}")
        return not (committed and committed.id == blob) and not self._has_name(blob, anchor)

    def _has_name(self, blob: str, anchor: Anchor) -> bool:
        """Return whether a tip has an anchor's file and symbol. Its own version may never come."""
        versions = self._versions(anchor.path)
        name = re.escape(anchor.symbol.rpartition(".")[2].encode())
        contents = (self._repo.objects.read(id, limit=_MAX_FILE_BYTES) or b"" for id in versions)
        return blob in versions or any(
            not name or re.search(rb"(?<!\w)%b(?!\w)" % name, content) for content in contents
        )

    def _find_versions(self, path: str) -> set[str]:
        files = (self._repo.objects.info(f"{tip}:{path}") for tip in self._tips)
        return {file.id for file in files if file}


def commits_of(records: Iterable[KeyedRecord]) -> set[str]:
    """Return the commits that records are about."""
    return {
        record.commit if isinstance(record, Anchor) else key
        for key, record in records
        if isinstance(record, Anchor | MemoryRecord)
    } - {""}


def moves_among(
    workspace: Workspace,
    moves: Sequence[MoveRoom],
    is_shared: Callable[[str], bool],
    *,
    or_empty: bool,
) -> Iterator[MoveRoom]:
    """Yield the moves, given in order, of rooms in which the notes have a shared memory."""
    arrived: dict[str, set[str]] = defaultdict(set)
    for move in moves:
        inside = _noted_in(workspace, move.room_key) | arrived[move.room_key]
        arrived[move.into.room_key] |= inside
        if any(map(is_shared, inside)) or (or_empty and not inside):
            yield move


def _noted_in(workspace: Workspace, room_key: str) -> set[str]:
    """Return the memories whose records in the notes name a room."""
    query = "SELECT line FROM records WHERE NOT local AND instr(line, ?)"
    rows = workspace.cache.db.execute(query, (msgspec.json.encode(room_key),))
    found = (r for r in readable(line for (line,) in rows) if isinstance(r, MemoryRecord | Revise))
    return {r.id for r in found if any(room.room_key == room_key for room in r.rooms or ())}
