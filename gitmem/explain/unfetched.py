"""Noticing that the notes on a teammate's commit may be on the remote, and not yet here.

Notes are pushed after the code, so a pull can come between the two. Nothing here waits for the
network: fetches are left to the background worker.
"""

import time

from gitmem.git.refs import read_refs
from gitmem.hooks.queue import Queue
from gitmem.model import SHORT_COMMIT
from gitmem.workspace import Workspace

LATE_NOTES = "late-notes"
"""The event that makes the worker fetch notes again, under `loci.autoSync`."""

# Seconds from a pull to each further fetch. The first allows for a teammate's usual sync, and the
# second for one that is held up by an import.
_RETRY_SECONDS = (15, 120)
# Queries start no more than one fetch in this time.
_QUERY_FETCH_SECONDS = 300
_MAX_COMMITS_CHECKED = 20

_FETCHED_FILE = "fetched-tips"
_ASKED_FILE = "fetch-asked"


def note_fetch(workspace: Workspace) -> None:
    """Record which commits this clone had when it fetched the notes."""
    repo = workspace.repo
    tips = {*read_refs(repo, "refs/remotes").values(), repo.find_commit("HEAD") or ""}
    (workspace.state_dir / _FETCHED_FILE).write_text("\n".join(sorted(tips)))


def look_for_notes(workspace: Workspace, commit: str) -> str | None:
    """Return a hint if nothing is known of a teammate's commit, and a fetch may change that.

    Under `loci.autoSync`, this also starts that fetch.
    """
    if not _lacks_notes(workspace, commit) or not workspace.settings.has_remote:
        return None
    # Such a clone is told to run `init`, which fetches too.
    if not (workspace.settings.flag("loci.enabled") or workspace.cache.has_memories()):
        return None
    is_fetching = workspace.settings.flag("loci.autoSync") and _start_fetch(workspace)
    if not new_commits(workspace, commit):
        return None
    short = commit[:SHORT_COMMIT]
    if is_fetching:
        return f"the remote is being asked for notes on {short}; try again in a moment"
    return f"no notes were fetched since {short} arrived; `git loci sync` may bring some"


def retry_if_missing(workspace: Workspace, commits: list[str]) -> None:
    """Have the worker fetch again later, if a teammate's commit among these has no memory."""
    if any(_lacks_notes(workspace, commit) for commit in commits):
        for seconds in _RETRY_SECONDS:
            Queue(workspace.repo).add_later(LATE_NOTES, seconds)


def _lacks_notes(workspace: Workspace, id: str) -> bool:
    commit = workspace.commits.get(id)
    if commit is None or workspace.cache.on_commit(id):
        return False
    return not workspace.settings.is_own_email(commit.email)


def new_commits(workspace: Workspace, revision: str = "HEAD") -> list[str]:
    """Return the newest commits, from `revision` back, that the last fetch did not know of."""
    file = workspace.state_dir / _FETCHED_FILE
    known = [f"^{tip}" for tip in file.read_text().split()] if file.exists() else []
    options = ("--ignore-missing", "--no-merges", f"--max-count={_MAX_COMMITS_CHECKED}", "--stdin")
    return workspace.repo.lines("rev-list", *options, revision, "--", stdin=known)


def _start_fetch(workspace: Workspace) -> bool:
    """Queue a fetch, unless a query did so a moment ago. Return whether one is under way."""
    if workspace.is_read_only:
        return False
    file = workspace.state_dir / _ASKED_FILE
    if not (file.exists() and 0 <= time.time() - file.stat().st_mtime < _QUERY_FETCH_SECONDS):
        file.touch()
        Queue(workspace.repo).add(LATE_NOTES)
    return Queue(workspace.repo).is_pending()
