"""The code map's database: each file's definitions, uses and imports.

Files are parsed once and kept by blob id, so that branches and worktrees share the work.
docs/search.md says what the map holds.
"""

import re
import sqlite3
import weakref
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from gitmem.codemap.files import Files, Roles, says_generated
from gitmem.database import IN_LIST, as_list, column, open_cache, transaction
from gitmem.languages.outline import normalised
from gitmem.languages.registry import Language, language_for
from gitmem.languages.survey import Survey, survey
from gitmem.model import Progress, Symbol, valid_utf8
from gitmem.text.file_roles import Role
from gitmem.text.words import QueryTerms, dotted, indexable, own_name, query_terms, spelling
from gitmem.workspace import Workspace

# How search results are weighed: by the file's role, and by where a word matched (in the name, its
# container, the signature or the comment). These are judgements, not measurements.
_COLUMN_WEIGHTS = "6, 1, 1, 2"
_ROLE_WEIGHTS: dict[str, float] = {"source": 1, "config": 0.7, "docs": 0.6, "test": 0.5}
_OTHER_ROLE_WEIGHT = 0.3
_COLUMNS = "source, symbols.name, kind, symbols.signature, start_line, end_line"


# Raise the revision when the same file should give other rows.
SCHEMA = """-- revision 3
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
CREATE VIRTUAL TABLE bodies USING fts5(body, tokenize = 'porter unicode61 remove_diacritics 2');
CREATE TABLE vectors (number INTEGER PRIMARY KEY, model TEXT NOT NULL, vector BLOB NOT NULL);
CREATE TABLE uses (
    name TEXT, source INTEGER, lines TEXT NOT NULL, PRIMARY KEY (name, source)
) WITHOUT ROWID"""

# Limits on the time and the space that the map takes.
_BATCH = 100
_MAX_SCORED = 2000
_MAX_SIGNATURE_LINES = 12
_MIN_SPARE_VERSIONS = 500
_MAX_COMMENT_BYTES = 400
_MAX_BODY_BYTES = 8000
_DOCSTRING = re.compile(rb'(?:[^:]|:(?!\n))*+:\n\s*[ru]?"""(.*?)(?:"""|\Z)', re.DOTALL)


class Definition(Struct, frozen=True, kw_only=True):
    path: str
    name: str
    kind: str
    signature: str
    start_line: int
    end_line: int
    role: Role


class MappedFile(NamedTuple):
    role: Role
    source: int | None
    """The number of its survey; None if it has no grammar."""
    lines: int


