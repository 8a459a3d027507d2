"""The local store: redacted verbatim exchanges, and records that are not in the notes."""

import os
import sqlite3
import sys
import time
import zlib
from collections.abc import Container, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, closing, suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from gitmem.database import (
    IN_LIST,
    as_list,
    column,
    connect,
    connect_read_only,
    in_memory,
    is_damage,
    run_script,
    schema_version,
    transaction,
)
from gitmem.errors import DamagedJournalError, LociError
from gitmem.model import CommitCall, Edit, Exchange, valid_utf8
from gitmem.store import outbox, readings
from gitmem.store.records import Forget, KeyedRecord, encode, readable

_encode = msgspec.json.encode
_decode = msgspec.json.decode

VERSION = 5
"""migrations/N.sql makes version N. A released step never changes: add another."""


class Cursor(NamedTuple):
    """How far one transcript has been read."""

    folder: str
    """Where the session began."""
    stamp: str = ""
    """The transcript's stamp when it was last read to the end."""
    position: str = ""
    skipped: int = 0
    exchanges: int = 0
    deferred: bool = False
    """True if `init --no-import` left it out. Hooks then skip it until it changes."""


class Placement(NamedTuple):
    """The folder in which a session worked on this repository, if not one of its working trees."""

    session: str
    root: str
    """The top of the repository, as the session knew it. Empty if it was another project's."""
    at: float | None
    """When its work proved that; None if it had no proof. With no root: when the session ended."""


