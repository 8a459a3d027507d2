"""Handing part of a large import to a second process, so that it uses another core.

That process only reads, and the import does not depend on it: whatever it fails to deliver is
done here instead, where an error is reported as usual.

`multiprocessing` does not fit. A fork would share our locks and databases, and a spawn would run
the script of an API user again.
"""

from __future__ import annotations

import gc
import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from gitmem.cache.cache import Cache
from gitmem.workspace import Workspace

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

Item = TypeVar("Item")
Result = TypeVar("Result")

Job = Callable[[Workspace], Callable[[Item], Result]]
"""Gives the function that works on one item. The job, items and results must survive pickling."""

# How many items the second process may get ahead in `in_order`. Their results wait in memory.
_MAX_AHEAD = 8
# An item takes a fraction of this. A process that was suspended would take for ever.
_PATIENCE_SECONDS = 5


class SharedJob(Generic[Item, Result]):
    """A job whose items either process can do. The second starts when the first is offered."""

    def __init__(self, workspace: Workspace, job: Job[Item, Result]) -> None:
        self._workspace = workspace
        self._job = job
        self._work = job(workspace)
        self._open = ExitStack()

    def offer(self, item: Item) -> Future[Result]:
        """Put an item in line for the second process. It must not change from now on."""
        return self._messenger.submit(_ask, self._process, item)

    def result(self, item: Item, offered: Future[Result] | None = None) -> Result:
        """Return an item's result. It is worked out here, unless the second has begun on it."""
        if offered and not offered.cancel():
            with suppress(Exception):
                return offered.result(_PATIENCE_SECONDS)
        return self._work(item)

    def in_order(self, items: Iterable[Item]) -> Iterator[Result]:
        """Yield the items' results, with the second process working a little ahead."""
        waiting: deque[tuple[Item, Future[Result]]] = deque()
        for item in items:
            waiting.append((item, self.offer(item)))
            if len(waiting) > _MAX_AHEAD:
                yield self.result(*waiting.popleft())
        while waiting:
            yield self.result(*waiting.popleft())

    def close(self) -> None:
        self._open.close()

    @cached_property
    def _messenger(self) -> ThreadPoolExecutor:
        """The thread that passes items on and waits for their results, while we go on working."""
        from concurrent.futures import ThreadPoolExecutor

        process, messenger = self._process, ThreadPoolExecutor(max_workers=1)
        self._open.callback(messenger.shutdown, cancel_futures=True)
        if process:
            self._open.callback(process.kill)  # This runs first, and ends the thread's wait.
            job = pickle.dumps(
                (self._workspace.repo.directory, self._workspace.cache_dir, self._job)
            )
            assert process.stdin
            messenger.submit(process.stdin.write, job)
        return messenger

    @cached_property
    def _process(self) -> subprocess.Popen[bytes] | None:
        """The second process; None if there is no core for it, or it cannot be started."""
        if (os.cpu_count() or 1) < 2:
            return None
        with suppress(OSError):
            self._open.enter_context(suppress(BrokenPipeError))
            return self._open.enter_context(_start(self._workspace))
        return None


def _start(workspace: Workspace) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        env=workspace.repo.env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )


def _ask(process: subprocess.Popen[bytes] | None, item: object) -> Any:
    """Send an item to the second process, and wait for its result."""
    if not (process and process.stdin and process.stdout):
        raise ProcessLookupError
    try:
        pickle.dump(item, process.stdin)
        process.stdin.flush()
        return pickle.load(process.stdout)
    except Exception:
        # What is left in the pipe must not be taken for the next item's result.
        process.kill()
        process.stdout.close()
        raise


class _SharedWorkspace(Workspace):
    """Sees the stores just as the importing process does, which alone refreshes the cache."""

    @cached_property
    def cache(self) -> Cache:
        return self._cache


def _serve() -> None:
    """Read a job and then its items from stdin, and send their results to stdout."""
    gc.set_threshold(200_000)  # As the command line does.
    directory, cache_dir, job = pickle.load(sys.stdin.buffer)
    with _SharedWorkspace(directory) as workspace, suppress(EOFError):
        workspace.cache_dir = cache_dir
        work = job(workspace)
        while True:
            pickle.dump(work(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
