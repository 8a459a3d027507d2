"""The queue of events for the worker. Git hooks add to it through hooks/git/wake.sh.

An event is an empty file named after it, so a burst of one kind is one entry.
"""

import os
import subprocess
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from gitmem import permissions, posix
from gitmem.errors import BusyError
from gitmem.git.repo import Repo
from gitmem.locks import file_lock
from gitmem.shipped import shipped_folder

DISABLE_VARIABLE = "LOCI_DISABLE"

_POLL_SECONDS = 0.01
_MAX_START_SECONDS = 10
# Long enough to outlast `is_running`, which holds the lock for an instant.
_LOCK_WAIT_SECONDS = 1


def state_folder(repo: Repo) -> Path:
    return permissions.state_folder(repo.common_dir) / "hooks"


def wake_script() -> bytes:
    """Return wake.sh with a checksum of the other scripts, so that it changes when any does."""
    names = ("wake.sh", "shim.sh", "chain.sh", "lfs.sh", "guard.sh")
    wake, *others = ((shipped_folder("hooks") / "git" / name).read_bytes() for name in names)
    return wake + b"# Installed with scripts %08x\n" % zlib.crc32(b"".join(others))


def is_outdated(repo: Repo) -> bool:
    """Return whether another version installed the hooks. Every query asks, so it runs no git."""
    try:
        installed = (state_folder(repo) / "wake.sh").read_bytes()
    except OSError:
        return False
    return bool(installed) and installed != wake_script()


def enqueue(repo: Repo, event: str) -> None:
    """Queue an event, whose name must be a valid file name, and start a worker if none runs."""
    _run_shell(repo, str(shipped_folder("hooks") / "git" / "wake.sh"), event)


def enqueue_later(repo: Repo, event: str, seconds: int) -> None:
    """Queue an event after a delay, if the hooks are still installed by then. Return at once."""
    script = '(sleep "$1"; [ ! -f "$2" ] || exec /bin/sh "$2" "$3") </dev/null >/dev/null 2>&1 &'
    wake = str(state_folder(repo) / "wake.sh")
    # The worker, which calls this, has turned the hooks off for itself.
    _run_shell(repo, "-c", f"unset {DISABLE_VARIABLE}; {script}", "sh", str(seconds), wake, event)


def _run_shell(repo: Repo, *arguments: str) -> None:
    subprocess.run(
        ["/bin/sh", *arguments],
        cwd=repo.root or repo.git_dir,
        env=os.environ | {"GIT_DIR": str(repo.git_dir), "LOCI_PYTHON": sys.executable},
        start_new_session=True,
        check=False,
    )


def queued(repo: Repo) -> frozenset[str]:
    """Return the events that no worker has taken yet."""
    try:
        return frozenset(os.listdir(state_folder(repo) / "queue"))
    except FileNotFoundError:
        return frozenset()


def is_running(repo: Repo) -> bool:
    """Return whether a worker is running or starting."""
    return _is_starting(repo) or _is_locked(repo)


def is_pending(repo: Repo) -> bool:
    """Return whether any work is queued or running."""
    # In this order, since an event leaves the queue only while the lock is held.
    return bool(queued(repo)) or _is_locked(repo)


def wait(repo: Repo, seconds: float | None = None) -> bool:
    """Wait for pending work, and start a worker if none runs. Return whether all was done."""
    deadline = time.monotonic() + (float("inf") if seconds is None else seconds)
    may_start = True
    while is_pending(repo):
        if time.monotonic() >= deadline:
            return False
        if not is_running(repo) and queued(repo):
            if not may_start:
                return False
            may_start = False
            _pid_file(repo).unlink(missing_ok=True)
            enqueue(repo, "")
        time.sleep(_POLL_SECONDS)
    return True


def batches(repo: Repo) -> Iterator[frozenset[str]]:
    """Take the worker's lock, and yield the queued events until there are no more."""
    while True:
        with ExitStack() as held:
            try:
                held.enter_context(file_lock(_lock(repo), wait=_LOCK_WAIT_SECONDS))
            except BusyError:
                return
            held.callback(_pid_file(repo).unlink, missing_ok=True)
            while events := queued(repo):
                _pid_file(repo).write_text(f"{os.getpid()}\n")
                _remove(repo, events)
                yield events
        # A hook that ran just now saw our pid file, and started no one.
        if not queued(repo):
            return


def is_abandoned(repo: Repo) -> bool:
    """Return whether the last worker left its pid file: it was killed, or never started."""
    return not is_running(repo) and _pid_file(repo).exists()


def reset(repo: Repo) -> None:
    """Remove the events and the pid file that a dead worker left. The next run finds all work."""
    if not is_running(repo):
        _pid_file(repo).unlink(missing_ok=True)
        _remove(repo, queued(repo))


def _remove(repo: Repo, events: frozenset[str]) -> None:
    for event in events:
        (state_folder(repo) / "queue" / event).unlink(missing_ok=True)


def _pid_file(repo: Repo) -> Path:
    """Return the file that holds the worker's process id, since a shell cannot test a lock."""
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
        is_recent = time.time() - _pid_file(repo).stat().st_mtime < _MAX_START_SECONDS
        return is_recent and posix.is_alive(int(_pid_file(repo).read_text()))
    except (OSError, ValueError):
        return False
