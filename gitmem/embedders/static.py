"""Static models in the model2vec layout: a text's vector is the mean of its tokens' vectors.

Many texts go through model2vec, which reads the whole model first. A query cannot wait for that,
so it reads only the rows and the word pieces that it needs. Both give the same vectors.
"""

from __future__ import annotations

import string
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from safetensors import safe_open
from tokenizers import Tokenizer
from tokenizers.models import WordPiece

from gitmem.embedders.base import Vectors, identity_of
from gitmem.model import valid_utf8
from gitmem.text.words import STOP_WORDS, split_camel_case

if TYPE_CHECKING:
    from model2vec import StaticModel
    from numpy.typing import NDArray

_STATIC_TABLES = ("embeddings", "embedding.weight")
_TRANSFORMER_TABLE = "embeddings.word_embeddings.weight"
_NO_PUNCTUATION = str.maketrans(dict.fromkeys(string.punctuation + "—–→’“”", " "))

# The passages of a new memory or two are not worth loading the whole model for.
_MAX_ONE_BY_ONE = 20
# For making a static model of a transformer: the size of potion-base-8M's vectors, and the usual
# constant of smooth inverse frequency weighting.
_DIMENSIONS = 256
_SMOOTHING = 1e-3


class StaticEmbedder:
    def __init__(self, name: str, folder: Path) -> None:
        self._path = folder / "model.safetensors"
        file: Any = safe_open(self._path, "numpy")
        tensors = file.keys()
        self._table_name = next((table for table in _STATIC_TABLES if table in tensors), "")
        if not self._table_name:
            raise ValueError("it is not a static model")
        self._table = file.get_slice(self._table_name)
        row_count, self.dimensions = self._table.get_shape()
        extra = {key: file.get_tensor(key) for key in tensors if key in ("mapping", "weights")}
        self._rows = extra.get("mapping", np.arange(row_count)).astype(np.int64)
        self._weights = extra.get("weights", np.ones(len(self._rows))).astype(np.float32)
        self._tokenizer_json = (folder / "tokenizer.json").read_text(encoding="utf-8-sig")
        self._tokenizer = _QueryTokenizer(self._tokenizer_json)
        if not self._tokenizer.size <= len(self._rows) == len(self._weights):
            raise ValueError("its tokenizer does not fit its weights")
        self.identity = identity_of(name, self._path)

    def embed(self, texts: Sequence[str]) -> Vectors:
        words = [_content_words(text) for text in texts]
        if len(words) > _MAX_ONE_BY_ONE:
            return np.asarray(self._whole_model.encode(words), np.float32)
        means = [self._mean(ids) for ids in self._tokenizer.ids(words)]
        return np.array(means, np.float32).reshape(-1, self.dimensions)

    def _mean(self, token_ids: list[int]) -> Vectors:
        """Return the tokens' weighted mean, of unit length, reading only their rows of the file."""
        rows = [self._table[row : row + 1] for row in self._rows[token_ids].tolist()]
        total = (np.reshape(rows, (-1, self.dimensions)) * self._weights[token_ids, None]).sum(0)
        return np.asarray(total / max(np.linalg.norm(total), 1e-9), np.float32)

    @cached_property
    def _whole_model(self) -> StaticModel:
        from model2vec import StaticModel

        # Opened again, so that the pages which the copy touches are given back.
        with safe_open(self._path, "numpy") as file:
            table = file.get_tensor(self._table_name)
        return StaticModel(
            table,
            Tokenizer.from_str(self._tokenizer_json),
            normalize=True,
            weights=self._weights,
            token_mapping=self._rows,
            max_length=None,
        )


class _QueryTokenizer:
    """A tokenizer that starts quickly: indexing a whole WordPiece vocabulary takes 40 ms."""

    def __init__(self, definition: str) -> None:
        parsed = msgspec.json.decode(definition)
        self._model = model = parsed["model"]
        self.size = len(model["vocab"])
        only_special = all(token["special"] for token in parsed.get("added_tokens", ()))
        self._is_lazy = model.get("type") == "WordPiece" and only_special
        if self._is_lazy:
            parsed |= {"model": model | {"vocab": {}}, "added_tokens": []}
        parsed |= {"padding": None, "truncation": None}
        self._tokenizer = Tokenizer.from_buffer(msgspec.json.encode(parsed))

    def ids(self, texts: list[str]) -> list[list[int]]:
        """Return the token ids of each text, without special and unknown tokens."""
        if self._is_lazy:
            self._tokenizer.model = self._model_for(" ".join(texts))
        unknown = self._model.get("unk_id")
        if token := self._model.get("unk_token"):
            unknown = self._tokenizer.token_to_id(token)
        found = (self._tokenizer.encode(text, add_special_tokens=False).ids for text in texts)
        return [[id for id in ids if id != unknown] for ids in found]

    def _model_for(self, text: str) -> WordPiece:
        """Return a model whose vocabulary holds only the pieces that occur in the text."""
        normalizer, options = self._tokenizer.normalizer, dict(self._model)
        text = (normalizer.normalize_str(text) if normalizer else text) + options["unk_token"]
        prefix, vocabulary = options["continuing_subword_prefix"], options.pop("vocab")
        del options["type"]
        lengths = range(1, max(map(len, vocabulary)) + 1)
        parts = {text[start : start + length] for start in range(len(text)) for length in lengths}
        pieces = parts | {prefix + part for part in parts}
        needed = {piece: vocabulary[piece] for piece in pieces if piece in vocabulary}
        return WordPiece(needed, **options)


def load(name: str, folder: Path) -> StaticEmbedder:
    return StaticEmbedder(name, folder)


def install(download: Callable[[str], Path], folder: Path) -> None:
    """Fill `folder` with a static model. A transformer is made into one."""
    tokenizer_file, weights_file = download("tokenizer.json"), download("model.safetensors")
    with safe_open(weights_file, "numpy") as file:
        tensors = file.keys()
        if set(tensors).intersection(_STATIC_TABLES):
            tokenizer_file.rename(folder / "tokenizer.json")
            weights_file.rename(folder / "model.safetensors")
            return
        tables = [file.get_tensor(name) for name in tensors if name.endswith(_TRANSFORMER_TABLE)]
    if not tables:
        raise ValueError("it has no table of token vectors")
    from model2vec import StaticModel

    tokenizer = Tokenizer.from_file(str(tokenizer_file))
    # Some transformers pad their table with rows that no token has.
    vectors = _static_vectors(tables[0])[: tokenizer.get_vocab_size()]
    StaticModel(vectors, tokenizer, normalize=True).save_pretrained(folder)


def _content_words(text: str) -> str:
    """Return the text without stop words and punctuation, which make all means look alike."""
    words = split_camel_case(valid_utf8(text)).translate(_NO_PUNCTUATION).split()
    return " ".join(word for word in words if word.lower() not in STOP_WORDS)


def _static_vectors(tokens: NDArray[Any]) -> Vectors:
    """Centre a transformer's token table, keep its main components, and favour rare tokens.

    model2vec's own `distill` runs the transformer instead, and so needs PyTorch.
    """
    centred = tokens.astype(np.float32) - tokens.mean(axis=0, dtype=np.float32)
    _, components = np.linalg.eigh(centred.T @ centred)
    reduced = centred @ components[:, ::-1][:, :_DIMENSIONS]
    # Vocabularies are in order of frequency, so Zipf's law estimates it from the position.
    frequency = 1 / np.arange(2, len(tokens) + 2)
    rarity = _SMOOTHING / (_SMOOTHING + frequency / frequency.sum())
    return np.ascontiguousarray(reduced * rarity[:, None], np.float32)
