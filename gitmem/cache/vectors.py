"""The vectors of memories' passages: keeping them up to date, and finding the nearest.

SQLite holds every vector. Once there are many, a usearch graph holds a snapshot of those up to
some key. The few that came later are compared one by one, so a new memory rewrites no file.
"""

import sqlite3
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from gitmem.cache.filters import Filters
from gitmem.database import IN_LIST, as_list, column, transaction
from gitmem.embedders.base import Embedder, Vectors, name_in
from gitmem.locks import file_lock
from gitmem.model import Progress, no_progress, valid_utf8

SCHEMA = """CREATE TABLE passages (
    key INTEGER PRIMARY KEY AUTOINCREMENT, number INTEGER NOT NULL, text TEXT NOT NULL
);
CREATE INDEX passages_by_number ON passages (number);
CREATE TABLE vectors (key INTEGER PRIMARY KEY, number INTEGER NOT NULL, vector BLOB NOT NULL);
CREATE INDEX vectors_by_number ON vectors (number);
CREATE TABLE vector_state (
    identity TEXT, embedded_to INTEGER, graph TEXT, graph_stamp TEXT, graph_to INTEGER
);
INSERT INTO vector_state VALUES ('', 0, '', '', 0)"""

# Comparing this many vectors takes 40 ms, and importing usearch takes 70.
_MAX_COMPARED = 20_000
# The graph is built anew once this share of its vectors has been dropped.
_MAX_DROPPED = 0.2
# How many passages to ask the graph for: at first for each memory wanted, and in all.
_PASSAGES_PER_MEMORY = 8
_WIDEST_SEARCH = 30_000
# Batches bound the memory in use, and how long a transaction lasts.
_EMBED_BATCH = 250
_GRAPH_BATCH = 5000
_COMPARE_BATCH = 2000


class VectorState(NamedTuple):
    identity: str
    embedded_to: int
    """Every passage up to this key has its vector."""
    graph: str
    """The name of the usearch file; empty if there is none."""
    graph_stamp: str
    graph_to: int
    """The graph holds the vectors up to this key, and may hold some that were dropped since."""


