"""The commits that changed a symbol, and the memories behind them."""

from msgspec import Struct

from gitmem.cache.states import States
from gitmem.explain.finder import AnchorFinder
from gitmem.explain.results import CUT_OFF, SymbolPlace, symbol_place
from gitmem.explain.superseded import offered_at
from gitmem.explain.target import resolve_target
from gitmem.explain.trail import history_of
from gitmem.ingest.catch_up import catch_up
from gitmem.model import Memory, iso_time
from gitmem.workspace import Workspace


class HistoryEntry(Struct, frozen=True, kw_only=True):
    commit: str
    path: str
    name: str
    change: str
    date: str
    author: str
    subject: str
    memories: tuple[Memory, ...]


class SymbolHistory(Struct, frozen=True, kw_only=True):
    path: str
    symbol: SymbolPlace | None
    commits: tuple[HistoryEntry, ...]
    """Newest first."""
    truncated: bool
    notices: tuple[str, ...] = ()


def history(workspace: Workspace, target: str, *, revision: str | None = None) -> SymbolHistory:
    asked = resolve_target(workspace, target, revision)
    catch_up(workspace)
    found = history_of(workspace, asked)
    finder = AnchorFinder(workspace, asked.view.commit)
    finder.recover((step.commit, step.path) for step in found.steps)
    hits = finder.along(found.steps)
    states = States(workspace.cache)
    entries = []
    for step in found.steps:
        commit = workspace.commits.get(step.commit)
        ids = dict.fromkeys(hit.placed.anchor.id for hit in hits if hit.commit == step.commit)
        # Layout and doc comments are no change to the code, unless someone said why.
        if commit is None or (step.change in ("formatted", "documented") and not ids):
            continue
        memories = sorted(filter(None, map(workspace.cache.get, ids)), key=lambda m: m.created_at)
        entries.append(
            HistoryEntry(
                commit=commit.id,
                path=step.path,
                name=step.name,
                change=step.change,
                date=iso_time(commit.authored_at),
                author=commit.author,
                subject=commit.subject,
                memories=offered_at(states, commit.id, memories),
            )
        )
    return SymbolHistory(
        path=asked.path,
        symbol=symbol_place(asked),
        commits=tuple(entries),
        truncated=found.truncated,
        notices=(CUT_OFF,) if found.truncated else (),
    )
