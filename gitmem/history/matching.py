"""Pairing the symbols of two versions of a file, or of two files, by name and by similarity."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from typing import TypeVar

from gitmem.fingerprint import squeeze
from gitmem.model import Symbol, grouped

_TOKEN = re.compile(rb"[\w\x80-\xff]+|[^\w\s\"'`,;()]")
WORD = re.compile(rb"[\w\x80-\xff]+")
_NAME_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+")

T = TypeVar("T")

# These thresholds were set by judgement, and are checked by tests/bench/history.py.
# Sizes are words in the body. A trivial body, such as `return None`, identifies nothing.
_TRIVIAL = 3
_SMALL = 8
# The similarity of bodies, from 0 to 1, that it takes to pair two symbols.
_RELATED = 0.4
_SMALL_MOVED = 0.6
_RENAMED_IN_PLACE, _RENAMED_IN_CONTAINER, _RENAMED_ELSEWHERE = 0.5, 0.6, 0.8
_SMALL_RENAMED = 0.9
_NEVER = 2.0
# Names this similar count as related, and identical names would lower the bar by this much.
_RELATED_NAMES = 0.5
_NAME_DISCOUNT, _SMALL_NAME_DISCOUNT = 0.2, 0.4
# How much more a body must resemble another symbol than its namesake, to have come from it.
_BEATS_NAMESAKE = 0.3
_MAX_COMPARED = 200
_END = attrgetter("end_line")
_KIND_GROUPS = {"method": "function", "class": "type", "constant": "variable"}


class Tokens:
    """The tokens of one symbol."""

    def __init__(self, symbol: Symbol, text: bytes) -> None:
        tokens = _TOKEN.findall(text)
        header = _TOKEN.findall(symbol.signature.encode())
        self.header = Counter(header)
        body = tokens if has_no_body(symbol) else _after(tokens, header)
        own_name = short_name(symbol).encode()
        self.body = [token for token in body if token != own_name]
        self.words = Counter(filter(WORD.match, self.body))
        self.pairs = Counter(pairwise(self.body))
        self.size = self.words.total()

    def uses_parameters(self) -> bool:
        """Return whether the body names anything in the signature, which a stub does not."""
        return not self.words.keys().isdisjoint(self.header)


def body_similarity(one: Tokens, other: Tokens) -> float:
    """Return the similarity of two bodies, from 0 to 1.

    Shared words count even after reordering. Shared pairs of tokens separate the same code from
    other code that uses the same words.
    """
    if one.body == other.body:
        return 1.0
    return (dice(one.words, other.words) + dice(one.pairs, other.pairs)) / 2


def name_similarity(one: str, other: str) -> float:
    return dice(*(Counter(map(str.lower, _NAME_PART.findall(name))) for name in (one, other)))


def dice(one: Counter[T], other: Counter[T]) -> float:
    """Return the Dice coefficient of two multisets."""
    shared = sum(min(one[key], other[key]) for key in one.keys() & other.keys())
    return 2 * shared / (one.total() + other.total()) if shared else 0.0


def short_name(symbol: Symbol) -> str:
    # A heading may have dots of its own.
    return symbol.signature if symbol.kind == "section" else symbol.name.rpartition(".")[2]


def container(symbol: Symbol) -> str:
    return symbol.name.removesuffix(short_name(symbol)).removesuffix(".")


def has_no_body(symbol: Symbol) -> bool:
    """Return whether the symbol's signature is its whole first line, value included."""
    return symbol.kind in ("variable", "constant")


def _after(tokens: list[bytes], header: list[bytes]) -> list[bytes]:
    """Return the tokens that follow the signature."""
    for start, token in enumerate(tokens):
        if header and token == header[0] and tokens[start : start + len(header)] == header:
            return tokens[start + len(header) :]
    return tokens


