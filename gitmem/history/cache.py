"""The tracker's results, cached on disk. Failing to save one is never an error."""

import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from gitmem.database import is_damage, open_cache, transaction

# A changed schema empties the cache: raise the number when outlines or matching change in code.
_SCHEMA = "CREATE TABLE answers (key BLOB PRIMARY KEY, value BLOB NOT NULL) /* rules 4 */"

T = TypeVar("T")


class HistoryCache:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._unsaved: dict[bytes, bytes] = {}
        self._db: sqlite3.Connection | None = None
        with suppress(OSError, sqlite3.Error):
            self._db = open_cache(path, _SCHEMA)
            # Waiting for the disk would be a twentieth of a first lookup, to protect only a cache.
            self._db.execute("PRAGMA synchronous = OFF")

    def get(self, key: str, shape: type[T]) -> T | None:
        value = self._unsaved.get(_bytes(key)) or self._load(_bytes(key))
        try:
            return msgspec.msgpack.decode(value, type=shape) if value else None
        except (msgspec.DecodeError, UnicodeError):
            return None

    def put(self, key: str, value: object) -> None:
        with suppress(UnicodeError):  # A path that is not UTF-8.
            self._unsaved[_bytes(key)] = msgspec.msgpack.encode(value)

    def save(self) -> None:
        if not (self._db and self._unsaved):
            return
        try:
            with transaction(self._db):
                self._db.executemany("REPLACE INTO answers VALUES (?, ?)", self._unsaved.items())
            self._unsaved.clear()
        except sqlite3.Error as error:
            self._disable(error)

    def close(self) -> None:
        self.save()
        if self._db:
            self._db.close()
            self._db = None

    def _load(self, key: bytes) -> bytes | None:
        if not self._db:
            return None
        try:
            row = self._db.execute("SELECT value FROM answers WHERE key = ?", (key,)).fetchone()
        except sqlite3.Error as error:
            self._disable(error)
            return None
        return row[0] if row else None

    def _disable(self, error: sqlite3.Error) -> None:
        """Stop using the database after an error, and delete it if it is damaged."""
        assert self._db
        self._db.close()
        self._db = None
        if is_damage(error):
            with suppress(OSError):
                self._path.unlink()


def _bytes(key: str) -> bytes:
    return key.encode(errors="surrogateescape")
