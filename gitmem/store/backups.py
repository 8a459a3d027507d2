"""The journal's backup, and rebuilding a damaged journal from what is left of both."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from typing import Any

import msgspec

from gitmem.database import beside, compact, connect, damage_in, discard, is_damage
from gitmem.errors import LociError
from gitmem.locks import file_lock
from gitmem.model import Edit, Exchange
from gitmem.store.journal import Journal, with_edits
from gitmem.store.records import KeyedRecord, Unreadable, decode

_REVISIONS = "SELECT id, revision FROM changes"
# `salvage` copies every other table row by row. These it checks, or has the next import fill.
_REBUILT_TABLES = {
    *("exchanges", "edits", "commit_calls", "records"),
    *("identity", "changes", "transcripts", "awaited", "sqlite_sequence"),
}


class Backup:
    """The one copy of the journal, which `gc` renews."""

    def __init__(self, state_dir: Path) -> None:
        self.path = state_dir / "backups" / "journal.db"
        self._original, self._draft = state_dir / "journal.db", self.path.with_name("draft.db")
        self._lock = state_dir / "backups.lock"

    def renew(self, journal: Journal) -> Path:
        """Copy the journal, and return the copy's path. The old copy stays until this one is whole.

        It also stays, and this fails, if it holds something that the journal has lost.
        """
        with file_lock(self._lock):
            if lost := self.count_lost(journal):
                raise LociError(
                    f"the journal lacks {lost:,} of the memories in its backup,"
                    " which is left as it is",
                    "run `git loci doctor --fix` to bring them back",
                )
            self._copy(journal)
        return self.path

    def count_lost(self, journal: Journal) -> int:
        """Return how many memories have lost, in the journal, something that the backup holds."""
        if damage_in(self.path) or not self.path.exists():
            return 0
        with closing(Journal(self.path, read_only=True)) as backup:
            lost = {id for id, _ in _contents(backup) - _contents(journal)}
            if backup.version()[0] == journal.version()[0]:
                # What this same journal has changed since was removed on purpose.
                then, now = (dict(j.db.execute(_REVISIONS)) for j in (backup, journal))
                lost = {id for id in lost if now.get(id, 0) <= then.get(id, 0)}
        return len(lost)

    def erase(self, ids: list[str], keeping: Iterable[KeyedRecord]) -> None:
        """Take forgotten memories out of the backup. A copy that cannot be edited is deleted."""
        with file_lock(self._lock):
            for copy in self.path.parent.glob("*.db"):
                if copy != self.path or damage_in(copy):
                    discard(copy)
                else:
                    with closing(Journal(copy)) as backup:
                        backup.erase(ids, keeping)

    def compact(self) -> None:
        """Write the backup anew, so that no page of it keeps what was erased."""
        with file_lock(self._lock):
            if self.path.exists():
                with closing(connect(self.path)) as db:
                    compact(db)

    def salvage(self) -> Path:
        """Make a journal of all that can be read in it and its backup. Return where the old one is.

        Read cursors are left out, so the next import reads what transcripts there still are.
        """
        with file_lock(self._lock):
            names = (f"damaged{f'-{n}' if n > 1 else ''}.db" for n in count(1))
            damaged = next(file for file in map(self.path.with_name, names) if not file.exists())
            discard(self._draft)
            with closing(Journal(self._draft)) as fresh, fresh.transaction():
                for source in filter(Path.exists, (self.path, self._original)):
                    with closing(sqlite3.connect(source)) as db:
                        _copy_readable(db, fresh)
            _replace(damaged, self._original)
            _replace(self._original, self._draft)
            if self.path.exists():
                with closing(Journal(self._original)) as journal:
                    self._copy(journal)
        return damaged

    def _copy(self, journal: Journal) -> None:
        discard(self._draft)
        try:
            with closing(connect(self._draft)) as copy:
                journal.db.backup(copy)
            _replace(self.path, self._draft)
        finally:
            discard(self._draft)


def _contents(journal: Journal) -> set[tuple[str, int]]:
    rows = journal.db.execute("SELECT id, '' FROM exchanges UNION ALL SELECT id, line FROM records")
    return {(id, hash(line)) for id, line in rows}


def damage_in_journal(path: Path) -> str:
    """Return what is wrong with a journal, or "" if all that it holds can be read."""
    if (damage := damage_in(path)) or not path.exists():
        return damage
    with closing(Journal(path, read_only=True)) as journal:
        try:
            journal.version()
            for (id,) in journal.db.execute("SELECT id FROM exchanges"):
                journal.exchange(id)
            lines = (decode(line) for (line,) in journal.db.execute("SELECT line FROM records"))
            return next((f.reason for f in lines if isinstance(f, Unreadable) and not f.newer), "")
        except (msgspec.DecodeError, ValueError, TypeError) as error:
            return str(error)


def _copy_readable(db: sqlite3.Connection, fresh: Journal) -> None:
    edits: dict[str, list[Edit]] = {}
    for id, body in _rows(db, "exchange, body", "edits"):
        with suppress(msgspec.DecodeError, ValueError, TypeError):
            edits.setdefault(id, []).append(msgspec.json.decode(body, type=Edit))
    for (body,) in _rows(db, "body", "exchanges"):
        with suppress(msgspec.DecodeError, ValueError, TypeError):
            exchange = msgspec.json.decode(body, type=Exchange)
            whole = with_edits(exchange, edits.get(exchange.id, []))
            # The backup's copy is better than one that has lost edits.
            held = fresh.exchange(exchange.id)
            if held is None or len(held.edits) <= len(whole.edits):
                fresh.put_exchange(whole)
    for key, line in _rows(db, "key, line", "records"):
        record = decode(line) if isinstance(line, bytes) and isinstance(key, str) else None
        if record and not isinstance(record, Unreadable):
            fresh.add_records([KeyedRecord(key, record)])
    tables = fresh.db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
    for table in {name for (name,) in tables} - _REBUILT_TABLES:
        for row in _rows(db, "*", table):
            with suppress(sqlite3.IntegrityError, sqlite3.OperationalError):
                fresh.db.execute(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", row)


def _rows(db: sqlite3.Connection, columns: str, table: str) -> Iterator[Any]:
    """Yield a table's readable rows, reading from each end as far as the damage."""
    found = {}
    for order in ("ASC", "DESC"):
        try:
            query = f"SELECT rowid, {columns} FROM {table} ORDER BY rowid {order}"
            for rowid, *row in db.execute(query):
                found[rowid] = row
            break
        except UnicodeDecodeError:
            continue
        except sqlite3.Error as error:
            if not (is_damage(error) or str(error).startswith("no such")):
                raise
    return (found[rowid] for rowid in sorted(found) if found[rowid][0] is not None)


def _replace(path: Path, new: Path) -> None:
    """Move a database with its log. The log of the old one would corrupt the new."""
    for suffix in ("-shm", "-wal"):
        beside(path, suffix).unlink(missing_ok=True)
    new.replace(path)
    with suppress(FileNotFoundError):
        beside(new, "-wal").replace(beside(path, "-wal"))
