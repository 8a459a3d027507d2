"""Opening SQLite files, durable and disposable."""

import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from gitmem.locks import file_lock

IN_LIST = "IN (SELECT value FROM json_each(?))"
"""SQL that tests for membership of a list of any length. Its parameter comes from `as_list`."""

_BUSY_SECONDS = 60
_DAMAGE = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}
_NO_SHARED_MEMORY = {
    *(sqlite3.SQLITE_IOERR_SHMMAP, sqlite3.SQLITE_IOERR_SHMLOCK, sqlite3.SQLITE_PROTOCOL)
}
_CANNOT_WRITE = {
    *(sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
}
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
    with file_lock(beside(path, ".lock")):
        if not path.exists():
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        # Only a new file is switched to WAL, since an old one may have left it for good reason.
        switch = [] if path.stat().st_size else ["journal_mode = WAL"]
        try:
            db = _open(path, "", *switch)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode not in _NO_SHARED_MEMORY:
                raise
            # Some network mounts cannot share memory. An exclusive connection needs none.
            _open(path, "", "locking_mode = EXCLUSIVE", "journal_mode = DELETE").close()
            db = _open(path, "")
    db.execute("PRAGMA secure_delete = ON")
    return db


def connect_read_only(path: Path) -> sqlite3.Connection:
    """Open a database that exists, even where nothing can be written, and refuse every write."""
    try:
        # With mode=ro, SQLite would leave its WAL files behind.
        return _open(path, "mode=rw", "query_only = ON")
    except sqlite3.OperationalError as error:
        if not cannot_write(error):
            raise
    # SQLite cannot make the files through which processes share a database, so none has it open.
    log = beside(path, "-wal")
    if log.exists() and log.stat().st_size:  # A killed process left changes there.
        return _open(path, "mode=ro&vfs=unix-none", "locking_mode = EXCLUSIVE")
    return _open(path, "mode=ro&immutable=1")


def _open(path: Path, options: str, *pragmas: str) -> sqlite3.Connection:
    """Connect and read once, since SQLite opens a file only when it is first used."""
    uri = f"{path.absolute().as_uri()}?{options}"
    db = sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS, isolation_level=None)
    try:
        for pragma in pragmas:
            db.execute(f"PRAGMA {pragma}")
        schema_version(db)
    except BaseException:
        db.close()
        raise
    return db


def in_memory(original: sqlite3.Connection | None = None) -> sqlite3.Connection:
    """Return a database that is kept nowhere: a copy of another, or an empty one."""
    db = sqlite3.connect(":memory:", isolation_level=None)
    if original:
        original.backup(db)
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
    """Open a disposable database, and start it afresh if it is damaged or its schema differs.

    Where it cannot be written, return a copy in memory.
    """
    try:
        db = connect(path)
        db.execute("PRAGMA synchronous = NORMAL")
        if schema_version(db) == 0:
            with transaction(db):
                if schema_version(db) == 0:
                    run_script(db, f"{schema};\nPRAGMA user_version = {_stamp(schema)}")
        if schema_version(db) == _stamp(schema):
            return db
        db.close()
    except (OSError, sqlite3.DatabaseError, UnicodeDecodeError) as error:
        if cannot_write(error):
            return read_cache(path, schema, copy=True)
        if isinstance(error, sqlite3.Error) and not is_damage(error):
            raise
    discard(path)
    return open_cache(path, schema)


def read_cache(path: Path, schema: str, *, copy: bool = False) -> sqlite3.Connection:
    """Open a disposable database read-only, or a `copy` in memory. One of no use reads as empty."""
    with suppress(OSError, sqlite3.Error), closing(connect_read_only(path)) as stored:
        if schema_version(stored) == _stamp(schema):
            return in_memory(stored) if copy else connect_read_only(path)
    db = in_memory()
    run_script(db, schema)
    return db


def discard(path: Path) -> None:
    """Delete a database. No one can open it while only some of its files are gone."""
    with file_lock(beside(path, ".lock")):
        for suffix in ("", "-wal", "-shm"):
            beside(path, suffix).unlink(missing_ok=True)


def beside(path: Path, suffix: str) -> Path:
    """Return one of a database's other files, such as its log."""
    return path.with_name(path.name + suffix)


def is_damage(error: sqlite3.Error) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in _DAMAGE or str(error).startswith(_DAMAGE_MESSAGES)


def cannot_write(error: Exception) -> bool:
    """Return whether an error is that of a disk which is read-only or full."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return isinstance(error, OSError) or code in _CANNOT_WRITE


def damage_in(path: Path) -> str:
    """Return what SQLite's integrity check finds wrong, or "" if nothing."""
    if not path.exists():
        return ""
    try:
        with closing(connect_read_only(path)) as db:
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


def column(db: sqlite3.Connection, query: str, *values: object) -> list[Any]:
    """Return the first value of each row that a query gives."""
    return [row[0] for row in db.execute(query, values)]


def as_list(values: Iterable[int] | Iterable[str]) -> str:
    """Return the values as one parameter, for `IN_LIST`."""
    return msgspec.json.encode(list(values)).decode()


def schema_version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _stamp(schema: str) -> int:
    return zlib.crc32(schema.encode()) >> 1 or 1
