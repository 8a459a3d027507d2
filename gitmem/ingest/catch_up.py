"""Before a query: do what a hook would have done, in case none fired or it is still at work."""

import sqlite3
from contextlib import suppress

from gitmem.cache.cache import LINKED_TIPS
from gitmem.errors import BusyError, GitError, LociError
from gitmem.hooks import queue
from gitmem.workspace import Workspace

_TIMEOUT_SECONDS = 5


def catch_up(workspace: Workspace, *, even_without_commits: bool = False) -> None:
    """Import what is new if HEAD or the notes moved. Before `init`, do nothing.

    Each query calls this before it reads. `even_without_commits` also reads the transcripts when
    nothing moved, for a query about uncommitted work.
    """
    if workspace.is_read_only:
        return
    if queue.is_outdated(workspace.repo):
        from gitmem.hooks.git import GitHooks

        # If the hooks cannot be written, `doctor` says so.
        with suppress(OSError, LociError):
            GitHooks(workspace.repo, workspace.settings).renew()
    head = workspace.repo.find_commit("HEAD")
    is_current = head and workspace.cache.is_linked(head) and workspace.notes.is_as_written()
    if is_current and not even_without_commits:
        return
    if not workspace.settings.flag("loci.enabled"):
        return
    from gitmem.ingest.pipeline import ingest

    # A hook's run is short and worth waiting for. The first import is not.
    timeout = _TIMEOUT_SECONDS if workspace.cache.stamp(LINKED_TIPS) else 0
    try:
        ingest(workspace, embed=False, wait=timeout)
    except BusyError:
        workspace.notices.append("an import is running, so the newest memories may be missing")
    except (OSError, GitError, sqlite3.OperationalError) as error:
        workspace.notices.append(f"the newest memories may be missing: {error}")
