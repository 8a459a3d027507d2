"""File locks. The kernel drops one when its holder dies, so none goes stale."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from gitmem import posix
from gitmem.errors import BusyError

on_long_wait: ContextVar[Callable[[str], object] | None] = ContextVar("on_long_wait", default=None)
"""Called with a line for the user when a wait that has no end set has lasted a while."""

_POLL_SECONDS = 0.01
_SILENT_SECONDS = 2


@contextmanager
def file_lock(path: Path, wait: float | None = None) -> Iterator[None]:
    """Hold an exclusive lock. Raise BusyError after `wait` seconds; None waits for ever."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        seconds = _SILENT_SECONDS if wait is None else wait
        if not wait_until(lambda: posix.lock(file.fileno(), wait=False), seconds):
            if wait is not None:
                raise BusyError(f"another process holds {path.name}", "try again shortly")
            if tell := on_long_wait.get():
                tell(f"waiting for another git loci process, which holds {path}")
            posix.lock(file.fileno(), wait=True)
        yield


def wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    """Return whether a condition comes true in time."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() >= deadline:
            return False
        time.sleep(_POLL_SECONDS)
    return True
