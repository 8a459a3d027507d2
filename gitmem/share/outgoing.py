"""Choosing what to send to a remote: the notes about code that it has, less any secrets."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import NamedTuple

import msgspec

from gitmem.cache.filters import Filters
from gitmem.git.notes import Note, NotesTree, empty_tree
from gitmem.git.remote import present_commits, reachable, reachable_objects
from gitmem.git.repo import Repo
from gitmem.share.older_notes import OlderNotes
from gitmem.share.scanning import without_secrets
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

_MAX_FILE_BYTES = 8 * 2**20


class Outgoing(NamedTuple):
    """What a sync would send, and what it would hold back."""

    notes: dict[str, Note]
    """The lines to add. An empty note marks a key that may hold forgotten lines."""
    withheld: set[str]
    """Memories that are held back until the remote has their code."""
    redacted: set[str]
    """Memories that are sent with a secret cut out."""
    blocked: int = 0
    """Unreadable lines that seem to hold a secret. They cannot be rewritten, so they stay."""
    unrelated: int = 0
    """Memories that stay for good: an older version linked them, and today's rules would not."""


class _MemoryId(msgspec.Struct):
    id: str


def lines_beyond(ours: NotesTree, theirs: NotesTree) -> Iterator[tuple[str, Note]]:
    """Yield each note's key, with the lines that only `ours` has, less forgotten memories."""
    forgotten = tombstones(shared_note(ours) | shared_note(theirs))
    for key in ours.changed_keys(theirs):
        yield key, without_forgotten(ours.read(key) - theirs.read(key), forgotten)


def outgoing(workspace: Workspace, theirs: NotesTree, tips: Collection[str]) -> Outgoing:
    """Return what to add to a remote's notes. `tips` are commits whose history it has."""
    candidates = dict(lines_beyond(workspace.notes.tree(), theirs))
    chooser = _Chooser(workspace, theirs, tips, candidates)
    chosen: dict[str, set[bytes]] = defaultdict(set)
    redacted, blocked = set(), 0
    for key, line, record in chooser.lines:
        if not (destination := chooser.key_for(key, line, record)):
            continue
        current = chooser.older.restated(record) if isinstance(record, Record) else record
        if isinstance(current, Record) and current != record:
            safe = without_secrets(workspace, encode(current), current)
        else:
            safe = without_secrets(workspace, line, record)
        if safe is None:
            blocked += 1
        elif (destination, safe) == (key, line) or safe not in theirs.read(destination):
            chosen[destination].add(safe)
            if isinstance(record, Record) and decode(safe) != current:
                redacted.add(record.id)
    notes = {key: frozenset(chosen[key]) for key in {*chosen, *candidates}}
    withheld = chooser.withheld()
    unrelated = set(filter(chooser.is_unrelated, withheld))
    return Outgoing(notes, withheld - unrelated, redacted, blocked, len(unrelated))


