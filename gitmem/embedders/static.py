"""Static models in the model2vec layout: a text's vector is the mean of its tokens' vectors."""

from __future__ import annotations

import mmap
import string
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from gitmem.embedders.base import Vectors, identity_of
from gitmem.embedders.tokens import QuickTokenizer
from gitmem.model import valid_utf8
from gitmem.text.words import STOP_WORDS, split_camel_case

if TYPE_CHECKING:
    from model2vec_rs import StaticModel
    from numpy.typing import NDArray

_TABLE_NAMES = ("embeddings", "embedding.weight")
_TRANSFORMER_TABLE = "embeddings.word_embeddings.weight"
_MOST_ONE_BY_ONE = 20
_DIMENSIONS = 256
_SMOOTHING = 1e-3
_NO_PUNCTUATION = str.maketrans(dict.fromkeys(string.punctuation + "—–→’“”", " "))
_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "I64": "<i8", "I32": "<i4", "I8": "i1"}


class StaticEmbedder:
    def __init__(self, name: str, folder: Path) -> None:
        tensors = _map_tensors(folder / "model.safetensors")
        table = _static_table(tensors)
        if table is None:
            raise ValueError("it is not a static model")
        self._table = table
        self._rows = tensors.get("mapping", np.arange(len(table))).astype(np.int64)
        self._weights = tensors.get("weights", np.ones(len(self._rows))).astype(np.float32)
        self._tokenizer_json = (folder / "tokenizer.json").read_text(encoding="utf-8-sig")
        self._tokenizer = QuickTokenizer(self._tokenizer_json)
        if not self._tokenizer.size <= len(self._rows) == len(self._weights):
            raise ValueError("its tokenizer does not fit its weights")
        self.identity = identity_of(name, folder / "model.safetensors")
        self.dimensions = int(table.shape[1])

    def embed(self, texts: Sequence[str]) -> Vectors:
        words = [_content_words(text) for text in texts]
        if len(words) > _MOST_ONE_BY_ONE:
            return self._model.encode(words)
        means = [self._mean(ids) for ids in self._tokenizer.ids(words)]
        return np.array(means, np.float32).reshape(-1, self.dimensions)

    def _mean(self, ids: list[int]) -> Vectors:
        """What model2vec gives, from only the rows that this text needs."""
        total = (self._table[self._rows[ids]] * self._weights[ids, None]).sum(axis=0)
        return np.asarray(total / max(np.linalg.norm(total), 1e-9), np.float32)

    @cached_property
    def _model(self) -> StaticModel:
        """The core of model2vec. It is quick in bulk, but reads the whole table first (100 ms)."""
        from model2vec_rs import StaticModel

        return StaticModel.from_arrays(
            self._tokenizer_json,
            np.require(self._table, np.float32, "A"),
            normalize=True,
            weights=self._weights,
            token_mapping=self._rows,
            max_length=None,
        )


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


def _content_words(text: str) -> str:
    """In a mean, the rest would only make all texts look alike."""
    text = split_camel_case(valid_utf8(text))
    words = text.translate(_NO_PUNCTUATION).split()
    return " ".join(word for word in words if word.lower() not in STOP_WORDS)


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
