"""Finding edits that are not whole lines of a diff: rewrapped ones, and parts of lines."""

import re
import zlib
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from gitmem.fingerprint import squeeze
from gitmem.ingest.linking.evidence import AuthoredLines, ChangedFile, DiffSide

_WORD = re.compile(rb"[\w\x80-\xff]+")
_TOKEN = re.compile(rb"[\w\x80-\xff]+|\S")
# Set by judgement: in squeezed characters, the least that counts as a part of a split line and
# as a line that was joined to others; and the share of a diff's line that must be accounted for.
_MIN_FRAGMENT = 6
_MIN_JOINED = 20
_MIN_COVERED = 0.6
# Limits on the search for stretches.
_MAX_LINE_LENGTH = 160
_MAX_LINES = 5000
# Each line of a diff is looked for in all of an edit. Past these limits, which take some tenths of
# a second, it is data and not code that a formatter changed.
_MAX_BYTES_SEARCHED = 400_000_000
_MAX_PAIRS = 2_000_000


class Rewrapped(NamedTuple):
    hashes: set[int]
    """The diff's lines that were recognised."""
    share: float
    """The share of the edit that they amount to."""


def by_text(side: DiffSide, among: Collection[int], authored: AuthoredLines) -> Rewrapped:
    """Find the diff's lines that are an edit's text, split or joined differently."""
    assert authored.edit
    whole = authored.squeezed
    if len(among) * len(whole) > _MAX_BYTES_SEARCHED:
        return Rewrapped(set(), 0)
    hashes = {
        value
        for value in among
        if len(text := side.text[value]) >= _MIN_FRAGMENT
        and (text in whole or (len(whole) >= _MIN_JOINED and whole in text))
    }
    if hashes:
        # Squeezed, `item_1` is part of `item_12`. Only whole words count.
        written = _words("\n".join(authored.edit.added).encode())
        found = ((v, line) for v, line in zip(side.hashes, side.lines, strict=True) if v in hashes)
        words = {value: _words(line.text) for value, line in found}
        hashes = {value for value in hashes if words[value] in written or written in words[value]}
    return Rewrapped(hashes, sum(len(side.text[value]) for value in hashes) / len(whole))


def by_replacement(change: ChangedFile, authored: AuthoredLines) -> tuple[set[int], set[int]]:
    """Return the added and removed lines of an edit that gives only parts of lines."""
    assert authored.edit
    added, removed = set(), set()
    count = len(authored.edit.added)
    if count == len(authored.edit.removed) and count * len(change.removed.text) <= _MAX_PAIRS:
        for old, new in zip(authored.edit.removed, authored.edit.added, strict=True):
            before, after = squeeze(old.encode()), squeeze(new.encode())
            for value, line in change.removed.text.items():
                if before and before in line:
                    result = zlib.crc32(line.replace(before, after))
                    if result in change.added.unclaimed:
                        added.add(result)
                        removed.add(value)
    return added, removed


def _words(code: bytes) -> bytes:
    return b" %s " % b" ".join(_WORD.findall(code))


class Stretches:
    """Finds rewrapped lines from their hashes alone, which is all that an anchor holds.

    It hashes every stretch of the diff's tokens, and keeps those that are `wanted`.
    """

    def __init__(self, side: DiffSide, wanted: frozenset[int]) -> None:
        self._side = side
        self._tokens = [
            (token, place)
            for place, line in enumerate(side.lines[:_MAX_LINES])
            for word in _TOKEN.findall(line.text)
            if (token := squeeze(word))
        ]
        self._found: dict[int, set[int]] = {}
        for start in range(len(self._tokens)):
            value = length = 0
            for end in range(start, len(self._tokens)):
                token = self._tokens[end][0]
                value, length = zlib.crc32(token, value), length + len(token)
                if length > _MAX_LINE_LENGTH:
                    break
                if value in wanted:
                    self._found.setdefault(value, set()).update(range(start, end + 1))

    def of(self, written: frozenset[int]) -> Rewrapped:
        """Return the diff's lines that are mostly covered by stretches with these hashes."""
        side = self._side
        found = written & self._found.keys()
        covered: Counter[int] = Counter()
        for position in set().union(*(self._found[value] for value in found)):
            token, place = self._tokens[position]
            covered[place] += len(token)
        hashes = {
            value
            for place, length in covered.items()
            if (value := side.hashes[place]) is not None
            and length >= _MIN_COVERED * len(side.text[value])
        }
        return Rewrapped(hashes - written, len(found - side.all) / len(written))
