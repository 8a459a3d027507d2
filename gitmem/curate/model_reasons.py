"""Choosing the changes that a language model is asked to explain, and storing what it says."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from gitmem.cache.cache import BlobAnchor
from gitmem.distil.base import Draft
from gitmem.distil.reasons import WHY_LINE_CONFIDENCE
from gitmem.distillers.llm.prompt import MAX_CHANGES
from gitmem.ingest.linking.anchoring import line_numbers
from gitmem.ingest.linking.disclosure import Disclosure
from gitmem.model import MAX_REASON, ChangeReason, Exchange
from gitmem.store.records import MAX_COUNT, KeyedRecord
from gitmem.text.sentences import shorten
from gitmem.workspace import Workspace

# A convention, not a measurement: a model's reason counts as stated, below an agent's `Why` line.
_CONFIDENCE = 0.7
_LINES_SHOWN = 6

SymbolChange = list[BlobAnchor]
"""A memory's anchors on one symbol, oldest first. A rewritten commit adds another."""


def changes_to_explain(workspace: Workspace, id: str) -> list[SymbolChange]:
    """Return a memory's largest changes, but for moved code and what has a `Why` line."""
    changes: dict[tuple[str, str], SymbolChange] = defaultdict(list)
    for placed in sorted(workspace.cache.anchors_of(id), key=lambda placed: placed.anchor.at):
        best = placed.anchor.main_reason()
        if best and best.confidence < WHY_LINE_CONFIDENCE:
            changes[placed.anchor.path, placed.anchor.symbol].append(placed)
    by_size = sorted(changes.values(), key=lambda change: -len(change[-1].anchor.added))
    return by_size[:MAX_CHANGES]


def describe(workspace: Workspace, change: SymbolChange) -> str:
    """Return a change's file and symbol, and the first of the lines that it wrote."""
    blob, anchor = change[-1]
    lines = (workspace.repo.objects.read(blob) or b"").decode(errors="replace").split("\n")
    written = (lines[n - 1].strip() for n in line_numbers(anchor.lines) if 0 < n <= len(lines))
    place = ":".join(filter(None, [anchor.path, anchor.symbol]))
    return "\n".join([place, *(f"+{line}" for line in list(filter(None, written))[:_LINES_SHOWN])])


def explained_anchors(
    workspace: Workspace, exchange: Exchange, changes: Sequence[SymbolChange], draft: Draft
) -> Iterator[KeyedRecord]:
    """Yield the next version of each anchor for which the model gave a reason."""
    disclosure = Disclosure(workspace)
    for position, text in draft.reasons:
        cleaned = shorten(disclosure.text(text, exchange), MAX_REASON)
        reason = ChangeReason(text=cleaned, source="model", confidence=_CONFIDENCE)
        for blob, anchor in changes[position] if 0 <= position < len(changes) else ():
            clock = min(anchor.clock + 1, MAX_COUNT)
            yield KeyedRecord(blob, replace(anchor, reasons=(reason,), clock=clock))
