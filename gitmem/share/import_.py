"""Importing a JSON export. It merges as a sync does, so a second import changes nothing."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from msgspec import Struct

from gitmem.ingest import erasure
from gitmem.privacy.publish import publish
from gitmem.privacy.upgrade import adopt
from gitmem.share.formats import archive
from gitmem.share.scanning import without_secrets
from gitmem.store.merge import is_void, tombstones
from gitmem.store.records import KeyedRecord, MemoryRecord, Unreadable, decode, readable
from gitmem.workspace import Workspace


class Imported(Struct, frozen=True):
    """How many records and memories an import added."""

    records: int
    memories: int
    forgotten: int
    """Memories that were here, and are now hidden since the file says that they are forgotten."""


def import_(workspace: Workspace, content: bytes, name: str) -> Imported:
    """Add the records of an export, if all of it is valid. `name` is the file's, for messages."""
    entries = set(archive.read(content, name, key_length=len(workspace.repo.empty_tree)))
    with workspace.writing(exclusive=True):
        before = workspace.cache.ids()
        forgotten = tombstones([*workspace.cache.tombstone_lines(), *(e.line for e in entries)])
        void = {entry for entry in entries if forgotten and is_void(entry.line, forgotten)}
        shared = _add_shared(workspace, (entry for entry in entries - void if not entry.local))
        local = _add_local(workspace, (entry for entry in entries - void if entry.local))
        erasure.carry_out(workspace)
        publish(workspace)
    after = workspace.cache.ids()

    notices = workspace.notices
    if left_out := {record.id for record in readable(entry.line for entry in void)}:
        notices.append(f"memories left out because they are forgotten: {len(left_out):,}")
    if unknown := sum(isinstance(decode(line), Unreadable) for line in shared):
        notices.append(f"lines kept as they are, since this version cannot read them: {unknown:,}")
    return Imported(len(shared) + len(local), len(after - before), forgotten=len(before - after))


def _add_shared(workspace: Workspace, entries: Iterable[archive.Entry]) -> list[bytes]:
    """Add entries to the notes, and return the lines that were new."""
    incoming: dict[str, set[bytes]] = defaultdict(set)
    notes = cache(workspace.notes.tree().read)
    for _, key, line in entries:
        if line not in notes(key):
            # A line that cannot be rewritten is kept. If it holds a secret, `sync` holds it back.
            incoming[key].add(without_secrets(workspace, line, decode(line)) or line)
    added = {key: new for key, lines in incoming.items() if (new := lines - notes(key))}
    lines = [line for note in added.values() for line in note]
    if added:
        workspace.notes.add_lines(added, "Import")
        # An export by an older version may hold text of ours that was never cleared.
        adopt(workspace, set(lines))
    return lines


def _add_local(workspace: Workspace, entries: Iterable[archive.Entry]) -> list[bytes]:
    """Add entries to the journal, and return the lines that were new."""
    new: dict[KeyedRecord, bytes] = {}
    for _, key, line in entries:
        (record,) = readable([line])
        known = workspace.cache.records(record.id)
        # A draft or a proposal that has gone into the notes since the export is out of date.
        is_outdated = (
            not key
            and isinstance(record, MemoryRecord)
            and any(home and isinstance(r, MemoryRecord) and not r.cut for home, r in known)
        )
        if not is_outdated and (key, record) not in known:
            new[KeyedRecord(key, record)] = line
    for id in {record.id for _, record in new if isinstance(record, MemoryRecord)}:
        if workspace.journal.outbox.allowed(id) is None:
            workspace.journal.outbox.allow(id, False)
    workspace.journal.add_records(new)
    return list(new.values())
