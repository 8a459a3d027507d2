"""Choosing the lines that may go to a remote: those about code that it has, less any secrets."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import NamedTuple

import msgspec

from gitmem.cache.filters import Filters
from gitmem.git.notes import Note, NotesTree, empty_tree
from gitmem.git.remote import present_commits, reachable
from gitmem.share.older_notes import OlderNotes
from gitmem.share.public_code import PublicCode
from gitmem.share.scanning import scanned
from gitmem.store.merge import shared_note, tombstones, without_forgotten
from gitmem.store.records import (
    Anchor,
    Confirm,
    Forget,
    KeyedRecord,
    MemoryRecord,
    MoveRoom,
    Record,
    Revise,
    Unreadable,
    decode,
    encode,
    readable,
)
from gitmem.store.replay import in_order, moved
from gitmem.workspace import Workspace


class Outgoing(NamedTuple):
    notes: dict[str, Note]
    """The lines to add. An empty note marks a key that may hold forgotten lines."""
    withheld: set[str]
    """The memories that stay home."""
    redacted: set[str]
    """The memories that leave with less than they hold here."""
    blocked: int
    """Unreadable lines that seem to hold a secret. They cannot be rewritten, so they stay."""
    unrelated: int = 0
    """Memories that stay for good: an older version linked them, and today's rules would not."""


class _About(msgspec.Struct):
    id: str


def lines_beyond(ours: NotesTree, theirs: NotesTree) -> Iterator[tuple[str, Note]]:
    """For each key that differs, the lines that only we have and that no one has forgotten."""
    forgotten = tombstones(shared_note(ours) | shared_note(theirs))
    for key in ours.changed_keys(theirs):
        yield key, without_forgotten(ours.read(key) - theirs.read(key), forgotten)


def outgoing(workspace: Workspace, theirs: NotesTree, tips: Collection[str]) -> Outgoing:
    """What to add to a remote's notes, given commits whose history it has."""
    candidates = dict(lines_beyond(workspace.notes.tree(), theirs))
    chooser = _Chooser(workspace, theirs, tips, candidates)
    chosen: dict[str, set[bytes]] = defaultdict(set)
    redacted, blocked = set(), 0
    for key, line, record in chooser.lines:
        if not (place := chooser.place(key, line, record)):
            continue
        current = chooser.older.restated(record) if isinstance(record, Record) else record
        if isinstance(current, Record) and current != record:
            safe = scanned(workspace, encode(current), current)
        else:
            safe = scanned(workspace, line, record)
        if safe is None:
            blocked += 1
        elif (place, safe) == (key, line) or safe not in theirs.read(place):
            chosen[place].add(safe)
            if isinstance(record, Record) and decode(safe) != current:
                redacted.add(record.id)
    notes = {key: frozenset(chosen[key]) for key in {*chosen, *candidates}}
    withheld = chooser.withheld()
    unrelated = set(filter(chooser.is_unrelated, withheld))
    return Outgoing(notes, withheld - unrelated, redacted, blocked, len(unrelated))


def _memories_in(notes: NotesTree, key: str) -> set[str]:
    return {record.id for record in readable(notes.read(key))}


