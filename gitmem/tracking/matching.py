"""Pairing the symbols of two versions of a file, or of two files."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property

from gitmem.fingerprint import squeeze
from gitmem.model import Symbol
from gitmem.tracking.similarity import (
    Code,
    body_likeness,
    container,
    dice,
    name_likeness,
    short_name,
)

# Sizes are words in the body. A trivial body, such as `return None`, identifies nothing.
_TRIVIAL = 3
_SMALL = 8
_MAX_RIVALS = 200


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
        needed = max(body_likeness(now, then) + 0.2, 0.5)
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
        in_place = at_home and self._above(symbol) == self._above_old(old)
        size = min(now.size, then.size)
        if short_name(symbol) == short_name(old):
            if at_home:
                needed = 0.5 if symbol in self._usurpers else 0.0
            elif size > _SMALL:
                needed = 0.4
            else:
                needed = 0.6 if size > _TRIVIAL or self._same_container(symbol, source, old) else 2
        elif size <= _TRIVIAL:
            needed = 1.0 if in_place and names >= 0.5 else 2
        elif size <= _SMALL:
            needed = 0.9 - 0.4 * names if in_place else 0.9 if at_home and names >= 0.5 else 2
        else:
            needed = (0.5 if in_place else 0.6 if at_home else 0.8) - 0.2 * names
        if body < needed:
            return 0.0
        return 1 + body + names / 2 + dice(now.header, then.header) / 2 + (at_home + in_place) / 10

    def _same_container(self, symbol: Symbol, source: Source, old: Symbol) -> bool:
        """True also if the container was renamed: one name is gone and the other is new."""
        now, then = container(symbol), container(old)
        if now == then:
            return True
        return source is self.old and now not in self.old.names and then not in self.new.names

    def _above(self, symbol: Symbol) -> Symbol | None:
        """The old form of the nearest symbol above that both versions have."""
        above = (s for s in self.pairs if s.end_line < symbol.start_line)
        nearest = max(above, key=lambda s: s.end_line, default=None)
        return self.pairs[nearest] if nearest else None

    def _above_old(self, old: Symbol) -> Symbol | None:
        above = (s for s in self.pairs.values() if s.end_line < old.start_line)
        return max(above, key=lambda s: s.end_line, default=None)


def _header(symbol: Symbol) -> bytes:
    return squeeze(symbol.signature.encode())


def _family(symbol: Symbol) -> str:
    return {"method": "function", "class": "type", "constant": "variable"}.get(
        symbol.kind, symbol.kind
    )