class CodeMap:
    """A map of the working tree as it is now. Creating one parses the files that changed."""

    def __init__(self, workspace: Workspace) -> None:
        self.db = open_cache(workspace.cache_dir / "map.db", SCHEMA)
        self.close = weakref.finalize(self, self.db.close)
        self.tree = Files(workspace.repo)
        roles = Roles(workspace, self.tree.paths)
        paths = [path for path in self.tree.paths if not roles.is_excluded(path)]
        sources = _update(self.db, self.tree, paths, workspace.progress)
        self.files: dict[str, MappedFile] = {}
        for path in paths:
            number, lines, says_generated = sources.get(path, (None, 0, False))
            self.files[path] = MappedFile(roles.of(path, says_generated), number, lines)

    def find(self, query: str, limit: int = 10) -> list[Definition]:
        """Return the definitions of a name or, if there are none, the best for its words."""
        if (named := self.named(query)) or not (terms := query_terms(query)).words:
            return named[:limit]
        scores = self.name_scores(terms)
        scored = [(scores[number] * role_weight(d), d) for number, d in self.numbered(scores)]
        scored.sort(key=lambda pair: (-pair[0], pair[1].path, pair[1].start_line))
        return [definition for _, definition in scored[:limit]]

    def named(self, name: str) -> list[Definition]:
        """Return the definitions of a name: as it is spelt if any, or else in any style."""
        name = valid_utf8(name).strip()
        qualified = dotted(name)
        query = f"SELECT {_COLUMNS} FROM symbols WHERE spelling IN (?, ?)"
        rows = self.db.execute(query, (spelling(own_name(qualified)), spelling(name)))
        found = [d for d in self._definitions(rows) if spelling(d.name).endswith(spelling(name))]
        exact = [d for d in found if f".{d.name}".endswith((f".{qualified}", f".{name}"))]
        exact += [d for d in found if d.kind == "element" and f"#{own_name(d.name)}" == name]
        return sorted(exact or found, key=lambda d: (-role_weight(d), d.path, d.start_line))

    def name_scores(self, terms: QueryTerms) -> dict[int, float]:
        """Return the BM25 of the best names, signatures and comments, by symbol number."""
        return self._scores(f"bm25(words, {_COLUMN_WEIGHTS})", "words", terms)

    def body_scores(self, terms: QueryTerms) -> dict[int, float]:
        """Return the BM25 of the best bodies, by symbol number."""
        return self._scores("bm25(bodies)", "bodies", terms)

    def quoting(self, text: str) -> set[int]:
        """Return the numbers of the symbols whose bodies hold all of a text's words in a row."""
        phrase = indexable(text).replace('"', " ")
        query = "SELECT rowid FROM bodies(?) LIMIT ?"
        return set(column(self.db, query, f'"{phrase}"', _MAX_SCORED))

    def numbered(self, numbers: Iterable[int]) -> list[tuple[int, Definition]]:
        """Return the row number and the definition of the symbols in these rows of the map."""
        query = f"SELECT {_COLUMNS}, number FROM symbols WHERE number {IN_LIST}"
        rows = self.db.execute(query, (as_list(numbers),))
        return [(row[-1], d) for row in rows for d in self._definitions([row])]

    def symbol_numbers(self) -> set[int]:
        """Return the numbers of the symbols that are checked out."""
        sources = as_list(source for source in self._paths if source is not None)
        return set(column(self.db, f"SELECT number FROM symbols WHERE source {IN_LIST}", sources))

    def count_namesakes(self, name: str) -> int:
        """Return how many definitions have an unqualified name."""
        query = "SELECT source FROM symbols WHERE spelling = ? AND own_name = ?"
        rows = self.db.execute(query, (spelling(name), name))
        return sum(len(self.paths_of(source)) for (source,) in rows)

    def outline(self, path: str) -> list[Definition]:
        """Return a file's definitions, in source order."""
        query = f"SELECT {_COLUMNS} FROM symbols WHERE source = ? ORDER BY number"
        rows = self.db.execute(query, (self.files[path].source,)) if path in self.files else ()
        return [definition for definition in self._definitions(rows) if definition.path == path]

    def references(self, name: str) -> dict[str, list[int]]:
        """Return the lines that use an unqualified name, by path."""
        rows = self.db.execute("SELECT source, lines FROM uses WHERE name = ?", (valid_utf8(name),))
        return {
            path: msgspec.json.decode(lines, type=list[int])
            for source, lines in rows
            for path in self.paths_of(source)
        }

    def users(self, name: str) -> set[str]:
        """Return the files that use an unqualified name."""
        rows = self.db.execute("SELECT source FROM uses WHERE name = ?", (valid_utf8(name),))
        return {path for (source,) in rows for path in self.paths_of(source)}

    def imports(self) -> dict[str, list[str]]:
        """Return what each file imports, as it is written there."""
        return {
            path: msgspec.json.decode(imports, type=list[str])
            for source, imports in self.db.execute("SELECT number, imports FROM sources")
            for path in self.paths_of(source)
        }

    def paths_of(self, source: int) -> list[str]:
        """Return the files that have this content; none if it is not checked out."""
        return self._paths.get(source, [])

    @cached_property
    def _paths(self) -> dict[int | None, list[str]]:
        paths: dict[int | None, list[str]] = {}
        for path, file in self.files.items():
            paths.setdefault(file.source, []).append(path)
        return paths

    def _scores(self, rank: str, table: str, terms: QueryTerms) -> dict[int, float]:
        query = f"SELECT rowid, -{rank} AS score FROM {table}(?) ORDER BY score DESC LIMIT ?"
        phrases = " OR ".join(f'"{phrase}"' for phrase in terms.words + terms.pairs)
        return dict(self.db.execute(query, (phrases, _MAX_SCORED)))

    def _definitions(self, rows: Iterable[Any]) -> Iterator[Definition]:
        for source, name, kind, signature, start_line, end_line, *_ in rows:
            for path in self.paths_of(source):
                yield Definition(
                    path=path,
                    name=name,
                    kind=kind,
                    signature=signature,
                    start_line=start_line,
                    end_line=end_line,
                    role=self.files[path].role,
                )


