"""Finding the memories nearest in meaning. A memory is as near as its nearest passage."""

import sqlite3
from collections.abc import Collection
from pathlib import Path

import numpy as np

from gitmem.cache import vectors
from gitmem.cache.ann import Graph, as_matrix, quantised
from gitmem.cache.filters import Filters
from gitmem.database import IN_LIST, as_list
from gitmem.embedders.base import Vectors

_PASSAGES_PER_MEMORY = 8
_WIDEST_SEARCH = 30_000
_BATCH = 2000


def nearest(
    db: sqlite3.Connection, folder: Path, query: Vectors, count: int, filters: Filters
) -> dict[int, float]:
    """The cosines of the `count` nearest memories that pass the filters, by number."""
    found = _through_graph(db, folder, query, count, filters)
    if found is None:
        condition, values = filters.where()
        passing = f"number IN (SELECT number FROM memories WHERE {condition})" if values else "1"
        found = _compare(db, query, passing, values)
    return {number: found[number] for number in sorted(found, key=lambda n: -found[n])[:count]}


def cosines(db: sqlite3.Connection, query: Vectors, numbers: Collection[int]) -> dict[int, float]:
    return _compare(db, query, f"number {IN_LIST}", [as_list(numbers)])


def _through_graph(
    db: sqlite3.Connection, folder: Path, query: Vectors, count: int, filters: Filters
) -> dict[int, float] | None:
    """None if there is no sound graph, or if it leads to too few that pass the filters."""
    now = vectors.state(db)
    if not now.graph or not vectors.graph_is_intact(now, folder):
        return None
    condition, values = filters.where()
    passes = "1"
    if values:
        few = vectors.MOST_COMPARED // _PASSAGES_PER_MEMORY
        rows = db.execute(f"SELECT number FROM memories WHERE {condition} LIMIT {few}", values)
        if len(numbers := [number for (number,) in rows]) < few:
            return cosines(db, query, numbers)
        passes = f"EXISTS (SELECT 1 FROM memories WHERE number = vectors.number AND {condition})"
    graph = Graph.open(folder / now.graph)
    if graph is None:
        vectors.retire_graph(db)
        return None
    width = count * _PASSAGES_PER_MEMORY
    while width <= _WIDEST_SEARCH:
        keys = graph.nearest(quantised(query[None])[0], width)
        found = _compare(db, query, f"key {IN_LIST} AND {passes}", [as_list(keys), *values])
        if len(found) >= count:
            later = _compare(db, query, f"key > {now.graph_to} AND {passes}", values)
            return found | {n: cosine for n, cosine in later.items() if cosine > found.get(n, -1)}
        width *= 3
    return None


def _compare(
    db: sqlite3.Connection, query: Vectors, condition: str, values: list[str]
) -> dict[int, float]:
    best: dict[int, float] = {}
    rows = db.execute(f"SELECT number, vector FROM vectors WHERE {condition}", values)
    while batch := rows.fetchmany(_BATCH):
        numbers, blobs = zip(*batch, strict=True)
        matrix = as_matrix(blobs).astype(np.float32)
        # Unlike the @ operator, einsum leaves the BLAS threads asleep.
        lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
        closeness = np.einsum("ij,j->i", matrix, query) / lengths
        for number, cosine in zip(numbers, closeness.tolist(), strict=True):
            if cosine > best.get(number, -1):
                best[number] = cosine
    return best
