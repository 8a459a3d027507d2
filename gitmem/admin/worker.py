"""The background worker, which runs the jobs that hooks queue."""

import os
from collections.abc import Callable
from pathlib import Path

from gitmem.explain import unfetched
from gitmem.git.repo import Repo
from gitmem.hooks import agents, failures
from gitmem.hooks.git import GitHooks
from gitmem.hooks.queue import DISABLE_VARIABLE, Queue
from gitmem.ingest.pipeline import ingest
from gitmem.operation import register
from gitmem.workspace import Workspace

Job = Callable[[Workspace, frozenset[str]], object]
"""A job is given the names of the queued events."""

PUSHED, PULLED = "pushed", "pulled"
"""The events that wake.sh queues after a push or a pull."""
_SYNC_TIMEOUT_SECONDS = 30

# What git tells a hook about the command under way, which is over by the time we run.
_HOOK_VARIABLES = (
    *("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"),
    *("GIT_AUTHOR_", "GIT_COMMITTER_DATE", "GIT_CONFIG_PARAMETERS", "GIT_REFLOG_ACTION"),
)


def _renew_hooks(workspace: Workspace, events: frozenset[str]) -> None:
    GitHooks(workspace.repo, workspace.settings).renew()
    agents.renew()


def _auto_sync(workspace: Workspace, events: frozenset[str]) -> None:
    if workspace.settings.flag("loci.autoSync"):
        from gitmem.share.sync import sync

        pulled = unfetched.new_commits(workspace) if PULLED in events else []
        sync(workspace, push=PUSHED in events, timeout=_SYNC_TIMEOUT_SECONDS)
        unfetched.retry_if_missing(workspace, pulled)


def _distil(workspace: Workspace, events: frozenset[str]) -> None:
    from gitmem.reader.run import in_background

    in_background(workspace)


JOBS: dict[str, Job] = {
    # First, since a push may be about to run a hook that an earlier version installed.
    "hooks": _renew_hooks,
    "index": lambda workspace, events: ingest(workspace),
    "sync": _auto_sync,
    "distill": _distil,
}
# These jobs run only after some events, or a skipped run would clear their last failure.
_ONLY_AFTER = {"sync": {PUSHED, PULLED, unfetched.LATE_NOTES}}


def forget_hook() -> None:
    """Clear the environment of the git command that started this process."""
    for name in [name for name in os.environ if name.startswith(_HOOK_VARIABLES)]:
        del os.environ[name]
    # Nothing that the worker runs may wake another.
    os.environ[DISABLE_VARIABLE] = "1"


def drain(directory: Path) -> None:
    """Run the jobs until the queue is empty. A job that fails is logged, and not retried."""
    repo = Repo(directory)
    for events in Queue(repo).batches():
        for name, job in JOBS.items():
            if events.isdisjoint(_ONLY_AFTER.get(name, events)):
                continue
            try:
                # A linked working tree may have been removed since its hook ran.
                with Workspace(directory if directory.is_dir() else repo.common_dir) as workspace:
                    register(workspace)
                    job(workspace, events)
            except Exception as error:
                failures.record_failure(repo, name, error)
            else:
                failures.record_success(repo, name)
