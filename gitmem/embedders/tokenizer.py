"""Tokenizing a few texts without loading a whole vocabulary.

Loading one takes 40 ms for English, and a second for a multilingual model. A text can only be cut
into pieces that occur in it, so a tokenizer that knows only those gives the same tokens.
"""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec
from tokenizers import Tokenizer
from tokenizers.models import Unigram, WordPiece

from gitmem.database import IN_LIST, as_list

_INDEX = "vocabulary.db"


def definition_in(folder: Path) -> str:
    return (folder / "tokenizer.json").read_text(encoding="utf-8-sig")


def scored_pieces(folder: Path) -> list[tuple[str, float]]:
    """Return each piece of a Unigram vocabulary with its log probability; none for other kinds."""
    model = msgspec.json.decode(definition_in(folder))["model"]
    return list(model["vocab"]) if model.get("type") == "Unigram" else []


def query_tokenizer(folder: Path) -> "JsonTokenizer | IndexedTokenizer":
    if (folder / _INDEX).exists():
        return IndexedTokenizer(folder / _INDEX)
    return JsonTokenizer(definition_in(folder))


class JsonTokenizer:
    """Reads `tokenizer.json`. Of a WordPiece vocabulary, it loads only what each text needs."""

    def __init__(self, definition: str) -> None:
        parsed = msgspec.json.decode(definition)
        self._model = model = parsed["model"]
        self.size = len(model["vocab"])
        self._is_lazy = model.get("type") == "WordPiece" and _adds_no_words(parsed)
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
        parts = _substrings([text], max(map(len, vocabulary)))
        pieces = parts | {prefix + part for part in parts}
        needed = {piece: vocabulary[piece] for piece in pieces if piece in vocabulary}
        return WordPiece(needed, **options)


class IndexedTokenizer:
    """A Unigram tokenizer that looks its pieces up in the database that `write_index` made."""

    def __init__(self, path: Path) -> None:
        self._uri = f"{path.as_uri()}?immutable=1"
        ((definition, self.size, self._longest, self._lowest),) = self._rows("SELECT * FROM model")
        self._tokenizer = Tokenizer.from_buffer(definition)

    def ids(self, texts: list[str]) -> list[list[int]]:
        """Return the token ids of each text, without special and unknown tokens."""
        parts = _substrings((word for text in texts for word in self._words(text)), self._longest)
        query = f"SELECT piece, score, id FROM pieces WHERE piece {IN_LIST}"
        pieces = self._rows(query, as_list(parts))
        # An unknown character's score follows from the lowest in the vocabulary.
        vocabulary = [("<unk>", self._lowest), *((piece, score) for piece, score, _ in pieces)]
        self._tokenizer.model = Unigram(vocabulary, 0, False)
        found = (self._tokenizer.encode(text, add_special_tokens=False).ids for text in texts)
        return [[pieces[place - 1][2] for place in places if place] for places in found]

    def _words(self, text: str) -> list[str]:
        """Return the parts of a text as the model gets them."""
        normalizer, splitter = self._tokenizer.normalizer, self._tokenizer.pre_tokenizer
        text = normalizer.normalize_str(text) if normalizer else text
        return [word for word, _ in splitter.pre_tokenize_str(text)] if splitter else [text]

    def _rows(self, query: str, *values: str) -> list[Any]:
        with closing(sqlite3.connect(self._uri, uri=True)) as db:
            return db.execute(query, values).fetchall()


def write_index(folder: Path) -> None:
    """Put a Unigram vocabulary, as multilingual models have, in a database beside its JSON."""
    parsed = msgspec.json.decode(definition_in(folder))
    model = parsed["model"]
    if model.get("type") != "Unigram" or model.get("byte_fallback") or not _adds_no_words(parsed):
        return
    pieces = [(piece, score, id) for id, (piece, score) in enumerate(model["vocab"])]
    rest = parsed | {"model": model | {"vocab": [], "unk_id": None}, "added_tokens": []}
    rest |= {"padding": None, "truncation": None}
    longest, lowest = max(len(p) for p, _, _ in pieces), min(score for _, score, _ in pieces)
    with closing(sqlite3.connect(folder / _INDEX)) as db, db:
        db.execute("CREATE TABLE model (definition, size, longest_piece, lowest_score)")
        db.execute("CREATE TABLE pieces (piece TEXT PRIMARY KEY, score, id) WITHOUT ROWID")
        about = msgspec.json.encode(rest), len(pieces), longest, lowest
        db.execute("INSERT INTO model VALUES (?, ?, ?, ?)", about)
        known = sorted(row for row in pieces if row[2] != model.get("unk_id"))
        db.executemany("INSERT OR REPLACE INTO pieces VALUES (?, ?, ?)", known)


def _adds_no_words(definition: dict[str, Any]) -> bool:
    return all(token["special"] for token in definition.get("added_tokens", ()))


def _substrings(texts: Iterable[str], longest: int) -> set[str]:
    return {
        text[start : start + length]
        for text in set(texts)
        for start in range(len(text))
        for length in range(1, longest + 1)
    }
