"""Tokenizing a few short texts soon after start-up."""

import msgspec
from tokenizers import Tokenizer
from tokenizers.models import WordPiece


class QuickTokenizer:
    """Indexing a whole vocabulary takes 40 ms, and WordPiece needs only the pieces in the text."""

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
        """Without special and unknown tokens."""
        if self._is_lazy:
            self._tokenizer.model = self._model_for(" ".join(texts))
        unknown = self._model.get("unk_id")
        if token := self._model.get("unk_token"):
            unknown = self._tokenizer.token_to_id(token)
        found = (self._tokenizer.encode(text, add_special_tokens=False).ids for text in texts)
        return [[id for id in ids if id != unknown] for ids in found]

    def _model_for(self, text: str) -> WordPiece:
        normalizer, options = self._tokenizer.normalizer, dict(self._model)
        text = (normalizer.normalize_str(text) if normalizer else text) + options["unk_token"]
        prefix, vocabulary = options["continuing_subword_prefix"], options.pop("vocab")
        del options["type"]
        lengths = range(1, max(map(len, vocabulary)) + 1)
        parts = {text[start : start + length] for start in range(len(text)) for length in lengths}
        pieces = parts | {prefix + part for part in parts}
        needed = {piece: vocabulary[piece] for piece in pieces if piece in vocabulary}
        return WordPiece(needed, **options)
