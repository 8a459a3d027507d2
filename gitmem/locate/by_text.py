"""Finding the anchors on some lines of a file, by their text alone.

`context` follows code through history, which on an old file takes seconds. A hook has a fraction
of one, so this runs no blame and no parser: an anchor applies where its lines still stand.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple
from zlib import crc32

from gitmem.cache.cache import BlobAnchor
from gitmem.fingerprint import has_words
from gitmem.locate.code import Code
from gitmem.model import runs
from gitmem.store.records import Anchor, unpack_hashes
from gitmem.workspace import Workspace

# Set by reading what the hooks say on real projects.
_MIN_SURVIVING = 0.6
"""The share of its lines that must still stand for a captured reason to be passed on."""
_NEARBY_LINES = 40
"""How far from the wanted lines an anchor's own may be, and it is still worth locating."""
_IMPORT = rb'\s*(?:import\b|from \S+ import\b|use |using |#include|(?:\w+ )?"[\w./-]+"\s*$)'
_NEIGHBOURS = (-2, -1, 1, 2)


class Located(NamedTuple):
    lines: tuple[int, int] | None
    """The first and last line that an anchor is about now; None for the whole file."""
    is_changed: bool = False


class TextLocator:
    """Finds the anchors on the `wanted` lines, counted from 1, of one version of a file."""

    def __init__(
        self, workspace: Workspace, path: str, content: bytes, wanted: Collection[int]
    ) -> None:
        self._workspace = workspace
        self._path, self._content = path, content
        self._now = Code(content)
        self._wanted = set(wanted)
        self._lines_of = cache(lambda blob: Code(workspace.repo.objects.read(blob)))

    def writers(self) -> list[Anchor]:
        """Return this file's anchors that wrote one of the wanted lines, ignoring common lines."""
        own = [anchor for _, anchor in self._anchors if anchor.path == self._path]
        texts = (self._now.text(line) for line in self._wanted if own)
        hashes = {crc32(text) for text in texts if self._now.is_distinctive(text)}
        return [anchor for anchor in own if not hashes.isdisjoint(unpack_hashes(anchor.added))]

    @cached_property
    def _anchors(self) -> list[BlobAnchor]:
        """The anchors in this file, and those on symbols that may have moved here."""
        cache = self._workspace.cache
        words = set(re.findall(rb"[A-Za-z_]\w{3,}", self._content))
        found = cache.anchors_in(self._path) + cache.anchors_within(map(bytes.decode, words))
        return [placed for placed in dict.fromkeys(found) if placed.anchor.basis != "carrier"]

    def nearby(self) -> Iterator[BlobAnchor]:
        """Yield the anchors that are worth locating: near the wanted lines, or on the file."""
        if not (self._anchors and self._wanted):
            return
        first, last = min(self._wanted) - _NEARBY_LINES, max(self._wanted) + _NEARBY_LINES
        hashes = set(map(crc32, self._now.squeezed[max(first, 0) : last]))
        for placed in self._anchors:
            is_on_file = placed.anchor.basis == "hand" and not placed.anchor.lines
            if is_on_file or not hashes.isdisjoint(unpack_hashes(placed.anchor.added)):
                yield placed

    def locate(
        self, placed: BlobAnchor, spans: Sequence[tuple[int, int]], *, is_note: bool
    ) -> Located | None:
        """Return where some of an anchor's lines are now; None if they are gone or not wanted."""
        blob, anchor = placed
        if not spans:
            return Located(None) if anchor.basis == "hand" and anchor.path == self._path else None
        old, now = self._lines_of(blob), self._now
        ranges = (range(first, min(last, len(old.squeezed)) + 1) for first, last in spans)
        worded = [[line for line in each if has_words(old.text(line))] for each in ranges]
        is_moved = anchor.path != self._path

        def find(line: int) -> int | None:
            place = _find(now, old, line, is_moved)
            is_altered = place and not is_note and now.means_otherwise(place, old, line)
            return None if is_altered else place

        found = [list(filter(None, map(find, run))) for run in worded]
        surviving = sum(map(len, found)) / (sum(map(len, worded)) or 1)
        if surviving < _MIN_SURVIVING and (is_moved or not is_note):
            return None
        # One stray line that matches far away must not stretch a captured reason over all between.
        groups = found if is_note else [g for run in found for g in _clusters(run)]
        for lines in filter(None, groups):
            # An import is there for the sake of other lines, which have the same reason.
            is_loose = not (is_note or anchor.symbol)
            if is_loose and all(re.match(_IMPORT, now.line(n)) for n in lines):
                continue
            first, last = min(lines), max(lines)
            # Lines that were added later lie inside a note's span, but have no captured reason.
            covered = range(first, last + 1) if is_note else lines
            if not self._wanted.isdisjoint(covered):
                return Located((first, last), is_changed=surviving < 1)
        return None


def _find(now: Code, old: Code, line: int, is_moved: bool) -> int | None:
    """Return where a line of an older version stands now, or None.

    A line that is common, or from another file, counts only beside a neighbour that is unique.
    """
    text = old.text(line)
    if now.is_unique(text) and old.is_unique(text) and not is_moved:
        return now.places(text)[0]
    for offset in _NEIGHBOURS if now.places(text) else ():
        neighbour = old.text(line + offset)
        if has_words(neighbour) and old.is_unique(neighbour) and now.is_unique(neighbour):
            place = now.places(neighbour)[0] - offset
            if now.text(place) == text:
                return place
    return line if old.squeezed == now.squeezed else None


def _clusters(lines: list[int]) -> list[list[int]]:
    return [[n for n in lines if first <= n <= last] for first, last in runs(lines, _NEARBY_LINES)]
