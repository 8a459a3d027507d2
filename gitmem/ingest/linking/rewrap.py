"""Finding edits that are not whole lines of a diff: rewrapped ones, and parts of lines."""

import re
import zlib
from collections import Counter
from collections.abc import Collection

from gitmem.fingerprint import squeeze
from gitmem.ingest.linking.evidence import DiffSide
from gitmem.ingest.linking.match import Match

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


def add_rewrapped(match: Match, among: Collection[int]) -> None:
    """Add the diff's lines that are the edit's text, split or joined differently."""
    side, whole = match.change.added, match.authored.squeezed
    if len(among) * len(whole) > _MAX_BYTES_SEARCHED:
        return
    hashes = {
        value
        for value in among
        if len(text := side.text[value]) >= _MIN_FRAGMENT
        and (text in whole or (len(whole) >= _MIN_JOINED and whole in text))
    }
    if hashes:
        # Squeezed, `item_1` is part of `item_12`. Only whole words count.
        written = _words("\n".join(match.authored.edit.added).encode())
        words = {value: _words(text) for value, text in side.among(hashes)}
        hashes = {value for value in hashes if words[value] in written or written in words[value]}
        match.add(hashes, sum(len(side.text[value]) for value in hashes) / len(whole))


def add_replaced(match: Match) -> None:
    """Add the added and removed lines of an edit that gives only parts of lines."""
    change, edit, added = match.change, match.authored.edit, set()
    count = len(edit.added)
    if count == len(edit.removed) and count * len(change.removed.text) <= _MAX_PAIRS:
        for old, new in zip(edit.removed, edit.added, strict=True):
            before, after = squeeze(old.encode()), squeeze(new.encode())
            for value, line in change.removed.text.items():
                if before and before in line:
                    result = zlib.crc32(line.replace(before, after))
                    if result in change.added.unclaimed:
                        added.add(result)
                        match.removed.add(value)
    if added:
        match.add(added)


def _words(code: bytes) -> bytes:
    return b" %s " % b" ".join(_WORD.findall(code))


def add_stretches(side: DiffSide, matches: list[Match]) -> None:
    """Add the diff's lines that are mostly covered by stretches which an anchor holds.

    This finds rewrapped lines from their hashes alone, which is all that an anchor holds.
    """
    tokens = [
        (token, place)
        for place, line in enumerate(side.lines[:_MAX_LINES])
        for word in _TOKEN.findall(line.text)
        if (token := squeeze(word))
    ]
    stretches = _stretches(tokens, {value for match in matches for value in match.authored.added})
    for match in matches:
        written = match.authored.added
        found = written & stretches.keys()
        covered: Counter[int] = Counter()
        for position in set().union(*(stretches[value] for value in found)):
            token, place = tokens[position]
            covered[place] += len(token)
        hashes = {
            value
            for place, length in covered.items()
            if (value := side.hashes[place]) is not None
            and length >= _MIN_COVERED * len(side.text[value])
        }
        match.add(hashes - written, len(found - side.all) / len(written))


def _stretches(tokens: list[tuple[bytes, int]], wanted: set[int]) -> dict[int, set[int]]:
    """Hash every stretch of tokens. Return the tokens' positions for each hash that is wanted."""
    found: dict[int, set[int]] = {}
    for start in range(len(tokens)):
        value = length = 0
        for end in range(start, len(tokens)):
            token = tokens[end][0]
            value, length = zlib.crc32(token, value), length + len(token)
            if length > _MAX_LINE_LENGTH:
                break
            if value in wanted:
                found.setdefault(value, set()).update(range(start, end + 1))
    return found
