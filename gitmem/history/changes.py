"""Naming the change between two versions of some code."""

from typing import NamedTuple

from gitmem.fingerprint import squeeze
from gitmem.history.matching import Source
from gitmem.history.model import Change
from gitmem.history.similarity import has_no_body, short_name
from gitmem.languages.structure import structure
from gitmem.model import Symbol


class LocatedSymbol(NamedTuple):
    path: str
    source: Source
    symbol: Symbol

    def code(self) -> bytes:
        return self.source.text(self.symbol.start_line, self.symbol.end_line)

    def comments(self) -> bytes:
        return self.source.text(self.symbol.lead_line, self.symbol.start_line - 1)


def classify(old: LocatedSymbol, new: LocatedSymbol) -> Change | None:
    """The weightiest thing that happened to it; None if nothing did."""
    before, after = old.symbol, new.symbol
    if short_name(before) != short_name(after):
        return "renamed"
    if before.fingerprint != after.fingerprint:
        same = squeeze(before.signature.encode()) == squeeze(after.signature.encode())
        return "modified" if same or has_no_body(after) else "signature"
    relaid = old.code() != new.code()
    if relaid and _means_something_else(old, new):
        return "modified"
    if old.path != new.path or before.name != after.name:
        return "moved"
    if squeeze(old.comments()) != squeeze(new.comments()):
        return "documented"
    return "formatted" if relaid or old.comments() != new.comments() else None


def _means_something_else(old: LocatedSymbol, new: LocatedSymbol) -> bool:
    before, after = (structure(at.path, at.source.content, at.symbol) for at in (old, new))
    return bool(before and after) and before != after
