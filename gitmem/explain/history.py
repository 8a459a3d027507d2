"""Lists of commits with their memories: `history` for some code, and `log` for a range."""

from itertools import zip_longest

from msgspec import Struct

from gitmem.cache.states import States
from gitmem.errors import LociError
from gitmem.explain.answer import Answer, answer_for_step
from gitmem.explain.freshness import FreshnessChecker
from gitmem.explain.results import CUT_OFF, SymbolPlace, offered_at, symbol_place
from gitmem.explain.target import resolve_target
from gitmem.explain.trail import AnchorFinder, history_of, link_in_memory
from gitmem.git.commits import parse_date
from gitmem.ingest.catch_up import catch_up
from gitmem.model import Memory, iso_time
from gitmem.workspace import Workspace

_MAX_RECOVERED = 100


class HistoryEntry(Struct, frozen=True, kw_only=True):
    commit: str
    path: str
    name: str
    change: str
    date: str
    author: str
    subject: str
    answer: Answer | None
    """The reason for this change to the code, if one was stated."""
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
    found = history_of(workspace, asked)
    finder = AnchorFinder(workspace, asked.view.commit)
    finder.recover((step.commit, step.path) for step in found.steps)
    hits = finder.along(found.steps)
    states = States(workspace.cache)
    entries = []
    for step, before in zip_longest(found.steps, found.steps[1:]):
        commit = workspace.commits.get(step.commit)
        anchors = [hit.placed.anchor for hit in hits if hit.commit == step.commit]
        ids = dict.fromkeys(anchor.id for anchor in anchors)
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
                answer=answer_for_step(workspace, states, step, before, anchors),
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


class LogEntry(Struct, frozen=True, kw_only=True):
    commit: str
    date: str
    author: str
    subject: str
    memories: tuple[Memory, ...]


class Log(Struct, frozen=True, kw_only=True):
    commits: tuple[LogEntry, ...]
    """Those that have memories, newest first."""
    notices: tuple[str, ...] = ()


def log(
    workspace: Workspace,
    revisions: str = "HEAD",
    *,
    since: str = "",
    limit: int | None = None,
    as_of: float | None = None,
) -> Log:
    repo = workspace.repo
    if revisions == "HEAD":
        repo.commit_id(revisions)
    bounds = [f"--max-age={int(parse_date(repo, since))}"] if since else []
    listed = repo.attempt("rev-list", *bounds, "--end-of-options", revisions, "--")
    if listed.returncode:
        raise LociError(f"unknown revision or range: {revisions}", "give one such as main..topic")
    # Another branch may have moved without HEAD moving.
    catch_up(workspace, even_without_commits=revisions != "HEAD")

    states = States(workspace.cache, as_of)
    entries: list[LogEntry] = []
    ids = listed.stdout.decode().split()
    recovered = _recovered(workspace, ids)
    for id in ids:
        memories = offered_at(states, id, workspace.cache.on_commit(id) or recovered.get(id, []))
        commit = workspace.commits.get(id) if memories else None
        if commit is None:
            continue
        if len(entries) == limit:
            return Log(commits=tuple(entries), notices=("there are more; raise --limit",))
        entries.append(
            LogEntry(
                commit=id,
                date=iso_time(commit.authored_at),
                author=commit.author,
                subject=commit.subject,
                memories=memories,
            )
        )
    return Log(commits=tuple(entries))


def undone(workspace: Workspace, found: Log, revisions: str) -> set[str]:
    """Return the memories whose code is gone again by the end of the range."""
    (tip, *_) = workspace.repo.lines("rev-list", "-1", "--end-of-options", revisions, "--") or [""]
    checker = FreshnessChecker(workspace, tip or None)
    return {m.id for entry in found.commits for m in entry.memories if checker.of(m) == "gone"}


def _recovered(workspace: Workspace, ids: list[str]) -> dict[str, list[Memory]]:
    """Return the links that `index` would write for the newest commits, if it has not run."""
    cache = workspace.cache
    if not ids or cache.first_anchored() is None or workspace.settings.flag("loci.enabled"):
        return {}
    if cache.is_linked(ids[0]):
        return {}
    if ids[_MAX_RECOVERED:]:
        workspace.notices.append(
            "`git loci index` would also link older commits that were rewritten"
        )
    bare = (id for id in reversed(ids[:_MAX_RECOVERED]) if not cache.on_commit(id))
    return {
        links.commit.id: sorted(filter(None, map(cache.get, links.memories)), key=_age)
        for links in link_in_memory(workspace, bare)
    }


def _age(memory: Memory) -> str:
    return memory.created_at
