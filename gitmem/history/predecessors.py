"""Finding what a symbol, or a range of lines, was in a parent commit."""

from collections.abc import Callable
from os.path import commonpath
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from gitmem.fingerprint import code_print
from gitmem.history.changes import LocatedSymbol, classify
from gitmem.history.linemap import map_lines, map_range, range_in
from gitmem.history.matching import Pairing, Source
from gitmem.history.model import Change
from gitmem.history.revisions import FileChange, Revisions
from gitmem.history.shortcut import untouched
from gitmem.history.similarity import has_no_body, short_name, words
from gitmem.languages.outline import MAX_BYTES
from gitmem.languages.registry import language_for
from gitmem.model import Symbol

_MAX_DIFFED_BYTES = 4 * MAX_BYTES
_MAX_FILES_READ = 300
_MAX_FILES_PARSED = 6


class Version(Struct, frozen=True, array_like=True):
    """Some code in one commit. A range of lines is a symbol without a name."""

    commit: str
    path: str
    blob: str
    symbol: Symbol


class Predecessor(NamedTuple):
    version: Version
    change: Change | None
    """What has happened to it since; None for nothing."""


class Predecessors:
    def __init__(
        self, revisions: Revisions, outline: Callable[[str, str], tuple[Symbol, ...]]
    ) -> None:
        self._revisions = revisions
        self._outline = outline

    def in_same_file(self, now: Version, parent: str) -> Predecessor | None:
        blob = self._revisions.blob(parent, now.path)
        return self._in_file(now, replace(now, commit=parent, blob=blob)) if blob else None

    def elsewhere(self, now: Version, parent: str) -> Predecessor | None:
        """Look under the file's former name, then among the code that left other files."""
        blob = self._revisions.blob(parent, now.path)
        if blob and not now.symbol.name:
            return None
        changes = self._revisions.changes(parent, now.commit, blob is None)
        former = next((change for change in changes if change.new_path == now.path), None)
        old = Source(b"", ())
        if former:
            then = Version(parent, former.old_path, former.old_blob, now.symbol)
            if blob is None and (found := self._in_file(now, then)):
                return found
            old = self._source(then.path, then.blob)
        if not now.symbol.name:
            return None
        return self._moved_in(now, parent, old, [c for c in changes if c is not former])

    def lines(self, blob: str, first: int, last: int) -> Symbol:
        """A range of lines as a symbol."""
        if self._is_opaque(blob):
            return _nameless(first, last, blob[:16])
        text = Source(self._revisions.content(blob), ()).text(first, last)
        return _nameless(first, last, code_print(text))

    def _in_file(self, now: Version, then: Version) -> Predecessor | None:
        """`then` names the older file, and still carries the newer symbol."""
        unchanged: Change | None = None if now.path == then.path else "moved"
        if now.blob == then.blob:
            return Predecessor(then, unchanged)
        symbol = now.symbol
        if not symbol.name and (self._is_opaque(now.blob) or self._is_opaque(then.blob)):
            lines = self.lines(then.blob, symbol.start_line, symbol.end_line)
            return Predecessor(replace(then, symbol=lines), "modified")
        content, old_content = map(self._revisions.content, (now.blob, then.blob))
        if found := untouched(symbol, content, old_content):
            return Predecessor(replace(then, symbol=found), unchanged)
        if symbol.name:
            new, old = self._source(now.path, now.blob), self._source(then.path, then.blob)
            symbol = _as_parsed(symbol, new)
            found = Pairing(new, old).find(symbol) or _unparsed(symbol, new, old)
        else:
            new, old = Source(content, ()), Source(old_content, ())
            span = map_range(old_content, content, symbol.start_line, symbol.end_line)
            found = self.lines(then.blob, *span) if span else None
        return _compare(now, new, replace(then, symbol=found), old) if found else None

    def _moved_in(
        self, now: Version, parent: str, old: Source, changes: list[FileChange]
    ) -> Predecessor | None:
        new = self._source(now.path, now.blob)
        symbol, pairing = _as_parsed(now.symbol, new), Pairing(new, old)
        best, best_score = None, 0.0
        for change in self._likely_sources(now, new, changes):
            before = self._source(change.old_path, change.old_blob)
            after = self._source(change.new_path, change.new_blob)
            there = Pairing(after, before)
            found = pairing.best(symbol, before, there.left)
            if found and found[0] > best_score:
                stayed = Pairing(before, after).best(found[1], after, there.arrived)
                if not stayed or stayed[0] < found[0]:
                    then = Version(parent, change.old_path, change.old_blob, found[1])
                    best, best_score = _compare(now, new, then, before), found[0]
        return best

    def _likely_sources(
        self, now: Version, new: Source, changes: list[FileChange]
    ) -> list[FileChange]:
        """The few files that lost the most of the symbol's words."""
        wanted = set(words(new.text(now.symbol.start_line, now.symbol.end_line)))
        name = short_name(now.symbol).encode()
        ranked = []
        for change in _nearest(now.path, changes):
            before, after = self._code(change.old_blob), self._code(change.new_blob)
            lost = set(before.split(b"\n")) - set(after.split(b"\n"))
            shared = len(wanted.intersection(words(b" ".join(lost)))) / max(len(wanted), 1)
            if shared >= 0.25:
                ranked.append((shared + (before.count(name) > after.count(name)) / 2, change))
        ranked.sort(key=lambda pair: -pair[0])
        return [change for _, change in ranked[:_MAX_FILES_PARSED]]

    def _code(self, blob: str) -> bytes:
        small = blob and self._revisions.size(blob) <= MAX_BYTES
        return self._revisions.content(blob) if small else b""

    def _source(self, path: str, blob: str) -> Source:
        symbols = self._outline(path, blob) if blob else ()
        return Source(self._code(blob), symbols)

    def _is_opaque(self, blob: str) -> bool:
        """Binary and huge files change as a whole."""
        huge = self._revisions.size(blob) > _MAX_DIFFED_BYTES
        return huge or b"\0" in self._revisions.content(blob)[:8000]


