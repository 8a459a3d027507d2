"""Listing a turn's committed lines for a model, and giving them the reasons that it answers with.

A change is named by its file's blob and its lines, as in `a1b2c3:10-24`. That depends on the
commit alone, so an answer can never land on other code, however late it comes.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from gitmem.cache.cache import BlobAnchor
from gitmem.fingerprint import DISTINCTIVE, line_hash, squeeze
from gitmem.ingest.linking.anchoring import by_model, lines_of, ranked
from gitmem.locate.code import Code
from gitmem.model import ChangeReason, grouped, runs
from gitmem.reader.session import LABEL, Sessions, Turn
from gitmem.store.records import MAX_COUNT, unpack_hashes
from gitmem.text.file_roles import is_product_code

# A convention, not a measurement: above most quoted reasons, and below an agent's `Why` line.
_CONFIDENCE = 0.9
# A turn with more passages than this lists only its symbols, and then only its files.
_MAX_ROWS = 60
_MAX_FILES = 300
_PASSAGE_LINES = 15
_GLIMPSE = 48
# A passage was only moved if its commit removed this share of its distinctive lines elsewhere.
_MOVED_SHARE, _MIN_MOVED_LINES = 0.8, 2
_CHANGE = re.compile(rf"([0-9a-f]{{{LABEL},}})(?:\D+(\d{{1,9}})(?:\s*[-–]\s*(\d{{1,9}}))?)?", re.I)


class Claim(NamedTuple):
    """A model's reason for some lines of a blob."""

    blob: str
    lines: range
    text: str
    source: Turn
    """The turn that has its quote."""
    quote: str


def claims(changes: Sequence[str], text: str, source: Turn, quote: str) -> Iterator[Claim]:
    for found in filter(None, map(_CHANGE.search, changes)):
        first, last = int(found[2] or 0), int(found[3] or found[2] or MAX_COUNT)
        yield Claim(found[1][:LABEL].lower(), range(first, last + 1), text, source, quote)


class Changes:
    """Reads the code behind anchors. It keeps the last few files and commits."""

    def __init__(self, sessions: Sessions) -> None:
        self._workspace, self._redacted = sessions.workspace, sessions.policy.redact
        self._code = lru_cache(maxsize=8)(
            lambda blob: Code(self._workspace.repo.objects.read(blob))
        )
        self._removed = lru_cache(maxsize=8)(self._find_removed)

    def listing(self, turn: Turn) -> list[str]:
        """Return a line for each file that a turn changed, and under it one for each passage."""
        originals = [copies[0] for copies in _copies(turn)]
        passages = [(placed, found) for placed in originals if (found := self._passages(placed))]
        detailed = [found for placed, found in passages if is_product_code(placed.anchor.path)]
        by_passage = sum(map(len, detailed)) <= _MAX_ROWS
        rows = []
        files = grouped(((pair[0].anchor.path, pair[0].blob), pair) for pair in passages)
        for (path, blob), own in sorted(files.items())[:_MAX_FILES]:
            rows.append(f"FILE {blob[:LABEL]} {path}")
            if is_product_code(path) and len(detailed) <= 2 * _MAX_ROWS:
                rows += (row for pair in own for row in self._rows(*pair, by_passage))
        return rows

    def explained(self, turn: Turn, claimed: Sequence[Claim]) -> Iterator[BlobAnchor]:
        """Yield the next version of each of a turn's anchors that a claim is about."""

        def rank(claim: Claim) -> tuple[int, float]:
            gap = claim.source.exchange.started_at - turn.exchange.started_at
            return len(claim.lines), abs(gap)

        on_blob = grouped((claim.blob, claim) for claim in sorted(claimed, key=rank))
        for copies in _copies(turn):
            if not (named := next((p for p in copies if p.blob[:LABEL] in on_blob), None)):
                continue
            reasons = self._reasons(named, on_blob[named.blob[:LABEL]])
            model = replace(named.anchor, reasons=reasons)
            for copy in copies if reasons else ():
                bare = replace(copy.anchor, reasons=())
                own = reasons if copy is named else by_model(bare, [model])
                if (merged := ranked(copy.anchor, own, copy.anchor.reasons)) != copy.anchor.reasons:
                    clock = min(copy.anchor.clock + 1, MAX_COUNT)
                    yield copy._replace(anchor=replace(copy.anchor, reasons=merged, clock=clock))

    def _reasons(self, placed: BlobAnchor, claimed: list[Claim]) -> tuple[ChangeReason, ...]:
        lines = defaultdict(list)
        for passage in self._passages(placed):
            for number in passage:
                if claim := next((claim for claim in claimed if number in claim.lines), None):
                    lines[claim.text].append(number)
        everything = lines_of(placed.anchor)
        return tuple(
            ChangeReason(
                text=text,
                source="model",
                confidence=_CONFIDENCE,
                lines=() if numbers == everything else runs(numbers),
            )
            for text, numbers in sorted(lines.items(), key=lambda item: -len(item[1]))
        )

    def _passages(self, placed: BlobAnchor) -> list[list[int]]:
        """Cut an anchor's lines at gaps and, in long runs, at blank lines. Skip moved code."""
        code = self._code(placed.blob)
        found: list[list[int]] = []
        passage: list[int] = []
        for number in lines_of(placed.anchor):
            is_paragraph = len(passage) >= _PASSAGE_LINES and not code.line(number - 1).strip()
            if not passage or number > passage[-1] + 2 or is_paragraph:
                found.append(passage := [])
            passage.append(number)
        return [lines for lines in found if not self._is_moved(placed, lines)]

    def _is_moved(self, placed: BlobAnchor, numbers: list[int]) -> bool:
        code, removed = self._code(placed.blob), self._removed(placed.anchor.commit)
        lines = [line for n in numbers if len(squeeze(line := code.line(n))) >= DISTINCTIVE]
        moved = sum(line_hash(line) in removed for line in lines)
        return moved >= max(_MOVED_SHARE * len(lines), _MIN_MOVED_LINES)

    def _rows(self, placed: BlobAnchor, found: list[list[int]], by_passage: bool) -> Iterator[str]:
        """Yield the lines of each passage and a glimpse of its code. The first names the symbol."""
        name = placed.anchor.symbol
        if not (by_passage and placed.anchor.lines):
            yield f" {found[0][0]}-{found[-1][-1]} {name}{'' if placed.anchor.lines else ' (cut)'}"
            return
        code = self._code(placed.blob)
        for numbers in found:
            lines = (code.line(number).decode(errors="replace").strip() for number in numbers)
            first = next((line for line in lines if sum(map(str.isalpha, line)) >= DISTINCTIVE), "")
            glimpse = " ".join(self._redacted(first[:1000]).split())[:_GLIMPSE]
            yield f" {numbers[0]}-{numbers[-1]} {'' if name in glimpse else name}| {glimpse}"
            name = ""

    def _find_removed(self, commit: str) -> frozenset[int]:
        anchors = self._workspace.cache.anchors_at(commit)
        return frozenset().union(*(unpack_hashes(anchor.removed) for _, anchor in anchors))


def _copies(turn: Turn) -> list[list[BlobAnchor]]:
    """Group the anchors that a rebase or a squash made of one change, the newest commit first."""
    age = {commit.id: -place for place, commit in enumerate(turn.commits, 1)}
    changes = ((each.path, each.symbol, each.added or each.removed) for _, each in turn.anchors)
    groups = grouped(zip(changes, turn.anchors, strict=True))
    return [sorted(same, key=lambda p: age.get(p.anchor.commit, 0)) for same in groups.values()]