def unsent_memories(workspace: Workspace, theirs: NotesTree, tips: Collection[str]) -> set[str]:
    """Return the memories that `outgoing` would give a remote for the first time.

    This is much faster than `outgoing`, since it checks no text.
    """
    candidates = {
        key: memories
        for key, note in lines_beyond(workspace.notes.tree(), theirs)
        if (memories := frozenset(line for line in note if b'"memory"' in line))
    }
    return _Chooser(workspace, theirs, tips, candidates).unsent() if candidates else set()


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
        self._code = _PublicCode(workspace.repo, tips)
        self.older = OlderNotes(workspace)
        self.lines = [(k, line, decode(line)) for k, note in candidates.items() for line in note]
        records = [record for _, _, record in self.lines if isinstance(record, Record)]
        self._memories = {record.id for record in records if isinstance(record, MemoryRecord)}
        self._records = cache(partial(workspace.cache.records, local=False))
        self._memories_there = cache(partial(_memories_in, theirs))
        self._published_keys = cache(self._find_published_keys)
        commits = {key for key, note in candidates.items() if note}
        commits.update(record.commit for record in records if isinstance(record, Anchor))
        commits.update(key for id in {record.id for record in records} for key in self._keys(id))
        self._public = reachable(workspace.repo, commits, tips) | {empty_tree(workspace.repo)}

    def key_for(self, key: str, line: bytes, record: Record | Unreadable) -> str | None:
        """Return the key under which to send a line, or None to hold it back."""
        if isinstance(record, Unreadable):
            return key if self._may_send_unreadable(key, line) else None
        if isinstance(record, MoveRoom) and self._is_about_hidden_room(record):
            return None
        if isinstance(record, Forget | MoveRoom):
            return key if key in self._public else None
        published = self._published_keys(record.id)
        if not published:
            return None
        if isinstance(record, MemoryRecord):
            return key if key in published else None
        if isinstance(record, Anchor):
            is_allowed = record.basis == "hand" or self.older.may_leave(record.id, record.commit)
            return key if is_allowed and self._is_public(key, record) else None
        if isinstance(record, Confirm) and self._lacks_its_anchors(record):
            return None
        if key in self._public or key in published:
            return key
        # The event is on a commit that the remote lacks, such as one from before a rebase.
        records = self._records(record.id)
        return (
            None
            if any(KeyedRecord(other, record) in records for other in published)
            else min(published)
        )

    def withheld(self) -> set[str]:
        return {id for id in self._memories if not self._published_keys(id)}

    def unsent(self) -> set[str]:
        """Return the memories that may be sent, and that the remote has under no key."""
        return {
            id
            for id in self._memories
            if not any(id in self._memories_there(key) for key in self._keys(id))
            and self._published_keys(id)
        }

    def is_unrelated(self, id: str) -> bool:
        """Return whether a memory's commits are all pushed, but it may be shared with none."""
        keys = self._keys(id)
        return bool(keys) and all(
            key in self._public and not self.older.may_leave(id, key) for key in keys
        )

    def _keys(self, id: str) -> set[str]:
        return {key for key, record in self._records(id) if isinstance(record, MemoryRecord)}

    def _find_published_keys(self, id: str) -> set[str]:
        """Return the keys under which the remote has a memory, or is about to have it."""
        keys = self._keys(id)
        # Its commit may be out of sight by now: beyond a shallow clone, or on a deleted branch.
        there = {key for key in keys if id in self._memories_there(key)}
        anchors = [] if there else self._hand_anchors(id)
        if anchors and all(self._code.lacks_anchored_code(*placed) for placed in anchors):
            return set()
        public = keys & self._public
        allowed = {key for key in public if key in there or self.older.may_leave(id, key)}
        return allowed or there

    def _hand_anchors(self, id: str) -> list[tuple[str, Anchor]]:
        records = self._records(id)
        return [(key, r) for key, r in records if isinstance(r, Anchor) and r.basis == "hand"]

    def _is_public(self, blob: str, anchor: Anchor) -> bool:
        if anchor.basis != "hand":
            return anchor.commit in self._public
        if anchor.commit in self._public:
            return not self._code.lacks_anchored_code(blob, anchor)
        # A hand anchor is not made anew after a rewrite, so it keeps naming the old commit.
        return self._code.has_object(blob)

    def _lacks_its_anchors(self, confirm: Confirm) -> bool:
        """Return whether all the anchors written with a confirmation are held back.

        Sent alone, it would void the earlier anchors, and the memory could never go stale.
        """
        new = [(key, a) for key, a in self._hand_anchors(confirm.id) if a.at >= confirm.at]
        return bool(new) and not any(
            self._is_public(key, anchor) or anchor in readable(self._theirs.read(key))
            for key, anchor in new
        )

    def _is_about_hidden_room(self, move: MoveRoom) -> bool:
        """Return whether the room that is moved holds only memories that are held back."""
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
        return bool(inside) and not any(map(self._published_keys, inside))

    def _may_send_unreadable(self, key: str, line: bytes) -> bool:
        """Return whether to send a line that we cannot decode, going by its key and its id."""
        with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            id = msgspec.json.decode(line, type=_MemoryId).id
            if id in self._memories and not self._published_keys(id):
                return False
        if key in self._public or self._theirs.read(key):
            return True
        return key not in self._commits and self._code.has_object(key)

    @cached_property
    def _commits(self) -> set[str]:
        return present_commits(self._workspace.repo, {key for key, _, _ in self.lines})


class _PublicCode:
    """Tells which code a remote has. `tips` are commits whose whole history it is known to have."""

    def __init__(self, repo: Repo, tips: Collection[str]) -> None:
        self._repo, self._tips = repo, tips

    def has_object(self, id: str) -> bool:
        return id in self._objects

    def lacks_anchored_code(self, blob: str, anchor: Anchor) -> bool:
        """Return whether an anchor is on uncommitted code that has still not reached the remote."""
        committed = self._repo.objects.info(f"{anchor.commit}:{anchor.path}")
        if committed and committed.id == blob:
            return False
        # That very version may never be committed: most are edited further first.
        is_named = any(self._has_name(commit, anchor) for commit in self._tips)
        return not (is_named or self.has_object(blob))

    def _has_name(self, commit: str, anchor: Anchor) -> bool:
        objects, file = self._repo.objects, f"{commit}:{anchor.path}"
        if not anchor.symbol:
            return objects.info(file) is not None
        name = re.escape(anchor.symbol.rpartition(".")[2].encode())
        content = objects.read(file, limit=_MAX_FILE_BYTES) or b""
        return bool(re.search(rb"(?<!\w)%b(?!\w)" % name, content))

    @cached_property
    def _objects(self) -> set[str]:
        return reachable_objects(self._repo, self._tips)