def _nearest(path: str, changes: list[FileChange]) -> list[FileChange]:
    """The changed files in the same language: namesakes first, then by nearness."""
    family, name = _family(path), path.rpartition("/")[2]
    related = [c for c in changes if c.old_blob != c.new_blob and _family(c.old_path) == family]
    related.sort(
        key=lambda c: (not c.old_path.endswith(name), -len(commonpath([path, c.old_path])))
    )
    return related[:_MAX_FILES_READ]


def _family(path: str) -> str | None:
    language = language_for(path)
    return language.family if language else None


def _as_parsed(symbol: Symbol, source: Source) -> Symbol:
    """The parser's view of a symbol that the shortcut carried into this version."""
    here = (s for s in source.symbols if s.start_line == symbol.start_line)
    twins = [s for s in here if short_name(s) == short_name(symbol)]
    return symbol if symbol in twins or not twins else twins[0]


def _unparsed(symbol: Symbol, new: Source, old: Source) -> Symbol | None:
    """Follow by lines a symbol whose heading is there, but which a syntax error hides."""
    name = short_name(symbol)
    if has_no_body(symbol) or any(short_name(s) == name for s in old.symbols):
        return None
    lines = range(symbol.start_line, symbol.end_line + 1)
    heading = next((n for n in lines if name.encode() in new.text(n, n)), None)
    if heading is None or new.text(heading, heading).strip() not in old.content:
        return None
    mapping = map_lines(old.content, new.content)
    if heading not in mapping:
        return None
    span = range_in(mapping, old.content, symbol.start_line, symbol.end_line)
    assert span
    lead = max(span[0] - (symbol.start_line - symbol.lead_line), 1)
    fingerprint = code_print(old.text(*span))
    return replace(
        symbol, start_line=span[0], end_line=span[1], lead_line=lead, fingerprint=fingerprint
    )


def _nameless(first: int, last: int, fingerprint: str) -> Symbol:
    return Symbol(
        name="",
        kind="lines",
        start_line=first,
        end_line=last,
        lead_line=first,
        signature="",
        fingerprint=fingerprint,
    )


def _compare(now: Version, new: Source, then: Version, old: Source) -> Predecessor:
    after = LocatedSymbol(now.path, new, _as_parsed(now.symbol, new))
    return Predecessor(then, classify(LocatedSymbol(then.path, old, then.symbol), after))
