"""The local store: redacted verbatim exchanges, and records that are not in the notes."""

import sqlite3
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from gitmem.database import connect, is_damage, transaction
from gitmem.errors import LociError
from gitmem.model import CommitCall, Edit, Exchange, valid_utf8
from gitmem.store.journal_schema import migrate
from gitmem.store.records import Forget, KeyedRecord, encode, readable

_encode = msgspec.json.encode
_decode = msgspec.json.decode


class Journal:
    def __init__(self, path: Path) -> None:
        try:
            self.db = connect(path)
            migrate(self.db)
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            hint = "restore it from a backup, or move it away and run `git loci index`"
            raise LociError(f"the journal {path} is damaged: {error}", hint) from None

    def close(self) -> None:
        self.db.close()

    def put_exchange(self, exchange: Exchange) -> bool:
        """Store an exchange that is new or has grown, and mark it pending. False if neither."""
        checksum = self._news(exchange)
        if checksum is None:
            return False
        with transaction(self.db):
            # A fork replays its parent: the session that was read first keeps the exchange.
            first = self._column("SELECT session FROM exchanges WHERE id = ?", exchange.id)
            session = first[0] if first else exchange.session
            self._delete_exchange(exchange.id)
            is_talk = not (exchange.edits or exchange.commit_calls)
            body = _encode(replace(exchange, session=session, edits=(), snippets=()))
            edits = exchange.edits + exchange.snippets
            self.db.execute(
                "INSERT INTO exchanges VALUES (?, ?, ?, ?, ?, ?, 1, ?)",
                (
                    *(exchange.id, session, exchange.started_at, exchange.ended_at),
                    *(checksum, is_talk, body),
                ),
            )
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
        return self._news(exchange) is not None

    def exchange(self, id: str) -> Exchange | None:
        for body in self._column("SELECT body FROM exchanges WHERE id = ?", id):
            rows = self._column("SELECT body FROM edits WHERE exchange = ? ORDER BY rowid", id)
            edits = [_decode(row, type=Edit) for row in rows]
            return replace(
                _decode(body, type=Exchange),
                edits=tuple(edit for edit in edits if edit.path),
                snippets=tuple(edit for edit in edits if not edit.path),
            )
        return None

    def has_exchange(self, id: str) -> bool:
        return bool(self._column("SELECT 1 FROM exchanges WHERE id = ?", id))

    def is_withdrawn(self, id: str) -> bool:
        """Whether someone took an exchange's memory out of the notes. Quote it in no other."""
        records = readable(line for _, line in self.record_lines(id))
        return any(isinstance(record, Forget) for record in records)

    def earlier(self, exchange: Exchange, limit: int) -> tuple[Exchange, ...]:
        """The exchanges just before one in its session that it may quote, oldest first."""
        ids = self._column(
            "SELECT id FROM exchanges WHERE session = ? AND started_at < ?"
            " ORDER BY started_at DESC LIMIT ?",
            *(exchange.session, exchange.started_at, limit),
        )
        quotable = (id for id in reversed(ids) if not self.is_withdrawn(id))
        return tuple(filter(None, map(self.exchange, quotable)))

    def timeline(self, session: str) -> list[tuple[str, float, bool]]:
        """Each exchange of a session: its id, its start, and whether it was only talk."""
        query = "SELECT id, started_at, is_talk FROM exchanges WHERE session = ? ORDER BY 2"
        return self.db.execute(query, (session,)).fetchall()

    def sessions(self, prefix: str) -> list[str]:
        """The sessions whose ids start so."""
        query = "SELECT DISTINCT session FROM exchanges WHERE instr(session, ?) = 1"
        return self._column(query, valid_utf8(prefix))

    def pending(self) -> list[tuple[str, str, float]]:
        """The id, session and start of each exchange that awaits linking and distilling."""
        query = "SELECT id, session, started_at FROM exchanges WHERE pending ORDER BY started_at"
        return self.db.execute(query).fetchall()

    def settle(self, ids: Iterable[str]) -> None:
        with transaction(self.db):
            for id in ids:
                self.db.execute("UPDATE exchanges SET pending = 0 WHERE id = ?", (id,))
                self._note_change(id)

    def exchange_count(self) -> int:
        return int(self._column("SELECT count(*) FROM exchanges")[0])

    def harness_of_each_session(self) -> list[str]:
        query = "SELECT json_extract(CAST(body AS TEXT), '$.harness') FROM exchanges"
        return self._column(f"{query} GROUP BY session")

    def ended_after(self, since: float) -> list[tuple[str, float]]:
        """Return the id and the end of each exchange that ended after a time, newest first."""
        query = "SELECT id, ended_at FROM exchanges WHERE ended_at > ? ORDER BY started_at DESC"
        return self.db.execute(query, (since,)).fetchall()

    def last_used(self, id: str) -> float:
        """Return when a memory was last used, or 0 if it never was."""
        return float(self._column("SELECT total(last_at) FROM uses WHERE id = ?", id)[0])

    def count_uses(self, ids: Iterable[str]) -> None:
        """Count a use of each memory, unless that would mean waiting. It never fails."""
        # Uses within a minute count as one, so that a repeated query writes nothing.
        statement = """
            INSERT INTO uses VALUES (?, 1, ?)
            ON CONFLICT (id) DO UPDATE SET count = count + 1, last_at = excluded.last_at
            WHERE excluded.last_at - last_at >= 60
        """
        (timeout,) = self._column("PRAGMA busy_timeout")
        self.db.execute("PRAGMA busy_timeout = 0")
        with suppress(sqlite3.Error), transaction(self.db):
            self.db.executemany(statement, [(id, time.time()) for id in ids])
        self.db.execute(f"PRAGMA busy_timeout = {timeout}")

    def first_activity(self) -> float | None:
        """The time of the earliest edit or commit call."""
        times = self._column("SELECT min(at) FROM edits UNION SELECT min(at) FROM commit_calls")
        return min((time for time in times if time is not None), default=None)

    def edits_to(self, path: str, since: float = 0) -> list[tuple[str, str, Edit]]:
        """Each edit of a file, oldest first, after its exchange's id and session."""
        rows = self.db.execute(
            "SELECT exchange, session, edits.body FROM edits JOIN exchanges ON id = exchange"
            " WHERE path = ? AND at >= ? ORDER BY at",
            (path, since),
        )
        return [(id, session, _decode(body, type=Edit)) for id, session, body in rows]

    def paths_edited(self, since: float) -> list[str]:
        return self._column("SELECT DISTINCT path FROM edits WHERE at >= ?", since)

    def commit_calls(self, since: float, until: float) -> list[tuple[str, str, CommitCall]]:
        """Each call in a period, after its exchange's id and session."""
        rows = self.db.execute(
            "SELECT exchange, session, commit_calls.body"
            " FROM commit_calls JOIN exchanges ON id = exchange WHERE at BETWEEN ? AND ?",
            (since, until),
        )
        return [(id, session, _decode(body, type=CommitCall)) for id, session, body in rows]

    def record_lines(self, id: str) -> list[tuple[str, bytes]]:
        return self.db.execute("SELECT key, line FROM records WHERE id = ?", (id,)).fetchall()

    def add_records(self, records: Iterable[KeyedRecord]) -> None:
        with transaction(self.db):
            for key, record in records:
                row = (record.id, key, encode(record))
                self.db.execute("INSERT OR IGNORE INTO records VALUES (?, ?, ?)", row)
                self._note_change(record.id)

    def remove_records(self, records: Iterable[KeyedRecord]) -> None:
        with transaction(self.db):
            for key, record in records:
                row = (record.id, key, encode(record))
                self.db.execute("DELETE FROM records WHERE id = ? AND key = ? AND line = ?", row)
                self._note_change(record.id)

    def erase(self, id: str) -> None:
        """Remove a memory's exchange, records and uses."""
        with transaction(self.db):
            self._delete_exchange(id)
            self.db.execute("DELETE FROM records WHERE id = ?", (id,))
            self.db.execute("DELETE FROM uses WHERE id = ?", (id,))
            self._note_change(id)

    def version(self) -> tuple[str, int]:
        """Which journal this is, and a number that rises with each change to a memory."""
        query = "SELECT id, (SELECT coalesce(max(revision), 0) FROM changes) FROM identity"
        identity, revision = self.db.execute(query).fetchone()
        return identity, revision

    def changed_since(self, revision: int) -> list[str]:
        return self._column("SELECT id FROM changes WHERE revision > ?", revision)

    def _news(self, exchange: Exchange) -> int | None:
        """A checksum of the exchange, unless the journal has it, or a longer copy."""
        checksum = zlib.crc32(_encode(replace(exchange, session="")))
        known = self._column(
            "SELECT 1 FROM exchanges WHERE id = ? AND (checksum = ? OR ended_at > ?)",
            *(exchange.id, checksum, exchange.ended_at),
        )
        return None if known else checksum

    def _delete_exchange(self, id: str) -> None:
        self.db.execute("DELETE FROM exchanges WHERE id = ?", (id,))
        self.db.execute("DELETE FROM edits WHERE exchange = ?", (id,))
        self.db.execute("DELETE FROM commit_calls WHERE exchange = ?", (id,))

    def _note_change(self, id: str) -> None:
        self.db.execute("INSERT OR REPLACE INTO changes (id) VALUES (?)", (id,))

    def _column(self, query: str, *values: object) -> list[Any]:
        return [row[0] for row in self.db.execute(query, values)]
