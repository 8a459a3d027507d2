"""Whether the code that a memory is anchored to is current, has changed, or is gone."""

import os
from collections.abc import Iterable, Sequence
from functools import cache, partial
from typing import Literal

from gitmem.cache.cache import BlobAnchor
from gitmem.fingerprint import has_words, line_hash, line_hashes
from gitmem.languages.registry import language_for
from gitmem.locate.target import (
    FileVersion,
    definitions,
    files_with,
    renames,
    version_at,
    working_version,
)
from gitmem.model import Memory, Symbol
from gitmem.store.records import Anchor, unpack_hashes
from gitmem.workspace import Workspace

Freshness = Literal["current", "changed", "gone"]

_MAX_ALIGNED_LINES = 2000
# A line that shows where code moved to: a shorter one recurs by chance, and a longer one is data.
_TELLING_LENGTHS = range(25, 400)


def overall(verdicts: Iterable[Freshness]) -> Freshness:
    """Combine the verdicts on a memory's anchors. With none, it is current."""
    first = None
    for verdict in verdicts:
        if verdict == "changed" or first not in (None, verdict):
            return "changed"  # Judging is slow, and the rest cannot alter this.
        first = verdict
    return first or "current"


def judge(
    workspace: Workspace, placed: BlobAnchor, current: FileVersion, symbol: Symbol | None
) -> Freshness:
    """Compare one anchor with the symbol that its code became, or else with the whole file."""
    anchor = placed.anchor
    # Altered code is as it was committed, but not as the conversation left it.
    as_committed: Freshness = "changed" if anchor.altered else "current"
    if anchor.fingerprint and any(s.fingerprint == anchor.fingerprint for s in current.symbols):
        return as_committed
    lines = current.lines[symbol.lead_line - 1 : symbol.end_line] if symbol else current.lines
    hashes = line_hashes(lines) if symbol else current.hashes
    added, removed = unpack_hashes(anchor.added), unpack_hashes(anchor.removed)
    is_reverted = bool(removed) and removed <= hashes
    if not added:
        return "gone" if is_reverted else as_committed
    if added <= hashes:
        return "changed" if wrote_whole_symbol(anchor) else as_committed
    if anchor.basis == "hand":
        return "changed"
    place = f"{placed.blob} {anchor.start_line} {anchor.end_line} {anchor.lines}"
    key = f"survivors {place} {current.blob} {symbol and symbol.start_line}"
    count = partial(_count_survivors, workspace, placed, lines)
    counted = workspace.tracker.results.cached(key, tuple[int, ...], count)
    survivors, rewritten = counted or (len(added & hashes), 1)
    is_gone = 4 * survivors <= len(added) and (is_reverted or not (survivors or rewritten))
    return "gone" if is_gone else "changed"


def wrote_whole_symbol(anchor: Anchor) -> bool:
    """Return whether an anchor's lines cover all of its symbol."""
    span = (anchor.start_line, anchor.end_line)
    return bool(anchor.symbol) and any(a <= span[0] and span[1] <= b for a, b in anchor.lines)


def _count_survivors(
    workspace: Workspace, placed: BlobAnchor, current: Sequence[bytes]
) -> tuple[int, ...]:
    """Return how many of the anchor's lines are unchanged and replaced; nothing if unknown."""
    from difflib import SequenceMatcher

    blob, anchor = placed
    content = workspace.repo.objects.read(blob)
    if content is None:
        return ()
    then = list(enumerate(content.split(b"\n"), 1))
    if anchor.symbol:
        first = min([anchor.start_line, *(start for start, _ in anchor.lines)])
        then = then[max(first - 1, 0) : anchor.end_line]
    then = [(number, line) for number, line in then if has_words(line)]
    if max(len(then), len(current)) > _MAX_ALIGNED_LINES:
        return ()
    old = [line_hash(line) for _, line in then]
    new = [line_hash(line) for line in current if has_words(line)]
    counts = {"equal": 0, "replace": 0, "delete": 0, "insert": 0}
    for fate, start, end, _, _ in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        counts[fate] += sum(anchor.covers(number) for number, _ in then[start:end])
    return counts["equal"], counts["replace"]


