"""Choosing the lines that may go to a remote: those about code that it has, less any secrets."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import msgspec

from gitmem.git.notes import Note, NotesTree, empty_tree
from gitmem.git.remote import present_commits, reachable, reachable_objects
from gitmem.store.merge import shared_note, tombstones, without_forgotten
from gitmem.store.records import (
    Anchor,
    Filed,
    Forget,
    MemoryRecord,
    MoveRoom,
    Record,
    Unreadable,
    decode,
    encode,
    readable,
)
from gitmem.workspace import Workspace

# Validation leaves no room for prose in these, and a user's pattern may well match hex digits.
_STRUCTURAL = {
    *("kind", "id", "other", "source", "commit", "added", "removed", "at", "created_at", "basis")
}


class Outgoing(NamedTuple):
    notes: dict[str, Note]
    """The lines to add. An empty note marks a key that may hold forgotten lines."""
    withheld: set[str]
    """The memories that stay home."""
    redacted: set[str]
    """The memories that leave with less than they hold here."""
    blocked: int
    """Unreadable lines that seem to hold a secret. They cannot be rewritten, so they stay."""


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
        safe = _scanned(workspace, line, record)
        if safe is None:
            blocked += 1
        elif (place, safe) == (key, line) or safe not in theirs.read(place):
            chosen[place].add(safe)
            if safe != line and isinstance(record, Record):
                redacted.add(record.id)
    notes = {key: frozenset(chosen[key]) for key in {*chosen, *candidates}}
    return Outgoing(notes, chooser.withheld(), redacted, blocked)


class _Chooser:
    def __init__(
        self,
        workspace: Workspace,
        theirs: NotesTree,
        tips: Collection[str],
        candidates: Mapping[str, Note],
    ) -> None:
        self._workspace, self._theirs, self._tips = workspace, theirs, tips
        self._shared_key = empty_tree(workspace.repo)
        self.lines = [(k, line, decode(line)) for k, note in candidates.items() for line in note]
        records = [record for _, _, record in self.lines if isinstance(record, Record)]
        self._memories = {record.id for record in records if isinstance(record, MemoryRecord)}
        self._homes: dict[str, set[str]] = {}
        commits = {key for key, note in candidates.items() if note}
        commits.update(record.commit for record in records if isinstance(record, Anchor))
        commits.update(key for id in {record.id for record in records} for key in self._keys(id))
        self._public = reachable(workspace.repo, commits, tips) | {self._shared_key}

    def place(self, key: str, line: bytes, record: Record | Unreadable) -> str | None:
        """The key under which a line may leave."""
        if isinstance(record, Unreadable):
            return key if self._may_pass(key, line) else None
        if isinstance(record, MemoryRecord | Forget | MoveRoom):
            return key if key in self._public else None
        homes = self._published_at(record.id)
        if not homes:
            return None
        if isinstance(record, Anchor):
            # A hand anchor is not made anew after a rewrite, so it keeps naming the old commit.
            is_public = record.commit in self._public or (
                record.basis == "hand" and key in self._objects
            )
            return key if is_public else None
        if key in self._public:
            return key
        # The event was filed with a commit that stays home, such as one from before a rebase.
        filed = self._workspace.cache.records(record.id, local=False)
        return None if any(Filed(home, record) in filed for home in homes) else min(homes)

    def withheld(self) -> set[str]:
        return {id for id in self._memories if not self._published_at(id)}

    def _keys(self, id: str) -> set[str]:
        if id not in self._homes:
            filed = self._workspace.cache.records(id, local=False)
            self._homes[id] = {key for key, record in filed if isinstance(record, MemoryRecord)}
        return self._homes[id]

    def _published_at(self, id: str) -> set[str]:
        keys = self._keys(id)
        return keys & self._public or {
            key for key in keys if any(r.id == id for r in readable(self._theirs.read(key)))
        }

    def _may_pass(self, key: str, line: bytes) -> bool:
        """All that we can tell of such a line is its key, and perhaps its memory."""
        with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            id = msgspec.json.decode(line, type=_About).id
            if id in self._memories and not self._published_at(id):
                return False
        if key in self._public or self._theirs.read(key):
            return True
        return key not in self._commits and key in self._objects

    @cached_property
    def _commits(self) -> set[str]:
        return present_commits(self._workspace.repo, {key for key, _, _ in self.lines})

    @cached_property
    def _objects(self) -> set[str]:
        return reachable_objects(self._workspace.repo, self._tips)


def _scanned(workspace: Workspace, line: bytes, record: Record | Unreadable) -> bytes | None:
    """The line, or a copy without secrets. None if it has some and there can be no such copy."""
    try:
        fields = msgspec.json.decode(line)
        skipped = () if isinstance(record, Unreadable) else _STRUCTURAL
        safe = _without_secrets(workspace, fields, skipped)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        fields = line.decode(errors="replace")
        safe = workspace.redactor.secrets(fields)
    if isinstance(record, Unreadable):
        # A field's name may be what gives its value away.
        text = line.decode(errors="replace")
        return line if safe == fields and workspace.redactor.secrets(text) == text else None
    if safe == fields:
        return line
    copy = decode(msgspec.json.encode(safe))
    return None if isinstance(copy, Unreadable) else encode(copy)


def _without_secrets(workspace: Workspace, value: Any, skipped: Iterable[str] = ()) -> Any:
    if isinstance(value, str):
        return workspace.redactor.secrets(value)
    if isinstance(value, list):
        return [_without_secrets(workspace, item) for item in value]
    if isinstance(value, dict):
        return {k: v if k in skipped else _without_secrets(workspace, v) for k, v in value.items()}
    return value
