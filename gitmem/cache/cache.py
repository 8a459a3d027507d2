"""The cache's tables, and looking memories, records and anchors up in them."""

import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from gitmem.cache import text, vectors
from gitmem.cache.dates import dated_anchor, horizon
from gitmem.cache.filters import Filters
from gitmem.database import IN_LIST, as_list, column, open_cache, read_cache
from gitmem.errors import LociError, UsageError
from gitmem.model import BY_HAND, STATED, Memory, epoch_time, iso_time, valid_utf8
from gitmem.store.records import (
    Anchor,
    Forget,
    KeyedRecord,
    MoveRoom,
    Unreadable,
    decode,
    decode_valid,
)
from gitmem.store.replay import in_order

# Any change to the schema makes each clone rebuild its cache. Raise this number to have that
# happen when the same records should give other rows.
_DERIVATION = 3

SCHEMA = f"""
-- derivation {_DERIVATION}
CREATE TABLE stamps (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE records (
    id TEXT NOT NULL, key TEXT NOT NULL, local INTEGER NOT NULL, line BLOB, kind TEXT NOT NULL,
    other TEXT
);
CREATE INDEX ties ON records (other, id) WHERE other IS NOT NULL;
CREATE INDEX room_moves ON records (kind) WHERE kind = 'room';
CREATE INDEX records_by_id ON records (id);
CREATE INDEX records_by_key ON records (key);
CREATE TABLE unreadable (key TEXT NOT NULL, reason TEXT NOT NULL, newer INTEGER NOT NULL);
CREATE TABLE anchors (
    id TEXT NOT NULL, record INTEGER PRIMARY KEY, commit_id TEXT NOT NULL, path TEXT NOT NULL,
    symbol TEXT NOT NULL, at TEXT NOT NULL, basis TEXT NOT NULL, outdated INTEGER NOT NULL,
    scan_start TEXT
);
CREATE INDEX anchors_by_id ON anchors (id);
CREATE INDEX anchors_by_commit ON anchors (commit_id, path);
CREATE INDEX anchors_by_symbol ON anchors (path, symbol);
CREATE INDEX anchors_by_name ON anchors (symbol);
CREATE INDEX hand_anchors ON anchors (path) WHERE basis = 'hand';
CREATE INDEX anchors_by_time ON anchors (at);
CREATE INDEX anchors_by_scan_start ON anchors (scan_start);
CREATE TABLE postdated (id TEXT PRIMARY KEY, due TEXT NOT NULL);
CREATE INDEX postdated_by_due ON postdated (due);
CREATE TABLE memories (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, type TEXT NOT NULL,
    session TEXT NOT NULL, harness TEXT NOT NULL, branch TEXT NOT NULL, author TEXT NOT NULL,
    created_at TEXT NOT NULL, local INTEGER NOT NULL, status TEXT NOT NULL,
    pinned INTEGER NOT NULL, body BLOB NOT NULL
);
CREATE INDEX memories_by_session ON memories (session);
CREATE INDEX memories_by_time ON memories (created_at);
CREATE INDEX pinned_memories ON memories (created_at) WHERE pinned;
CREATE TABLE facets (
    kind TEXT, value TEXT, number INTEGER, PRIMARY KEY (kind, value, number)
) WITHOUT ROWID;
CREATE INDEX facets_by_number ON facets (number);
{text.SCHEMA};
{vectors.SCHEMA}
"""