def _holds_most(file: FileVersion, anchor: Anchor) -> bool:
    """Return whether a file has at least half of the lines that an anchor's memory wrote."""
    added = unpack_hashes(anchor.added)
    return 2 * len(added & file.hashes) >= max(len(added), 1)


class FreshnessChecker:
    """Judges any memory, by first finding where its code is now."""

    def __init__(self, workspace: Workspace, revision: str | None = None) -> None:
        self._workspace = workspace
        self._revision = revision
        self._commit = workspace.repo.find_commit(revision or "HEAD")
        self._version = cache(self._read_version)
        self._renames = cache(partial(renames, workspace, "diff-tree", "-r"))
        self._defined = cache(partial(definitions, workspace, revision=revision))
        self._verdicts: dict[str, Freshness] = {}

    def of(self, memory: Memory) -> Freshness:
        if memory.id not in self._verdicts:
            self._verdicts[memory.id] = overall(map(self.of_anchor, self.anchors(memory)))
        return self._verdicts[memory.id]

    def anchors(self, memory: Memory) -> list[BlobAnchor]:
        """Return the memory's latest anchor for each file and symbol."""
        found = sorted(self._workspace.cache.anchors_of(memory.id), key=lambda p: p.anchor.at)
        latest = {(p.anchor.path, p.anchor.symbol): p for p in found if p.anchor.basis != "carrier"}
        return list(latest.values())

    def of_anchor(self, placed: BlobAnchor) -> Freshness:
        anchor = placed.anchor
        version, symbol = self.locate(anchor)
        if version is None and anchor.removed and not anchor.added:
            return "current"
        if anchor.symbol and symbol is None:
            is_renamed = (version and _holds_most(version, anchor)) or self._has_moved(placed)
            return "changed" if is_renamed else "gone"
        return judge(self._workspace, placed, version, symbol) if version else "gone"

    def _has_moved(self, placed: BlobAnchor) -> bool:
        """Return whether most of an anchor's lines have since come to stand in another file."""
        blob, anchor = placed
        lines = enumerate(self._workspace.repo.objects.lines(blob), 1)
        own = (line.strip() for number, line in lines if anchor.covers(number))
        telling = max((line for line in own if len(line) in _TELLING_LENGTHS), key=len, default=b"")
        if not (telling and anchor.added and self._commit):
            return False
        for file in files_with(self._workspace, os.fsdecode(telling), self._revision):
            if language_for(file.path) == language_for(anchor.path) and _holds_most(file, anchor):
                before = version_at(self._workspace, anchor.commit, file.path)
                if before is None or not _holds_most(before, anchor):
                    return True
        return False

    def locate(self, anchor: Anchor) -> tuple[FileVersion | None, Symbol | None]:
        """Return the file and symbol that an anchor's code is in now, through renames and moves."""
        version = self._version(anchor.path) or self._renamed(anchor)
        if not anchor.symbol:
            return version, None
        added = unpack_hashes(anchor.added)

        def likeness(file: FileVersion, symbol: Symbol) -> tuple[bool, int]:
            hashes = line_hashes(file.lines[symbol.lead_line - 1 : symbol.end_line])
            return symbol.fingerprint == anchor.fingerprint, len(added & hashes)

        if version and (same := [s for s in version.symbols if s.name == anchor.symbol]):
            return version, max(same, key=lambda symbol: likeness(version, symbol))
        if version and added and added <= version.hashes:
            return version, None  # Renamed in place, so there is no need to search.
        for path, symbol in self._defined(anchor.symbol) if self._commit else ():
            other = self._version(path)
            if other and likeness(other, symbol) > (False, len(added) // 2):
                return other, symbol
        return version, None

    def _read_version(self, path: str) -> FileVersion | None:
        found = None if self._revision else working_version(self._workspace, path)
        return found or (version_at(self._workspace, self._commit, path) if self._commit else None)

    def _renamed(self, anchor: Anchor) -> FileVersion | None:
        path = self._commit and self._renames(anchor.commit, self._commit).get(anchor.path)
        return self._version(path) if path else None
