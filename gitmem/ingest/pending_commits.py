"""Which commits the linker has yet to look at."""

from collections.abc import Iterable

from gitmem.cache.cache import LINKED_TIPS, UNLINKED_SINCE
from gitmem.database import transaction
from gitmem.model import CALL_WINDOW, epoch_time
from gitmem.workspace import Workspace

# How far to look past old commits for newer ones, which a wrong clock leaves behind them.
# It is far more than one person commits before noticing, and git lists them in milliseconds.
_OLD_COMMITS_TO_PASS = 1000
_REV_LIST = ("rev-list", "--timestamp", "--ignore-missing", "--stdin")


class Frontier:
    """New commits are looked at, and old ones again when evidence older than them arrives.

    What has been seen is kept in the cache: without it everything is linked anew, to no harm.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        repo = workspace.repo
        self.tips = set(repo.lines("rev-parse", "--branches"))
        # The commits of a rebase wait until it ends, so that an abort leaves nothing behind.
        if not is_rebasing(workspace) and (head := repo.find_commit("HEAD")):
            self.tips.add(head)

    def commits(self, pending_since: float | None) -> list[str]:
        """Oldest first, without merges. `pending_since` is the start of the oldest new exchange."""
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

    def advance(self) -> None:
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
            *("--parents", "--date-order", "--reverse", "--no-merges"),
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
