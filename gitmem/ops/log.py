"""The memories behind a range of commits."""

from msgspec import Struct

from gitmem.errors import LociError
from gitmem.git.dates import parse_date
from gitmem.index.states import States
from gitmem.model import Memory, iso_time
from gitmem.ops.catch_up import catch_up
from gitmem.ops.standing import offered_at
from gitmem.workspace import Workspace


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
    for id in listed.stdout.decode().split():
        memories = offered_at(states, id, workspace.cache.on_commit(id))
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
