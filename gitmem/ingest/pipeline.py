"""The pipeline: capture, link, distil, publish what is cleared, refresh the cache."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from itertools import chain, islice
from typing import TYPE_CHECKING

from msgspec.structs import replace

from gitmem.cache.cache import LINKED_TIPS, UNLINKED_SINCE
from gitmem.database import transaction
from gitmem.embedders.models import load_embedder, model_name
from gitmem.harnesses.base import harness_names
from gitmem.ingest.capture import Capture, IndexReport
from gitmem.ingest.erasure import carry_out
from gitmem.model import CALL_WINDOW, epoch_time
from gitmem.privacy.publish import publish
from gitmem.workspace import Workspace

if TYPE_CHECKING:
    from gitmem.ingest.linking.linker import Links

# How far to look past old commits for newer ones, which a wrong clock leaves behind them.
# It is far more than one person commits before noticing, and git lists them in milliseconds.
_OLD_COMMITS_TO_PASS = 1000
_REV_LIST = ("rev-list", "--timestamp", "--ignore-missing", "--stdin")


def ingest(
    workspace: Workspace,
    *,
    harnesses: Sequence[str] = (),
    deferred: bool = False,
    dry_run: bool = False,
    rebuild: bool = False,
    everywhere: bool = False,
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
        unlinked = PendingCommits(workspace)
        report = Capture(workspace, dry_run=dry_run).run(
            harnesses or harness_names(),
            deferred=deferred,
            everywhere=everywhere,
            new_commits=unlinked.unseen() if workspace.journal.has_awaited() else (),
        )
        if not dry_run:
            report = replace(report, **_link_and_write(workspace, unlinked))
            if embed and not workspace.cache.vectors.is_current(model_name(workspace.settings)):
                embedder = load_embedder(workspace.settings)
                workspace.cache.vectors.update(embedder, workspace.progress)
    return report


def _link_and_write(workspace: Workspace, unlinked: "PendingCommits") -> dict[str, int]:
    pending = workspace.journal.pending()
    commits = unlinked.commits(pending[0][2] if pending else None)
    counts = {}
    with closing(_link(workspace, commits)) as links:
        first = list(islice(links, 1))
        if first or pending:
            from gitmem.ingest.write_memories import write_memories

            sessions = {id: session for id, session, _ in pending}
            counts = write_memories(workspace, chain(first, links), sessions)
    publish(workspace)
    workspace.refresh()
    unlinked.mark_linked()
    return counts


def _link(workspace: Workspace, ids: list[str]) -> Generator["Links", None, None]:
    """Yield the links of each commit that gains any."""
    if not (commits := workspace.commits.each(ids)):
        return
    from gitmem.ingest.linking.linker import link

    # Background work must not download a partial clone's history.
    found = link(workspace, commits, fetch=not workspace.settings.partial_clone)
    for _, links in zip(workspace.progress(commits, "Linking commits"), found, strict=True):
        if links.memories or links.anchors:
            yield links


class PendingCommits:
    """The commits that the linker has yet to look at.

    These are new commits, and old ones again when evidence older than them arrives. What has been
    seen is kept in the cache: without it everything is linked anew, which does no harm.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._seen = set(workspace.cache.stamp(LINKED_TIPS).split())
        repo = workspace.repo
        # Entire's branches hold transcripts and snapshots, and are no part of the history.
        self.tips = set(repo.lines("rev-parse", "--exclude=entire/*", "--branches"))
        # The commits of a rebase wait until it ends, so that an abort leaves nothing behind.
        if not is_rebasing(workspace) and (head := repo.find_commit("HEAD")):
            self.tips.add(head)

    def commits(self, pending_since: float | None) -> list[str]:
        """Return them oldest first. The oldest new exchange is `pending_since`."""
        cache = self._workspace.cache
        anchored = cache.stamp(UNLINKED_SINCE)
        news = _earliest(pending_since, epoch_time(anchored) if anchored else None)
        if news is None and self.tips <= self._seen:
            return []
        first = _earliest(self._workspace.journal.first_activity(), cache.first_anchored())
        if first is None:
            return []
        revisited = [] if news is None else self._walk(news, floor=self._floor(news))
        again = set(revisited)
        unseen = self._walk(first, excluded=self._seen)
        return [commit for commit in unseen if commit not in again] + revisited

    def unseen(self) -> list[str]:
        """Return the commits that have come since the last run; none in the first run."""
        return self._walk(0, excluded=self._seen) if self._seen and self.tips - self._seen else []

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
            stdin=[*self.tips, *(f"^{tip}" for tip in excluded)],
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
        for row in self._workspace.repo.stream(*_REV_LIST, stdin=self.tips):
            time = int(row.split()[0])
            oldest = min(oldest, time)
            if time >= cutoff:
                floor, passed = oldest, 0
            elif (passed := passed + 1) == _OLD_COMMITS_TO_PASS:
                break
        return floor


def is_rebasing(workspace: Workspace) -> bool:
    git_dir = workspace.repo.git_dir
    return (git_dir / "rebase-merge").is_dir() or (git_dir / "rebase-apply").is_dir()


def _earliest(*times: float | None) -> float | None:
    return min((time for time in times if time is not None), default=None)
