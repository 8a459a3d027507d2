"""Asking the code map. docs/search.md says what it holds."""

import weakref
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from gitmem.codemap import store
from gitmem.codemap.files import Files
from gitmem.codemap.roles import Role, Roles
from gitmem.database import open_cache
from gitmem.model import valid_utf8
from gitmem.text.words import dotted, own_name, query_terms, spelling
from gitmem.workspace import Workspace

_WORTH: dict[str, float] = {"source": 1, "config": 0.7, "docs": 0.6, "test": 0.5}
_LEAST_WORTH = 0.3
_COLUMNS = "source, symbols.name, kind, symbols.signature, start_line, end_line"
_MOST_SCORED = 2000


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
    """The working tree as it is when this is made. Making it parses whatever has changed."""

    def __init__(self, workspace: Workspace) -> None:
        self.db = open_cache(workspace.cache_dir / "map.db", store.SCHEMA)
        self.close = weakref.finalize(self, self.db.close)
        self.tree = Files(workspace.repo)
        roles = Roles(workspace, self.tree.paths)
        paths = [path for path in self.tree.paths if not roles.is_excluded(path)]
        sources = store.update(self.db, self.tree, paths, workspace.progress)
        self.files: dict[str, MappedFile] = {}
        for path in paths:
            number, lines, says_generated = sources.get(path, (None, 0, False))
            self.files[path] = MappedFile(roles.of(path, says_generated), number, lines)

    def find(self, query: str, limit: int = 10) -> list[Definition]:
        """The definitions of a name or, if it names none, those that best fit its words."""
        return (self.named(query) or self.matching(query))[:limit]

    def named(self, name: str) -> list[Definition]:
        """Definitions whose name ends so: spelt exactly if there are any, else in any style."""
        name = valid_utf8(name).strip()
        qualified = dotted(name)
        query = f"SELECT {_COLUMNS} FROM symbols WHERE spelling IN (?, ?)"
        rows = self.db.execute(query, (spelling(own_name(qualified)), spelling(name)))
        found = [d for d in self._definitions(rows) if spelling(d.name).endswith(spelling(name))]
        exact = [d for d in found if f".{d.name}".endswith((f".{qualified}", f".{name}"))]
        return sorted(exact or found, key=lambda d: (-_worth(d), d.path, d.start_line))

    def matching(self, query: str) -> list[Definition]:
        """By the words of names, signatures and comments. Source comes before its tests."""
        terms = query_terms(query)
        if not terms.words:
            return []
        rows = self.db.execute(
            f"SELECT {_COLUMNS}, -bm25(words, 6, 1, 1, 2) AS score FROM words(?) "
            "JOIN symbols ON number = words.rowid ORDER BY score DESC LIMIT ?",
            (" OR ".join(f'"{phrase}"' for phrase in terms.words + terms.pairs), _MOST_SCORED),
        )
        scored = [(row[-1] * _worth(d), d) for row in rows for d in self._definitions([row])]
        scored.sort(key=lambda pair: (-pair[0], pair[1].path, pair[1].start_line))
        return [definition for _, definition in scored]

    def outline(self, path: str) -> list[Definition]:
        """A file's definitions, in source order."""
        query = f"SELECT {_COLUMNS} FROM symbols WHERE source = ? ORDER BY number"
        rows = self.db.execute(query, (self.files[path].source,)) if path in self.files else ()
        return [definition for definition in self._definitions(rows) if definition.path == path]

    def references(self, name: str) -> dict[str, list[int]]:
        """The lines that use an unqualified name, by path."""
        rows = self.db.execute("SELECT source, lines FROM uses WHERE name = ?", (valid_utf8(name),))
        return {
            path: msgspec.json.decode(lines, type=list[int])
            for source, lines in rows
            for path in self.paths_of(source)
        }

    def users(self, name: str) -> set[str]:
        """The files that use an unqualified name."""
        rows = self.db.execute("SELECT source FROM uses WHERE name = ?", (valid_utf8(name),))
        return {path for (source,) in rows for path in self.paths_of(source)}

    def imports(self) -> dict[str, list[str]]:
        """What each file imports, as it is written there."""
        return {
            path: msgspec.json.decode(imports, type=list[str])
            for source, imports in self.db.execute("SELECT number, imports FROM sources")
            for path in self.paths_of(source)
        }

    def paths_of(self, source: int) -> list[str]:
        """The files that have this content; none for a version that is not checked out."""
        return self._paths.get(source, [])

    @cached_property
    def _paths(self) -> dict[int | None, list[str]]:
        paths: dict[int | None, list[str]] = {}
        for path, file in self.files.items():
            paths.setdefault(file.source, []).append(path)
        return paths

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


def _worth(definition: Definition) -> float:
    return _WORTH.get(definition.role, _LEAST_WORTH)