class VectorIndex:
    """The vectors in a cache's database, and their graph in its folder."""

    def __init__(self, db: sqlite3.Connection, folder: Path) -> None:
        self._db, self._folder = db, folder

    @property
    def state(self) -> VectorState:
        return VectorState(*self._db.execute("SELECT * FROM vector_state").fetchone())

    def put(self, number: int, passages: Sequence[str]) -> None:
        """Set a memory's passages, for `update` to embed. Those that it had already are kept."""
        wanted = dict.fromkeys(map(valid_utf8, passages))
        held = dict(self._db.execute("SELECT text, key FROM passages WHERE number = ?", (number,)))
        # `first_cosines` knows the first passage by its lowest key, so a new first replaces all.
        same_first = min(held, key=held.__getitem__, default=None) == next(iter(wanted), None)
        kept = held.keys() & wanted if same_first else set()
        gone = [(key,) for text, key in held.items() if text not in kept]
        self._db.executemany("DELETE FROM passages WHERE key = ?", gone)
        self._db.executemany("DELETE FROM vectors WHERE key = ?", gone)
        new = [(number, text) for text in wanted if text not in kept]
        self._db.executemany("INSERT INTO passages (number, text) VALUES (?, ?)", new)

    def retire_graph(self) -> None:
        """Have the next `update` delete the graph, and build one from the vectors that are left."""
        self._db.execute("UPDATE vector_state SET graph_stamp = 'retired'")

    def is_current(self, name: str | None) -> bool:
        """Return whether `update` has nothing to do for the model of this name."""
        if name and (name_in(self.state.identity) != name or self._waiting(1) or self._is_behind()):
            return False
        return self._is_intact(self.state)

    def update(
        self, embedder: Embedder | None, progress: Progress = no_progress, wait: float | None = None
    ) -> None:
        """Embed the new passages, or all for another model, and keep the graph close behind."""
        identity = embedder.identity if embedder else self.state.identity
        name = name_in(identity) if embedder else None
        if identity == self.state.identity and self.is_current(name):
            return
        with file_lock(self._folder / "vectors.lock", wait):
            if embedder and identity != self.state.identity:
                with transaction(self._db):
                    self._db.execute("DELETE FROM vectors")
                    statement = "UPDATE vector_state SET identity = ?, embedded_to = 0"
                    self._db.execute(statement, (identity,))
                    self.retire_graph()
            if not self._is_intact(self.state):
                self._set_graph("", "", 0)
            if embedder:
                for _ in progress(range(0, self._waiting(), _EMBED_BATCH), "Embedding"):
                    self._embed_batch(embedder)
                if self._is_behind():
                    self._extend_graph(embedder.dimensions, progress)
            for path in self._folder.glob("vectors-*"):
                if path.name != self.state.graph:
                    path.unlink()

    def nearest(self, query: Vectors, count: int, filters: Filters) -> dict[int, float]:
        """Return the cosines of the `count` nearest memories that pass the filters, by number."""
        found = self._through_graph(query, count, filters)
        if found is None:
            condition, values = filters.where()
            passing = f"number IN (SELECT number FROM memories WHERE {condition})"
            found = self._compare(query, passing if values else "1", *values)
        return {number: found[number] for number in sorted(found, key=lambda n: -found[n])[:count]}

    def cosines(self, query: Vectors, numbers: Collection[int]) -> dict[int, float]:
        """Return how near these memories are to the query. Each is as near as its best passage."""
        return self._compare(query, f"number {IN_LIST}", as_list(numbers))

    def first_cosines(self, query: Vectors, numbers: Collection[int]) -> dict[int, float]:
        """Return how near the first passage of each of these memories is to the query."""
        firsts = f"SELECT min(key) FROM passages WHERE number {IN_LIST} GROUP BY number"
        return self._compare(query, f"key IN ({firsts})", as_list(numbers))

    def sample_cosines(self, query: Vectors, count: int) -> list[float]:
        """Return the cosines of about `count` passages from all over the store; of all if fewer."""
        from gitmem.cache import ann

        ends = "SELECT (SELECT min(key) FROM vectors), (SELECT max(key) FROM vectors)"
        first, last = self._db.execute(ends).fetchone()
        keys = range(first, last + 1, (last - first) // count + 1) if last else ()
        blobs = column(self._db, f"SELECT vector FROM vectors WHERE key {IN_LIST}", as_list(keys))
        return ann.cosines(blobs, query) if blobs else []

    def _set_graph(self, name: str, stamp: str, last_key: int) -> None:
        statement = "UPDATE vector_state SET graph = ?, graph_stamp = ?, graph_to = ?"
        self._db.execute(statement, (name, stamp, last_key))

    def _is_intact(self, state: VectorState) -> bool:
        """Return whether the graph's file is as it was when it was written."""
        return state.graph_stamp == (_stamp(self._folder / state.graph) if state.graph else "")

    def _waiting(self, limit: int = -1) -> int:
        """Return how many passages have no vector yet."""
        query = "SELECT count(*) FROM (SELECT 1 FROM passages WHERE key > ? LIMIT ?)"
        return int(column(self._db, query, self.state.embedded_to, limit)[0])

    def _embed_batch(self, embedder: Embedder) -> None:
        from gitmem.cache.ann import quantised

        query = "SELECT key, text FROM passages WHERE key > ? ORDER BY key LIMIT ?"
        texts = dict(self._db.execute(query, (self.state.embedded_to, _EMBED_BATCH)))
        if not texts:
            return
        rows = zip(texts, quantised(embedder.embed(list(texts.values()))), strict=True)
        with transaction(self._db):
            # By SELECT, since a passage may have been dropped while this batch was embedded.
            self._db.executemany(
                "INSERT INTO vectors SELECT key, number, ? FROM passages WHERE key = ?",
                ((vector.tobytes(), key) for key, vector in rows if vector.any()),
            )
            self._db.execute("UPDATE vector_state SET embedded_to = ?", (max(texts),))

    def _is_behind(self) -> bool:
        """Return whether too many vectors lie outside the graph to compare one by one."""
        now = self.state
        allowed = _MAX_COMPARED // 4 if now.graph else _MAX_COMPARED
        outside = "SELECT 1 FROM vectors WHERE key > ? LIMIT 1 OFFSET ?"
        if now.embedded_to - now.graph_to <= allowed:
            return False
        from importlib.util import find_spec

        # On a Python that has no build of usearch, all vectors are compared one by one.
        return bool(find_spec("usearch") and column(self._db, outside, now.graph_to, allowed))

    def _extend_graph(self, dimensions: int, progress: Progress) -> None:
        from gitmem.cache.ann import Graph

        now = self.state
        graph = Graph.open(self._folder / now.graph, writable=True) if now.graph else None
        start = now.graph_to
        (live,) = column(self._db, "SELECT count(*) FROM vectors WHERE key <= ?", start)
        if graph is None or live < (1 - _MAX_DROPPED) * len(graph):
            graph, start = Graph(dimensions), 0
        query = "SELECT key, vector FROM vectors WHERE key > ? AND key <= ?"
        for first in progress(range(start, now.embedded_to, _GRAPH_BATCH), "Linking vectors"):
            if rows := self._db.execute(query, (first, first + _GRAPH_BATCH)).fetchall():
                graph.add(rows)
        path = graph.save(self._folder)
        self._set_graph(path.name, _stamp(path), now.embedded_to)

    def _through_graph(
        self, query: Vectors, count: int, filters: Filters
    ) -> dict[int, float] | None:
        """Search with the graph. Return None if it is unusable, or finds too few that pass."""
        now = self.state
        if not now.graph or not self._is_intact(now):
            return None
        condition, values = filters.where()
        passes = "1"
        if values:
            few = _MAX_COMPARED // _PASSAGES_PER_MEMORY
            passing = f"SELECT number FROM memories WHERE {condition}"
            if len(numbers := column(self._db, f"{passing} LIMIT {few}", *values)) < few:
                return self.cosines(query, numbers)
            passes = f"EXISTS ({passing} AND number = vectors.number)"
        from gitmem.cache.ann import Graph

        graph = Graph.open(self._folder / now.graph)
        if graph is None:
            self.retire_graph()
            return None
        width = count * _PASSAGES_PER_MEMORY
        while width <= _WIDEST_SEARCH:
            keys = graph.nearest(query, width)
            found = self._compare(query, f"key {IN_LIST} AND {passes}", as_list(keys), *values)
            if len(found) >= count:
                later = self._compare(query, f"key > {now.graph_to} AND {passes}", *values)
                return found | {n: near for n, near in later.items() if near > found.get(n, -1)}
            width *= 3
        return None

    def _compare(self, query: Vectors, condition: str, *values: str) -> dict[int, float]:
        from gitmem.cache import ann

        best: dict[int, float] = {}
        rows = self._db.execute(f"SELECT number, vector FROM vectors WHERE {condition}", values)
        while batch := rows.fetchmany(_COMPARE_BATCH):
            numbers, blobs = zip(*batch, strict=True)
            for number, cosine in zip(numbers, ann.cosines(blobs, query), strict=True):
                if cosine > best.get(number, -1):
                    best[number] = cosine
        return best


def _stamp(path: Path) -> str:
    try:
        status = path.stat()
    except FileNotFoundError:
        return "missing"
    return f"{status.st_size}-{status.st_mtime_ns}"
