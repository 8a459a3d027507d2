"""What has been worked out about the code, cached on disk. A failure here is never an error."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from gitmem.database import column, discard, in_memory, is_damage, open_cache

# A changed schema empties the cache: raise the number when outlines or matching change in code.
_SCHEMA = "CREATE TABLE answers (key BLOB PRIMARY KEY, stamp BLOB, value BLOB) /* rules 4 */"

T = TypeVar("T")


class HistoryCache:
    """Results by key. A `stamp` names what else one depends on, and only the latest is kept."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self._db = open_cache(path, _SCHEMA)
        except (OSError, sqlite3.Error):
            self._keep_in_memory()
        # Waiting for the disk would be a twentieth of a first lookup, to protect only a cache.
        self._db.execute("PRAGMA synchronous = OFF")

    def get(self, key: str, shape: type[T], stamp: str = "") -> T | None:
        query = "SELECT value FROM answers WHERE key = ? AND stamp = ?"
        for value in self._execute(query, key, stamp):
            with suppress(msgspec.DecodeError, UnicodeError):
                return msgspec.msgpack.decode(value, type=shape)
        return None

    def put(self, key: str, value: object, stamp: str = "") -> None:
        with suppress(UnicodeError):  # A path that is not UTF-8.
            encoded = msgspec.msgpack.encode(value)
            self._execute("REPLACE INTO answers VALUES (?, ?, ?)", key, stamp, encoded)

    def cached(self, key: str, shape: type[T], compute: Callable[[], T], stamp: str = "") -> T:
        """Return a stored result, or else compute and store it."""
        found = self.get(key, shape, stamp)
        if found is None:
            found = compute()
            self.put(key, found, stamp)
        return found

    def close(self) -> None:
        self._db.close()

    def _execute(self, query: str, key: str, stamp: str, *values: bytes) -> list[Any]:
        """Run a query. After an error, stop using the file, and delete it if it is damaged."""
        try:
            return column(self._db, query, _bytes(key), _bytes(stamp), *values)
        except sqlite3.Error as error:
            self.close()
            self._keep_in_memory()
            if is_damage(error):
                with suppress(OSError):
                    discard(self._path)
            return []

    def _keep_in_memory(self) -> None:
        self._db = in_memory()
        self._db.execute(_SCHEMA)


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
