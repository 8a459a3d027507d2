"""Bringing the cache up to date from what changed in the notes and the journal."""

from collections.abc import Iterable

import msgspec

from gitmem.cache import dates, text
from gitmem.cache.cache import UNLINKED_SINCE, Cache
from gitmem.cache.states import States, titled
from gitmem.database import transaction
from gitmem.git.commits import Commits
from gitmem.git.notes import NotesTree
from gitmem.model import Memory, Progress
from gitmem.store.journal import Journal
from gitmem.store.records import (
    OVERSIZED,
    Anchor,
    KeyedRecord,
    MemoryRecord,
    MoveRoom,
    Tie,
    Unreadable,
    decode,
    decode_valid,
)
from gitmem.store.replay import latest_anchors, replay, surviving

# With SQLite's 2 MB, a large build keeps writing its indexes' pages out and reading them back.
_PAGE_CACHE_KB = 48_000


def is_fresh(cache: Cache, notes: NotesTree, journal: Journal) -> bool:
    """Return whether the cache already reflects these notes and this journal."""
    identity, revision = journal.version()
    return cache.version() == (notes.tip or "", identity, str(revision)) and not cache.come_due()


def refresh(
    cache: Cache, notes: NotesTree, journal: Journal, commits: Commits, progress: Progress
) -> None:
    """Update the cache in one transaction, so that readers never see it half done."""
    cache.db.execute(f"PRAGMA cache_size = -{_PAGE_CACHE_KB}")
    with transaction(cache.db):
        identity, revision = journal.version()
        related, old_moves = cache.related(), cache.room_moves()
        changed = _read_notes(cache, notes, commits) | _read_journal(cache, journal, commits)
        changed |= cache.come_due()
        related, moves = related | cache.related(), cache.room_moves()
        for id in progress(sorted(changed), "Indexing"):
            _rebuild_memory(cache, id, journal, commits, moves)
        if moves != old_moves:
            related |= _in_rooms(cache, [*old_moves, *moves])
        if moves != old_moves or related & changed:
            _update_relations(cache, commits, related)
        cache.set_stamp("notes", notes.tip or "")
        cache.set_stamp("journal", identity)
        cache.set_stamp("revision", str(revision))


def _read_notes(cache: Cache, notes: NotesTree, commits: Commits) -> set[str]:
    """Copy the records of the notes that changed. Return the ids affected."""
    before = NotesTree(notes.repo, notes.repo.find_commit(cache.stamp("notes") or "-"))
    keys = set(notes.changed_keys(before))
    if before.tip is None:
        held = "SELECT key FROM records WHERE NOT local UNION SELECT key FROM unreadable"
        keys.update(key for (key,) in cache.db.execute(held))
    changed: set[str] = set()
    for key in sorted(keys):
        cache.db.execute("DELETE FROM unreadable WHERE key = ?", (key,))
        lines = [(key, line) for line in sorted(notes.read(key))]
        changed |= _replace_rows(cache, key, lines, commits, local=False)
        if key in notes.oversized:
            _note_unreadable(cache, key, OVERSIZED)
    return changed


def _read_journal(cache: Cache, journal: Journal, commits: Commits) -> set[str]:
    """Copy the journal's records that changed. Return the ids affected."""
    identity, revision = journal.version()
    seen = int(cache.stamp("revision") or 0)
    if cache.stamp("journal") == identity and seen <= revision:
        changed = set(journal.changed_since(seen))
    else:
        changed = cache.ids()
        changed.update(journal.changed_since(0))
    for id in changed:
        _replace_rows(cache, id, journal.record_lines(id), commits, local=True)
    return changed


def _replace_rows(
    cache: Cache, owner: str, lines: Iterable[tuple[str, bytes]], commits: Commits, *, local: bool
) -> set[str]:
    """Make the rows of one note, or of one `local` memory, match lines. Return the ids affected."""
    column = "id" if local else "key"
    query = f"SELECT key, line, rowid, id FROM records WHERE {column} = ? AND local = ?"
    stale = {(row[0], row[1]): row[2:] for row in cache.db.execute(query, (owner, local))}
    changed, anchor_times = set(), []
    for key, line in lines:
        if stale.pop((key, line), None):
            continue
        record = decode(line)
        if isinstance(record, Unreadable):
            if not local:
                _note_unreadable(cache, key, record)
            continue
        kind = record.__struct_config__.tag
        other = record.other if isinstance(record, Tie) else None
        cache.db.execute(
            "INSERT INTO records VALUES (?, ?, ?, ?, ?, ?)",
            (record.id, key, local, line, kind, other),
        )
        changed.add(record.id)
        if isinstance(record, Anchor) and (start := dates.scan_start(record, commits)):
            anchor_times.append(start)
    for rowid, id in stale.values():
        cache.db.execute("DELETE FROM records WHERE rowid = ?", (rowid,))
        cache.db.execute("DELETE FROM anchors WHERE record = ?", (rowid,))
        changed.add(id)
    if anchor_times:
        times = filter(None, [cache.stamp(UNLINKED_SINCE), *anchor_times])
        cache.set_stamp(UNLINKED_SINCE, min(times))
    return changed


