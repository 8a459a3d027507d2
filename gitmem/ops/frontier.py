"""Which commits the linker has yet to look at."""

from gitmem.database import transaction
from gitmem.index.cache import LINKED_TIPS, UNLINKED_SINCE
from gitmem.model import CALL_WINDOW, epoch_time
from gitmem.workspace import Workspace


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
        revisited = self._walk(news) if news is not None else []
        again = set(revisited)
        return [commit for commit in self._walk(first, *seen) if commit not in again] + revisited

    def advance(self) -> None:
        cache = self._workspace.cache
        tips = " ".join(sorted(self.tips))
        if cache.stamp(LINKED_TIPS) != tips or cache.stamp(UNLINKED_SINCE):
            with transaction(cache.db):
                cache.set_stamp(LINKED_TIPS, tips)
                cache.set_stamp(UNLINKED_SINCE, "")

    def _walk(self, since: float, *excluded: str) -> list[str]:
        revisions = "".join([*(f"{t}\n" for t in self.tips), *(f"^{t}\n" for t in excluded)])
        rows = self._workspace.repo.lines(
            *("rev-list", "--parents", "--date-order", "--reverse", "--no-merges"),
            *(f"--max-age={max(int(since) - CALL_WINDOW, 1)}", "--ignore-missing", "--stdin"),
            stdin=revisions.encode(),
        )
        # Where a shallow clone is cut off, a commit seems to add every file.
        return [row.split()[0] for row in rows if " " in row or not self._workspace.repo.shallow]


def is_rebasing(workspace: Workspace) -> bool:
    git_dir = workspace.repo.git_dir
    return (git_dir / "rebase-merge").is_dir() or (git_dir / "rebase-apply").is_dir()


def _earliest(*times: float | None) -> float | None:
    return min((time for time in times if time is not None), default=None)
