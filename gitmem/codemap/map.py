"""The code map's database: each file's definitions, uses and imports.

Files are parsed once and kept by blob id, so that branches and worktrees share the work.
docs/search.md says what the map holds.
"""

import re
import sqlite3
import weakref
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from typing import TYPE_CHECKING, Literal, NamedTuple

import msgspec
from msgspec import Struct

from gitmem.codemap.files import Files, Roles, says_generated
from gitmem.database import IN_LIST, as_list, column, open_cache, transaction
from gitmem.languages.registry import language_for
from gitmem.model import Progress, Symbol, valid_utf8
from gitmem.text.file_roles import Role
from gitmem.text.words import QueryTerms, dotted, indexable, own_name, query_terms, spelling
from gitmem.workspace import Workspace

if TYPE_CHECKING:
    from gitmem.languages.survey import Survey

# How search results are weighed: by the file's role, and by where a word matched (in the name, its
# container, the signature or the comment). These are judgements, not measurements.
_RANKS = {"words": "bm25(words, 6, 1, 1, 2)", "bodies": "bm25(bodies)"}
_ROLE_WEIGHTS: dict[str, float] = {"source": 1, "config": 0.7, "docs": 0.6, "test": 0.5}
_OTHER_ROLE_WEIGHT = 0.3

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

# One connection's view of the map: the files that are checked out, and their symbols.
_CHECKOUT = """PRAGMA temp_store = MEMORY;
CREATE TEMP TABLE files (path TEXT PRIMARY KEY, source INTEGER) WITHOUT ROWID;
CREATE INDEX temp.files_by_source ON files (source);
CREATE TEMP VIEW definitions AS SELECT * FROM symbols JOIN files USING (source)"""
_CHECK_OUT_FILES = """INSERT INTO files
SELECT given.key, number FROM json_each(?) AS given JOIN sources ON sources.key = given.value"""
_SOURCES = "FROM files JOIN sources ON number = source"
_COLUMNS = "number, path, name, kind, signature, start_line, end_line"
_USES = "FROM uses JOIN files USING (source) WHERE name = ?"

# Limits on the time and the space that the map takes.
_BATCH = 100
_MAX_SCORED = 2000
_MAX_SIGNATURE_LINES = 12
_MIN_SPARE_VERSIONS = 500
_MAX_COMMENT_BYTES = 400
_MAX_BODY_BYTES = 8000
_DOCSTRING = re.compile(rb'(?:[^:]|:(?!\n))*+:\n\s*[ru]?"""(.*?)(?:"""|\Z)', re.DOTALL)


class Definition(Struct, frozen=True):
    path: str
    name: str
    kind: str
    signature: str
    start_line: int
    end_line: int
    role: Role


class MappedFile(NamedTuple):
    role: Role
    lines: int


