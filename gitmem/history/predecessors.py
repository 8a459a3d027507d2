"""Finding what a symbol, or a range of lines, was in a parent commit, and how it changed."""

import re
from os.path import commonpath
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from gitmem.fingerprint import code_hash, squeeze, strings
from gitmem.git.objects import is_binary
from gitmem.history.linemap import map_lines, range_in
from gitmem.history.matching import WORD, Pairing, ParsedFile, has_no_body, short_name
from gitmem.history.model import ChangeKind
from gitmem.history.revisions import FileChange, Revisions
from gitmem.languages.registry import family_of
from gitmem.limits import PARSED_FILE_BYTES
from gitmem.model import Symbol

# Limits on the work spent on one commit.
_MAX_DIFFED_BYTES = 4 * PARSED_FILE_BYTES
_MAX_FILES_READ = 300
_MAX_FILES_PARSED = 6
# A file is a possible source of moved code if it lost this share of the code's words.
_MIN_WORDS_LOST = 0.25

_NEXT_LINE = re.compile(rb"\s*[^\n]*\n?")


class CodeVersion(Struct, frozen=True, array_like=True):
    """Some code in one commit. A range of lines is a symbol without a name."""

    commit: str
    path: str
    blob: str
    symbol: Symbol


class Predecessor(NamedTuple):
    version: CodeVersion
    change: ChangeKind | None
    """What has happened to it since; None for nothing."""


class Predecessors:
    """Looks for the earlier form of some code in one parent commit."""

    def __init__(self, revisions: Revisions) -> None:
        self._revisions = revisions

    def in_same_file(self, now: CodeVersion, parent: str) -> Predecessor | None:
        blob = self._revisions.blob(parent, now.path)
        return self._in_file(now, replace(now, commit=parent, blob=blob)) if blob else None

    def elsewhere(self, now: CodeVersion, parent: str) -> Predecessor | None:
        """Look under the file's former name, then among the code that left other files."""
        blob = self._revisions.blob(parent, now.path)
        if blob and not now.symbol.name:
            return None
        changes = self._revisions.changes(parent, now.commit, blob is None)
        former = next((change for change in changes if change.new_path == now.path), None)
        old = ParsedFile(now.path, b"")
        if former:
            then = CodeVersion(parent, former.old_path, former.old_blob, now.symbol)
            if blob is None and (found := self._in_file(now, then)):
                return found
            old = self._parsed(then.path, then.blob)
        if not now.symbol.name:
            return None
        return self._moved_in(now, parent, old, [c for c in changes if c is not former])

    def lines(self, blob: str, first: int, last: int) -> Symbol:
        """Return a range of lines as a symbol without a name."""
        fingerprint = blob[:16]
        if not self._is_undiffable(blob):
            fingerprint = code_hash(ParsedFile("", self._revisions.content(blob)).text(first, last))
        span = {"start_line": first, "end_line": last, "lead_line": first}
        return Symbol(name="", kind="lines", signature="", fingerprint=fingerprint, **span)

    def _in_file(self, now: CodeVersion, then: CodeVersion) -> Predecessor | None:
        """Find the code of `now` in the older file of `then`, whose `symbol` is not yet its own."""
        unchanged: ChangeKind | None = None if now.path == then.path else "moved"
        if now.blob == then.blob:
            return Predecessor(then, unchanged)
        symbol = now.symbol
        if not symbol.name and (self._is_undiffable(now.blob) or self._is_undiffable(then.blob)):
            lines = self.lines(then.blob, symbol.start_line, symbol.end_line)
            return Predecessor(replace(then, symbol=lines), "modified")
        content, old_content = map(self._revisions.content, (now.blob, then.blob))
        if found := untouched(symbol, content, old_content):
            return Predecessor(replace(then, symbol=found), unchanged)
        if symbol.name:
            new, old = self._parsed(now.path, now.blob), self._parsed(then.path, then.blob)
            symbol = _as_parsed(symbol, new)
            found = Pairing(new, old).find(symbol) or _behind_syntax_error(symbol, new, old)
        else:
            new, old = ParsedFile(now.path, content), ParsedFile(then.path, old_content)
            mapping = map_lines(old_content, content)
            span = range_in(mapping, old_content, symbol.start_line, symbol.end_line)
            found = self.lines(then.blob, *span) if span else None
        if found is None:
            return None
        return Predecessor(replace(then, symbol=found), _change(old, found, new, symbol))

    def _moved_in(
        self, now: CodeVersion, parent: str, old: ParsedFile, changes: list[FileChange]
    ) -> Predecessor | None:
        """Find the symbol among those that the commit removed from other files."""
        new = self._parsed(now.path, now.blob)
        symbol, pairing = _as_parsed(now.symbol, new), Pairing(new, old)
        best, best_score = None, 0.0
        for change in self._likely_sources(now, new, changes):
            before = self._parsed(change.old_path, change.old_blob)
            after = self._parsed(change.new_path, change.new_blob)
            there = Pairing(after, before)
            found = pairing.best(symbol, before, there.removed)
            if found and found[0] > best_score:
                stayed = Pairing(before, after).best(found[1], after, there.added)
                if not stayed or stayed[0] < found[0]:
                    then = CodeVersion(parent, change.old_path, change.old_blob, found[1])
                    best = Predecessor(then, _change(before, then.symbol, new, symbol))
                    best_score = found[0]
        return best

    def _likely_sources(
        self, now: CodeVersion, new: ParsedFile, changes: list[FileChange]
    ) -> list[FileChange]:
        """Return the few changed files that lost the most of the symbol's words."""
        wanted = set(WORD.findall(new.code(now.symbol)))
        name = short_name(now.symbol).encode()
        ranked = []
        for change in _nearest(now.path, changes):
            before, after = map(self._revisions.source, (change.old_blob, change.new_blob))
            lost = set(before.split(b"\n")) - set(after.split(b"\n"))
            shared = len(wanted.intersection(WORD.findall(b" ".join(lost)))) / max(len(wanted), 1)
            if shared >= _MIN_WORDS_LOST:
                ranked.append((shared + (before.count(name) > after.count(name)) / 2, change))
        ranked.sort(key=lambda pair: -pair[0])
        return [change for _, change in ranked[:_MAX_FILES_PARSED]]

    def _parsed(self, path: str, blob: str) -> ParsedFile:
        return ParsedFile(path, self._revisions.source(blob), self._revisions.outline(path, blob))

    def _is_undiffable(self, blob: str) -> bool:
        """Return whether a file is binary or huge, and so only ever changes as a whole."""
        huge = self._revisions.size(blob) > _MAX_DIFFED_BYTES
        return huge or is_binary(self._revisions.content(blob))