class ParsedFile:
    """One version of a file, with its symbols."""

    def __init__(self, path: str, content: bytes, symbols: Sequence[Symbol] = ()) -> None:
        self.path = path
        self.content = content
        self.symbols = symbols
        self._tokens: dict[Symbol, Tokens] = {}

    @cached_property
    def names(self) -> set[str]:
        """The names of its symbols and of their containers."""
        return {name for s in self.symbols for name in (s.name, container(s))}

    @cached_property
    def _lines(self) -> list[bytes]:
        return self.content.split(b"\n")

    def text(self, first: int, last: int) -> bytes:
        return b"\n".join(self._lines[first - 1 : last])

    def code(self, symbol: Symbol) -> bytes:
        return self.text(symbol.start_line, symbol.end_line)

    def tokens(self, symbol: Symbol) -> Tokens:
        if symbol not in self._tokens:
            self._tokens[symbol] = Tokens(symbol, self.code(symbol))
        return self._tokens[symbol]


class Pairing:
    """The pairs of symbols in a new and an old file.

    Symbols are paired by name first. Those left over, `added` and `removed`, are compared by code
    when one is asked for.
    """

    def __init__(self, new: ParsedFile, old: ParsedFile) -> None:
        self.new, self.old = new, old
        self.pairs: dict[Symbol, Symbol] = {}
        self._name_takers: set[Symbol] = set()
        self.added, self.removed = list(new.symbols), list(old.symbols)
        self._pair_by(lambda s: (s.name, s.fingerprint))
        edited, before_edits = list(self.added), list(self.removed)
        self._pair_by(lambda s: (s.name, _header(s)))
        self._pair_by(lambda s: s.name)
        for symbol in edited:
            if symbol in self.pairs and self._took_the_name(symbol, before_edits):
                self._name_takers.add(symbol)
                self.added.append(symbol)
                self.removed.append(self.pairs.pop(symbol))

    def find(self, symbol: Symbol) -> Symbol | None:
        """Return what a symbol of the new file was in the old one, even if renamed or edited."""
        if symbol in self.pairs:
            return self.pairs[symbol]
        found = self.best(symbol, self.old, self.removed)
        return found[1] if found else None

    def best(
        self, symbol: Symbol, source: ParsedFile, candidates: Sequence[Symbol]
    ) -> tuple[float, Symbol] | None:
        """Return the score and the old symbol that this one most likely came from, or None.

        A candidate is passed over if another added symbol resembles it more.
        """
        scored = [(self._score(symbol, source, old), old) for old in candidates]
        possible = [pair for pair in scored if pair[0]]
        rivals = [rival for rival in self.added if rival != symbol][:_MAX_COMPARED]
        taken: set[Symbol] = set()
        for score, old in sorted(possible, key=lambda pair: -pair[0]):
            claims = [(self._score(r, source, old), r) for r in rivals if r not in taken]
            claim, rival = max(claims, key=lambda pair: pair[0], default=(0.0, symbol))
            if claim < score:
                return score, old
            taken.add(rival)
        return None

    def _pair_by(self, key: Callable[[Symbol], Hashable]) -> None:
        """Pair symbols that share a key, if there is one on each side or all are identical."""
        old_by_key = grouped((key(symbol), symbol) for symbol in self.removed)
        for shared, news in grouped((key(symbol), symbol) for symbol in self.added).items():
            olds = old_by_key[shared]
            if len(news) == len(olds) == 1 or len({s.fingerprint for s in news + olds}) == 1:
                self.pairs.update(zip(news, olds, strict=False))
        kept = set(self.pairs.values())
        self.added = [s for s in self.added if s not in self.pairs]
        self.removed = [s for s in self.removed if s not in kept]

    def _took_the_name(self, symbol: Symbol, changed: list[Symbol]) -> bool:
        """Return whether a symbol has one old symbol's name but another's code."""
        namesake = self.pairs[symbol]
        # Under an unchanged signature it stays itself, unless the other symbol is gone.
        donors = self.removed if _header(symbol) == _header(namesake) else changed
        donors = [d for d in donors if _kind_group(d) == _kind_group(symbol) == "function"]
        if not donors or self.new.tokens(symbol).size <= _SMALL:
            return False
        now, then = self.new.tokens(symbol), self.old.tokens(namesake)
        needed = max(body_similarity(now, then) + _BEATS_NAMESAKE, _RELATED)
        return needed <= 1 and any(
            body_similarity(now, self.old.tokens(donor)) >= needed
            for donor in donors[:_MAX_COMPARED]
            # What the namesake used to call has only been inlined.
            if short_name(donor).encode() not in then.words
        )

    def _score(self, symbol: Symbol, source: ParsedFile, old: Symbol) -> float:
        """Return how likely `old` is an earlier form of the symbol; 0 if it cannot be."""
        if _kind_group(symbol) != _kind_group(old):
            return 0.0
        now, then = self.new.tokens(symbol), source.tokens(old)
        body = body_similarity(now, then)
        names = name_similarity(short_name(symbol), short_name(old))
        same_container = source is self.old and self._same_container(symbol, old)
        in_place = same_container and self._same_place(symbol, old)
        size = min(now.size, then.size)
        if symbol in self._name_takers and same_container and size > _SMALL:
            needed = _RELATED
        elif short_name(symbol) == short_name(old):
            containers_match = container(symbol) == container(old)
            needed = 0.0 if same_container else _needed_to_move(size, containers_match)
        else:
            needed = _needed_to_rename(size, names, same_container, in_place)
            if in_place and now.uses_parameters():
                needed = min(needed, 1.0)
        if body < needed:
            return 0.0
        headers = dice(now.header, then.header)
        return 1 + body + names / 2 + headers / 2 + (same_container + in_place) / 10

    def _same_container(self, symbol: Symbol, old: Symbol) -> bool:
        """Return whether both are in the same container, even if that was renamed."""
        now, then = container(symbol), container(old)
        return now == then or (now not in self.old.names and then not in self.new.names)

    def _same_place(self, symbol: Symbol, old: Symbol) -> bool:
        """Return whether both follow the same paired symbol."""
        news, olds = self._kept_by_end
        above = _above(symbol, news)
        return (self.pairs[above] if above else None) == _above(old, olds)

    @cached_property
    def _kept_by_end(self) -> tuple[list[Symbol], list[Symbol]]:
        return sorted(self.pairs, key=_END), sorted(self.pairs.values(), key=_END)


