"""The journal's account of sharing: what may be copied to the notes, what was, and what is held."""

import sqlite3
import zlib
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

Cause = Literal[
    "unpushed", "uncommitted", "excluded", "encrypted", "confidential",
    "word", "reworded", "edited", "other work", "other turn", "left",
]  # fmt: skip
"""Why something is held. The first five hold a memory, and the others a sentence."""


class Hold(NamedTuple):
    """A memory or a sentence that stays in the journal, and why."""

    id: str
    cause: Cause
    subject: str = ""
    """The commit, file or word that holds it."""
    sentence: str = ""


Copy = tuple[str, int]
"""A line that this clone put in the notes: its key and its checksum."""


class Basis(NamedTuple):
    """What the notes were last cleared against."""

    revision: int
    policy: str
    refs: str


def copy_of(key: str, line: bytes) -> Copy:
    return key, zlib.crc32(line)


class Outbox:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def allow(self, id: str, allowed: bool = True) -> None:
        """Say whether a memory's records may be copied to the notes, once they are cleared."""
        statement = """
            INSERT INTO sharing VALUES (?, ?, '')
            ON CONFLICT (id) DO UPDATE SET allowed = excluded.allowed
        """
        self._db.execute(statement, (id, allowed))

    def allowed(self, id: str) -> bool | None:
        """Return what `allow` was told, or None if it never was."""
        row = self._db.execute("SELECT allowed FROM sharing WHERE id = ?", (id,)).fetchone()
        return bool(row[0]) if row else None

    def await_branch(self, id: str, branch: str) -> None:
        """Hold a memory until a branch is pushed or merged. An empty name ends the wait."""
        self._db.execute("UPDATE sharing SET branch = ? WHERE id = ?", (branch, id))

    def awaited_branches(self) -> dict[str, str]:
        return dict(self._db.execute("SELECT id, branch FROM sharing WHERE branch != ''"))

    def judge(self, id: str, sentence: str, wording: str) -> None:
        """Store the words that may stand in the notes for a sentence. With none, it stays home."""
        self._db.execute("REPLACE INTO verdicts VALUES (?, ?, ?)", (id, sentence, wording))

    def verdicts(self, id: str) -> dict[str, str]:
        return dict(self._db.execute("SELECT sentence, wording FROM verdicts WHERE id = ?", (id,)))

    def copies(self, id: str) -> set[Copy]:
        return set(self._db.execute("SELECT key, checksum FROM copies WHERE id = ?", (id,)))

    def add_copies(self, id: str, copies: Mapping[Copy, str]) -> None:
        """Store copies, each with the commit that it depends on; none once a remote has it."""
        rows = ((id, *copy, commit) for copy, commit in copies.items())
        self._db.executemany("REPLACE INTO copies VALUES (?, ?, ?, ?)", rows)

    def replace(self, id: str, copies: Mapping[Copy, str], holds: Iterable[Hold]) -> None:
        """Store all the copies and holds that a memory now has."""
        for table in ("copies", "holds"):
            self._db.execute(f"DELETE FROM {table} WHERE id = ?", (id,))
        self.add_copies(id, copies)
        self._db.executemany("REPLACE INTO holds VALUES (?, ?, ?, ?)", holds)

    def unsent_commits(self) -> list[tuple[str, str]]:
        """Return each memory that has copies which could be taken back, with their commit."""
        query = "SELECT DISTINCT id, unsent_commit FROM copies WHERE unsent_commit != ''"
        return self._db.execute(query).fetchall()

    def holds(self) -> list[Hold]:
        return list(map(Hold._make, self._db.execute("SELECT * FROM holds")))

    def basis(self) -> Basis | None:
        """Return None until the notes are first cleared."""
        return next(map(Basis._make, self._db.execute("SELECT * FROM published")), None)

    def set_basis(self, basis: Basis) -> None:
        self._db.execute("DELETE FROM published")
        self._db.execute("INSERT INTO published VALUES (?, ?, ?)", basis)

    def erase(self, id: str) -> None:
        for table in ("sharing", "verdicts", "copies", "holds"):
            self._db.execute(f"DELETE FROM {table} WHERE id = ?", (id,))