def role_weight(definition: Definition) -> float:
    return _ROLE_WEIGHTS.get(definition.role, _OTHER_ROLE_WEIGHT)


class _Source(NamedTuple):
    number: int
    lines: int
    says_generated: bool


def _update(
    db: sqlite3.Connection, files: Files, paths: Sequence[str], progress: Progress
) -> dict[str, _Source]:
    """Parse the files that the map does not have yet. Return all files' rows, by path."""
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


def _sources(db: sqlite3.Connection) -> dict[str, _Source]:
    rows = db.execute("SELECT key, number, lines, generated FROM sources")
    return {key: _Source(number, lines, bool(generated)) for key, number, lines, generated in rows}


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
                for symbol, body in zip(found.symbols, _bodies(found.symbols, lines), strict=True):
                    _save_symbol(db, source, symbol, lines, body)
                db.executemany(
                    "INSERT INTO uses VALUES (?, ?, ?)",
                    ((name, source, as_list(rows)) for name, rows in found.references.items()),
                )


def _save_symbol(
    db: sqlite3.Connection, source: int | None, symbol: Symbol, lines: list[bytes], body: str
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
    db.execute("INSERT INTO bodies (rowid, body) VALUES (?, ?)", (number, indexable(body)))


def _bodies(symbols: Sequence[Symbol], lines: list[bytes]) -> Iterator[str]:
    """Yield the text of each symbol, without that of the symbols inside it."""
    # In source order, an inner symbol comes after its holder, and so takes its lines over.
    owners = {
        row: s for s in symbols for row in range(s.lead_line - 1, min(s.end_line, len(lines)))
    }
    for symbol in symbols:
        rows = range(symbol.start_line - 1, symbol.end_line)
        body = b"\n".join(lines[row] for row in rows if owners.get(row) is symbol)
        yield body[:_MAX_BODY_BYTES].decode(errors="ignore")


def _comment(symbol: Symbol, lines: list[bytes]) -> str:
    """Return the start of a symbol's docstring, or of the comments above it."""
    start = symbol.start_line - 1
    text = b"\n".join(lines[symbol.lead_line - 1 : start])
    if docstring := _DOCSTRING.match(
        b"\n".join(lines[start : min(start + _MAX_SIGNATURE_LINES, symbol.end_line)])
    ):
        text = docstring[1]
    return text[:_MAX_COMMENT_BYTES].decode(errors="ignore")


def _prune(db: sqlite3.Connection, spare: list[int], in_use: int) -> None:
    """Delete old versions of files, but keep enough for the next change of branch."""
    allowed = max(in_use, _MIN_SPARE_VERSIONS)
    if len(spare) <= allowed:
        return
    oldest = (as_list(spare[: len(spare) - allowed // 2]),)
    with transaction(db):
        symbols = f"SELECT number FROM symbols WHERE source {IN_LIST}"
        for table in ("words", "bodies", "vectors"):
            db.execute(f"DELETE FROM {table} WHERE rowid IN ({symbols})", oldest)
        for table, field in (("symbols", "source"), ("uses", "source"), ("sources", "number")):
            db.execute(f"DELETE FROM {table} WHERE {field} {IN_LIST}", oldest)