def _nearest(path: str, changes: list[FileChange]) -> list[FileChange]:
    """Return the changed files in the same language: same name first, then nearest folder."""
    family, name = family_of(path), path.rpartition("/")[2]
    related = [c for c in changes if c.old_blob != c.new_blob and family_of(c.old_path) == family]
    related.sort(
        key=lambda c: (not c.old_path.endswith(name), -len(commonpath([path, c.old_path])))
    )
    return related[:_MAX_FILES_READ]


def _as_parsed(symbol: Symbol, source: ParsedFile) -> Symbol:
    """Return the parsed symbol for one that `untouched` found without parsing."""
    here = (s for s in source.symbols if s.start_line == symbol.start_line)
    twins = [s for s in here if short_name(s) == short_name(symbol)]
    return symbol if symbol in twins or not twins else twins[0]


def _behind_syntax_error(symbol: Symbol, new: ParsedFile, old: ParsedFile) -> Symbol | None:
    """Follow a symbol by its lines, where a syntax error hides it in the old file."""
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
    start, end = span
    lead = max(start - (symbol.start_line - symbol.lead_line), 1)
    fingerprint = code_hash(old.text(start, end))
    return replace(symbol, start_line=start, end_line=end, lead_line=lead, fingerprint=fingerprint)


def _change(old: ParsedFile, before: Symbol, new: ParsedFile, after: Symbol) -> ChangeKind | None:
    """Return the most significant change between two versions of some code, or None."""
    if short_name(before) != short_name(after):
        return "renamed"
    if before.fingerprint != after.fingerprint:
        same = squeeze(before.signature.encode()) == squeeze(after.signature.encode())
        return "modified" if same or has_no_body(after) else "signature"
    text_differs = old.code(before) != new.code(after)
    if text_differs and _means_something_else(old, before, new, after):
        return "modified"
    if old.path != new.path or before.name != after.name:
        return "moved"
    old_comments = old.text(before.lead_line, before.start_line - 1)
    new_comments = new.text(after.lead_line, after.start_line - 1)
    if squeeze(old_comments) != squeeze(new_comments):
        return "documented"
    return "formatted" if text_differs or old_comments != new_comments else None


def _means_something_else(old: ParsedFile, before: Symbol, new: ParsedFile, after: Symbol) -> bool:
    """Return whether the syntax trees differ, although the fingerprints match.

    Lines outside any symbol have no tree, so only their short strings are compared.
    """
    if after.kind == "lines":
        codes = old.code(before), new.code(after)
        one, other = ([s for s in strings(code) if b" " not in s] for code in codes)
        return len(one) == len(other) and one != other
    from gitmem.languages.outline import structure

    then, now = structure(old.path, old.content, before), structure(new.path, new.content, after)
    return bool(then and now) and then != now


def untouched(symbol: Symbol, new: bytes, old: bytes) -> Symbol | None:
    """Return the symbol at its old lines, if it and its surroundings are unchanged.

    This needs no parsing or diffing. Most commits to a file leave a given symbol alone, so it
    decides what a history costs. None means that the slow way must be taken.
    """
    if symbol.kind == "section":  # The headings that hold it do not show in its indentation.
        return None
    lines = new.split(b"\n", symbol.end_line)
    if len(lines) <= symbol.end_line:
        return None
    # The line above might become its decorator, and the next one its last statement.
    above = max(symbol.lead_line - 2, 0)
    below = _NEXT_LINE.match(lines[-1])
    assert below
    text = b"\n" * bool(above) + b"\n".join([*lines[above:-1], below[0]])
    at = old.find(text)
    if at < 0 or old.count(text) > 1 or new.count(text) > 1:
        return None
    if (at and not above) or (new.endswith(text) and not old.endswith(text)):
        return None
    shift = old.count(b"\n", 0, at) + bool(above) - above
    start, end, lead = (n + shift for n in (symbol.start_line, symbol.end_line, symbol.lead_line))
    old_lines = old.split(b"\n", start)
    if _enclosing_lines(lines, symbol.start_line) != _enclosing_lines(old_lines, start):
        return None
    return replace(symbol, start_line=start, end_line=end, lead_line=lead)


def _enclosing_lines(lines: list[bytes], number: int) -> list[bytes]:
    """Return the lines that open the blocks around a line, going by indentation."""
    enclosing = []
    indent = len(lines[number - 1]) - len(lines[number - 1].lstrip())
    for line in reversed(lines[: number - 1]):
        if not indent:
            break
        code = line.lstrip()
        if len(line) - len(code) < indent and code:
            enclosing.append(line)
            # A brace, a comment or a label such as `public:` does not name the container.
            if code[:1].isalpha() and b" " in code.rstrip():
                indent = len(line) - len(code)
    return enclosing
