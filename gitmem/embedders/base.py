"""The interface of a model that turns text into vectors."""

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
        """Return a row for each text: of unit length, or zero if no word of it is known."""


def identity_of(name: str, weights: Path) -> str:
    """Return an embedder's identity, which changes when its weights file does."""
    status = weights.stat()
    return f"{name}@{status.st_size:x}-{int(status.st_mtime):x}"


def name_in(identity: str) -> str:
    """Return the name of the model that has this identity."""
    return identity.rpartition("@")[0]
