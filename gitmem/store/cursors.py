"""The journal's bookkeeping for capture: how far each transcript has been read."""

import os
import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple


class Cursor(NamedTuple):
    folder: str
    """Where the session began."""
    stamp: str = ""
    """The transcript's stamp when it was last read to the end."""
    position: str = ""
    skipped: int = 0
    exchanges: int = 0
    deferred: bool = False
    """Left out by `init --no-import`: hooks pass it over until it changes."""


class Cursors:
    """Paths are stored as bytes, since they need not be UTF-8."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def of(self, harness: str) -> dict[str, Cursor]:
        rows = self._db.execute(
            "SELECT location, folder, stamp, cursor, skipped, exchanges, deferred"
            " FROM transcripts WHERE harness = ?",
            (harness,),
        )
        return {
            os.fsdecode(location): Cursor(os.fsdecode(folder), *rest)
            for location, folder, *rest in rows
        }

    def save(self, harness: str, location: str, cursor: Cursor) -> None:
        self._db.execute(
            "INSERT OR REPLACE INTO transcripts VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (harness, os.fsencode(location), os.fsencode(cursor.folder), *cursor[1:]),
        )

    def worktrees(self) -> list[Path]:
        """Every working tree seen so far: sessions outlive the worktrees that they ran in."""
        rows = self._db.execute("SELECT path FROM worktrees")
        return [Path(os.fsdecode(path)) for (path,) in rows]

    def add_worktrees(self, paths: Iterable[Path]) -> None:
        rows = [(os.fsencode(path),) for path in paths]
        self._db.executemany("INSERT OR IGNORE INTO worktrees VALUES (?)", rows)
