"""Keeping a model's reasons when an anchor is written again, since it costs to ask anew."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from gitmem.cache.cache import BlobAnchor
from gitmem.ingest.linking.anchoring import earlier_reasons
from gitmem.model import ChangeReason, line_numbers
from gitmem.store.records import Anchor, unpack_hashes


def by_model(placed: BlobAnchor, others: Iterable[Anchor] = ()) -> tuple[ChangeReason, ...]:
    """Return a model's reasons for an anchor: its own, or those of its copy before a rewrite."""
    anchor = placed.anchor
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
