"""Pairing the symbols of two versions of a file, or of two files."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from operator import attrgetter

from gitmem.fingerprint import squeeze
from gitmem.history.similarity import (
    Code,
    body_likeness,
    container,
    dice,
    name_likeness,
    short_name,
)
from gitmem.model import Symbol

# Sizes are words in the body. A trivial body, such as `return None`, identifies nothing.
_TRIVIAL = 3
_SMALL = 8
# Likenesses run from 0 to 1.
_RELATED = 0.4
_NEVER = 2.0
_MAX_RIVALS = 200
_END = attrgetter("end_line")
_FAMILIES = {"method": "function", "class": "type", "constant": "variable"}


class Source:
    """One version of a file."""

    def __init__(self, content: bytes, symbols: Sequence[Symbol]) -> None:
        self.content = content
        self.symbols = symbols
        self._codes: dict[Symbol, Code] = {}

    @cached_property
    def names(self) -> set[str]:
        """Of its symbols and of their containers."""
        return {name for s in self.symbols for name in (s.name, container(s))}

    @cached_property
    def _lines(self) -> list[bytes]:
        return self.content.split(b"\n")

    def text(self, first: int, last: int) -> bytes:
        return b"\n".join(self._lines[first - 1 : last])

    def code(self, symbol: Symbol) -> Code:
        if symbol not in self._codes:
            self._codes[symbol] = Code(symbol, self.text(symbol.start_line, symbol.end_line))
        return self._codes[symbol]


def counterpart(
    symbol: Symbol,
    content: bytes,
    others: Sequence[Symbol],
    other_content: bytes,
    siblings: Sequence[Symbol] = (),
) -> Symbol | None:
    """The same symbol in another version of its file, even if renamed or edited.

    Give `siblings`, the outline that it came from: without it, a copy or an extracted helper
    cannot be told from a rename.
    """
    return Pairing(Source(content, siblings or [symbol]), Source(other_content, others)).find(
        symbol
    )


class Pairing:
    """Pairs symbols by name first. Only those left over on both sides are compared by code."""

    def __init__(self, new: Source, old: Source) -> None:
        self.new, self.old = new, old
        self.pairs: dict[Symbol, Symbol] = {}
        self._usurpers: set[Symbol] = set()
        self.arrived, self.left = list(new.symbols), list(old.symbols)
        self._pair_by(lambda s: (s.name, s.fingerprint))
        edited, before_edits = list(self.arrived), list(self.left)
        self._pair_by(lambda s: (s.name, _header(s)))
        self._pair_by(lambda s: s.name)
        for symbol in edited:
            if symbol in self.pairs and self._took_the_name(symbol, before_edits):
                self._usurpers.add(symbol)
                self.arrived.append(symbol)
                self.left.append(self.pairs.pop(symbol))

    def find(self, symbol: Symbol) -> Symbol | None:
        if symbol in self.pairs:
            return self.pairs[symbol]
        found = self.best(symbol, self.old, self.left)
        return found[1] if found else None

    def best(
        self, symbol: Symbol, source: Source, candidates: Sequence[Symbol]
    ) -> tuple[float, Symbol] | None:
        """The likest of the symbols that left `source`, unless it is liker another new symbol."""
        scored = [(self._score(symbol, source, old), old) for old in candidates]
        open_to = [pair for pair in scored if pair[0]]
        rivals = [rival for rival in self.arrived if rival != symbol][:_MAX_RIVALS]
        taken: set[Symbol] = set()
        for score, old in sorted(open_to, key=lambda pair: -pair[0]):
            claims = [(self._score(r, source, old), r) for r in rivals if r not in taken]
            claim, rival = max(claims, key=lambda pair: pair[0], default=(0.0, symbol))
            if claim < score:
                return score, old
            taken.add(rival)
        return None

    def _pair_by(self, key: Callable[[Symbol], Hashable]) -> None:
        """Pair the groups that have one key and one size, in source order."""
        groups: defaultdict[Hashable, tuple[list[Symbol], list[Symbol]]]
        groups = defaultdict(lambda: ([], []))
        for side, symbols in enumerate((self.arrived, self.left)):
            for symbol in symbols:
                groups[key(symbol)][side].append(symbol)
        for news, olds in groups.values():
            alike = len({s.fingerprint for s in news + olds}) == 1
            if alike or len(news) == len(olds) == 1:
                self.pairs.update(zip(news, olds, strict=False))
        kept = set(self.pairs.values())
        self.arrived = [s for s in self.arrived if s not in self.pairs]
        self.left = [s for s in self.left if s not in kept]

    def _took_the_name(self, symbol: Symbol, changed: list[Symbol]) -> bool:
        """True if its code comes from another symbol, and only its name from its namesake."""
        namesake = self.pairs[symbol]
        # Under an unchanged signature it stays itself, unless the other symbol is gone.
        donors = self.left if _header(symbol) == _header(namesake) else changed
        donors = [d for d in donors if _family(d) == _family(symbol) == "function"]
        if not donors or self.new.code(symbol).size <= _SMALL:
            return False
        now, then = self.new.code(symbol), self.old.code(namesake)
        needed = max(body_likeness(now, then) + 0.3, _RELATED)
        return needed <= 1 and any(
            body_likeness(now, self.old.code(donor)) >= needed
            for donor in donors[:_MAX_RIVALS]
            # What the namesake used to call has only been inlined.
            if short_name(donor).encode() not in then.words
        )

    def _score(self, symbol: Symbol, source: Source, old: Symbol) -> float:
        """Zero unless `old` could be an earlier form of the symbol; higher is likelier."""
        if _family(symbol) != _family(old):
            return 0.0
        now, then = self.new.code(symbol), source.code(old)
        body = body_likeness(now, then)
        names = name_likeness(short_name(symbol), short_name(old))
        at_home = source is self.old and self._same_container(symbol, source, old)
        in_place = at_home and self._same_place(symbol, old)
        size = min(now.size, then.size)
        if symbol in self._usurpers and at_home and size > _SMALL:
            needed = _RELATED
        elif short_name(symbol) == short_name(old):
            held_alike = self._same_container(symbol, source, old)
            needed = 0.0 if at_home else _needed_to_move(size, held_alike)
        else:
            needed = _needed_to_rename(size, names, at_home, in_place)
            if in_place and now.uses_parameters():
                needed = min(needed, 1.0)
        if body < needed:
            return 0.0
        return 1 + body + names / 2 + dice(now.header, then.header) / 2 + (at_home + in_place) / 10

    def _same_container(self, symbol: Symbol, source: Source, old: Symbol) -> bool:
        """True also if the container was renamed: one name is gone and the other is new."""
        now, then = container(symbol), container(old)
        if now == then:
            return True
        return source is self.old and now not in self.old.names and then not in self.new.names

    def _same_place(self, symbol: Symbol, old: Symbol) -> bool:
        """True if both come after the same one of the symbols that were kept."""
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
    """How alike the bodies of namesakes in different places must be."""
    if size > _SMALL:
        return _RELATED
    return 0.6 if size > _TRIVIAL or same_container else _NEVER


def _needed_to_rename(size: int, names: float, at_home: bool, in_place: bool) -> float:
    """The less the body says, the more the names and the place have to agree."""
    if size > _SMALL:
        return (0.5 if in_place else 0.6 if at_home else 0.8) - 0.2 * names
    if size > _TRIVIAL and in_place:
        return 0.9 - 0.4 * names
    if size > _TRIVIAL:
        return 0.9 if at_home and names >= 0.5 else _NEVER
    return 1.0 if in_place and names >= 0.5 else _NEVER


def _header(symbol: Symbol) -> bytes:
    return squeeze(symbol.signature.encode())


def _family(symbol: Symbol) -> str:
    return _FAMILIES.get(symbol.kind, symbol.kind)
