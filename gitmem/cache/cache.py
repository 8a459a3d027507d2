"""Looking memories, records and anchors up in the cache."""

import sqlite3
from pathlib import Path
from typing import NamedTuple

import msgspec

from gitmem.cache.dates import dated_anchor, horizon
from gitmem.cache.filters import Filters, prefix_range
from gitmem.cache.schema import SCHEMA
from gitmem.cache.text import require_fts5
from gitmem.database import open_cache
from gitmem.errors import LociError, UsageError
from gitmem.model import Memory, epoch_time, iso_time, valid_utf8
from gitmem.store.records import Anchor, Forget, KeyedRecord, MoveRoom, Unreadable, decode
from gitmem.store.replay import in_order

SHORTEST_PREFIX = 4
_ANCHORS = "SELECT key, line FROM anchors JOIN records ON records.rowid = record"

ANY = Filters()
"""Every active memory."""
EVERY_STATUS = Filters(statuses=())

LINKED_TIPS = "linked tips"
"""The stamp that lists the commits whose history the linker has seen."""
UNLINKED_SINCE = "unlinked since"
"""The stamp that holds the time of the oldest anchor that the linker has not seen."""


class BlobAnchor(NamedTuple):
    blob: str
    anchor: Anchor


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self.db = open_cache(folder / "memories.db", SCHEMA)
        except sqlite3.OperationalError:
            require_fts5()
            raise
        self.db.create_function("casefold", 1, str.casefold, deterministic=True)

    def close(self) -> None:
        self.db.close()

    def stamp(self, name: str) -> str:
        row = self.db.execute("SELECT value FROM stamps WHERE name = ?", (name,)).fetchone()
        return str(row[0]) if row else ""

    def set_stamp(self, name: str, value: str) -> None:
        self.db.execute("INSERT OR REPLACE INTO stamps VALUES (?, ?)", (name, value))

    def get(self, id: str) -> Memory | None:
        return next(iter(self.select("id = ?", id)), None)

    def by_number(self, number: int) -> Memory | None:
        return next(iter(self.select("number = ?", number)), None)

    def session_of(self, id: str) -> str:
        row = self.db.execute("SELECT session FROM memories WHERE id = ?", (id,)).fetchone()
        return str(row[0]) if row else ""

    def find(self, prefix: str) -> Memory:
        """The one memory whose id starts so."""
        if len(prefix) < SHORTEST_PREFIX:
            raise UsageError(f"{prefix!r} is too short for an id", "give at least 4 characters")
        found = self.starting_with(prefix)
        if not found:
            known = "SELECT id FROM records WHERE id BETWEEN ? AND ?"
            ids = self.db.execute(known, prefix_range(prefix.lower())).fetchall()
            if any(self.is_forgotten(id) for (id,) in ids):
                hint = "`git loci restore` undoes a forget, unless it purged"
                raise LociError(f"the memory {prefix} was forgotten", hint)
            raise LociError(f"no memory has the id {prefix}", "`git loci search` shows ids")
        if len(found) > 1:
            choices = ", ".join(memory.id for memory in found)
            raise LociError(f"the id {prefix} is ambiguous", f"it could be {choices}")
        return found[0]

    def starting_with(self, prefix: str) -> list[Memory]:
        """A few of the memories whose ids start so."""
        return self.select("id BETWEEN ? AND ? LIMIT 5", *prefix_range(prefix.lower()))

    def newest(self, filters: Filters = ANY, limit: int = -1) -> list[Memory]:
        condition, values = filters.where()
        return self.select(f"{condition} ORDER BY created_at DESC, id LIMIT ?", *values, limit)

    def passes(self, id: str, filters: Filters) -> bool:
        condition, values = filters.where()
        return bool(self.select(f"id = ? AND {condition}", id, *values))

    def on_commit(self, commit: str) -> list[Memory]:
        """The memories behind a commit, of any status, oldest first."""
        behind = "number IN (SELECT number FROM facets WHERE kind = 'commit' AND value = ?)"
        return self.select(f"{behind} ORDER BY created_at, id", commit)

    def select(self, condition: str, *values: object) -> list[Memory]:
        rows = self.db.execute(f"SELECT body FROM memories WHERE {condition}", values)
        return [msgspec.json.decode(body, type=Memory) for (body,) in rows]

    def count(self, condition: str = "1") -> int:
        return int(
            self.db.execute(f"SELECT count(*) FROM memories WHERE {condition}").fetchone()[0]
        )

    def has_memories(self) -> bool:
        return self.db.execute("SELECT 1 FROM memories").fetchone() is not None

    def facet_values(self, kind: str) -> set[str]:
        """Every "file", "room", "tag", "commit" or "symbol" that some memory has."""
        rows = self.db.execute("SELECT DISTINCT value FROM facets WHERE kind = ?", (kind,))
        return {value for (value,) in rows}

    def records(self, id: str, *, local: bool | None = None) -> list[KeyedRecord]:
        """Every record about a memory, void ones too: from the journal, the notes or both."""
        query = "SELECT key, line FROM records WHERE id = ? AND local = coalesce(?, local)"
        found = ((key, decode(line)) for key, line in self.db.execute(query, (id, local)))
        return [
            KeyedRecord(key, record) for key, record in found if not isinstance(record, Unreadable)
        ]

    def tied(self) -> set[str]:
        """The ids on either side of every link and succession, past or present."""
        rows = self.db.execute("SELECT other, id FROM records WHERE other IS NOT NULL")
        return {id for row in rows for id in row}

    def room_moves(self) -> list[MoveRoom]:
        rows = self.db.execute("SELECT line FROM records WHERE kind = 'room'")
        return in_order(msgspec.json.decode(line, type=MoveRoom) for (line,) in rows)

    def come_due(self) -> set[str]:
        """Return the memories with a date that was in the future when read, and is no more."""
        rows = self.db.execute("SELECT id FROM postdated WHERE due <= ?", (horizon(),))
        return {id for (id,) in rows}

    def is_forgotten(self, id: str) -> bool:
        return self.get(id) is None and any(isinstance(r, Forget) for _, r in self.records(id))

    def unreadable(self) -> list[tuple[str, Unreadable]]:
        """The lines in the notes that this version cannot use, after their keys."""
        rows = self.db.execute("SELECT key, reason, newer FROM unreadable")
        return [(key, Unreadable(reason, bool(newer))) for key, reason, newer in rows]

    def anchors_in(self, path: str, symbol: str | None = None) -> list[BlobAnchor]:
        """The anchors in any version of a file, or of one symbol in it."""
        if symbol is None:
            return self._anchors("path = ?", valid_utf8(path))
        return self._anchors("path = ? AND symbol = ?", valid_utf8(path), valid_utf8(symbol))

    def anchors_since(self, path: str, since: float) -> list[BlobAnchor]:
        return self._anchors("path = ? AND at >= ?", valid_utf8(path), iso_time(since))

    def hand_anchors_in(self, path: str) -> list[BlobAnchor]:
        return self._anchors("path = ? AND basis = 'hand'", valid_utf8(path))

    def anchors_at(self, commit: str, path: str | None = None) -> list[BlobAnchor]:
        if path is None:
            return self._anchors("commit_id = ?", commit)
        return self._anchors("commit_id = ? AND path = ?", commit, valid_utf8(path))

    def anchors_on(self, blob: str) -> list[BlobAnchor]:
        return self._anchors("key = ?", blob)

    def anchors_of(self, id: str, *, with_outdated: bool = False) -> list[BlobAnchor]:
        """An outdated anchor is from before a confirmation. It still leads to the memory."""
        return self._anchors("anchors.id = ? AND outdated <= ?", id, with_outdated)

    def first_anchored(self) -> float | None:
        (time,) = self.db.execute("SELECT min(scan_start) FROM anchors").fetchone()
        return epoch_time(time) if time else None

    def is_linked(self, commit: str) -> bool:
        """Whether the linker has been through this branch tip's history with all that is known."""
        return commit in self.stamp(LINKED_TIPS) and not self.stamp(UNLINKED_SINCE)

    def commits_anchored(self, since: float) -> list[tuple[str, str]]:
        """Each memory's id with each commit that it has anchors in."""
        query = "SELECT DISTINCT id, commit_id FROM anchors WHERE at >= ?"
        return self.db.execute(query, (iso_time(since),)).fetchall()

    def _anchors(self, condition: str, *values: object) -> list[BlobAnchor]:
        rows = self.db.execute(f"{_ANCHORS} WHERE {condition}", values)
        return [
            BlobAnchor(blob, dated_anchor(msgspec.json.decode(line, type=Anchor)))
            for blob, line in rows
        ]
