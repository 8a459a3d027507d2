"""Choosing what to send to a remote: the notes about code that it has, less any secrets."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Set
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import msgspec

from gitmem.git.notes import Note, NotesTree
from gitmem.git.remote import present_commits
from gitmem.privacy.code import PublicCode, commits_of, moves_among
from gitmem.share.scanning import without_secrets
from gitmem.store.merge import shared_note, tombstones, without_forgotten
from gitmem.store.outbox import copy_of
from gitmem.store.records import (
    Event,
    Forget,
    KeyedRecord,
    MemoryRecord,
    MoveRoom,
    Record,
    Tie,
    Unreadable,
    decode,
    readable,
)
from gitmem.workspace import Workspace


class Destination(NamedTuple):
    """What is known of the remote that is to get our notes."""

    notes: NotesTree
    tips: Collection[str]
    """Commits whose history it has."""
    others: Collection[NotesTree]
    """The notes of remotes whose records it must not get."""


class Outgoing(NamedTuple):
    """What a sync would send, and what it would hold back."""

    notes: dict[str, Note]
    """The lines to add. An empty note marks a key that may hold forgotten lines."""
    withheld: Set[str] = frozenset()
    """Memories that are held back until the remote has their code."""
    redacted: Set[str] = frozenset()
    """Memories that are sent with a secret cut out."""
    blocked: int = 0
    """Unreadable lines that seem to hold a secret. They cannot be rewritten, so they stay."""
    relayed: int = 0
    """Memories that came from another remote, and so stay."""


class _MemoryId(msgspec.Struct):
    id: str


def lines_beyond(ours: NotesTree, theirs: NotesTree) -> Iterator[tuple[str, Note]]:
    """Yield each note's key, with the lines that only `ours` has, less forgotten memories."""
    forgotten = tombstones(shared_note(ours) | shared_note(theirs))
    for key in ours.changed_keys(theirs):
        yield key, without_forgotten(ours.read(key) - theirs.read(key), forgotten)


def outgoing(workspace: Workspace, destination: Destination) -> Outgoing:
    """Return what to add to a remote's notes."""
    theirs = destination.notes
    candidates = dict(lines_beyond(workspace.notes.tree(), theirs))
    chooser = _Chooser(workspace, destination, candidates)
    chosen: dict[str, set[bytes]] = defaultdict(set)
    redacted, blocked = set(), 0
    for _, key, line in chooser.lines:
        record = decode(line)
        if not (home := chooser.key_for(key, line, record)):
            continue
        is_cleared = isinstance(record, Record) and chooser.is_our_copy(record.id, key, line)
        safe = line if is_cleared else without_secrets(workspace, line, record)
        if safe is None:
            blocked += 1
        elif (home, safe) == (key, line) or safe not in theirs.read(home):
            chosen[home].add(safe)
            if isinstance(record, Record) and safe != line and decode(safe) != record:
                redacted.add(record.id)
    notes = {key: frozenset(chosen[key]) for key in {*chosen, *candidates}}
    withheld = {id for id in chooser.memories if not chooser.goes(id)}
    return Outgoing(notes, withheld - chooser.relayed, redacted, blocked, len(chooser.relayed))


def unsent_memories(workspace: Workspace, destination: Destination) -> set[str]:
    """Return the memories that `outgoing` would give a remote for the first time."""
    candidates = {
        key: memories
        for key, note in lines_beyond(workspace.notes.tree(), destination.notes)
        if (memories := frozenset(line for line in note if b'"memory"' in line))
    }
    chooser = _Chooser(workspace, destination, candidates)
    return {id for id in chooser.memories if chooser.sendable(id).is_new}


class _Sendable(NamedTuple):
    """What a remote may have of one memory."""

    records: set[KeyedRecord]
    keys: set[str]
    """The commits under which it has the memory, or is about to."""
    is_new: bool
    """True if it may be sent, and the remote has it under no key."""