class _Chooser:
    def __init__(
        self,
        workspace: Workspace,
        theirs: NotesTree,
        tips: Collection[str],
        candidates: Mapping[str, Note],
    ) -> None:
        self._workspace, self._theirs = workspace, theirs
        self._code = PublicCode(workspace.repo, tips)
        self.older = OlderNotes(workspace)
        self.lines = [(k, line, decode(line)) for k, note in candidates.items() for line in note]
        records = [record for _, _, record in self.lines if isinstance(record, Record)]
        self._memories = {record.id for record in records if isinstance(record, MemoryRecord)}
        self._filed = cache(partial(workspace.cache.records, local=False))
        self._memories_there = cache(partial(_memories_in, theirs))
        self._published_at = cache(self._find_published)
        commits = {key for key, note in candidates.items() if note}
        commits.update(record.commit for record in records if isinstance(record, Anchor))
        commits.update(key for id in {record.id for record in records} for key in self._keys(id))
        self._public = reachable(workspace.repo, commits, tips) | {empty_tree(workspace.repo)}

    def place(self, key: str, line: bytes, record: Record | Unreadable) -> str | None:
        """The key under which a line may leave."""
        if isinstance(record, Unreadable):
            return key if self._may_pass(key, line) else None
        if isinstance(record, MoveRoom) and self._is_about_hidden_room(record):
            return None
        if isinstance(record, Forget | MoveRoom):
            return key if key in self._public else None
        homes = self._published_at(record.id)
        if not homes:
            return None
        if isinstance(record, MemoryRecord):
            return key if key in homes else None
        if isinstance(record, Anchor):
            is_allowed = record.basis == "hand" or self.older.may_leave(record.id, record.commit)
            return key if is_allowed and self._is_public(key, record) else None
        if isinstance(record, Confirm) and self._lacks_its_anchors(record):
            return None
        if key in self._public or key in homes:
            return key
        # The event was filed with a commit that stays home, such as one from before a rebase.
        filed = self._filed(record.id)
        return None if any(KeyedRecord(home, record) in filed for home in homes) else min(homes)

    def withheld(self) -> set[str]:
        return {id for id in self._memories if not self._published_at(id)}

    def is_unrelated(self, id: str) -> bool:
        """Return whether a memory explains none of its commits, all of which the remote has."""
        keys = self._keys(id)
        return bool(keys) and all(
            key in self._public and not self.older.may_leave(id, key) for key in keys
        )

    def _keys(self, id: str) -> set[str]:
        return {key for key, record in self._filed(id) if isinstance(record, MemoryRecord)}

    def _find_published(self, id: str) -> set[str]:
        """The keys under which the remote has a memory, or is to have it."""
        keys = self._keys(id)
        # Its commit may be out of sight by now: beyond a shallow clone, or on a deleted branch.
        there = {key for key in keys if id in self._memories_there(key)}
        anchors = [] if there else self._hand_anchors(id)
        if anchors and all(self._code.awaits(*placed) for placed in anchors):
            return set()
        public = keys & self._public
        allowed = {key for key in public if key in there or self.older.may_leave(id, key)}
        return allowed or there

    def _hand_anchors(self, id: str) -> list[tuple[str, Anchor]]:
        filed = self._filed(id)
        return [(key, r) for key, r in filed if isinstance(r, Anchor) and r.basis == "hand"]

    def _is_public(self, blob: str, anchor: Anchor) -> bool:
        if anchor.basis != "hand":
            return anchor.commit in self._public
        if anchor.commit in self._public:
            return not self._code.awaits(blob, anchor)
        # A hand anchor is not made anew after a rewrite, so it keeps naming the old commit.
        return self._code.has_object(blob)

    def _lacks_its_anchors(self, confirm: Confirm) -> bool:
        """Alone, it would void the earlier anchors, and the memory could never go stale."""
        new = [(key, a) for key, a in self._hand_anchors(confirm.id) if a.at >= confirm.at]
        return bool(new) and not any(
            self._is_public(key, anchor) or anchor in readable(self._theirs.read(key))
            for key, anchor in new
        )

    def _is_about_hidden_room(self, move: MoveRoom) -> bool:
        """Whether the room that is moved holds only memories that stay home."""
        known = self._workspace.cache
        moves = in_order([*known.room_moves(), move])
        position = moves.index(move)
        (final,) = moved((move.into,), moves[position + 1 :])

        def was_inside(id: str) -> bool:
            records = (r for _, r in known.records(id) if isinstance(r, MemoryRecord | Revise))
            rooms = tuple(room for record in records for room in record.rooms or ())
            return any(room.room_key == move.room_key for room in moved(rooms, moves[:position]))

        there_now = known.newest(Filters(room=final.room_key, statuses=()))
        inside = [memory.id for memory in there_now if was_inside(memory.id)]
        return bool(inside) and not any(map(self._published_at, inside))

    def _may_pass(self, key: str, line: bytes) -> bool:
        """All that we can tell of such a line is its key, and perhaps its memory."""
        with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            id = msgspec.json.decode(line, type=_About).id
            if id in self._memories and not self._published_at(id):
                return False
        if key in self._public or self._theirs.read(key):
            return True
        return key not in self._commits and self._code.has_object(key)

    @cached_property
    def _commits(self) -> set[str]:
        return present_commits(self._workspace.repo, {key for key, _, _ in self.lines})
