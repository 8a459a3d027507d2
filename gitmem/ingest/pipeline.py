"""The pipeline: capture, link, distil, write notes, refresh the cache."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from gitmem.cache import vectors
from gitmem.cache.cache import LINKED_TIPS, UNLINKED_SINCE
from gitmem.database import transaction
from gitmem.embedders.models import load_embedder, model_name
from gitmem.harnesses.base import harness_names
from gitmem.ingest.capture import Capture
from gitmem.ingest.erasure import carry_out
from gitmem.model import CALL_WINDOW, epoch_time
from gitmem.workspace import Workspace

if TYPE_CHECKING:
    from gitmem.ingest.linking.linker import Links

# How far to look past old commits for newer ones, which a wrong clock leaves behind them.
# It is far more than one person commits before noticing, and git lists them in milliseconds.
_OLD_COMMITS_TO_PASS = 1000
_REV_LIST = ("rev-list", "--timestamp", "--ignore-missing", "--stdin")

_UPGRADED = "upgraded"
"""The stamp that spares each later run the search for such exchanges."""


class IndexReport(Struct, frozen=True, kw_only=True):
    """What one run found new."""

    sessions: int = 0
    exchanges: int = 0
    memories: int = 0
    links: int = 0
    commits: int = 0
    skipped_lines: int = 0
    notices: tuple[str, ...] = ()


def ingest(
    workspace: Workspace,
    *,
    harnesses: Sequence[str] = (),
    deferred: bool = False,
    dry_run: bool = False,
    rebuild: bool = False,
    embed: bool = True,
    wait: float | None = None,
) -> IndexReport:
    """Import what is new. `deferred` also reads the sessions that `init` left out."""
    if rebuild and not dry_run:
        with workspace.ingest_lock(wait):
            workspace.discard_cache()
    with workspace.writing(exclusive=True, wait=wait, repeatable=True):
        if not dry_run:
            carry_out(workspace)
            workspace.refresh()
        if deferred and not dry_run:
            _upgrade(workspace)
        capture = Capture(workspace)
        captured = capture.run(harnesses or harness_names(), deferred=deferred, dry_run=dry_run)
        counts = (0, 0, 0) if dry_run else _link_and_write(workspace)
        if embed and not dry_run:
            _embed(workspace)
    return IndexReport(
        sessions=captured.sessions,
        exchanges=len(captured.exchanges),
        memories=counts[0],
        links=counts[1],
        commits=counts[2],
        skipped_lines=captured.skipped_lines,
        notices=tuple(captured.notices),
    )


def _upgrade(workspace: Workspace) -> None:
    """Have an older version's exchanges distilled again, from their transcripts if possible."""
    cache, journal = workspace.cache, workspace.journal
    if not cache.stamp(_UPGRADED):
        journal.reopen_untimed()
        with transaction(cache.db):
            cache.set_stamp(_UPGRADED, "yes")


def _link_and_write(workspace: Workspace) -> tuple[int, int, int]:
    pending = workspace.journal.pending()
    unlinked = PendingCommits(workspace)
    links = _link(workspace, unlinked.commits(pending[0][2] if pending else None))
    counts = (0, 0, 0)
    if links or pending:
        from gitmem.ingest.write_memories import write_memories

        counts = write_memories(workspace, links, {id: session for id, session, _ in pending})
        workspace.refresh()
    unlinked.mark_linked()
    return counts


def _link(workspace: Workspace, commits: list[str]) -> list["Links"]:
    if not commits:
        return []
    from gitmem.ingest.linking.linker import Linker

    times = (commit.committed_at for commit in map(workspace.commits.get, commits) if commit)
    # Background work must not download a partial clone's history.
    found = Linker(workspace, min(times)).link(commits, fetch=not workspace.settings.partial_clone)
    with workspace.progress(commits, "Linking commits") as ticks:
        return [
            links for _, links in zip(ticks, found, strict=True) if links.memories or links.anchors
        ]


def _embed(workspace: Workspace) -> None:
    cache, settings = workspace.cache, workspace.settings
    if not vectors.is_current(cache.db, cache.folder, model_name(settings)):
        embedder = load_embedder(settings)
        vectors.update(cache.db, cache.folder, embedder, progress=workspace.progress)


class PendingCommits:
    """The commits that the linker has yet to look at.

    These are new commits, and old ones again when evidence older than them arrives. What has been
    seen is kept in the cache: without it everything is linked anew, which does no harm.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        repo = workspace.repo
        self.tips = set(repo.lines("rev-parse", "--branches"))
        # The commits of a rebase wait until it ends, so that an abort leaves nothing behind.
        if not is_rebasing(workspace) and (head := repo.find_commit("HEAD")):
            self.tips.add(head)

    def commits(self, pending_since: float | None) -> list[str]:
        """Return them oldest first. The oldest new exchange is `pending_since`."""
        cache = self._workspace.cache
        anchored = cache.stamp(UNLINKED_SINCE)
        news = _earliest(pending_since, epoch_time(anchored) if anchored else None)
        seen = set(cache.stamp(LINKED_TIPS).split())
        if news is None and self.tips <= seen:
            return []
        first = _earliest(self._workspace.journal.first_activity(), cache.first_anchored())
        if first is None:
            return []
        revisited = [] if news is None else self._walk(news, floor=self._floor(news))
        again = set(revisited)
        unseen = self._walk(first, excluded=seen)
        return [commit for commit in unseen if commit not in again] + revisited

    def mark_linked(self) -> None:
        cache = self._workspace.cache
        tips = " ".join(sorted(self.tips))
        if cache.stamp(LINKED_TIPS) != tips or cache.stamp(UNLINKED_SINCE):
            with transaction(cache.db):
                cache.set_stamp(LINKED_TIPS, tips)
                cache.set_stamp(UNLINKED_SINCE, "")

    def _walk(self, since: float, *, excluded: Iterable[str] = (), floor: int = 0) -> list[str]:
        """List the commits from a time on. Git looks behind none that is older than `floor`."""
        repo = self._workspace.repo
        rows = repo.lines(
            *_REV_LIST,
            *("--parents", "--date-order", "--reverse"),
            *([f"--max-age={floor}"] if floor > 0 else []),
            stdin=self._revisions(excluded),
        )
        # Where a shallow clone is cut off, a commit seems to add every file.
        return [
            commit
            for time, commit, *parents in map(str.split, rows)
            if int(time) >= int(since) - CALL_WINDOW and (parents or not repo.shallow)
        ]

    def _floor(self, since: float) -> int:
        """Return the oldest date that a walk must pass to reach the commits from a time on."""
        cutoff = floor = oldest = int(since) - CALL_WINDOW
        passed = 0
        for row in self._workspace.repo.stream(*_REV_LIST, stdin=self._revisions()):
            time = int(row.split()[0])
            oldest = min(oldest, time)
            if time >= cutoff:
                floor, passed = oldest, 0
            elif (passed := passed + 1) == _OLD_COMMITS_TO_PASS:
                break
        return floor

    def _revisions(self, excluded: Iterable[str] = ()) -> bytes:
        return "".join([*(f"{t}\n" for t in self.tips), *(f"^{t}\n" for t in excluded)]).encode()


def is_rebasing(workspace: Workspace) -> bool:
    git_dir = workspace.repo.git_dir
    return (git_dir / "rebase-merge").is_dir() or (git_dir / "rebase-apply").is_dir()


def _earliest(*times: float | None) -> float | None:
    return min((time for time in times if time is not None), default=None)
