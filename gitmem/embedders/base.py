"""The seam for models that turn text into vectors."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Vectors: TypeAlias = "NDArray[np.float32]"


class Embedder(Protocol):
    identity: str
    """`NAME@VERSION`. Vectors can be compared only if their embedders' identities are equal."""
    dimensions: int

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row for each text: of unit length, or all zero if the model knows no word of it."""


def identity_of(name: str, weights: Path) -> str:
    status = weights.stat()
    return f"{name}@{status.st_size:x}-{int(status.st_mtime):x}"


def name_in(identity: str) -> str:
    return identity.rpartition("@")[0]
