"""How alike two pieces of code are, whatever their language and layout."""

import re
from collections import Counter
from itertools import pairwise
from typing import TypeVar

from gitmem.model import Symbol

_TOKEN = re.compile(rb"[\w\x80-\xff]+|[^\w\s\"'`,;()]")
_WORD = re.compile(rb"[\w\x80-\xff]+")
_NAME_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+")

T = TypeVar("T")


class Code:
    """The tokens of one symbol."""

    def __init__(self, symbol: Symbol, text: bytes) -> None:
        tokens = _TOKEN.findall(text)
        header = _TOKEN.findall(symbol.signature.encode())
        self.header = Counter(header)
        body = tokens if has_no_body(symbol) else _after(tokens, header)
        own_name = short_name(symbol).encode()
        self.body = [token for token in body if token != own_name]
        self.words = Counter(filter(_WORD.match, self.body))
        self.pairs = Counter(pairwise(self.body))
        self.size = self.words.total()

    def uses_parameters(self) -> bool:
        """A stub does not."""
        return not self.words.keys().isdisjoint(self.header)


def body_likeness(one: Code, other: Code) -> float:
    """From 0 to 1. Words survive reordering; pairs of tokens tell code from its vocabulary."""
    if one.body == other.body:
        return 1.0
    return (dice(one.words, other.words) + dice(one.pairs, other.pairs)) / 2


def name_likeness(one: str, other: str) -> float:
    return dice(*(Counter(map(str.lower, _NAME_PART.findall(name))) for name in (one, other)))


def dice(one: Counter[T], other: Counter[T]) -> float:
    shared = sum(min(one[key], other[key]) for key in one.keys() & other.keys())
    return 2 * shared / (one.total() + other.total()) if shared else 0.0


def words(text: bytes) -> list[bytes]:
    return _WORD.findall(text)


def short_name(symbol: Symbol) -> str:
    # A heading may have dots of its own.
    return symbol.signature if symbol.kind == "section" else symbol.name.rpartition(".")[2]


def container(symbol: Symbol) -> str:
    return symbol.name.removesuffix(short_name(symbol)).removesuffix(".")


def has_no_body(symbol: Symbol) -> bool:
    """True where the signature is just the first line, value and all."""
    return symbol.kind in ("variable", "constant")


def _after(tokens: list[bytes], header: list[bytes]) -> list[bytes]:
    for start, token in enumerate(tokens):
        if header and token == header[0] and tokens[start : start + len(header)] == header:
            return tokens[start + len(header) :]
    return tokens
