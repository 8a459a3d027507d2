"""Sentence transformers under ONNX Runtime, with mean pooling. Needs the extra `onnx`."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from gitmem.embedders.base import Vectors, identity_of
from gitmem.model import valid_utf8

_MAX_TOKENS = 256


class OnnxEmbedder:
    def __init__(self, name: str, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            str(folder / "model.onnx"), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        self.identity = identity_of(name, folder / "model.onnx")
        self.dimensions = int(self._session.get_outputs()[0].shape[-1])

    def embed(self, texts: Sequence[str]) -> Vectors:
        vectors = np.zeros((len(texts), self.dimensions), np.float32)
        # One text at a time wastes nothing on padding, and gives each the same vector every time.
        for row, text in enumerate(texts):
            tokens = self._tokenizer.encode(valid_utf8(text))
            if not all(tokens.special_tokens_mask):
                vectors[row] = self._pooled(tokens.ids)
        return vectors

    def _pooled(self, token_ids: list[int]) -> Vectors:
        ids = np.array([token_ids], np.int64)
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        states = self._session.run(None, {name: known[name] for name in self._inputs})[0]
        mean = states[0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), np.float32)


load = OnnxEmbedder


def install(download: Callable[[str], Path], folder: Path) -> None:
    """Fill `folder` with the model's tokenizer and its ONNX weights."""
    download("tokenizer.json").rename(folder / "tokenizer.json")
    try:
        weights = download("onnx/model_quantized.onnx")
    except Exception:  # Only some models come in this smaller and quicker form.
        weights = download("onnx/model.onnx")
    weights.rename(folder / "model.onnx")
