"""What changed in the memories since a date or a commit."""

from msgspec import Struct

from gitmem.cache.cache import EVERY_STATUS
from gitmem.cache.states import States
from gitmem.curate.health import freshness_here
from gitmem.errors import UsageError
from gitmem.git.commits import parse_date
from gitmem.ingest.catch_up import catch_up
from gitmem.model import Memory, iso_time
from gitmem.store.records import Approve
from gitmem.workspace import Workspace


class Diff(Struct, frozen=True, kw_only=True):
    """Each list is newest first."""

    since: str
    added: tuple[Memory, ...]
    approved: tuple[Memory, ...]
    superseded: tuple[Memory, ...]
    archived: tuple[Memory, ...]
    stale: tuple[Memory, ...]
    """Memories whose code was intact then, and has changed or gone since."""

    def parts(self) -> list[tuple[str, tuple[Memory, ...]]]:
        """Return the title and the memories of each part that has any."""
        titles = ("Added", "Approved", "Superseded", "Archived", "Went stale, as the code changed")
        lists = (self.added, self.approved, self.superseded, self.archived, self.stale)
        return [(title, part) for title, part in zip(titles, lists, strict=True) if part]


def diff(workspace: Workspace, since: str) -> Diff:
    catch_up(workspace)
    time, commit = _starting_point(workspace, since)
    start = iso_time(time)
    past = States(workspace.cache, workspace.commits, time)
    memories = workspace.cache.newest(EVERY_STATUS)
    active = [memory for memory in memories if memory.status == "active"]
    approved = [memory for memory in active if _approved_after(workspace, memory, start)]
    added = [memory for memory in active if memory.created_at > start and memory not in approved]

    def became(status: str) -> tuple[Memory, ...]:
        now = (memory for memory in memories if memory.status == status)
        return tuple(m for m in now if not (then := past.get(m.id)) or then.status != status)

    return Diff(
        since=start,
        added=tuple(added),
        approved=tuple(approved),
        superseded=became("superseded"),
        archived=became("archived"),
        stale=_gone_stale(workspace, active, commit, start),
    )


def _starting_point(workspace: Workspace, since: str) -> tuple[float, str | None]:
    """Return the time that a date or revision stands for, and the commit of that time."""
    repo = workspace.repo
    head = repo.commit_id("HEAD")
    if commit := workspace.commits.named(since):
        return commit.committed_at, commit.id
    try:
        time = max(parse_date(repo, since), 0)
    except UsageError:
        hint = "try v1.2, HEAD~10, 2026-01-31 or '2 weeks ago'"
        raise UsageError(f"neither a revision nor a date: {since}", hint) from None
    before = repo.lines("rev-list", "-1", "--first-parent", f"--min-age={int(time)}", head)
    return time, next(iter(before), None)


def _approved_after(workspace: Workspace, memory: Memory, start: str) -> bool:
    records = workspace.cache.records(memory.id) if memory.type != "exchange" else ()
    return min((r.at for _, r in records if isinstance(r, Approve)), default="") > start


def _gone_stale(
    workspace: Workspace, memories: list[Memory], commit: str | None, start: str
) -> tuple[Memory, ...]:
    repo = workspace.repo
    ends = [commit or repo.empty_tree, *([] if repo.root else ["HEAD"])]
    changed = set(repo.changed_files(*ends))
    suspects = [
        m for m in memories if m.created_at > start or not changed.isdisjoint(m.files_touched)
    ]
    now = freshness_here(workspace, suspects)
    stale = [memory for memory in suspects if now.get(memory.id, "current") != "current"]
    older = [m for m in stale if max(m.created_at, m.confirmed_at) <= start]
    then = freshness_here(workspace, older, commit) if commit else {}
    return tuple(memory for memory in stale if then.get(memory.id, "current") == "current")
