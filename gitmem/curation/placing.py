"""Anchoring a memory to code by hand."""

from itertools import islice

from gitmem.fingerprint import telling_prints
from gitmem.git.diffs import commit_diffs
from gitmem.linking.anchoring import anchors_for
from gitmem.model import Symbol, iso_time
from gitmem.reasons.target import Target
from gitmem.reasons.versions import Version
from gitmem.store.records import Anchor, Filed, pack_prints
from gitmem.workspace import Workspace

_MOST_PRINTS = 2000
_MOST_CARRIERS = 3
_CARRIED_LINES = 200


def anchor_on(id: str, target: Target, at: float) -> Filed:
    """On the committed version of the code, or on the working file if there is none yet."""
    view = target.view
    symbol = view.committed_symbol(target.symbol) if target.symbol else None
    span = view.committed_range(*target.lines) if target.lines else None
    is_committed = bool(symbol) == bool(target.symbol) and bool(span) == bool(target.lines)
    if view.committed and is_committed:
        return hand_anchor(id, view.commit, view.committed, symbol, span, at)
    return hand_anchor(id, view.commit, view.seen, target.symbol, target.lines, at)


def hand_anchor(
    id: str,
    commit: str,
    file: Version,
    symbol: Symbol | None,
    span: tuple[int, int] | None,
    at: float,
) -> Filed:
    """With neither a symbol nor a span of lines, it is about the file, whatever that holds."""
    if symbol and not span:
        span = symbol.start_line, symbol.end_line
    first, last = span or (0, 0)
    prints = telling_prints(file.lines[first - 1 : last]) if span else ()
    anchor = Anchor(
        id=id,
        commit=commit,
        path=file.path,
        symbol=symbol.name if symbol else "",
        start_line=symbol.start_line if symbol else first,
        end_line=symbol.end_line if symbol else last,
        fingerprint=symbol.fingerprint if symbol else "",
        lines=(span,) if span else (),
        added=pack_prints(islice(sorted(prints), _MOST_PRINTS)),
        at=iso_time(at),
        basis="hand",
    )
    return Filed(file.blob, anchor)


def carriers(workspace: Workspace, id: str, commit: str) -> list[Filed]:
    """Some of a commit's changes, by which the linker knows it after an amend or a squash."""
    found = workspace.commits.get(commit)
    diffs = [diff for _, files in commit_diffs(workspace.repo, [commit]) for diff in files]
    diffs.sort(key=lambda diff: -min(len(diff.added), _CARRIED_LINES))
    anchors = (
        Filed(*placed)
        for diff in diffs
        for placed in anchors_for(
            *(id, commit, diff, ()),
            added=diff.added[:_CARRIED_LINES],
            removed=diff.removed[:_CARRIED_LINES],
            at=found.authored_at if found else 0,
            basis="carrier",
        )
    )
    return list(islice(anchors, _MOST_CARRIERS))
