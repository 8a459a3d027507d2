"""Opening an agent's SQLite database without changing it or seeing its logins."""

import os
import sqlite3
from collections.abc import Callable, Collection
from contextlib import closing

from gitmem.harnesses.base import Session

_WAIT_SECONDS = 1


def open_read_only(path: str, tables: Collection[str]) -> closing[sqlite3.Connection]:
    """Open a database on which SQLite refuses everything but reading the given tables."""

    def authorize(action: int, table: str | None, *details: str | None) -> int:
        may_read = action == sqlite3.SQLITE_READ and table in (*tables, "sqlite_master")
        allowed = may_read or action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_FUNCTION)
        return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY

    escaped = path.replace("%", "%25").replace("?", "%3F").replace("#", "%23")
    # With no log there is no writer, and even a read-only connection would leave one behind.
    is_live = any(os.path.exists(os.path.realpath(path) + log) for log in ("-wal", "-journal"))
    uri = f"file:{escaped}?mode=ro{'' if is_live else '&immutable=1'}"
    db = sqlite3.connect(uri, uri=True, timeout=_WAIT_SECONDS)
    db.set_authorizer(authorize)
    return closing(db)


def database_sessions(path: str, stamps: Callable[[str], dict[str, str]]) -> list[Session]:
    """Return a session `PATH#ID` for each id and stamp that `stamps` finds in a database.

    A database that cannot be read gives one session with no id. Reading that fails in the same way,
    at a point where the user is told why.
    """
    try:
        found = stamps(path) if os.path.isfile(path) else {}
    except sqlite3.Error:
        return [Session(path, "unreadable")]
    return [Session(f"{path}#{id}", stamp) for id, stamp in found.items()]


def path_and_id(location: str, stamps: Callable[[str], object]) -> tuple[str, str]:
    """Return the database and the id of a session that `database_sessions` gave."""
    if os.path.isfile(location):
        stamps(location)  # Raises the error that kept its sessions from being listed.
        return location, ""
    path, _, id = location.rpartition("#")
    return path, id
