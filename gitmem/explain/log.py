"""The memories behind a range of commits."""

from msgspec import Struct

from gitmem.cache.states import States
from gitmem.errors import LociError
from gitmem.explain.finder import link_in_memory
from gitmem.explain.freshness import Today
from gitmem.explain.superseded import offered_at
from gitmem.git.commits import parse_date
from gitmem.ingest.catch_up import catch_up
from gitmem.model import Memory, iso_time
from gitmem.workspace import Workspace

_MOST_RECOVERED = 100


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
    """The memories whose code is gone again by the end of the range."""
    (tip, *_) = workspace.repo.lines("rev-list", "-1", "--end-of-options", revisions, "--") or [""]
    today = Today(workspace, tip or None)
    return {m.id for entry in found.commits for m in entry.memories if today.of(m) == "gone"}


def _recovered(workspace: Workspace, ids: list[str]) -> dict[str, list[Memory]]:
    """The links that `index` would write for the newest commits, in a clone that has not run it."""
    cache = workspace.cache
    if not ids or cache.first_anchored() is None or workspace.settings.flag("loci.enabled"):
        return {}
    if cache.is_linked(ids[0]):
        return {}
    if ids[_MOST_RECOVERED:]:
        workspace.notices.append(
            "`git loci index` would also link older commits that were rewritten"
        )
    bare = (id for id in reversed(ids[:_MOST_RECOVERED]) if not cache.on_commit(id))
    return {
        links.commit.id: sorted(filter(None, map(cache.get, links.memories)), key=_age)
        for links in link_in_memory(workspace, bare)
    }


def _age(memory: Memory) -> str:
    return memory.created_at
