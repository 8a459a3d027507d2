"""Static models in the model2vec layout: a text's vector is the mean of its tokens' vectors.

Many texts go through model2vec, which reads the whole model first. A query cannot wait for that,
so it reads only the rows and the word pieces that it needs. Both give the same vectors.
"""

from __future__ import annotations

import re
import string
import unicodedata
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from safetensors import safe_open
from tokenizers import Tokenizer

from gitmem.embedders.base import Vectors, identity_of
from gitmem.embedders.tokenizer import definition_in, query_tokenizer, scored_pieces, write_index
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
# For a multilingual one, set on 36 English questions about Japanese memories. The mean reciprocal
# rank by meaning alone was 0.26 with no pivots and 0.48 with these. Fewer are quicker, but worse.
# Frequencies are spread over many languages, so the constant is smaller.
_PIVOTS = 20_000
_NEIGHBOURS = 10
_MULTILINGUAL_SMOOTHING = 1e-6
_ROWS_AT_A_TIME = 500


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
        self._tokenizer = query_tokenizer(folder)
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
            Tokenizer.from_str(definition_in(self._path.parent)),
            normalize=True,
            weights=self._weights,
            token_mapping=self._rows,
            max_length=None,
        )


load = StaticEmbedder


def install(download: Callable[[str], Path], folder: Path) -> None:
    """Fill `folder` with a static model. A transformer is made into one."""
    _save_model(download, folder)
    write_index(folder)


def _save_model(download: Callable[[str], Path], folder: Path) -> None:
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
    reduced = _main_components(tables[0])[: tokenizer.get_vocab_size()]
    pieces = scored_pieces(tokenizer_file.parent)
    vectors = _across_languages(reduced, pieces) if pieces else _favouring_rare(reduced)
    StaticModel(vectors, tokenizer, normalize=True).save_pretrained(folder)


def _content_words(text: str) -> str:
    """Return the text without stop words and punctuation, which make all means look alike."""
    words = split_camel_case(valid_utf8(text)).translate(_NO_PUNCTUATION).split()
    return " ".join(word for word in words if word.lower() not in STOP_WORDS)


def _main_components(tokens: NDArray[Any]) -> Vectors:
    """Centre a transformer's token table, and keep its main components.

    model2vec's own `distill` runs the transformer instead, and so needs PyTorch.
    """
    centred = tokens.astype(np.float32) - tokens.mean(axis=0, dtype=np.float32)
    _, components = np.linalg.eigh(centred.T @ centred)
    return np.asarray(centred @ components[:, ::-1][:, :_DIMENSIONS], np.float32)


def _favouring_rare(tokens: Vectors) -> Vectors:
    # Vocabularies are in order of frequency, so Zipf's law estimates it from the position.
    frequency = 1 / np.arange(2, len(tokens) + 2)
    rarity = _SMOOTHING / (_SMOOTHING + frequency / frequency.sum())
    return np.ascontiguousarray(tokens * rarity[:, None], np.float32)


def _across_languages(tokens: Vectors, pieces: list[tuple[str, float]]) -> Vectors:
    """Return token vectors in which translations are nearly equal, and rare tokens weigh more.

    In the table as it is, any English text is nearer to an English question than its Japanese
    answer. So each script is centred, and each token replaced by its nearest common words.
    """
    tokens = tokens[: len(pieces)]
    _, scripts = np.unique([_script(piece) for piece, _ in pieces], return_inverse=True)
    for script in range(scripts.max() + 1):
        tokens[scripts == script] -= tokens[scripts == script].mean(axis=0)
    tokens /= np.maximum(np.linalg.norm(tokens, axis=1, keepdims=True), 1e-9)
    words = [row for row, (piece, _) in enumerate(pieces) if re.fullmatch("▁[a-z]{3,}", piece)]
    if len(words) >= _PIVOTS:  # With fewer, this is no multilingual vocabulary.
        _replace_by_neighbours(tokens, tokens[words[:_PIVOTS]])
    frequency = np.exp([score for _, score in pieces])
    rarity = _MULTILINGUAL_SMOOTHING / (_MULTILINGUAL_SMOOTHING + frequency)
    return np.asarray(tokens * rarity.astype(np.float32)[:, None], np.float32)


def _replace_by_neighbours(tokens: Vectors, pivots: Vectors) -> None:
    """Replace each token with the mean of its nearest pivots, each scaled by its cosine.

    A fragment that is near to no word becomes short, and so counts for little.
    """
    for start in range(0, len(tokens), _ROWS_AT_A_TIME):
        rows = tokens[start : start + _ROWS_AT_A_TIME]
        cosines = rows @ pivots.T
        # The best of each equal share of the pivots: much quicker to find than the best of all.
        shares = cosines.reshape(len(rows), _NEIGHBOURS, -1)
        nearest = shares.argmax(axis=2) + np.arange(_NEIGHBOURS) * shares.shape[2]
        weights = np.take_along_axis(cosines, nearest, axis=1)
        rows[:] = np.einsum("ij,ijk->ik", weights, pivots[nearest]) / _NEIGHBOURS


def _script(piece: str) -> str:
    """Return the script of a piece's first letter, such as "LATIN"; empty if it has no letter."""
    letter = next(filter(str.isalpha, piece), "")
    return letter and unicodedata.name(letter, "").partition(" ")[0]