TRIGGERS_FILE = "triggers"
"""In the cache's folder; see agent/triggers.py."""
SHORTEST_PREFIX = 4
_TELLS_WHY = """(basis = 'hand' OR instr(line, '"reasons"'))"""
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
    """The notes and the journal, replayed into SQLite. It can be deleted at any time."""

    def __init__(self, folder: Path, access: Literal["write", "read", "copy"] = "write") -> None:
        """Open the cache in a folder. A `copy` is in memory, and leaves the folder as it is."""
        self.folder = folder
        path = folder / "memories.db"
        try:
            if access == "write":
                self.db = open_cache(path, SCHEMA)
            else:
                self.db = read_cache(path, SCHEMA, copy=access == "copy")
        except sqlite3.OperationalError as error:
            if not str(error).startswith("no such module"):
                raise
            raise LociError(
                "this Python's SQLite was built without FTS5, the full-text index",
                "install git-loci with a Python from python.org, uv, Homebrew or your distribution",
            ) from None
        self.db.create_function("casefold", 1, str.casefold, deterministic=True)
        self.words = text.KeywordIndex(self.db)
        self.vectors = vectors.VectorIndex(self.db, folder)

    def close(self) -> None:
        self.db.close()

    def index(self, number: int, document: text.Document | None) -> None:
        """Set the text by which a memory is found. With none, it is found no more."""
        self.words.put(number, document)
        self.vectors.put(number, document.passages() if document else [])

    def scrub(self) -> None:
        """Erase what dropped memories left in the indexes. FTS5 keeps terms until it merges."""
        self.words.maintain("rebuild")
        self.vectors.retire_graph()
        self.vectors.update(None)
        for path in self.folder.glob(f"{TRIGGERS_FILE}*"):
            path.unlink(missing_ok=True)

    def stamp(self, name: str) -> str:
        """Return a value that records how far some work has got; empty if it was never set."""
        return "".join(column(self.db, "SELECT value FROM stamps WHERE name = ?", name))

    def set_stamp(self, name: str, value: str) -> None:
        self.db.execute("INSERT OR REPLACE INTO stamps VALUES (?, ?)", (name, value))

    def version(self) -> tuple[str, ...]:
        """Return the tip of the notes, and the journal and its revision, that this reflects."""
        return tuple(self.stamp(name) for name in ("notes", "journal", "revision"))

    def get(self, id: str) -> Memory | None:
        return next(iter(self._select("id = ?", id)), None)

    def by_number(self, number: int) -> Memory | None:
        return next(iter(self._select("number = ?", number)), None)

    def session_of(self, id: str) -> str:
        return "".join(column(self.db, "SELECT session FROM memories WHERE id = ?", id))

    def find(self, prefix: str) -> Memory:
        """Return the one memory whose id starts with a prefix, or raise an error that says why."""
        if len(prefix) < SHORTEST_PREFIX:
            raise UsageError(f"{prefix!r} is too short for an id", "give at least 4 characters")
        found = self.starting_with(prefix)
        if not found:
            if any(map(self.is_forgotten, self.ever_forgotten(prefix))):
                hint = "`git loci restore` brings it back, unless it was private or purged"
                raise LociError(f"the memory {prefix} was forgotten", hint)
            raise LociError(f"no memory has the id {prefix}", "`git loci search` shows ids")
        if len(found) > 1:
            choices = ", ".join(memory.id for memory in found)
            raise LociError(f"the id {prefix} is ambiguous", f"it could be {choices}")
        return found[0]

    def starting_with(self, prefix: str) -> list[Memory]:
        """Return up to five memories whose ids start with a prefix."""
        return self._select("id BETWEEN ? AND ? LIMIT 5", *_prefix_range(prefix.lower()))

    def newest(self, filters: Filters = ANY, limit: int = -1) -> list[Memory]:
        """Return the memories that pass the filters, newest first."""
        condition, values = filters.where()
        return self._select(f"{condition} ORDER BY created_at DESC, id LIMIT ?", *values, limit)

    def passes(self, id: str, filters: Filters) -> bool:
        condition, values = filters.where()
        return bool(self._select(f"id = ? AND {condition}", id, *values))

    def on_commit(self, commit: str) -> list[Memory]:
        """Return the memories behind a commit, of any status, oldest first."""
        behind = "number IN (SELECT number FROM facets WHERE kind = 'commit' AND value = ?)"
        return self._select(f"{behind} ORDER BY created_at, id", commit)

    def statements(self) -> list[Memory]:
        """Return the decisions, gotchas, runbooks and notes: every type but `exchange`."""
        return self._select("type != 'exchange'")

    def has_statements(self) -> bool:
        return bool(column(self.db, "SELECT 1 FROM memories WHERE type != 'exchange' LIMIT 1"))

    def with_source(self) -> list[Memory]:
        """Return the memories that quote another memory's exchange."""
        return self._select("""instr(body, '"source":""') = 0""")

    def possibly_naming(self, key: str) -> list[Memory]:
        """Return the memories that hold a name's `spelling`, even inside longer words."""
        body = "CAST(body AS TEXT)"
        for separator in " _-./:":
            body = f"replace({body}, '{separator}', '')"
        fold = "lower" if key.isascii() else "casefold"
        return self._select(f"instr({fold}({body}), ?)", key)

    def count(self, filters: Filters = EVERY_STATUS) -> int:
        condition, values = filters.where()
        return int(column(self.db, f"SELECT count(*) FROM memories WHERE {condition}", *values)[0])

    def count_noted_commits(self) -> int:
        """Return how many commits have a memory in the notes."""
        query = "SELECT count(DISTINCT value) FROM facets JOIN memories USING (number)"
        return int(column(self.db, f"{query} WHERE kind = 'commit' AND NOT local")[0])

    def ids(self) -> set[str]:
        return set(column(self.db, "SELECT id FROM memories"))

    def numbers(self, ids: Iterable[str]) -> dict[str, int]:
        """Return the number by which the search indexes know each of these memories."""
        query = f"SELECT id, number FROM memories WHERE id {IN_LIST}"
        return dict(self.db.execute(query, (as_list(ids),)))

    def authors(self) -> list[str]:
        return column(self.db, "SELECT DISTINCT author FROM memories WHERE author != ''")

    def sessions(self, prefix: str) -> list[str]:
        """Return the sessions whose ids start with a prefix."""
        query = "SELECT DISTINCT session FROM memories WHERE session BETWEEN ? AND ?"
        return column(self.db, query, *_prefix_range(prefix))

    def newest_sessions(self, filters: Filters, limit: int) -> list[str]:
        """Return the sessions that have a memory that passes the filters, newest first."""
        condition, values = filters.where()
        return column(
            self.db,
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
        return column(self.db, query, kind, value, limit)

    def has_memories(self) -> bool:
        return self.db.execute("SELECT 1 FROM memories").fetchone() is not None

    def facet_values(self, kind: str) -> set[str]:
        """Return every "file", "room", "tag", "commit" or "symbol" that some memory has."""
        return set(column(self.db, "SELECT DISTINCT value FROM facets WHERE kind = ?", kind))

    def records(self, id: str, *, local: bool | None = None) -> list[KeyedRecord]:
        """Return a memory's records from the journal, the notes or both, even if forgotten."""
        query = "SELECT key, line FROM records WHERE id = ? AND local = coalesce(?, local)"
        rows = self.db.execute(query, (id, local))
        return [KeyedRecord(key, decode_valid(line)) for key, line in rows]

    def related(self) -> set[str]:
        """Return the ids of the memories that are, or once were, linked or superseded."""
        rows = self.db.execute("SELECT other, id FROM records WHERE other IS NOT NULL")
        return {id for row in rows for id in row}

    def room_moves(self) -> list[MoveRoom]:
        """Return the renames and merges of rooms, in the order in which they apply."""
        rows = self.db.execute("SELECT line FROM records WHERE kind = 'room'")
        return in_order(msgspec.json.decode(line, type=MoveRoom) for (line,) in rows)

    def come_due(self) -> set[str]:
        """Return the memories that were dated in the future when read, and no longer are."""
        return set(column(self.db, "SELECT id FROM postdated WHERE due <= ?", horizon()))

    def is_forgotten(self, id: str) -> bool:
        return self.get(id) is None and any(isinstance(r, Forget) for _, r in self.records(id))

    def ever_forgotten(self, prefix: str) -> list[str]:
        """Return the ids that start with a prefix and have a tombstone, even if since restored."""
        query = "SELECT DISTINCT id FROM records WHERE kind = 'forget' AND id BETWEEN ? AND ?"
        return column(self.db, query, *_prefix_range(prefix.lower()))

    def tombstone_lines(self) -> list[bytes]:
        return column(self.db, "SELECT line FROM records WHERE kind = 'forget'")

    def unreadable(self) -> list[tuple[str, Unreadable]]:
        """Return the key and the problem of each line in the notes that cannot be used."""
        rows = self.db.execute("SELECT key, reason, newer FROM unreadable")
        return [(key, Unreadable(reason, bool(newer))) for key, reason, newer in rows]

    def anchors_in(self, path: str, symbol: str | None = None) -> list[BlobAnchor]:
        """Return the anchors in any version of a file, or of one symbol in it."""
        if symbol is None:
            return self._anchors("path = ?", valid_utf8(path))
        return self._anchors("path = ? AND symbol = ?", valid_utf8(path), valid_utf8(symbol))

    def anchors_within(self, names: Iterable[str]) -> list[BlobAnchor]:
        """Return the anchors in any file on these symbols or their members, if they say why."""
        # "/" is the character after ".".
        named = (
            "SELECT a.rowid FROM json_each(?) CROSS JOIN anchors a"
            " ON symbol BETWEEN value AND value || '/'"
        )
        return self._anchors(f"anchors.rowid IN ({named}) AND {_TELLS_WHY}", as_list(names))

    def anchored_places(self) -> list[tuple[str, str, bool]]:
        """Return each anchored path and symbol, and whether a reason or a note may stand there."""
        # A person's text stands for all of a memory's anchors, as that of its successor may.
        by_hand = f"""
            SELECT id FROM memories
            WHERE type != 'exchange' OR status != 'active' OR instr(body, '"distiller":"{BY_HAND}"')
        """
        stated = f"""
            SELECT 1 FROM json_each(CAST(line AS TEXT), '$.reasons')
            WHERE json_extract(value, '$.confidence') >= {STATED}
        """
        query = f"""
            SELECT path, symbol, max(anchors.id IN ({by_hand}) OR EXISTS ({stated}))
            FROM anchors JOIN records ON records.rowid = record
            WHERE basis != 'carrier' GROUP BY path, symbol
        """
        return self.db.execute(query).fetchall()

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
        """Return a memory's anchors. Those from before its last confirmation are outdated."""
        return self._anchors("anchors.id = ? AND outdated <= ?", id, with_outdated)

    def is_altered(self, id: str) -> bool:
        """Return whether somebody changed a value in a memory's edits before committing them."""
        return bool(self._anchors("""anchors.id = ? AND instr(line, '"altered":true')""", id))

    def first_anchored(self) -> float | None:
        """Return the earliest time from which history may hold anchored lines."""
        (time,) = self.db.execute("SELECT min(scan_start) FROM anchors").fetchone()
        return epoch_time(time) if time else None

    def is_linked(self, commit: str) -> bool:
        """Return whether the linker has seen this branch tip, and no anchor has come since."""
        return commit in self.stamp(LINKED_TIPS) and not self.stamp(UNLINKED_SINCE)

    def commits_anchored(self, since: float) -> list[tuple[str, str]]:
        """Return the memory's id and the commit of each anchor made since a time."""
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

    def _anchors(self, condition: str, *values: object) -> list[BlobAnchor]:
        rows = self.db.execute(f"{_ANCHORS} WHERE {condition}", values)
        return [
            BlobAnchor(blob, dated_anchor(msgspec.json.decode(line, type=Anchor)))
            for blob, line in rows
        ]


def _prefix_range(prefix: str) -> tuple[str, str]:
    return valid_utf8(prefix), valid_utf8(prefix) + "\U0010ffff"
