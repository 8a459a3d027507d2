"""OpenCode's database, of either major version. It also holds logins, which we cannot read."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

_READABLE = frozenset(
    {"sqlite_master", "session", "message", "part", "session_v2", "session_message"}
)
_WAIT_SECONDS = 1

# A session's own time lags behind a reply that is being written.
_STAMPS = {
    "session": """
        SELECT id, time_updated, (
            SELECT m.time_updated || ':' ||
                (SELECT total(time_updated) FROM part WHERE message_id = m.id)
            FROM message m WHERE session_id = s.id ORDER BY time_created DESC, id DESC LIMIT 1
        ) FROM session s ORDER BY time_created""",
    "session_v2": """
        SELECT id, time_updated, (
            SELECT seq || ':' || time_updated
            FROM session_message WHERE session_id = s.id ORDER BY seq DESC LIMIT 1
        ) FROM session_v2 s ORDER BY time_created""",
}
_MESSAGES = {
    "session": """
        SELECT time_created, id, '', time_created, CAST(data AS BLOB) FROM message
        WHERE session_id = ? AND (time_created, id) >= (?, ?) ORDER BY time_created, id""",
    "session_v2": """
        SELECT seq, id, type, time_created, CAST(data AS BLOB) FROM session_message
        WHERE session_id = ? AND (seq, id) >= (?, ?) ORDER BY seq""",
}


class Store:
    def __init__(self, path: str) -> None:
        escaped = path.replace("%", "%25").replace("?", "%3F").replace("#", "%23")
        # With no log there is no writer, and even a read-only connection would leave one behind.
        is_live = os.path.exists(f"{os.path.realpath(path)}-wal")
        uri = f"file:{escaped}?mode=ro{'' if is_live else '&immutable=1'}"
        self._db = sqlite3.connect(uri, uri=True, timeout=_WAIT_SECONDS)
        self._db.set_authorizer(_authorize)

    def close(self) -> None:
        self._db.close()

    def query(self, sql: str, *parameters: object) -> sqlite3.Cursor:
        return self._db.execute(sql, parameters)

    def session_tables(self) -> list[str]:
        """Oldest version first. An upgrade leaves stale rows in the old table."""
        present = {name for (name,) in self.query("SELECT name FROM sqlite_master")}
        return [table for table in _STAMPS if table in present]

    def session(self, id: str) -> tuple[str, str, str | None] | None:
        """A session's table, its folder and, for a subagent, its parent."""
        for table in reversed(self.session_tables()):
            for row in self.query(f"SELECT directory, parent_id FROM {table} WHERE id = ?", id):
                return table, row[0], row[1]
        return None

    def messages(self, table: str, session: str, start: tuple[int, str]) -> Iterator[Any]:
        """Rows of rank, id, type, time and JSON. Version 1 has the type in the JSON."""
        return self.query(_MESSAGES[table], session, *start)

    def parts(self, message: str) -> list[bytes]:
        sql = "SELECT CAST(data AS BLOB) FROM part WHERE message_id = ? ORDER BY id"
        return [data for (data,) in self.query(sql, message)]


def stamps(path: str) -> dict[str, str]:
    found: dict[str, str] = {}
    with closing(Store(path)) as store:
        for table in store.session_tables():
            found |= {id: f"{own}:{latest}" for id, own, latest in store.query(_STAMPS[table])}
    return found


def first_folder(path: str, id: str) -> str | None:
    with suppress(sqlite3.Error), closing(Store(path)) as store:
        if session := store.session(id):
            return session[1]
    return None


def _authorize(action: int, table: str | None, *details: str | None) -> int:
    reads_transcript = action == sqlite3.SQLITE_READ and table in _READABLE
    allowed = reads_transcript or action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_FUNCTION)
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY
