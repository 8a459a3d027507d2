"""Turning the lines that a memory accounts for into anchors, one for each symbol."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

from gitmem.cache.cache import BlobAnchor
from gitmem.fingerprint import line_hashes
from gitmem.git.diffs import FileDiff, Line
from gitmem.model import Symbol, iso_time, symbol_at
from gitmem.store.records import Anchor, Basis, pack_hashes

# The most hashes, and runs of lines, in one anchor. It bounds a generated file's record.
_MAX_ENTRIES = 2000


def anchors_for(
    memory: str,
    commit: str,
    diff: FileDiff,
    symbols: Sequence[Symbol],
    *,
    added: Iterable[Line],
    removed: Iterable[Line],
    at: float,
    basis: Basis,
) -> list[BlobAnchor]:
    """Return an anchor for each symbol in which a memory added or removed these lines."""
    groups: dict[Symbol | None, tuple[list[Line], list[Line]]] = defaultdict(lambda: ([], []))
    for line in added:
        groups[symbol_at(symbols, line.number)][0].append(line)
    replaced = {line.number for line in diff.added}
    for line in removed:
        # Lines that nothing replaced belong to a symbol only if it goes on after the gap.
        last = line.number if line.number in replaced else line.number + 1
        groups[symbol_at(symbols, line.number, last)][1].append(line)

    anchors = []
    for symbol, (new, old) in groups.items():
        new_hashes = line_hashes(line.text for line in new)
        old_hashes = line_hashes(line.text for line in old) - new_hashes
        if not new_hashes and not old_hashes:
            continue
        numbers = [line.number for line in new or old]
        anchor = Anchor(
            id=memory,
            commit=commit,
            path=diff.path,
            symbol=symbol.name if symbol else "",
            start_line=symbol.start_line if symbol else min(numbers),
            end_line=symbol.end_line if symbol else max(numbers),
            fingerprint=symbol.fingerprint if symbol else "",
            lines=runs(line.number for line in new)[:_MAX_ENTRIES],
            added=pack_hashes(islice(sorted(new_hashes), _MAX_ENTRIES)),
            removed=pack_hashes(islice(sorted(old_hashes), _MAX_ENTRIES)),
            at=iso_time(at),
            basis=basis,
        )
        anchors.append(BlobAnchor(diff.blob or diff.old_blob, anchor))
    return anchors


def runs(numbers: Iterable[int]) -> tuple[tuple[int, int], ...]:
    """Return consecutive numbers as (first, last) pairs."""
    found: list[tuple[int, int]] = []
    for number in sorted(numbers):
        if found and found[-1][1] >= number - 1:
            found[-1] = (found[-1][0], number)
        else:
            found.append((number, number))
    return tuple(found)
