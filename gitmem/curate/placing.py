"""Anchoring a memory to code by hand."""

from itertools import islice
from operator import attrgetter

from gitmem.fingerprint import line_hash, line_hashes
from gitmem.git.diffs import commit_diffs
from gitmem.ingest.linking.anchoring import anchors_for
from gitmem.locate.freshness import FreshnessChecker, wrote_whole_symbol
from gitmem.locate.target import FileVersion, Target
from gitmem.model import Memory, Symbol, grouped, iso_time, symbol_at
from gitmem.store.records import Anchor, KeyedRecord, pack_hashes, unpack_hashes
from gitmem.workspace import Workspace

# These bound the size of a note, and were not tuned.
_MAX_LINE_HASHES = 2000
_MAX_CARRIERS = 3
_MAX_CARRIER_LINES = 200


def anchors_on(id: str, target: Target, at: float) -> list[KeyedRecord]:
    """Return anchors on a target as it is now and, if it is edited, on its committed version.

    Freshness goes by the edited one. The committed one still finds the memory if the edit is lost.
    """
    view = target.view
    seen = _hand_anchor(id, view.commit, view.seen, target.symbol, target.lines, at)
    if view.committed is None or view.committed.blob == view.seen.blob:
        return [seen]
    symbol = view.committed_symbol(target.symbol) if target.symbol else None
    span = view.committed_range(*target.lines) if target.lines else None
    if not target.is_whole_file and not (symbol if target.symbol else span):
        return [seen]
    committed = _hand_anchor(id, view.commit, view.committed, symbol, span, at - 1)
    content = attrgetter("path", "symbol", "fingerprint", "added")
    return [committed] if content(committed.record) == content(seen.record) else [committed, seen]


def renewed(workspace: Workspace, memory: Memory, at: float) -> list[KeyedRecord]:
    """Return new anchors on whatever is left of a memory's code."""
    checker, commit = FreshnessChecker(workspace), workspace.repo.commit_id("HEAD")
    anchors = []
    for placed in checker.anchors(memory):
        file, symbol = checker.locate(placed.anchor)
        if file is None or checker.of_anchor(placed) == "gone":
            continue
        span = _surviving_span(placed.anchor, file, symbol)
        if span and placed.anchor.symbol and not symbol:
            symbol = symbol_at(file.symbols, *span)
        anchors.append(_hand_anchor(memory.id, commit, file, symbol, span, at))
    return anchors


def _surviving_span(
    anchor: Anchor, file: FileVersion, symbol: Symbol | None
) -> tuple[int, int] | None:
    """Return the span of an anchor's lines that still exist. None means the whole symbol."""
    if symbol and wrote_whole_symbol(anchor):
        return None
    first, last = (symbol.lead_line, symbol.end_line) if symbol else (1, len(file.lines))
    places = grouped((line_hash(file.lines[n - 1]), n) for n in range(first, last + 1))
    # A line that stands in many places says nothing about which of them is meant.
    found = [places[line][0] for line in unpack_hashes(anchor.added) if len(places[line]) == 1]
    return (min(found), max(found)) if found else None


def _hand_anchor(
    id: str,
    commit: str,
    file: FileVersion,
    symbol: Symbol | None,
    span: tuple[int, int] | None,
    at: float,
) -> KeyedRecord:
    """Return an anchor on a symbol or a span of lines or, with neither, on the whole file."""
    if symbol and not span:
        span = symbol.start_line, symbol.end_line
    first, last = span or (0, 0)
    hashes = line_hashes(file.lines[first - 1 : last]) if span else ()
    anchor = Anchor(
        id=id,
        commit=commit,
        path=file.path,
        symbol=symbol.name if symbol else "",
        start_line=symbol.start_line if symbol else first,
        end_line=symbol.end_line if symbol else last,
        fingerprint=symbol.fingerprint if symbol else "",
        lines=(span,) if span else (),
        added=pack_hashes(islice(sorted(hashes), _MAX_LINE_HASHES)),
        at=iso_time(at),
        basis="hand",
    )
    return KeyedRecord(file.blob, anchor)


def carriers(workspace: Workspace, id: str, commit: str) -> list[KeyedRecord]:
    """Return anchors on a few of a commit's lines, by which it is recognised after a rewrite."""
    found = workspace.commits.get(commit)
    diffs = [diff for _, files in commit_diffs(workspace.repo, [commit]) for diff in files]
    diffs.sort(key=lambda diff: -min(len(diff.added), _MAX_CARRIER_LINES))
    anchors = (
        KeyedRecord(*placed)
        for diff in diffs
        for placed in anchors_for(
            *(id, commit, diff, ()),
            added=diff.added[:_MAX_CARRIER_LINES],
            removed=diff.removed[:_MAX_CARRIER_LINES],
            at=found.authored_at if found else 0,
            basis="carrier",
        )
    )
    return list(islice(anchors, _MAX_CARRIERS))
