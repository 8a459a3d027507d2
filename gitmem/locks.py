"""File locks. The kernel drops one when its holder dies, so none goes stale."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gitmem.errors import BusyError

_POLL_SECONDS = 0.01


@contextmanager
def file_lock(path: Path, wait: float | None = None) -> Iterator[None]:
    """Hold an exclusive lock. Raise BusyError after `wait` seconds; None waits for ever."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        if wait is None:
            fcntl.flock(file, fcntl.LOCK_EX)
        else:
            deadline = time.monotonic() + wait
            while not _try_lock(file.fileno()):
                if time.monotonic() >= deadline:
                    raise BusyError(f"another process holds {path.name}", "try again shortly")
                time.sleep(_POLL_SECONDS)
        yield


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
