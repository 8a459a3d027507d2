"""What the journal alone keeps of a model's reading: how far it got, its quotes and hand-offs."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from gitmem.model import Handoff


class Reading(NamedTuple):
    """How much of an exchange a model has seen."""

    ended_at: float
    paths: frozenset[str]
    """The files in which its work had been committed by then."""

    def covers(self, other: "Reading") -> bool:
        return self.ended_at >= other.ended_at and self.paths >= other.paths


class Quote(NamedTuple):
    """The words of a conversation that support a text by a model."""

    memory: str
    text: str
    exchange: str
    """Where the words were said. It may be another exchange of the memory's session."""
    quote: str


class Readings:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def progress(self) -> dict[str, Reading]:
        """Return what has been read, by exchange."""
        return {
            id: Reading(ended_at, msgspec.json.decode(paths, type=frozenset[str]))
            for id, ended_at, paths in self._db.execute("SELECT * FROM readings")
        }

    def mark_read(self, exchange: str, reading: Reading) -> None:
        row = (exchange, reading.ended_at, msgspec.json.encode(sorted(reading.paths)))
        self._db.execute("REPLACE INTO readings VALUES (?, ?, ?)", row)

    def add_quotes(self, quotes: Iterable[Quote]) -> None:
        self._db.executemany("REPLACE INTO quotes VALUES (?, ?, ?, ?)", quotes)

    def quotes_of(self, memory: str) -> dict[str, Quote]:
        """Return what supports each reason, warning or summary of a memory that was read here."""
        rows = self._db.execute("SELECT * FROM quotes WHERE memory = ?", (memory,))
        return {quote.text: quote for quote in map(Quote._make, rows)}

    def drawn_from(self, exchange: str) -> list[Quote]:
        """Return the texts, in any memory, that rest on what was said in an exchange."""
        rows = self._db.execute("SELECT * FROM quotes WHERE exchange = ?", (exchange,))
        return list(map(Quote._make, rows))

    def handoff(self, session: str, until: float = 0) -> Handoff | None:
        """Return a session's hand-off, if it covers the session up to a time."""
        query = "SELECT body FROM handoffs WHERE session = ? AND until >= ?"
        row = self._db.execute(query, (session, until)).fetchone()
        return msgspec.json.decode(row[0], type=Handoff) if row else None

    def put_handoff(self, session: str, until: float, handoff: Handoff) -> None:
        """Store a hand-off that covers a session up to a time, unless a later one is there."""
        statement = """
            INSERT INTO handoffs VALUES (?, ?, ?) ON CONFLICT (session)
            DO UPDATE SET until = excluded.until, body = excluded.body WHERE excluded.until >= until
        """
        self._db.execute(statement, (session, until, msgspec.json.encode(handoff)))

    def erase(self, id: str) -> None:
        """Remove a memory's quotes and its session's hand-off. Call it before the exchange goes."""
        session = "SELECT session FROM exchanges WHERE id = ?"
        self._db.execute(f"DELETE FROM handoffs WHERE session IN ({session})", (id,))
        self._db.execute("DELETE FROM quotes WHERE ? IN (memory, exchange)", (id,))
        self._db.execute("DELETE FROM readings WHERE exchange = ?", (id,))
