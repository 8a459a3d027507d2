"""The keyword index."""

import sqlite3
from collections.abc import Sequence

from gitmem.index import vectors
from gitmem.index.words import indexable
from gitmem.model import Exchange, Memory

SCHEMA = """CREATE VIRTUAL TABLE words USING fts5(
    core, context, code, commits, prompt, reply, tokenize = 'porter unicode61 remove_diacritics 2'
)"""


def put(
    db: sqlite3.Connection,
    number: int,
    memory: Memory,
    exchange: Exchange | None,
    commit_messages: Sequence[str],
) -> None:
    """Index a memory, in place of whatever had its number."""
    fields = (
        memory.exchange_core,
        memory.specific_context,
        " ".join(memory.files_touched + memory.symbols),
        "\n".join(commit_messages),
        "\n".join((exchange.prompt, *exchange.steering, exchange.plan)) if exchange else "",
        "\n".join(exchange.replies + exchange.errors) if exchange else "",
    )
    db.execute("DELETE FROM words WHERE rowid = ?", (number,))
    db.execute(
        "INSERT INTO words (rowid, core, context, code, commits, prompt, reply)"
        " VALUES (?, ?, ?, ?, ?, ?, ?)",
        (number, *map(indexable, fields)),
    )
    vectors.put(db, number, [f"{fields[0]}\n{fields[1]}"])


def drop(db: sqlite3.Connection, number: int) -> None:
    db.execute("DELETE FROM words WHERE rowid = ?", (number,))
    vectors.put(db, number, [])


def scrub(db: sqlite3.Connection) -> None:
    """Erase what dropped memories left behind: FTS5 keeps their terms until it merges."""
    db.execute("INSERT INTO words (words) VALUES ('optimize')")
    vectors.retire_graph(db)
