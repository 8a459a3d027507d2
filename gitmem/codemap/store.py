"""The surveys of file contents, kept by blob id so that branches and worktrees share them."""

import re
import sqlite3
import zlib
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import msgspec

from gitmem.codemap.files import Files
from gitmem.codemap.roles import says_generated
from gitmem.database import IN_LIST, as_list, transaction
from gitmem.languages.outline import normalised
from gitmem.languages.registry import Language, language_for
from gitmem.languages.survey import Survey, survey
from gitmem.model import Progress, Symbol
from gitmem.text.words import indexable, own_name, spelling

# Raise the revision when the same file should give other rows.
SCHEMA = """-- revision 2
CREATE TABLE sources (
    number INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE, lines INTEGER NOT NULL,
    generated INTEGER NOT NULL, imports BLOB NOT NULL
);
CREATE TABLE symbols (
    number INTEGER PRIMARY KEY, source INTEGER NOT NULL, name TEXT NOT NULL, own_name TEXT NOT NULL,
    spelling TEXT NOT NULL, kind TEXT NOT NULL, signature TEXT NOT NULL,
    start_line INTEGER NOT NULL, end_line INTEGER NOT NULL
);
CREATE INDEX symbols_by_source ON symbols (source);
CREATE INDEX symbols_by_spelling ON symbols (spelling);
CREATE VIRTUAL TABLE words USING fts5(
    name, holder, signature, comment, tokenize = 'porter unicode61 remove_diacritics 2'
);
CREATE TABLE uses (
    name TEXT, source INTEGER, lines TEXT NOT NULL, PRIMARY KEY (name, source)
) WITHOUT ROWID"""

_BATCH = 100
_FEWEST_SPARE = 500
_MOST_COMMENT_BYTES = 400
_DOCSTRING = re.compile(rb'(?:[^:]|:(?!\n))*+:\n\s*[ru]?"""(.*?)(?:"""|\Z)', re.DOTALL)


class Source(NamedTuple):
    number: int
    lines: int
    says_generated: bool


def update(
    db: sqlite3.Connection, files: Files, paths: Sequence[str], progress: Progress
) -> dict[str, Source]:
    """Survey what is new among the files that have a grammar, and return them all by path."""
    keys = {
        path: f"{_stamp(language)} {files.blob(path)}"
        for path in paths
        if (language := language_for(path))
    }
    known = _sources(db)
    if missing := {key: path for path, key in keys.items() if key not in known}:
        # In batches, so that an interrupted run keeps its work and another never waits long.
        batch: list[tuple[str, bytes, Survey]] = []
        with progress(list(missing.items()), "Mapping code") as items:
            for key, path in items:
                content = files.content(path)
                batch.append((key, content, survey(path, content)))
                if len(batch) == _BATCH:
                    _save(db, batch)
                    batch.clear()
        _save(db, batch)
        known = _sources(db)
        wanted = set(keys.values())
        _prune(db, sorted(s.number for key, s in known.items() if key not in wanted), len(wanted))
    return {path: known[key] for path, key in keys.items() if key in known}


@cache
def _stamp(language: Language) -> str:
    return f"{language.stamp}-{zlib.crc32(language.uses.encode()):08x}"


def _sources(db: sqlite3.Connection) -> dict[str, Source]:
    rows = db.execute("SELECT key, number, lines, generated FROM sources")
    return {key: Source(number, lines, bool(generated)) for key, number, lines, generated in rows}


def _save(db: sqlite3.Connection, batch: list[tuple[str, bytes, Survey]]) -> None:
    with transaction(db):
        for key, content, found in batch:
            lines = normalised(content).split(b"\n")[:-1] if content else []
            added = db.execute(
                "INSERT OR IGNORE INTO sources VALUES (NULL, ?, ?, ?, ?)",
                (key, len(lines), says_generated(content), msgspec.json.encode(found.imports)),
            )
            if added.rowcount:
                source = added.lastrowid
                for symbol in found.symbols:
                    _save_symbol(db, source, symbol, lines)
                db.executemany(
                    "INSERT INTO uses VALUES (?, ?, ?)",
                    ((name, source, as_list(rows)) for name, rows in found.references.items()),
                )


def _save_symbol(
    db: sqlite3.Connection, source: int | None, symbol: Symbol, lines: list[bytes]
) -> None:
    own = symbol.signature if symbol.kind == "section" else own_name(symbol.name)
    number = db.execute(
        "INSERT INTO symbols VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(source, symbol.name, own, spelling(own), symbol.kind, symbol.signature),
            *(symbol.start_line, symbol.end_line),
        ),
    ).lastrowid
    texts = own, symbol.name.removesuffix(own), symbol.signature, _comment(symbol, lines)
    db.execute(
        "INSERT INTO words (rowid, name, holder, signature, comment) VALUES (?, ?, ?, ?, ?)",
        (number, *map(indexable, texts)),
    )


def _comment(symbol: Symbol, lines: list[bytes]) -> str:
    """The start of the comments above it, or of its docstring."""
    start = symbol.start_line - 1
    text = b"\n".join(lines[symbol.lead_line - 1 : start])
    if docstring := _DOCSTRING.match(b"\n".join(lines[start : min(start + 12, symbol.end_line)])):
        text = docstring[1]
    return text[:_MOST_COMMENT_BYTES].decode(errors="ignore")


def _prune(db: sqlite3.Connection, spare: list[int], in_use: int) -> None:
    """Keep about as many other versions as there are files, for the next change of branch."""
    allowed = max(in_use, _FEWEST_SPARE)
    if len(spare) <= allowed:
        return
    oldest = (as_list(spare[: len(spare) - allowed // 2]),)
    with transaction(db):
        symbols = f"SELECT number FROM symbols WHERE source {IN_LIST}"
        db.execute(f"DELETE FROM words WHERE rowid IN ({symbols})", oldest)
        for table, column in (("symbols", "source"), ("uses", "source"), ("sources", "number")):
            db.execute(f"DELETE FROM {table} WHERE {column} {IN_LIST}", oldest)
