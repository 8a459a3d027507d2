"""Turning a memory's lines into anchors, one for each symbol, which keep their earlier reasons."""

from collections.abc import Iterable, Sequence, Set
from itertools import islice

from msgspec.structs import replace

from gitmem.cache.cache import BlobAnchor
from gitmem.fingerprint import line_hash, line_hashes
from gitmem.git.diffs import FileDiff, Line
from gitmem.model import ChangeReason, Symbol, grouped, iso_time, line_numbers, runs, symbol_at
from gitmem.store.records import Anchor, Basis, pack_hashes, unpack_hashes

# The most hashes, and runs of lines, in one anchor. It bounds a data file's record.
_MAX_ENTRIES = 2000

Moved = dict[int, list[tuple[str, int]]]
"""By the hash of a line that a commit added: each path and line at which it removed the same."""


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
    inferred: bool = False,
    altered: Set[int] = frozenset(),
    earlier: Sequence[Anchor] = (),
) -> list[BlobAnchor]:
    """Return an anchor for each symbol in which a memory added or removed these lines."""
    written = grouped((symbol_at(symbols, line.number), line) for line in added)
    replaced = {line.number for line in diff.added}
    # Lines that nothing replaced belong to a symbol only if it goes on after the gap.
    ends = ((line, line.number if line.number in replaced else line.number + 1) for line in removed)
    taken_out = grouped((symbol_at(symbols, line.number, last), line) for line, last in ends)

    anchors = []
    for symbol in written | taken_out:
        new, old = written[symbol], taken_out[symbol]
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
            inferred=inferred,
            altered=not new_hashes.isdisjoint(altered),
        )
        if earlier:
            anchor = replace(anchor, reasons=earlier_reasons(anchor, earlier))
        anchors.append(BlobAnchor(diff.blob or diff.old_blob, anchor))
    return anchors


def earlier_reasons(anchor: Anchor, earlier: Iterable[Anchor]) -> tuple[ChangeReason, ...]:
    """Return for a rewritten commit's anchor the reasons of the one that had its lines before.

    Only the clone that has the conversation could find them again.
    """
    hashes = unpack_hashes(anchor.added or anchor.removed)

    def shared(other: Anchor) -> tuple[int, bool]:
        others = unpack_hashes(other.added or other.removed)
        return len(hashes & others), other.symbol == anchor.symbol

    before = max((a for a in earlier if a.id == anchor.id), key=shared, default=None)
    if before is None or not before.reasons or not shared(before)[0]:
        return ()
    old, new = line_numbers(before.lines), line_numbers(anchor.lines)
    if len(old) != len(new):
        return tuple(replace(best, lines=()) for best in [before.main_reason()] if best)
    places = dict(zip(old, new, strict=True))
    return tuple(
        replace(reason, lines=runs(places[n] for n in old if before.reason_at(n) is reason))
        if reason.lines
        else reason
        for reason in before.reasons
    )


def by_model(anchor: Anchor, others: Iterable[Anchor]) -> tuple[ChangeReason, ...]:
    """Return a model's reasons for an anchor: its own, or those of its copy before a rewrite.

    They are kept when an anchor is written again, since it costs to ask anew.
    """
    if own := _from_model(anchor):
        return own
    lines = unpack_hashes(anchor.added or anchor.removed)
    originals = [
        replace(other, reasons=reasons)
        for other in others
        if (reasons := _from_model(other)) and other.path == anchor.path
        if 2 * len(lines & unpack_hashes(other.added or other.removed)) > len(lines)
    ]
    return earlier_reasons(anchor, originals)


def ranked(
    anchor: Anchor, from_model: Sequence[ChangeReason], others: Sequence[ChangeReason]
) -> tuple[ChangeReason, ...]:
    """Return an agent's `Why` lines, the model's reasons, and any other that covers more lines."""
    left, kept = set(lines_of(anchor)), []
    for reason in (*(r for r in others if r.declared), *from_model, *others):
        if covered := left.intersection(line_numbers(reason.lines) or left):
            kept.append(reason)
            left -= covered
    return tuple(kept)


def lines_of(anchor: Anchor) -> list[int]:
    """Return an anchor's lines. One that only removed code stands for its first line."""
    return line_numbers(anchor.lines) or [anchor.start_line]


def _from_model(anchor: Anchor) -> tuple[ChangeReason, ...]:
    return tuple(reason for reason in anchor.reasons if reason.source == "model")


def moved_lines(diffs: Sequence[FileDiff]) -> Moved:
    """Return the lines that a commit both added and removed. They tell moved code from new."""
    added = {line_hash(line.text) for diff in diffs for line in diff.added}
    removed = ((line_hash(text), (d.path, number)) for d in diffs for number, text in d.removed)
    return grouped((value, place) for value, place in removed if value in added)
