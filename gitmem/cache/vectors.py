"""Keeping the vectors of memories' passages up to date.

SQLite holds every vector. Once there are many, a usearch graph holds a snapshot of those up to
some key. The few that came later are compared one by one, so a new memory rewrites no file.
"""

import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gitmem.database import transaction
from gitmem.embedders.base import Embedder, name_in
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

_BATCH = 250
_GRAPH_BATCH = 5000
_MOST_DROPPED = 0.2
MOST_COMPARED = 20_000
"""Comparing this many vectors takes 40 ms, and importing usearch takes 70."""


class State(NamedTuple):
    identity: str
    embedded_to: int
    """Every passage up to this key has its vector."""
    graph: str
    """The name of the usearch file; empty if there is none."""
    graph_stamp: str
    graph_to: int
    """The graph holds the vectors up to this key, and may hold some that were dropped since."""


def state(db: sqlite3.Connection) -> State:
    return State(*db.execute("SELECT * FROM vector_state").fetchone())


def put(db: sqlite3.Connection, number: int, passages: Sequence[str]) -> None:
    """Set a memory's passages, for `update` to embed. Those that it had already are kept."""
    wanted = dict.fromkeys(map(valid_utf8, passages))
    held = dict(db.execute("SELECT text, key FROM passages WHERE number = ?", (number,)))
    gone = [(key,) for text, key in held.items() if text not in wanted]
    db.executemany("DELETE FROM passages WHERE key = ?", gone)
    db.executemany("DELETE FROM vectors WHERE key = ?", gone)
    new = [(number, text) for text in wanted if text not in held]
    db.executemany("INSERT INTO passages (number, text) VALUES (?, ?)", new)


def retire_graph(db: sqlite3.Connection) -> None:
    """Have the next `update` delete the graph, and build one from the vectors that are left."""
    db.execute("UPDATE vector_state SET graph_stamp = 'retired'")


def is_current(db: sqlite3.Connection, folder: Path, name: str | None) -> bool:
    """Whether `update` has nothing to do for the model of this name."""
    now = state(db)
    if not graph_is_intact(now, folder):
        return False
    if name is None:
        return True
    return name_in(now.identity) == name and not _waiting(db, 1) and not _graph_is_behind(db, now)


def update(
    db: sqlite3.Connection,
    folder: Path,
    embedder: Embedder | None,
    *,
    wait: float | None = None,
    progress: Progress = no_progress,
) -> None:
    """Embed the new passages, or all of them for another model, and keep the graph close behind."""
    identity = embedder.identity if embedder else state(db).identity
    name = name_in(identity) if embedder else None
    if identity == state(db).identity and is_current(db, folder, name):
        return
    with file_lock(folder / "vectors.lock", wait):
        if embedder and identity != state(db).identity:
            with transaction(db):
                db.execute("DELETE FROM vectors")
                db.execute("UPDATE vector_state SET identity = ?, embedded_to = 0", (identity,))
                _set_graph(db, "", "", 0)
        if not graph_is_intact(state(db), folder):
            _set_graph(db, "", "", 0)
        if embedder:
            with progress(range(0, _waiting(db), _BATCH), "Embedding") as batches:
                for _ in batches:
                    _embed_batch(db, embedder)
            if _graph_is_behind(db, state(db)):
                _extend_graph(db, folder, embedder.dimensions, progress)
        current = state(db).graph
        for path in folder.glob("vectors-*"):
            if path.name != current:
                path.unlink()


def graph_is_intact(now: State, folder: Path) -> bool:
    return now.graph_stamp == (_stamp(folder / now.graph) if now.graph else "")


def _waiting(db: sqlite3.Connection, most: int = -1) -> int:
    query = "SELECT count(*) FROM (SELECT 1 FROM passages WHERE key > ? LIMIT ?)"
    return int(db.execute(query, (state(db).embedded_to, most)).fetchone()[0])


def _embed_batch(db: sqlite3.Connection, embedder: Embedder) -> None:
    from gitmem.cache.ann import quantised

    query = "SELECT key, text FROM passages WHERE key > ? ORDER BY key LIMIT ?"
    texts = dict(db.execute(query, (state(db).embedded_to, _BATCH)))
    if not texts:
        return
    rows = zip(texts, quantised(embedder.embed(list(texts.values()))), strict=True)
    with transaction(db):
        # By SELECT, since a passage may have been dropped while this batch was embedded.
        db.executemany(
            "INSERT INTO vectors SELECT key, number, ? FROM passages WHERE key = ?",
            ((vector.tobytes(), key) for key, vector in rows if vector.any()),
        )
        db.execute("UPDATE vector_state SET embedded_to = ?", (max(texts),))


def _graph_is_behind(db: sqlite3.Connection, now: State) -> bool:
    allowed = MOST_COMPARED // 4 if now.graph else MOST_COMPARED
    outside = "SELECT 1 FROM vectors WHERE key > ? LIMIT 1 OFFSET ?"
    return now.embedded_to - now.graph_to > allowed and bool(
        db.execute(outside, (now.graph_to, allowed)).fetchone()
    )


def _extend_graph(
    db: sqlite3.Connection, folder: Path, dimensions: int, progress: Progress
) -> None:
    from gitmem.cache.ann import Graph

    now = state(db)
    graph = Graph.open(folder / now.graph, writable=True) if now.graph else None
    (live,) = db.execute("SELECT count(*) FROM vectors WHERE key <= ?", (now.graph_to,)).fetchone()
    start = now.graph_to
    if graph is None or live < (1 - _MOST_DROPPED) * len(graph):
        graph, start = Graph.empty(dimensions), 0
    query = "SELECT key, vector FROM vectors WHERE key > ? AND key <= ?"
    with progress(range(start, now.embedded_to, _GRAPH_BATCH), "Linking vectors") as firsts:
        for first in firsts:
            if rows := db.execute(query, (first, first + _GRAPH_BATCH)).fetchall():
                graph.add(rows)
    path = graph.save(folder)
    _set_graph(db, path.name, _stamp(path), now.embedded_to)


def _set_graph(db: sqlite3.Connection, name: str, stamp: str, last_key: int) -> None:
    db.execute(
        "UPDATE vector_state SET graph = ?, graph_stamp = ?, graph_to = ?", (name, stamp, last_key)
    )


def _stamp(path: Path) -> str:
    try:
        status = path.stat()
    except FileNotFoundError:
        return "missing"
    return f"{status.st_size}-{status.st_mtime_ns}"
