"""Finding edits that a commit holds in another form: in a notebook, touched up, or in pieces."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from difflib import SequenceMatcher

from gitmem.fingerprint import line_hash, line_hashes
from gitmem.ingest.linking.evidence import AuthoredLines, ChangedFile, DiffSide
from gitmem.ingest.linking.rewrap import Rewrapped

# Set by judgement, and checked against the links in docs/benchmarks.md. A touched-up line keeps
# this share of its tokens, and this many of its words.
_MIN_SIMILARITY = 0.7
_MIN_SHARED_WORDS = 2
# The most pairs of lines that are compared for one edit.
_MAX_PAIRS = 20_000

_WORD = re.compile(r"\w+")
_TOKEN = re.compile(r""""[^"]*"|'[^']*'|\w+|[^\s,;]""")
_NAME = re.compile(r"(?!(?i:true|false|none|null|nil)$)[^\W\d]\w*")


def cell_lines(line: str) -> frozenset[int]:
    """Return the hashes of the code that one line of a notebook holds as a JSON string."""
    with suppress(ValueError):
        source = json.loads(line.strip().removeprefix('"source":').removesuffix(","))
        return line_hashes(str(source).encode().split(b"\n"))
    return frozenset()


def in_notebook(side: DiffSide, among: Collection[int], authored: AuthoredLines) -> Rewrapped:
    """Find a notebook's lines whose JSON string holds an edit's code."""
    hashes: set[int] = set()
    found: set[int] = set()
    for value, text in _lines(side, among):
        if held := cell_lines(text) & authored.added:
            hashes.add(value)
            found |= held
    return Rewrapped(hashes, len(found) / len(authored.added))


def by_new_words(change: ChangedFile, among: Collection[int], authored: AuthoredLines) -> set[int]:
    """Find the changed lines whose new words are all spelled out by an inferred edit.

    A `sed` script or a call of `replace` gives only the part of a line that changes.
    """
    assert authored.edit
    spelled = set(_WORD.findall("\n".join(authored.edit.added)))
    patterns = [set(_WORD.findall(pattern)) for pattern in authored.edit.removed]
    old = [set(_WORD.findall(text)) for _, text in _lines(change.removed, change.removed.all)]
    if len(old) * len(among) > _MAX_PAIRS:
        return set()
    found = set()
    for value, text in _lines(change.added, among):
        words = set(_WORD.findall(text))
        before = max(old, key=lambda other: len(words & other), default=set())
        # Where no file is named, the line must also have held what the command looks for.
        is_there = authored.path or any(before - words <= p <= before for p in patterns if p)
        if is_there and words & before and (new := words - before) and new <= spelled:
            found.add(value)
    return found


def touched_up(
    change: ChangedFile, among: Collection[int], authored: AuthoredLines
) -> tuple[Rewrapped, set[int]]:
    """Find the diff's lines that are an edit's with small changes.

    Also return those of them in which more than a name was changed, such as a number.
    """
    assert authored.edit
    # A line that the diff removes was committed as it was written, and is changed only now.
    absent = authored.added - change.added.all - change.removed.all
    if not absent or len(absent) * len(among) > _MAX_PAIRS:
        return Rewrapped(set(), 0), set()
    replaced = set(_WORD.findall("\n".join(authored.edit.removed)))
    committed = {v: (text, set(_WORD.findall(text))) for v, text in _lines(change.added, among)}
    hashes, altered = set(), set()
    for line in dict.fromkeys(authored.edit.added):
        if line_hash(line.encode()) not in absent:
            continue
        words = set(_WORD.findall(line))
        new_names = set(filter(_NAME.fullmatch, words - replaced))
        alike = {
            value: SequenceMatcher(None, _TOKEN.findall(line), _TOKEN.findall(text), False)
            for value, (text, others) in committed.items()
            if len(words & others) >= max(_MIN_SHARED_WORDS, len(words) / 2)
            # Without most of what the edit brought in, it is another change of the same line.
            and 2 * len(new_names & others) >= max(len(new_names), 1)
        }
        best = max(alike, key=lambda value: alike[value].ratio(), default=None)
        if best is not None and alike[best].ratio() >= _MIN_SIMILARITY:
            hashes.add(best)
            if not _only_renames(_TOKEN.findall(line), _TOKEN.findall(committed.pop(best)[0])):
                altered.add(best)
    return Rewrapped(hashes, len(hashes) / len(authored.added)), altered


def _only_renames(before: list[str], after: list[str]) -> bool:
    return len(before) == len(after) and all(
        old == new or (_NAME.fullmatch(old) and _NAME.fullmatch(new))
        for old, new in zip(before, after, strict=True)
    )


def _lines(side: DiffSide, among: Collection[int]) -> Iterator[tuple[int, str]]:
    """Yield the hash and the text of each of a diff's lines that is among these."""
    for value, line in zip(side.hashes, side.lines, strict=True):
        if value is not None and value in among:
            yield value, line.text.decode(errors="replace")