class Journal:
    def __init__(self, path: Path | None, *, read_only: bool = False) -> None:
        """Open the journal at a path. With none, it is empty and refuses every write."""
        try:
            self.db = _migrated(connect(path)) if path and not read_only else _for_reading(path)
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            raise DamagedJournalError(error) from None
        self.outbox, self.readings = outbox.Outbox(self.db), readings.Readings(self.db)

    def close(self) -> None:
        self.db.close()

    def transaction(self) -> AbstractContextManager[None]:
        return transaction(self.db)

    def put_exchange(self, exchange: Exchange) -> bool:
        """Store an exchange as pending, and return True, if it is new or has grown."""
        checksum = self._checksum_if_new(exchange)
        if checksum is None:
            return False
        with self.transaction():
            # A fork replays its parent: the session that was read first keeps the exchange.
            session = self.session_of(exchange.id) or exchange.session
            self._delete_exchange(exchange.id)
            is_talk = not (exchange.edits or exchange.commit_calls)
            body = _encode(replace(exchange, session=session, edits=(), snippets=()))
            edits = exchange.edits + exchange.snippets
            row = exchange.id, session, exchange.started_at, exchange.ended_at, checksum, is_talk
            self.db.execute("INSERT INTO exchanges VALUES (?, ?, ?, ?, ?, ?, 1, ?)", (*row, body))
            self.db.executemany(
                "INSERT INTO edits VALUES (?, ?, ?, ?)",
                [(exchange.id, edit.path, edit.at, _encode(edit)) for edit in edits],
            )
            self.db.executemany(
                "INSERT INTO commit_calls VALUES (?, ?, ?)",
                [(exchange.id, call.at, _encode(call)) for call in exchange.commit_calls],
            )
        return True

    def would_change(self, exchange: Exchange) -> bool:
        return self._checksum_if_new(exchange) is not None

    def exchange(self, id: str) -> Exchange | None:
        for body in column(self.db, "SELECT body FROM exchanges WHERE id = ?", id):
            rows = column(self.db, "SELECT body FROM edits WHERE exchange = ? ORDER BY rowid", id)
            return with_edits(_decode(body, type=Exchange), [_decode(r, type=Edit) for r in rows])
        return None

    def session_of(self, id: str) -> str:
        """Return the session of an exchange; empty if the journal does not have it."""
        return "".join(column(self.db, "SELECT session FROM exchanges WHERE id = ?", id))

    def has_exchange(self, id: str) -> bool:
        return bool(column(self.db, "SELECT 1 FROM exchanges WHERE id = ?", id))

    def is_anothers(self, id: str) -> bool:
        """Return whether an exchange came from a checkpoint, and so may be someone else's."""
        query = "SELECT json_extract(CAST(body AS TEXT), '$.author') FROM exchanges WHERE id = ?"
        return any(column(self.db, query, id))

    def is_withdrawn(self, id: str) -> bool:
        """Return whether someone removed an exchange's memory, so that no other may quote it."""
        return any(isinstance(record, Forget) for _, record in self.records(id))

    def earlier(self, exchange: Exchange, limit: int) -> tuple[Exchange, ...]:
        """Return the quotable exchanges just before this one in its session, oldest first."""
        return self._quotable(exchange, "started_at < ? ORDER BY started_at DESC", limit)[::-1]

    def later(self, exchange: Exchange, limit: int) -> tuple[Exchange, ...]:
        """Return the quotable exchanges just after this one in its session, oldest first."""
        return self._quotable(exchange, "started_at > ? ORDER BY started_at", limit)

    def _quotable(self, exchange: Exchange, side: str, limit: int) -> tuple[Exchange, ...]:
        query = f"SELECT id FROM exchanges WHERE session = ? AND {side} LIMIT ?"
        ids = column(self.db, query, exchange.session, exchange.started_at, limit)
        found = [e for id in ids if not self.is_withdrawn(id) and (e := self.exchange(id))]
        return tuple(e for e in found if not any(other.takes_back(e) for other in found))

    def is_rewound(self, id: str) -> bool:
        """Return whether the user took an exchange back, by rewinding its conversation."""
        query = """
            SELECT 1 FROM exchanges AS this JOIN exchanges AS last USING (session)
            WHERE this.id = ? AND last.started_at >= this.started_at
            AND json_extract(CAST(last.body AS TEXT), '$.rewound_since')
                BETWEEN 1 AND this.started_at
        """
        return bool(column(self.db, query, id))

    def timeline(self, session: str) -> list[tuple[str, float, bool]]:
        """Return each exchange of a session: its id, its start, and whether it was only talk."""
        query = "SELECT id, started_at, is_talk FROM exchanges WHERE session = ? ORDER BY 2"
        return self.db.execute(query, (session,)).fetchall()

    def exchanges_of(self, *sessions: str) -> list[str]:
        """Return the ids of the exchanges of some sessions, each session's oldest first."""
        return [id for session in sessions for id, _, _ in self.timeline(session)]

    def sessions(self, prefix: str) -> list[str]:
        """Return the ids of the sessions that start with the prefix."""
        query = "SELECT DISTINCT session FROM exchanges WHERE instr(session, ?) = 1"
        return column(self.db, query, valid_utf8(prefix))

    def pending(self) -> list[tuple[str, str, float]]:
        """Return the id, session and start of each exchange that awaits linking and distilling."""
        query = "SELECT id, session, started_at FROM exchanges WHERE pending ORDER BY started_at"
        return self.db.execute(query).fetchall()

    def settle(self, ids: Iterable[str]) -> None:
        """Mark exchanges as no longer pending."""
        with self.transaction():
            for id in ids:
                self.db.execute("UPDATE exchanges SET pending = 0 WHERE id = ?", (id,))
                self._note_change(id)

    def exchange_count(self) -> int:
        return int(column(self.db, "SELECT count(*) FROM exchanges")[0])

    def harness_of_each_session(self) -> list[str]:
        query = "SELECT json_extract(CAST(body AS TEXT), '$.harness') FROM exchanges"
        return column(self.db, f"{query} GROUP BY session")

    def ended_after(self, since: float) -> list[tuple[str, float]]:
        """Return the id and the end of each exchange that ended after a time, newest first."""
        query = "SELECT id, ended_at FROM exchanges WHERE ended_at > ? ORDER BY started_at DESC"
        return self.db.execute(query, (since,)).fetchall()

    def last_used(self, id: str) -> float:
        """Return when a memory was last used, or 0 if it never was."""
        return float(column(self.db, "SELECT total(last_at) FROM uses WHERE id = ?", id)[0])

    def count_uses(self, ids: Iterable[str]) -> None:
        """Count a use of each memory, unless that would mean waiting. It never fails."""
        # Uses within a minute count as one, so that a repeated query writes nothing.
        statement = """
            INSERT INTO uses VALUES (?, 1, ?)
            ON CONFLICT (id) DO UPDATE SET count = count + 1, last_at = excluded.last_at
            WHERE excluded.last_at - last_at >= 60
        """
        (timeout,) = column(self.db, "PRAGMA busy_timeout")
        self.db.execute("PRAGMA busy_timeout = 0")
        with suppress(sqlite3.Error), self.transaction():
            self.db.executemany(statement, [(id, time.time()) for id in ids])
        self.db.execute(f"PRAGMA busy_timeout = {timeout}")

    def first_activity(self) -> float | None:
        """Return the time of the earliest edit or commit call."""
        times = column(self.db, "SELECT min(at) FROM edits UNION SELECT min(at) FROM commit_calls")
        return min((time for time in times if time is not None), default=None)

    def edits_to(self, path: str, since: float = 0) -> list[tuple[str, str, Edit]]:
        """Return the edits of a file, oldest first, each as (exchange id, session, edit)."""
        rows = self.db.execute(
            "SELECT exchange, session, edits.body FROM edits JOIN exchanges ON id = exchange"
            " WHERE path = ? AND at >= ? ORDER BY at",
            (path, since),
        )
        return [(id, session, _decode(body, type=Edit)) for id, session, body in rows]

    def paths_edited(self, since: float) -> list[str]:
        return column(self.db, "SELECT DISTINCT path FROM edits WHERE at >= ?", since)

    def commit_calls(self, since: float, until: float) -> list[tuple[str, str, CommitCall]]:
        """Return the commit calls of a period, each as (exchange id, session, call)."""
        rows = self.db.execute(
            "SELECT exchange, session, commit_calls.body"
            " FROM commit_calls JOIN exchanges ON id = exchange WHERE at BETWEEN ? AND ?",
            (since, until),
        )
        return [(id, session, _decode(body, type=CommitCall)) for id, session, body in rows]

    def record_lines(self, id: str) -> list[tuple[str, bytes]]:
        return self.db.execute("SELECT key, line FROM records WHERE id = ?", (id,)).fetchall()

    def records(self, id: str) -> list[KeyedRecord]:
        lines = self.record_lines(id)
        return [KeyedRecord(key, record) for key, line in lines for record in readable([line])]

    def keys_of(self, ids: Iterable[str]) -> list[str]:
        """Return the commits under which these memories are filed."""
        is_memory = """instr(line, '"kind":"memory"')"""
        query = f"SELECT DISTINCT key FROM records WHERE id {IN_LIST} AND {is_memory}"
        return column(self.db, query, as_list(ids))

    def is_private(self, id: str) -> bool:
        """Return whether a memory never leaves: by choice, or as it was filed and not offered."""
        allowed = self.outbox.allowed(id)
        return any(self.keys_of([id])) if allowed is None else not allowed

    def mark_changed(self, ids: Iterable[str]) -> None:
        """Have memories cleared and cached again."""
        with self.transaction():
            for id in ids:
                self._note_change(id)

    def add_records(self, records: Iterable[KeyedRecord]) -> None:
        self._change_records("INSERT OR IGNORE INTO records VALUES (?, ?, ?)", records)

    def remove_records(self, records: Iterable[KeyedRecord]) -> None:
        self._change_records("DELETE FROM records WHERE id = ? AND key = ? AND line = ?", records)

    def _change_records(self, statement: str, records: Iterable[KeyedRecord]) -> None:
        with self.transaction():
            for key, record in records:
                self.db.execute(statement, (record.id, key, encode(record)))
                self._note_change(record.id)

    def erase(self, ids: list[str], keeping: Iterable[KeyedRecord] = ()) -> None:
        """Remove all that the journal has of some memories, except for the records in `keeping`."""
        with self.transaction():
            for id in ids:
                self.readings.erase(id)
                self.outbox.erase(id)
                self._delete_exchange(id)
                self.db.execute("DELETE FROM records WHERE id = ?", (id,))
                self.db.execute("DELETE FROM uses WHERE id = ?", (id,))
                self._note_change(id)
            self.add_records(keeping)

    def version(self) -> tuple[str, int]:
        """Return this journal's identity, and a number that rises with each change to a memory."""
        query = "SELECT id, (SELECT coalesce(max(revision), 0) FROM changes) FROM identity"
        identity, revision = self.db.execute(query).fetchone()
        return identity, revision

    def changed_since(self, revision: int) -> list[str]:
        return column(self.db, "SELECT id FROM changes WHERE revision > ?", revision)

    def stamps(self, harness: str, *, without_deferred: bool = False) -> dict[str, str]:
        """Return the stamp that each transcript had when it was last dealt with, by location."""
        query = "SELECT location, stamp FROM transcripts WHERE harness = ? AND NOT (deferred AND ?)"
        rows = self.db.execute(query, (harness, without_deferred))
        encoding = sys.getfilesystemencoding()  # As `os.fsdecode`, which is too slow for idle runs.
        return {location.decode(encoding, "surrogateescape"): stamp for location, stamp in rows}

    def cursors(self, harness: str, among: Container[str] | None = None) -> dict[str, Cursor]:
        """Return the cursors by location. Paths are stored as bytes, as they need not be UTF-8."""
        rows = self.db.execute(
            "SELECT location, folder, stamp, cursor, skipped, exchanges, deferred"
            " FROM transcripts WHERE harness = ?",
            (harness,),
        )
        named = ((os.fsdecode(row[0]), row) for row in rows)
        return {
            location: Cursor(os.fsdecode(row[1]), *row[2:])
            for location, row in named
            if among is None or location in among
        }

    def save_cursors(self, cursors: Mapping[tuple[str, str], Cursor]) -> None:
        """Store cursors, each given under its harness and its location."""
        rows = (
            (harness, os.fsencode(location), os.fsencode(cursor.folder), *cursor[1:])
            for (harness, location), cursor in cursors.items()
        )
        with self.transaction():
            self.db.executemany("REPLACE INTO transcripts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def folders(self) -> list[tuple[str, int]]:
        """Return each folder in which sessions of any project began, and how many did."""
        rows = self.db.execute("SELECT folder, count(*) FROM transcripts GROUP BY folder")
        return [(os.fsdecode(folder), count) for folder, count in rows if folder]

    def placements(self) -> list[Placement]:
        rows = self.db.execute("SELECT session, root, at FROM placements")
        return [Placement(session, os.fsdecode(root), at) for session, root, at in rows]

    def add_placements(self, placements: Iterable[Placement]) -> None:
        rows = [(valid_utf8(session), os.fsencode(root), at) for session, root, at in placements]
        self.db.executemany("REPLACE INTO placements VALUES (?, ?, ?)", rows)

    def has_awaited(self) -> bool:
        return bool(column(self.db, "SELECT 1 FROM awaited LIMIT 1"))

    def add_awaited(self, lines: Iterable[tuple[int, str, str, float]]) -> None:
        """Store the hashes of lines that skipped transcripts wrote, in case a pull brings them.

        Each entry is a hash, a harness, a transcript's location and a time.
        """
        rows = [(line, name, os.fsencode(location), at) for line, name, location, at in lines]
        self.db.executemany("REPLACE INTO awaited VALUES (?, ?, ?, ?)", rows)

    def reopen_awaited(self, lines: Iterable[int], since: float) -> None:
        """Mark as unread the skipped transcripts that wrote one of these lines.

        Awaited lines from before `since` are dropped.
        """
        writers = f"SELECT harness, location FROM awaited WHERE line {IN_LIST}"
        with self.transaction():
            self.db.execute(
                "UPDATE transcripts SET stamp = '', cursor = '', skipped = 0, exchanges = 0"
                f" WHERE (harness, location) IN ({writers})",
                (as_list(lines),),
            )
            self.db.execute("DELETE FROM awaited WHERE at < ?", (since,))

    def worktrees(self) -> list[Path]:
        """Return every working tree seen so far, since sessions outlive theirs."""
        return [Path(os.fsdecode(path)) for path in column(self.db, "SELECT path FROM worktrees")]

    def add_worktrees(self, paths: Iterable[Path]) -> None:
        rows = [(os.fsencode(path),) for path in paths]
        self.db.executemany("INSERT OR IGNORE INTO worktrees VALUES (?)", rows)

    def keep_withdrawn(self, withdrawn: Sequence[KeyedRecord], tombstones: Iterable[bytes]) -> None:
        """Keep records that tombstones remove from the notes, if their exchanges are ours.

        They wait here, void, beside their tombstone, until they are restored or erased.
        """
        if own := set(filter(self.has_exchange, {record.id for _, record in withdrawn})):
            forgets = (KeyedRecord("", r) for r in readable(tombstones) if isinstance(r, Forget))
            self.add_records(keyed for keyed in (*withdrawn, *forgets) if keyed.record.id in own)

    def _checksum_if_new(self, exchange: Exchange) -> int | None:
        """Return a checksum of the exchange, or None if the journal has it or a longer copy."""
        checksum = zlib.crc32(_encode(replace(exchange, session="")))
        known = "SELECT 1 FROM exchanges WHERE id = ? AND (checksum = ? OR ended_at > ?)"
        is_known = column(self.db, known, exchange.id, checksum, exchange.ended_at)
        return None if is_known else checksum

    def _delete_exchange(self, id: str) -> None:
        self.db.execute("DELETE FROM exchanges WHERE id = ?", (id,))
        self.db.execute("DELETE FROM edits WHERE exchange = ?", (id,))
        self.db.execute("DELETE FROM commit_calls WHERE exchange = ?", (id,))

    def _note_change(self, id: str) -> None:
        self.db.execute("INSERT OR REPLACE INTO changes (id) VALUES (?)", (id,))


def with_edits(exchange: Exchange, edits: Sequence[Edit]) -> Exchange:
    """Return an exchange with the rows of `edits` put back. Those with no path are snippets."""
    snippets = tuple(edit for edit in edits if not edit.path)
    return replace(exchange, edits=tuple(edit for edit in edits if edit.path), snippets=snippets)


def _for_reading(path: Path | None) -> sqlite3.Connection:
    """Open a journal for reading only. One in an older form is migrated in memory."""
    db = connect_read_only(path) if path else in_memory()
    if schema_version(db) != VERSION:
        with closing(db) as original:
            db = _migrated(in_memory(original))
        db.execute("PRAGMA query_only = ON")
    return db


def _migrated(db: sqlite3.Connection) -> sqlite3.Connection:
    if schema_version(db) < VERSION:
        with transaction(db):
            for version in range(schema_version(db) + 1, VERSION + 1):
                run_script(db, (Path(__file__).parent / f"migrations/{version}.sql").read_text())
                db.execute(f"PRAGMA user_version = {version}")
    if schema_version(db) > VERSION:
        raise LociError(
            "the journal was written by a newer git loci, and is left as it is", "upgrade git-loci"
        )
    return db