class _Chooser:
    def __init__(
        self, workspace: Workspace, destination: Destination, candidates: Mapping[str, Note]
    ) -> None:
        self._workspace, self._destination = workspace, destination
        self._code = PublicCode(workspace.repo, destination.tips)
        self._copies = lru_cache(maxsize=64)(workspace.journal.outbox.copies)
        self._others = [lru_cache(maxsize=64)(tree.read) for tree in destination.others]
        self._memories_there = cache(self._find_memories_there)
        self.sendable = lru_cache(maxsize=64)(self._find_sendable)
        self.lines: list[tuple[str, str, bytes]] = []
        """Each line after its memory and its key. Decoded, they would take thrice the room."""
        self.relayed: set[str] = set()
        self.memories: set[str] = set()
        commits: set[str] = set()
        for key, note in candidates.items():
            for line, record in zip(note, map(decode, note), strict=True):
                self.lines.append((getattr(record, "id", ""), key, line))
                if isinstance(record, Record):
                    commits |= commits_of([KeyedRecord(key, record)])
                if isinstance(record, MemoryRecord):
                    self.memories.add(record.id)
                    if self._is_from_elsewhere(record.id, key, line):
                        self.relayed.add(record.id)
        self.lines.sort()  # So that the records of few memories need be held at once.
        self._code.learn(commits)
        self._verdicts: dict[str, bool] = {}

    def key_for(self, key: str, line: bytes, record: Record | Unreadable) -> str | None:
        """Return the key under which to send a line, or None to hold it back."""
        if isinstance(record, Unreadable):
            return key if self._may_send_unreadable(key, line) else None
        if isinstance(record, Forget):
            return key if key == self._workspace.repo.empty_tree or self._code.has(key) else None
        if self._is_from_elsewhere(record.id, key, line):
            return None
        if isinstance(record, MoveRoom):
            return key if record in self._room_moves else None
        records, keys, _ = self.sendable(record.id)
        if (key, record) not in records or (
            isinstance(record, Tie) and not self.goes(record.other)
        ):
            return None
        if not isinstance(record, Event) or key in keys or self._code.has(key):
            return key
        # The event is on a commit that the remote lacks, such as one from before a rebase.
        return None if any((other, record) in records for other in keys) else min(keys)

    def is_our_copy(self, id: str, key: str, line: bytes) -> bool:
        return copy_of(key, line) in self._copies(id)

    def goes(self, id: str) -> bool:
        return self._verdicts[id] if id in self._verdicts else bool(self.sendable(id).keys)

    def _find_sendable(self, id: str) -> _Sendable:
        records = self._workspace.cache.records(id, local=False)
        keys = {key for key, record in records if isinstance(record, MemoryRecord)}
        there = {key for key in keys if id in self._memories_there(key)}
        public = self._code.select(records, there) if there or id not in self.relayed else []
        homes = there | {key for key, record in public if isinstance(record, MemoryRecord)}
        self._verdicts[id] = bool(homes)
        return _Sendable(set(public), homes, bool(homes and not there))

    def _find_memories_there(self, key: str) -> set[str]:
        return {record.id for record in readable(self._destination.notes.read(key))}

    def _is_from_elsewhere(self, id: str, key: str, line: bytes) -> bool:
        is_there = any(line in read(key) for read in self._others)
        return is_there and not self.is_our_copy(id, key, line)

    @cached_property
    def _room_moves(self) -> set[MoveRoom]:
        moves = self._workspace.cache.room_moves()
        return set(moves_among(self._workspace, moves, self.goes, or_empty=True))

    def _may_send_unreadable(self, key: str, line: bytes) -> bool:
        """Return whether to send a line that we cannot decode, going by its key and its id."""
        with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            id = msgspec.json.decode(line, type=_MemoryId).id
            if id in self.memories and not self.goes(id):
                return False
        if self._is_from_elsewhere("", key, line):
            return False
        is_public = key == self._workspace.repo.empty_tree or self._code.has(key)
        if is_public or self._destination.notes.read(key):
            return True
        return not present_commits(self._workspace.repo, [key]) and key in self._code.objects
