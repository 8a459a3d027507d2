"""Finding writings that are not whole lines of a diff: rewrapped ones, and parts of lines."""

import re
import zlib
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from gitmem.fingerprint import squeeze
from gitmem.ingest.linking.change import Change, Side
from gitmem.ingest.linking.evidence import Writing

_WORD = re.compile(rb"[\w\x80-\xff]+")
_TOKEN = re.compile(rb"[\w\x80-\xff]+|\S")
_SHORTEST_FRAGMENT = 6
_SHORTEST_JOINED = 20
_LONGEST_LINE = 160
_MOST_LINES = 5000


class Rewrapped(NamedTuple):
    prints: set[int]
    """Of the diff's lines."""
    share: float
    """Of the writing that was found this way."""


def by_text(side: Side, among: Iterable[int], writing: Writing) -> Rewrapped:
    """For an edit in the journal, whose text is known."""
    assert writing.edit
    whole = writing.squeezed
    prints = {
        value
        for value in among
        if len(text := side.text[value]) >= _SHORTEST_FRAGMENT
        and (text in whole or (len(whole) >= _SHORTEST_JOINED and whole in text))
    }
    if prints:
        # Squeezed, `item_1` is part of `item_12`. Only whole words count.
        written = _words("\n".join(writing.edit.added).encode())
        found = ((v, line) for v, line in zip(side.prints, side.lines, strict=True) if v in prints)
        words = {value: _words(line.text) for value, line in found}
        prints = {value for value in prints if words[value] in written or written in words[value]}
    return Rewrapped(prints, sum(len(side.text[value]) for value in prints) / len(whole))


def by_replacement(change: Change, writing: Writing) -> tuple[set[int], set[int]]:
    """The added and removed lines of an edit that names only the parts that it swaps."""
    assert writing.edit
    added, removed = set(), set()
    if len(writing.edit.added) == len(writing.edit.removed):
        for old, new in zip(writing.edit.removed, writing.edit.added, strict=True):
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
    """For anchors, which hold only prints: every stretch of the diff's tokens that has one."""

    def __init__(self, side: Side, wanted: frozenset[int]) -> None:
        self._side = side
        self._tokens = [
            (token, place)
            for place, line in enumerate(side.lines[:_MOST_LINES])
            for word in _TOKEN.findall(line.text)
            if (token := squeeze(word))
        ]
        self._found: dict[int, set[int]] = {}
        for start in range(len(self._tokens)):
            value = length = 0
            for end in range(start, len(self._tokens)):
                token = self._tokens[end][0]
                value, length = zlib.crc32(token, value), length + len(token)
                if length > _LONGEST_LINE:
                    break
                if value in wanted:
                    self._found.setdefault(value, set()).update(range(start, end + 1))

    def of(self, written: frozenset[int]) -> Rewrapped:
        side = self._side
        found = written & self._found.keys()
        covered: Counter[int] = Counter()
        for position in set().union(*(self._found[value] for value in found)):
            token, place = self._tokens[position]
            covered[place] += len(token)
        prints = {
            value
            for place, length in covered.items()
            if (value := side.prints[place]) is not None and length >= 0.6 * len(side.text[value])
        }
        return Rewrapped(prints - written, len(found - side.all) / len(written))