class CodeMap:
    """A map of the working tree as it is now. Creating one parses the files that changed."""

    def __init__(self, workspace: Workspace) -> None:
        self.db = open_cache(workspace.cache_dir / "map.db", SCHEMA)
        self.close = weakref.finalize(self, self.db.close)
        self.tree = Files(workspace.repo)
        roles = Roles(workspace, self.tree.paths)
        paths = [path for path in self.tree.paths if not roles.is_excluded(path)]
        keys = {
            path: f"{language.stamp} {self.tree.blob(path)}"
            for path in paths
            if (language := language_for(path))
        }
        _update(self.db, self.tree, {key: path for path, key in keys.items()}, workspace.progress)
        self.db.executescript(_CHECKOUT)
        self.db.execute(_CHECK_OUT_FILES, (msgspec.json.encode(keys).decode(),))
        rows = self.db.execute(f"SELECT path, lines, generated {_SOURCES}")
        parsed = {path: facts for path, *facts in rows}
        self.files: dict[str, MappedFile] = {}
        for path in paths:
            lines, generated = parsed.get(path, (0, False))
            self.files[path] = MappedFile(roles.of(path, generated), lines)

    def find(self, query: str, limit: int = 10) -> list[Definition]:
        """Return the definitions of a name or, if there are none, the best for its words."""
        if (named := self.named(query)) or not (terms := query_terms(query)).words:
            return named[:limit]
        scores = self.scores("words", terms)
        scored = [(scores[number] * role_weight(d), d) for number, d in self.numbered(scores)]
        scored.sort(key=lambda pair: (-pair[0], pair[1].path, pair[1].start_line))
        return [definition for _, definition in scored[:limit]]

    def named(self, name: str) -> list[Definition]:
        """Return the definitions of a name: as it is spelt if any, or else in any style."""
        name = valid_utf8(name).strip()
        qualified = dotted(name)
        rows = self._where("spelling IN (?, ?)", spelling(own_name(qualified)), spelling(name))
        found = [d for _, d in rows if spelling(d.name).endswith(spelling(name))]
        exact = [d for d in found if f".{d.name}".endswith((f".{qualified}", f".{name}"))]
        exact += [d for d in found if d.kind == "element" and f"#{own_name(d.name)}" == name]
        return sorted(exact or found, key=lambda d: (-role_weight(d), d.path, d.start_line))

    def scores(self, table: Literal["words", "bodies"], terms: QueryTerms) -> dict[int, float]:
        """Return the best BM25 scores by symbol number: of names and comments, or of bodies."""
        rank = _RANKS[table]
        best = f"SELECT rowid AS hit, -{rank} AS score FROM {table}(?) ORDER BY score DESC LIMIT ?"
        query = f"SELECT hit, score FROM ({best}) CROSS JOIN definitions ON number = hit"
        phrases = " OR ".join(f'"{phrase}"' for phrase in terms.words + terms.pairs)
        return dict(self.db.execute(query, (phrases, _MAX_SCORED)))

    def quoting(self, text: str) -> set[int]:
        """Return the numbers of the symbols whose bodies hold all of a text's words in a row."""
        phrase = indexable(text).replace('"', " ")
        query = "SELECT rowid FROM bodies(?) LIMIT ?"
        return set(column(self.db, query, f'"{phrase}"', _MAX_SCORED))

    def numbered(self, numbers: Iterable[int]) -> list[tuple[int, Definition]]:
        """Return the row number and the definition of the symbols in these rows of the map."""
        return self._where(f"number {IN_LIST}", as_list(numbers))

    def count_namesakes(self, name: str) -> int:
        """Return how many definitions have an unqualified name."""
        query = "SELECT path FROM definitions WHERE spelling = ? AND own_name = ?"
        return len(column(self.db, query, spelling(name), name))

    def outline(self, path: str) -> list[Definition]:
        """Return a file's definitions, in source order."""
        return [d for _, d in self._where("path = ?", path)] if path in self.files else []

    def references(self, name: str) -> dict[str, list[int]]:
        """Return the lines that use an unqualified name, by path."""
        rows = self.db.execute(f"SELECT path, lines {_USES}", (valid_utf8(name),))
        return {path: msgspec.json.decode(lines, type=list[int]) for path, lines in rows}

    def users(self, name: str) -> set[str]:
        """Return the files that use an unqualified name."""
        return set(column(self.db, f"SELECT path {_USES}", valid_utf8(name)))

    def imports(self) -> dict[str, list[str]]:
        """Return what each file imports, as it is written there."""
        rows = self.db.execute(f"SELECT path, imports {_SOURCES}")
        return {path: msgspec.json.decode(imports, type=list[str]) for path, imports in rows}

    def _where(self, condition: str, *values: str) -> list[tuple[int, Definition]]:
        """Return the number and the definition of each symbol that meets an SQL condition."""
        query = f"SELECT {_COLUMNS} FROM definitions WHERE {condition} ORDER BY number"
        return [
            (number, Definition(path, name, kind, signature, start, end, self.files[path].role))
            for number, path, name, kind, signature, start, end in self.db.execute(query, values)
        ]


def role_weight(definition: Definition) -> float:
    return _ROLE_WEIGHTS.get(definition.role, _OTHER_ROLE_WEIGHT)


def _update(db: sqlite3.Connection, tree: Files, paths: dict[str, str], progress: Progress) -> None:
    """Parse the files that the map does not have yet. `paths` gives a file for each key."""
    known = set(column(db, "SELECT key FROM sources"))
    if missing := [key for key in paths if key not in known]:
        from gitmem.languages.survey import survey

        with closing(progress(missing, "Mapping code")) as keys:
            surveys = ((key, survey(paths[key], tree.content(paths[key]))) for key in keys)
            # In batches, so that an interrupted run keeps its work and another never waits long.
            while batch := list(islice(surveys, _BATCH)):
                with transaction(db):
                    for key, found in batch:
                        _save(db, key, found)
        _prune(db, paths)


def _save(db: sqlite3.Connection, key: str, found: "Survey") -> None:
    lines = found.content.split(b"\n")[:-1]
    added = db.execute(
        "INSERT OR IGNORE INTO sources VALUES (NULL, ?, ?, ?, ?)",
        (key, len(lines), says_generated(found.content), msgspec.json.encode(found.imports)),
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
    names = symbol.name, own, spelling(own)
    row = source, *names, symbol.kind, symbol.signature, symbol.start_line, symbol.end_line
    number = db.execute("INSERT INTO symbols VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", row).lastrowid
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
    opening = lines[start : min(start + _MAX_SIGNATURE_LINES, symbol.end_line)]
    docstring = _DOCSTRING.match(b"\n".join(opening))
    text = docstring[1] if docstring else b"\n".join(lines[symbol.lead_line - 1 : start])
    return text[:_MAX_COMMENT_BYTES].decode(errors="ignore")


def _prune(db: sqlite3.Connection, in_use: Collection[str]) -> None:
    """Delete old versions of files, but keep enough for the next change of branch."""
    query = f"SELECT number FROM sources WHERE NOT key {IN_LIST} ORDER BY number"
    spare = column(db, query, as_list(in_use))
    allowed = max(len(in_use), _MIN_SPARE_VERSIONS)
    if len(spare) <= allowed:
        return
    oldest = (as_list(spare[: len(spare) - allowed // 2]),)
    with transaction(db):
        symbols = f"SELECT number FROM symbols WHERE source {IN_LIST}"
        for table in ("words", "bodies", "vectors"):
            db.execute(f"DELETE FROM {table} WHERE rowid IN ({symbols})", oldest)
        for table, field in (("symbols", "source"), ("uses", "source"), ("sources", "number")):
            db.execute(f"DELETE FROM {table} WHERE {field} {IN_LIST}", oldest)