def _above(symbol: Symbol, by_end: list[Symbol]) -> Symbol | None:
    place = bisect_left(by_end, symbol.start_line, key=_END)
    return by_end[place - 1] if place else None


def _needed_to_move(size: int, same_container: bool) -> float:
    """Return the body similarity needed to pair symbols of one name in different places."""
    if size > _SMALL:
        return _RELATED
    return _SMALL_MOVED if size > _TRIVIAL or same_container else _NEVER


def _needed_to_rename(size: int, names: float, same_container: bool, in_place: bool) -> float:
    """Return the body similarity needed to pair symbols of different names.

    The smaller the body, the more the names and the place have to agree.
    """
    if size > _SMALL:
        moved = _RENAMED_IN_CONTAINER if same_container else _RENAMED_ELSEWHERE
        return (_RENAMED_IN_PLACE if in_place else moved) - _NAME_DISCOUNT * names
    if size > _TRIVIAL and in_place:
        return _SMALL_RENAMED - _SMALL_NAME_DISCOUNT * names
    if size > _TRIVIAL:
        return _SMALL_RENAMED if same_container and names >= _RELATED_NAMES else _NEVER
    return 1.0 if in_place and names >= _RELATED_NAMES else _NEVER


def _header(symbol: Symbol) -> bytes:
    return squeeze(symbol.signature.encode())


def _kind_group(symbol: Symbol) -> str:
    return _KIND_GROUPS.get(symbol.kind, symbol.kind)
