"""The database of requests to models: their cost and their failures. It holds no text."""

import sqlite3
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

from msgspec import Struct

from gitmem.config import Settings
from gitmem.database import connect, run_script, transaction
from gitmem.model import iso_time
from gitmem.reader.models.choice import is_configured
from gitmem.reader.models.provider import Reply

FILE_NAME = "distill.db"

_SCHEMA = """
CREATE TABLE IF NOT EXISTS requests (
    day TEXT NOT NULL, provider TEXT NOT NULL,
    input_tokens INTEGER NOT NULL DEFAULT 0, output_tokens INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX IF NOT EXISTS requests_by_day ON requests (day);
CREATE TABLE IF NOT EXISTS failures (
    id TEXT, provider TEXT, count INTEGER NOT NULL, PRIMARY KEY (id, provider)
);
CREATE TABLE IF NOT EXISTS pauses (provider TEXT PRIMARY KEY, until REAL NOT NULL);
CREATE TABLE IF NOT EXISTS choice (provider TEXT PRIMARY KEY, since REAL NOT NULL)
"""
_MAX_TOKENS = 10**9
_DAILY_TOKENS = 500_000


class ModelUsage(Struct, frozen=True):
    requests: int
    input_tokens: int
    output_tokens: int

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


def daily_tokens(settings: Settings) -> int:
    """Return how many tokens the background worker may use in a day."""
    return int(settings.number("loci.distillDailyTokens", _DAILY_TOKENS))


class Ledger:
    def __init__(self, state_dir: Path) -> None:
        self._db = connect(state_dir / FILE_NAME)
        with transaction(self._db):
            run_script(self._db, _SCHEMA)

    def close(self) -> None:
        self._db.close()

    def add_request(self, provider: str, estimate: int) -> int:
        """Count a request before it is made, with an estimate of its tokens, and return its id."""
        query = "INSERT INTO requests (day, provider, input_tokens) VALUES (?, ?, ?)"
        return self._db.execute(query, (_today(), provider, estimate)).lastrowid or 0

    def note_tokens(self, request: int, reply: Reply) -> None:
        """Replace the estimate, if the provider says what was used."""
        if reply.input_tokens > 0:
            tokens = (min(abs(n), _MAX_TOKENS) for n in (reply.input_tokens, reply.output_tokens))
            query = "UPDATE requests SET input_tokens = ?, output_tokens = ? WHERE rowid = ?"
            self._db.execute(query, (*tokens, request))

    def refund(self, request: int) -> None:
        self._db.execute("DELETE FROM requests WHERE rowid = ?", (request,))

    def usage(self, *, today: bool) -> ModelUsage:
        query = "SELECT count(*), total(input_tokens), total(output_tokens) FROM requests"
        row = self._db.execute(f"{query} WHERE day >= ?", (_today() if today else "",)).fetchone()
        return ModelUsage(*map(int, row))

    def failures(self, provider: str) -> Counter[str]:
        query = "SELECT id, count FROM failures WHERE provider = ?"
        return Counter(dict(self._db.execute(query, (provider,))))

    def note_failure(self, id: str, provider: str) -> None:
        # SQLite before 3.35 needs the columns of the conflict.
        query = """
            INSERT INTO failures VALUES (?, ?, 1)
            ON CONFLICT (id, provider) DO UPDATE SET count = count + 1
        """
        self._db.execute(query, (id, provider))

    def clear_failures(self, id: str | None = None) -> None:
        """Forget the failures of one session, or of all, and end any pause."""
        self._db.execute("DELETE FROM failures WHERE id = coalesce(?, id)", (id,))
        if id is None:
            self._db.execute("DELETE FROM pauses")

    def pause(self, provider: str, seconds: float) -> None:
        self._db.execute("REPLACE INTO pauses VALUES (?, ?)", (provider, time.time() + seconds))

    def paused(self) -> set[str]:
        """Return the providers whose usage limits were reached a short while ago."""
        rows = self._db.execute("SELECT provider FROM pauses WHERE until > ?", (time.time(),))
        return {provider for (provider,) in rows}

    def chosen_since(self, provider: str) -> float:
        """Record the provider in use, and return the time at which it was chosen."""
        with transaction(self._db):
            self._db.execute("DELETE FROM choice WHERE provider != ?", (provider,))
            self._db.execute("INSERT OR IGNORE INTO choice VALUES (?, ?)", (provider, time.time()))
            return float(self._db.execute("SELECT since FROM choice").fetchone()[0])


class ReaderStatus(Struct, frozen=True, kw_only=True):
    distiller: str
    tokens_today: int
    daily_tokens: int
    """The ceiling for the background worker."""
    is_paused: bool
    """True for a while after a usage limit was reached."""


def reader_status(settings: Settings, state_dir: Path) -> ReaderStatus | None:
    """Return which model reads and what it has used today, or None if none is chosen."""
    if not is_configured(settings):
        return None
    tokens, is_paused = 0, False
    # `status` must work where nothing can be written, and `doctor` tells of damage.
    with suppress(sqlite3.Error, OSError), closing(Ledger(state_dir)) as ledger:
        tokens, is_paused = ledger.usage(today=True).tokens, bool(ledger.paused())
    return ReaderStatus(
        distiller=settings.text("loci.distiller"),
        tokens_today=tokens,
        daily_tokens=daily_tokens(settings),
        is_paused=is_paused,
    )


def _today() -> str:
    return iso_time(time.time())[:10]
