"""What has been worked out about the code, cached on disk. A failure here is never an error."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from gitmem.database import column, discard, in_memory, is_damage, open_cache

# A changed schema empties the cache: raise the number when outlines or matching change in code.
_SCHEMA = "CREATE TABLE answers (key BLOB PRIMARY KEY, value BLOB NOT NULL) /* rules 4 */"

T = TypeVar("T")


class HistoryCache:
    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self._db = open_cache(path, _SCHEMA)
        except (OSError, sqlite3.Error):
            self._keep_in_memory()
        # Waiting for the disk would be a twentieth of a first lookup, to protect only a cache.
        self._db.execute("PRAGMA synchronous = OFF")

    def get(self, key: str, shape: type[T]) -> T | None:
        for value in self._execute("SELECT value FROM answers WHERE key = ?", key):
            with suppress(msgspec.DecodeError, UnicodeError):
                return msgspec.msgpack.decode(value, type=shape)
        return None

    def put(self, key: str, value: object) -> None:
        with suppress(UnicodeError):  # A path that is not UTF-8.
            self._execute("REPLACE INTO answers VALUES (?, ?)", key, msgspec.msgpack.encode(value))

    def cached(self, key: str, shape: type[T], compute: Callable[[], T]) -> T:
        """Return a result that depends only on what the key names, such as a commit."""
        found = self.get(key, shape)
        if found is None:
            found = compute()
            self.put(key, found)
        return found

    def close(self) -> None:
        self._db.close()

    def _execute(self, query: str, key: str, *values: bytes) -> list[Any]:
        """Run a query. After an error, stop using the file, and delete it if it is damaged."""
        try:
            return column(self._db, query, key.encode(errors="surrogateescape"), *values)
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
