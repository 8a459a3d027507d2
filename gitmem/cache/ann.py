"""Vectors of one byte a dimension, and the usearch graph that finds their near neighbours."""

from __future__ import annotations

import os
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gitmem.embedders.base import Vectors

if TYPE_CHECKING:
    from numpy.typing import NDArray

_EXPANSION_ADD = 64
# Of the ten nearest among 700,000 vectors, 800 finds 0.96 in 7 ms and 3200 finds 0.985 in 17 ms.
_EXPANSION_SEARCH = 3200
_BLOCK = 1 << 15
_CHECKED_BLOCKS = 256


def quantised(vectors: Vectors) -> NDArray[np.int8]:
    """Return the vectors as bytes. Each is scaled to the whole range, which keeps its cosines."""
    peaks = np.abs(vectors).max(axis=1, keepdims=True)
    return np.asarray(np.rint(vectors * (127 / np.maximum(peaks, 1e-9))), np.int8)


def _as_matrix(blobs: Sequence[bytes]) -> NDArray[np.int8]:
    return np.frombuffer(bytearray().join(blobs), np.int8).reshape(len(blobs), -1)


def cosines(blobs: Sequence[bytes], query: Vectors) -> list[float]:
    """Return the cosine between each stored vector and a query of unit length."""
    matrix = _as_matrix(blobs).astype(np.float32)
    # Unlike the @ operator, einsum leaves the BLAS threads asleep.
    lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
    return list((np.einsum("ij,j->i", matrix, query) / lengths).tolist())


class Graph:
    def __init__(self, dimensions: int) -> None:
        from usearch.index import Index

        # Without the table of keys, mapping a file does not visit every entry.
        options = {"expansion_add": _EXPANSION_ADD, "enable_key_lookups": False}
        self._index = Index(ndim=dimensions, metric="cos", dtype="i8", **options)

    @classmethod
    def open(cls, path: Path, *, writable: bool = False) -> Graph | None:
        """Open a graph. Return None if its file is missing or damaged, which usearch misses."""
        try:
            if path.name != _name_for(path):
                return None
            graph = cls(1)
            (graph._index.load if writable else graph._index.view)(str(path))
        except (ImportError, OSError, RuntimeError, ValueError):
            return None
        return graph

    def __len__(self) -> int:
        return len(self._index)

    def add(self, rows: Sequence[tuple[int, bytes]]) -> None:
        keys, blobs = zip(*rows, strict=True)
        # Threads that race in an empty graph can leave vectors that no search reaches.
        threads = 0 if len(self) else 1
        self._index.add(np.array(keys, np.uint64), _as_matrix(blobs), threads=threads)

    def nearest(self, query: Vectors, count: int) -> list[int]:
        self._index.expansion_search = _EXPANSION_SEARCH
        (vector,) = quantised(query[None])
        keys: list[int] = self._index.search(vector, count, threads=1).keys.tolist()
        return keys

    def save(self, folder: Path) -> Path:
        """Write a new file, named for its checksum. Overwriting a mapped one crashes readers."""
        draft = folder / "vectors-draft"
        draft.touch(0o600)
        try:
            self._index.save(str(draft))
        except RuntimeError as error:
            raise OSError(f"cannot write {draft}: {error}") from error
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        return draft.replace(folder / _name_for(draft))


def _name_for(path: Path) -> str:
    """Return a name for a graph's file, with a checksum of blocks sampled from it.

    Checking the whole file would be too slow for a query.
    """
    size = checksum = path.stat().st_size
    with path.open("rb", buffering=0) as file:
        for end in range(size, 0, -max(_BLOCK, size // _CHECKED_BLOCKS)):
            file.seek(max(0, end - _BLOCK))
            checksum = zlib.crc32(file.read(_BLOCK), checksum & 0xFFFFFFFF)
    return f"vectors-{checksum:08x}.usearch"
