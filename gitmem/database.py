"""Opening SQLite files, durable and disposable."""

import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from gitmem.locks import file_lock

IN_LIST = "IN (SELECT value FROM json_each(?))"
"""SQL that tests for membership of a list of any length. Its parameter comes from `as_list`."""

_BUSY_SECONDS = 60
_DAMAGE = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}
# Damage that SQLite, or Python's module for it, reports as a general error.
_DAMAGE_MESSAGES = (
    *("unsupported file format", "invalid fts5 file format", "vtable constructor failed"),
    "Could not decode to UTF-8",
)


def connect(path: Path) -> sqlite3.Connection:
    """Open a database that only its owner can read. In WAL mode, writers never block readers."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # Racing switches to WAL fail at once instead of waiting. And closing a descriptor of a file
    # drops this process's SQLite locks on it, so only a new file is opened by hand.
    with file_lock(_lock_of(path)):
        if not path.exists():
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        db = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)
        try:
            db.execute("PRAGMA journal_mode = WAL")
        except BaseException:
            db.close()
            raise
    db.execute("PRAGMA secure_delete = ON")
    return db


def connect_read_only(path: Path) -> sqlite3.Connection:
    """Open a database that exists, and refuse every write to it."""
    # With mode=ro, SQLite would leave its WAL files behind.
    uri = f"{path.as_uri()}?mode=rw"
    db = sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS, isolation_level=None)
    db.execute("PRAGMA query_only = ON")
    return db


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """Write atomically. Inside another transaction, this joins it."""
    if db.in_transaction:
        yield
        return
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def run_script(db: sqlite3.Connection, script: str) -> None:
    """Run statements inside the caller's transaction, which `executescript` would end."""
    for statement in script.split(";\n"):
        db.execute(statement)


def open_cache(path: Path, schema: str) -> sqlite3.Connection:
    """Open a disposable database, and start it afresh if it is damaged or its schema differs."""
    try:
        db = _with_schema(path, schema)
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        if isinstance(error, sqlite3.Error) and not is_damage(error):
            raise
        db = None
    if db is None:
        discard(path)
        return open_cache(path, schema)
    return db


def discard(path: Path) -> None:
    """Delete a database. No one can open it while only some of its files are gone."""
    with file_lock(_lock_of(path)):
        for suffix in ("", "-wal", "-shm"):
            path.with_name(path.name + suffix).unlink(missing_ok=True)


def is_damage(error: sqlite3.Error) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in _DAMAGE or str(error).startswith(_DAMAGE_MESSAGES)


def damage_in(path: Path) -> str:
    """Return what SQLite's integrity check finds wrong, or "" if nothing."""
    try:
        with closing(connect(path)) as db:
            verdict = str(db.execute("PRAGMA integrity_check(1)").fetchone()[0])
    except UnicodeDecodeError:
        return "malformed database schema"
    except sqlite3.Error as error:
        if not is_damage(error):
            raise
        return str(error)
    return "" if verdict == "ok" else verdict.splitlines()[-1]


def compact(db: sqlite3.Connection) -> bool:
    """Write a database anew, so that no page keeps old bytes. Return as `empty_log` does."""
    db.execute("VACUUM")
    return empty_log(db)


def empty_log(db: sqlite3.Connection) -> bool:
    """Empty the write-ahead log, which holds old pages. Return False if a reader prevents it."""
    is_busy, _, _ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    return not is_busy


def as_list(values: Iterable[int] | Iterable[str]) -> str:
    """Return the values as one parameter, for `IN_LIST`."""
    return msgspec.json.encode(list(values)).decode()


def schema_version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def has_schema(path: Path, schema: str) -> bool:
    """Return whether `open_cache` would take a database as it is."""
    try:
        with closing(connect_read_only(path)) as db:
            return schema_version(db) == _stamp(schema)
    except sqlite3.Error:
        return False


def _stamp(schema: str) -> int:
    return zlib.crc32(schema.encode()) >> 1 or 1


def _lock_of(path: Path) -> Path:
    return path.with_name(path.name + ".lock")


def _with_schema(path: Path, schema: str) -> sqlite3.Connection | None:
    stamp = _stamp(schema)
    db = connect(path)
    db.execute("PRAGMA synchronous = NORMAL")
    if schema_version(db) == 0:
        with transaction(db):
            if schema_version(db) == 0:
                run_script(db, schema)
                db.execute(f"PRAGMA user_version = {stamp}")
    if schema_version(db) != stamp:
        db.close()
        return None
    return db
