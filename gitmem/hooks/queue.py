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
# Long enough to outlast `has_worker`, which holds the lock for an instant.
_LOCK_WAIT_SECONDS = 1
_WAKE_LATER = '(sleep "$1"; [ ! -f "$2" ] || exec /bin/sh "$2" "$3") </dev/null >/dev/null 2>&1 &'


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


class Queue:
    def __init__(self, repo: Repo) -> None:
        self._repo, state = repo, state_folder(repo)
        self.folder, self._lock = state / "queue", state / "worker.lock"
        self._pid_file = state / "worker.pid"
        """It holds the worker's process id, since a shell cannot test a lock."""

    def add(self, event: str) -> None:
        """Queue an event, whose name must be a valid file name, and start a worker if none runs."""
        self._run_shell(str(shipped_folder("hooks") / "git" / "wake.sh"), event)

    def add_later(self, event: str, seconds: int) -> None:
        """Queue an event after a delay, if the hooks are installed by then. Return at once."""
        wake = str(self.folder.with_name("wake.sh"))
        # The worker, which calls this, has turned the hooks off for itself.
        script = f"unset {DISABLE_VARIABLE}; {_WAKE_LATER}"
        self._run_shell("-c", script, "sh", str(seconds), wake, event)

    def events(self) -> frozenset[str]:
        """Return the events that no worker has taken yet."""
        try:
            return frozenset(os.listdir(self.folder))
        except FileNotFoundError:
            return frozenset()

    def has_worker(self) -> bool:
        """Return whether a worker is running or starting."""
        with suppress(OSError, ValueError):
            is_recent = time.time() - self._pid_file.stat().st_mtime < _MAX_START_SECONDS
            if is_recent and posix.is_alive(int(self._pid_file.read_text())):
                return True
        return self._is_locked()

    def is_pending(self) -> bool:
        """Return whether any work is queued or running."""
        # In this order, since an event leaves the queue only while the lock is held.
        return bool(self.events()) or self._is_locked()

    def wait(self, seconds: float) -> bool:
        """Wait for pending work, and start a worker if none runs. Return whether all was done."""
        deadline = time.monotonic() + seconds
        may_start = True
        while self.is_pending():
            if time.monotonic() >= deadline:
                return False
            if not self.has_worker() and self.events():
                if not may_start:
                    return False
                may_start = False
                self._pid_file.unlink(missing_ok=True)
                self.add("")
            time.sleep(_POLL_SECONDS)
        return True

    def batches(self) -> Iterator[frozenset[str]]:
        """Take the worker's lock, and yield the queued events until there are no more."""
        while True:
            with ExitStack() as held:
                try:
                    held.enter_context(file_lock(self._lock, wait=_LOCK_WAIT_SECONDS))
                except BusyError:
                    return
                held.callback(self._pid_file.unlink, missing_ok=True)
                while events := self.events():
                    self._pid_file.write_text(f"{os.getpid()}\n")
                    self._remove(events)
                    yield events
            # A hook that ran just now saw our pid file, and started no one.
            if not self.events():
                return

    def is_abandoned(self) -> bool:
        """Return whether the last worker left its pid file: it was killed, or never started."""
        return not self.has_worker() and self._pid_file.exists()

    def reset(self) -> None:
        """Remove the events and the pid file of a dead worker. The next run finds all work."""
        if not self.has_worker():
            self._pid_file.unlink(missing_ok=True)
            self._remove(self.events())

    def _remove(self, events: frozenset[str]) -> None:
        for event in events:
            (self.folder / event).unlink(missing_ok=True)

    def _is_locked(self) -> bool:
        if not self._lock.exists():
            return False
        with suppress(BusyError), file_lock(self._lock, wait=0):
            return False
        return True

    def _run_shell(self, *arguments: str) -> None:
        subprocess.run(
            ["/bin/sh", *arguments],
            cwd=self._repo.root or self._repo.git_dir,
            env=os.environ | {"GIT_DIR": str(self._repo.git_dir), "LOCI_PYTHON": sys.executable},
            start_new_session=True,
        )
