"""The events that hooks leave for the worker. hooks/git/wake.sh is the other half.

An event is an empty file named after it, so a burst of one kind is one entry.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from gitmem.errors import BusyError
from gitmem.git.repo import Repo
from gitmem.locks import file_lock
from gitmem.shipped import shipped_folder

DISABLE_VARIABLE = "LOCI_DISABLE"

_POLL_SECONDS = 0.01
_LONGEST_START_SECONDS = 10
# Long enough to outlast `is_running`, which holds the lock for an instant.
_LOCK_WAIT_SECONDS = 1


def state_folder(repo: Repo) -> Path:
    return repo.common_dir / "loci" / "hooks"


def enqueue(repo: Repo, event: str) -> None:
    """Queue an event, named as a file could be, and see that a detached worker takes it."""
    subprocess.run(
        ["/bin/sh", shipped_folder("hooks") / "git" / "wake.sh", event],
        cwd=repo.root or repo.git_dir,
        env=os.environ | {"GIT_DIR": str(repo.git_dir), "LOCI_PYTHON": sys.executable},
        start_new_session=True,
        check=False,
    )


def queued(repo: Repo) -> frozenset[str]:
    """The events that no worker has taken yet."""
    try:
        return frozenset(os.listdir(state_folder(repo) / "queue"))
    except FileNotFoundError:
        return frozenset()


def is_running(repo: Repo) -> bool:
    """Whether a worker is at work, or about to be."""
    return _is_starting(repo) or _is_locked(repo)


def is_pending(repo: Repo) -> bool:
    """Whether any work is queued or running."""
    # In this order, since an event leaves the queue only while the lock is held.
    return bool(queued(repo)) or _is_locked(repo)


def wait(repo: Repo, seconds: float | None = None) -> bool:
    """Wait until no work is pending, starting a worker if it lacks one. False if some is left."""
    deadline = time.monotonic() + (float("inf") if seconds is None else seconds)
    may_start = True
    while is_pending(repo):
        if time.monotonic() >= deadline:
            return False
        if not is_running(repo) and queued(repo):
            if not may_start:
                return False
            may_start = False
            _claim(repo).unlink(missing_ok=True)
            enqueue(repo, "")
        time.sleep(_POLL_SECONDS)
    return True


def batches(repo: Repo) -> Iterator[frozenset[str]]:
    """Be the one worker: yield the queued events, again and again, until there are none."""
    while True:
        with ExitStack() as held:
            try:
                held.enter_context(file_lock(_lock(repo), wait=_LOCK_WAIT_SECONDS))
            except BusyError:
                return
            held.callback(_claim(repo).unlink, missing_ok=True)
            while events := queued(repo):
                _claim(repo).write_text(f"{os.getpid()}\n")
                _remove(repo, events)
                yield events
        # A hook that ran just now saw our claim, and started no one.
        if not queued(repo):
            return


def is_abandoned(repo: Repo) -> bool:
    """Whether the last worker ended without giving up its claim: it was killed or never began."""
    return not is_running(repo) and _claim(repo).exists()


def reset(repo: Repo) -> None:
    """Forget the events and the claim that a dead worker left. The next run finds all work."""
    if not is_running(repo):
        _claim(repo).unlink(missing_ok=True)
        _remove(repo, queued(repo))


def _remove(repo: Repo, events: frozenset[str]) -> None:
    for event in events:
        (state_folder(repo) / "queue" / event).unlink(missing_ok=True)


def _claim(repo: Repo) -> Path:
    """Holds the worker's process id, for the shell, which cannot test a lock."""
    return state_folder(repo) / "worker.pid"


def _lock(repo: Repo) -> Path:
    return state_folder(repo) / "worker.lock"


def _is_locked(repo: Repo) -> bool:
    if not _lock(repo).exists():
        return False
    with suppress(BusyError), file_lock(_lock(repo), wait=0):
        return False
    return True


def _is_starting(repo: Repo) -> bool:
    try:
        os.kill(int(_claim(repo).read_text()), 0)
        return time.time() - _claim(repo).stat().st_mtime < _LONGEST_START_SECONDS
    except (OSError, ValueError, OverflowError):
        return False
