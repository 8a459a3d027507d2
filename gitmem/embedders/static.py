"""Static models in the model2vec layout: a text's vector is the mean of its tokens' vectors."""

import mmap
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import model2vec_rs
import msgspec
import numpy as np
from numpy.typing import NDArray

from gitmem.embedders.base import Vectors, identity_of

_TABLE_NAMES = ("embeddings", "embedding.weight")
_TRANSFORMER_TABLE = "embeddings.word_embeddings.weight"
_DIMENSIONS = 256
_SMOOTHING = 1e-4
_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "I64": "<i8", "I32": "<i4", "I8": "i1"}


class StaticEmbedder:
    # The model2vec package takes 200 ms to import and copies the table; its Rust core does neither.
    def __init__(self, name: str, folder: Path) -> None:
        tensors = _map_tensors(folder / "model.safetensors")
        table = _static_table(tensors)
        if table is None:
            raise ValueError("it is not a static model")
        weights, mapping = tensors.get("weights"), tensors.get("mapping")
        self._model = model2vec_rs.StaticModel.from_arrays(
            (folder / "tokenizer.json").read_text(encoding="utf-8-sig"),
            np.require(table, np.float32, "A"),
            normalize=True,
            weights=None if weights is None else weights.astype(np.float32),
            token_mapping=None if mapping is None else mapping.astype(np.int64),
            max_length=None,
        )
        self.identity = identity_of(name, folder / "model.safetensors")
        self.dimensions = self._model.dim

    def embed(self, texts: Sequence[str]) -> Vectors:
        vectors = np.empty((len(texts), self.dimensions), np.float32)
        for row, text in enumerate(texts):  # A batch would start a pool of threads.
            vectors[row] = self._model.encode(text.encode(errors="replace").decode())
        return vectors


def load(name: str, folder: Path) -> StaticEmbedder:
    return StaticEmbedder(name, folder)


def install(download: Callable[[str], Path], folder: Path) -> None:
    """Fill `folder` with a static model. A transformer is made into one."""
    from safetensors.numpy import save_file

    download("tokenizer.json").rename(folder / "tokenizer.json")
    weights = download("model.safetensors")
    tensors = _map_tensors(weights)
    if _static_table(tensors) is not None:
        weights.rename(folder / "model.safetensors")
        return
    tables = [table for name, table in tensors.items() if name.endswith(_TRANSFORMER_TABLE)]
    if not tables:
        raise ValueError("it has no table of token vectors")
    save_file({"embeddings": _made_static(tables[0])}, folder / "model.safetensors")
    (folder / "config.json").write_text('{"model_type": "model2vec", "normalize": true}\n')


def _made_static(tokens: NDArray[Any]) -> Vectors:
    """Centre a transformer's token table, keep its main components, and favour rare tokens."""
    centred = tokens.astype(np.float32) - tokens.mean(axis=0, dtype=np.float32)
    _, components = np.linalg.eigh(centred.T @ centred)
    reduced = centred @ components[:, ::-1][:, :_DIMENSIONS]
    # Vocabularies are in order of frequency, so Zipf's law estimates it from the position.
    frequency = 1 / np.arange(2, len(tokens) + 2)
    rarity = _SMOOTHING / (_SMOOTHING + frequency / frequency.sum())
    return np.ascontiguousarray(reduced * rarity[:, None], np.float32)


def _static_table(tensors: dict[str, NDArray[Any]]) -> NDArray[Any] | None:
    return next((tensors[name] for name in _TABLE_NAMES if name in tensors), None)


def _map_tensors(path: Path) -> dict[str, NDArray[Any]]:
    """Views into a safetensors file, which that library would read whole."""
    with path.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    start = 8 + int.from_bytes(data[:8], "little")
    tensors = {}
    for name, entry in msgspec.json.decode(data[8:start]).items():
        if entry.get("dtype") in _TYPES:
            first, end = entry["data_offsets"]
            raw = memoryview(data)[start + first : start + end]
            tensors[name] = np.frombuffer(raw, _TYPES[entry["dtype"]]).reshape(entry["shape"])
    return tensors
