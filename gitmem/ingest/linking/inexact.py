"""Finding edits that a commit holds in another form: in a notebook, touched up, or in pieces."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from difflib import SequenceMatcher

from gitmem.fingerprint import line_hash, line_hashes
from gitmem.ingest.linking.evidence import DiffSide
from gitmem.ingest.linking.match import NEARLY_ALL, Match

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


def add_notebook_lines(match: Match, among: Collection[int]) -> None:
    """Add a notebook's lines whose JSON string holds the edit's code."""
    written = match.authored.added
    held = {value: cell_lines(text) & written for value, text in _lines(match.change.added, among)}
    found = frozenset().union(*held.values())
    match.add({value for value in held if held[value]}, len(found) / len(written))


def add_by_new_words(match: Match, among: Collection[int]) -> None:
    """Add the changed lines whose new words are all spelled out by an inferred edit.

    A `sed` script or a call of `replace` gives only the part of a line that changes.
    """
    change, edit = match.change, match.authored.edit
    spelled = set(_WORD.findall("\n".join(edit.added)))
    patterns = [set(_WORD.findall(pattern)) for pattern in edit.removed]
    old = [set(_WORD.findall(text)) for _, text in _lines(change.removed, change.removed.all)]
    if len(old) * len(among) > _MAX_PAIRS:
        return
    found = set()
    for value, text in _lines(change.added, among):
        words = set(_WORD.findall(text))
        before = max(old, key=lambda other: len(words & other), default=set())
        # Where no file is named, the line must also have held what the command looks for.
        is_there = edit.path or any(before - words <= p <= before for p in patterns if p)
        if is_there and words & before and (new := words - before) and new <= spelled:
            found.add(value)
    if found:
        match.add(found)


def add_touched_up(match: Match, among: Collection[int]) -> None:
    """Add the diff's lines that are the edit's with small changes.

    Those in which more than a name was changed, such as a number, are marked as altered.
    """
    change, authored = match.change, match.authored
    # A line that the diff removes was committed as it was written, and is changed only now.
    absent = authored.added - change.added.all - change.removed.all
    if not absent or len(absent) * len(among) > _MAX_PAIRS:
        return
    replaced = set(_WORD.findall("\n".join(authored.edit.removed)))
    committed = {v: (text, set(_WORD.findall(text))) for v, text in _lines(change.added, among)}
    hashes, altered = set(), set()
    for line in dict.fromkeys(authored.edit.added):
        if line_hash(line.encode()) not in absent:
            continue
        words = set(_WORD.findall(line))
        new_names = set(filter(_NAME.fullmatch, words - replaced))
        alike = {
            value: SequenceMatcher(None, _TOKEN.findall(line), _TOKEN.findall(text), False).ratio()
            for value, (text, others) in committed.items()
            if len(words & others) >= max(_MIN_SHARED_WORDS, len(words) / 2)
            # Without most of what the edit brought in, it is another change of the same line.
            and 2 * len(new_names & others) >= max(len(new_names), 1)
        }
        best = max(alike, key=alike.__getitem__, default=None)
        if best is not None and alike[best] >= _MIN_SIMILARITY:
            hashes.add(best)
            if not _only_renames(_TOKEN.findall(line), _TOKEN.findall(committed.pop(best)[0])):
                altered.add(best)
    # A few similar lines are common. All of an edit in similar lines is not.
    if match.share_present + (share := len(hashes) / len(authored.added)) >= NEARLY_ALL:
        match.add(hashes, share)
        match.altered = altered


def _only_renames(before: list[str], after: list[str]) -> bool:
    return len(before) == len(after) and all(
        old == new or (_NAME.fullmatch(old) and _NAME.fullmatch(new))
        for old, new in zip(before, after, strict=True)
    )


def _lines(side: DiffSide, among: Collection[int]) -> Iterator[tuple[int, str]]:
    return ((value, text.decode(errors="replace")) for value, text in side.among(among))
