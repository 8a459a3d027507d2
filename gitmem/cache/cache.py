"""Looking memories, records and anchors up in the cache."""

import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from gitmem.cache import text
from gitmem.cache.dates import dated_anchor, horizon
from gitmem.cache.filters import Filters
from gitmem.cache.schema import SCHEMA
from gitmem.database import IN_LIST, as_list, open_cache
from gitmem.errors import LociError, UsageError
from gitmem.model import Memory, epoch_time, iso_time, valid_utf8
from gitmem.store.records import Anchor, Forget, KeyedRecord, MoveRoom, Unreadable, decode
from gitmem.store.replay import in_order

SHORTEST_PREFIX = 4
_ANCHORS = "SELECT key, line FROM anchors JOIN records ON records.rowid = record"
# The rows that follow from the notes and the journal alone, in whatever order those arrived.
_DERIVED_ROWS = (
    "SELECT id, key, local, line FROM records",
    "SELECT id, type, session, branch, author, created_at, status, body FROM memories",
    "SELECT id, commit_id, path, symbol, at FROM anchors",
    "SELECT id, kind, value FROM facets JOIN memories USING (number)",
)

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
            text.require_fts5()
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
        return next(iter(self._select("id = ?", id)), None)

    def by_number(self, number: int) -> Memory | None:
        return next(iter(self._select("number = ?", number)), None)

    def session_of(self, id: str) -> str:
        row = self.db.execute("SELECT session FROM memories WHERE id = ?", (id,)).fetchone()
        return str(row[0]) if row else ""

    def find(self, prefix: str) -> Memory:
        """The one memory whose id starts so."""
        if len(prefix) < SHORTEST_PREFIX:
            raise UsageError(f"{prefix!r} is too short for an id", "give at least 4 characters")
        found = self.starting_with(prefix)
        if not found:
            if any(map(self.is_forgotten, self.ever_forgotten(prefix))):
                hint = "`git loci restore` undoes a forget, unless it purged"
                raise LociError(f"the memory {prefix} was forgotten", hint)
            raise LociError(f"no memory has the id {prefix}", "`git loci search` shows ids")
        if len(found) > 1:
            choices = ", ".join(memory.id for memory in found)
            raise LociError(f"the id {prefix} is ambiguous", f"it could be {choices}")
        return found[0]

    def starting_with(self, prefix: str) -> list[Memory]:
        """A few of the memories whose ids start so."""
        return self._select("id BETWEEN ? AND ? LIMIT 5", *_prefix_range(prefix.lower()))

    def newest(self, filters: Filters = ANY, limit: int = -1) -> list[Memory]:
        condition, values = filters.where()
        return self._select(f"{condition} ORDER BY created_at DESC, id LIMIT ?", *values, limit)

    def passes(self, id: str, filters: Filters) -> bool:
        condition, values = filters.where()
        return bool(self._select(f"id = ? AND {condition}", id, *values))

    def on_commit(self, commit: str) -> list[Memory]:
        """The memories behind a commit, of any status, oldest first."""
        behind = "number IN (SELECT number FROM facets WHERE kind = 'commit' AND value = ?)"
        return self._select(f"{behind} ORDER BY created_at, id", commit)

    def statements(self) -> list[Memory]:
        """Return the memories that were written or proposed, and do not sum up an exchange."""
        return self._select("type != 'exchange'")

    def with_source(self) -> list[Memory]:
        """Return the memories that quote another memory's exchange."""
        return self._select("""instr(body, '"source":""') = 0""")

    def possibly_naming(self, key: str) -> list[Memory]:
        """Return the active memories that hold a name's `spelling`, even inside longer words."""
        body = "CAST(body AS TEXT)"
        for separator in " _-./:":
            body = f"replace({body}, '{separator}', '')"
        fold = "lower" if key.isascii() else "casefold"
        return self._select(f"status = 'active' AND instr({fold}({body}), ?)", key)

    def count(self, filters: Filters = EVERY_STATUS) -> int:
        condition, values = filters.where()
        return int(self._column(f"SELECT count(*) FROM memories WHERE {condition}", *values)[0])

    def count_noted_commits(self) -> int:
        """Return how many commits have a memory in the notes."""
        query = "SELECT count(DISTINCT value) FROM facets JOIN memories USING (number)"
        return int(self._column(f"{query} WHERE kind = 'commit' AND NOT local")[0])

    def ids(self) -> set[str]:
        return set(self._column("SELECT id FROM memories"))

    def numbers(self, ids: Iterable[str]) -> dict[str, int]:
        """Return the number by which the search indexes know each of these memories."""
        query = f"SELECT id, number FROM memories WHERE id {IN_LIST}"
        return dict(self.db.execute(query, (as_list(ids),)))

    def authors(self) -> list[str]:
        return self._column("SELECT DISTINCT author FROM memories WHERE author != ''")

    def sessions(self, prefix: str) -> list[str]:
        """Return the sessions whose ids start with a prefix."""
        query = "SELECT DISTINCT session FROM memories WHERE session BETWEEN ? AND ?"
        return self._column(query, *_prefix_range(prefix))

    def newest_sessions(self, filters: Filters, limit: int) -> list[str]:
        """Return the sessions that have a memory that passes the filters, newest first."""
        condition, values = filters.where()
        return self._column(
            f"SELECT session FROM memories WHERE session != '' AND {condition}"
            " GROUP BY session ORDER BY max(created_at) DESC, session LIMIT ?",
            *(*values, min(limit, 2**62)),
        )

    def places_in_sessions(self, numbers: Iterable[int]) -> list[tuple[int, str, bool]]:
        """Return each memory's number, its session, and whether it opens that. Newest first."""
        query = f"""
            SELECT number, session, session != '' AND NOT EXISTS (
                SELECT 1 FROM memories AS other
                WHERE other.session = memories.session AND +other.created_at < memories.created_at
            )
            FROM memories WHERE number {IN_LIST} ORDER BY created_at DESC, id
        """
        return self.db.execute(query, (as_list(numbers),)).fetchall()

    def with_facet(self, kind: str, value: str, limit: int) -> list[int]:
        """Return the numbers of the memories that have a file, room, tag, commit or symbol."""
        query = "SELECT number FROM facets WHERE kind = ? AND value = ? LIMIT ?"
        return self._column(query, kind, value, limit)

    def has_memories(self) -> bool:
        return self.db.execute("SELECT 1 FROM memories").fetchone() is not None

    def facet_values(self, kind: str) -> set[str]:
        """Every "file", "room", "tag", "commit" or "symbol" that some memory has."""
        return set(self._column("SELECT DISTINCT value FROM facets WHERE kind = ?", kind))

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
        return set(self._column("SELECT id FROM postdated WHERE due <= ?", horizon()))

    def is_forgotten(self, id: str) -> bool:
        return self.get(id) is None and any(isinstance(r, Forget) for _, r in self.records(id))

    def ever_forgotten(self, prefix: str) -> list[str]:
        """Return the ids that start with a prefix and have a tombstone, even if since restored."""
        query = "SELECT DISTINCT id FROM records WHERE kind = 'forget' AND id BETWEEN ? AND ?"
        return self._column(query, *_prefix_range(prefix.lower()))

    def tombstone_lines(self) -> list[bytes]:
        return self._column("SELECT line FROM records WHERE kind = 'forget'")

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

    def is_decodable(self) -> bool:
        """Return whether every memory and record can be read. Damage shows here as False."""
        try:
            self._select("1")
            lines = self.db.execute("SELECT line FROM records")
            return not any(isinstance(decode(line), Unreadable) for (line,) in lines)
        except (ValueError, TypeError):
            return False

    def has_same_rows(self, other: "Cache") -> bool:
        """Return whether two caches agree on all that follows from the notes and the journal."""
        return all(
            set(self.db.execute(query)) == set(other.db.execute(query)) for query in _DERIVED_ROWS
        )

    def _select(self, condition: str, *values: object) -> list[Memory]:
        rows = self.db.execute(f"SELECT body FROM memories WHERE {condition}", values)
        return [msgspec.json.decode(body, type=Memory) for (body,) in rows]

    def _column(self, query: str, *values: object) -> list[Any]:
        return [value for (value,) in self.db.execute(query, values)]

    def _anchors(self, condition: str, *values: object) -> list[BlobAnchor]:
        rows = self.db.execute(f"{_ANCHORS} WHERE {condition}", values)
        return [
            BlobAnchor(blob, dated_anchor(msgspec.json.decode(line, type=Anchor)))
            for blob, line in rows
        ]


def _prefix_range(prefix: str) -> tuple[str, str]:
    return valid_utf8(prefix), valid_utf8(prefix) + "\U0010ffff"