def _note_unreadable(cache: Cache, key: str, problem: Unreadable) -> None:
    cache.db.execute("INSERT INTO unreadable VALUES (?, ?, ?)", (key, *problem))


def _rebuild_memory(
    cache: Cache, id: str, journal: Journal, commits: Commits, moves: list[MoveRoom]
) -> None:
    """Rewrite every row that follows from one memory's records."""
    rowids: dict[KeyedRecord, int] = {}
    local = True
    query = "SELECT rowid, key, line, local FROM records WHERE id = ?"
    for rowid, key, line, in_journal in cache.db.execute(query, (id,)).fetchall():
        record = decode_valid(line)
        rowids[KeyedRecord(key, record)] = rowid
        local = local and (bool(in_journal) or not isinstance(record, MemoryRecord))
    memory = replay(rowids, local=local, moves=moves)

    cache.db.execute("DELETE FROM anchors WHERE id = ?", (id,))
    cache.db.execute("DELETE FROM postdated WHERE id = ?", (id,))
    if memory is None:
        if number := _delete_memory(cache, id):
            cache.index(number, None)
        return

    records = surviving(rowids)
    memory = titled(dates.dated_memory(memory, records), commits)
    if due := dates.next_due(records):
        cache.db.execute("INSERT INTO postdated VALUES (?, ?)", (id, due))
    number = _insert_memory(cache, memory)
    anchors = latest_anchors(records)
    cache.db.executemany(
        "INSERT INTO anchors VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [
            (
                *(id, rowids[KeyedRecord(key, a)], a.commit, a.path, a.symbol),
                *(at := dates.believed(a.at), a.basis),
                at < memory.confirmed_at and a.basis != "carrier",
                dates.scan_start(a, commits),
            )
            for key, a in anchors
        ],
    )
    messages = {commit.message: None for commit in commits.each(memory.commits)}
    reasons = sorted({reason.text for _, anchor in anchors for reason in anchor.reasons})
    cache.index(number, text.document_of(memory, journal.exchange(id), list(messages), reasons))


def _in_rooms(cache: Cache, moves: list[MoveRoom]) -> set[str]:
    """Return the ids of the memories in the rooms that these moves start or end in."""
    keys = {key for move in moves for key in (move.room_key, move.into.room_key)}
    query = "SELECT id FROM facets JOIN memories USING (number) WHERE kind = 'room' AND value = ?"
    return {id for key in keys for (id,) in cache.db.execute(query, (key,))}


def _update_relations(cache: Cache, commits: Commits, ids: set[str]) -> None:
    """Rewrite the links, successors and rooms of these memories. Their text stays."""
    states = States(cache, commits)
    for id in ids:
        memory = states.replayed(id)
        if memory and memory != cache.get(id):
            _insert_memory(cache, memory)


def _delete_memory(cache: Cache, id: str) -> int | None:
    """Delete a memory's row and its facets, and return the number that it had, if any."""
    if number := cache.numbers([id]).get(id):
        cache.db.execute("DELETE FROM memories WHERE number = ?", (number,))
        cache.db.execute("DELETE FROM facets WHERE number = ?", (number,))
    return number


def _insert_memory(cache: Cache, memory: Memory) -> int:
    """Store a memory under the number that it had, or else a new one. Return that."""
    number = _delete_memory(cache, memory.id)
    inserted = cache.db.execute(
        "INSERT INTO memories VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(number, memory.id, memory.type, memory.session, memory.harness, memory.branch),
            *(memory.author, memory.created_at, memory.local, memory.status, memory.pinned),
            msgspec.json.encode(memory),
        ),
    ).lastrowid
    assert inserted is not None
    facets = {
        "file": memory.files_touched,
        "room": [room.room_key for room in memory.rooms],
        "tag": memory.tags,
        "commit": memory.commits,
        "symbol": memory.symbols,
        "warning": [dropped.how for dropped in memory.dropped],
    }
    cache.db.executemany(
        "INSERT OR IGNORE INTO facets VALUES (?, ?, ?)",
        [(kind, value, inserted) for kind, values in facets.items() for value in values],
    )
    return inserted
