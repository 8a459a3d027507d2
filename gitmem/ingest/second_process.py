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
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from gitmem.cache.cache import Cache
from gitmem.workspace import Workspace

if TYPE_CHECKING:
    from concurrent.futures import Future

Item = TypeVar("Item")
Result = TypeVar("Result")

# How many items the second process may get ahead in `in_order`. Their results wait in memory.
_MAX_AHEAD = 8
# To use a transcript takes about half as long as to parse it, so one in so many is parsed here.
_OWN_TURN = 4
# An item takes a fraction of this. A process that was suspended would take for ever.
_PATIENCE_SECONDS = 5


class SharedJob(ExitStack, Generic[Item, Result]):
    """A job whose items either process can do. Leaving its `with` block ends the second."""

    def __init__(
        self, workspace: Workspace, work: Callable[[Workspace, Item], Result], *, is_large: bool
    ) -> None:
        """`work`, its items and its results must survive pickling. A small job stays here."""
        super().__init__()
        self._workspace = workspace
        self._work = work
        self._process: Popen[bytes] | None = None
        if is_large and (os.cpu_count() or 1) > 1:
            with suppress(OSError):
                self._start()

    def offer(self, item: Item) -> Future[Result] | None:
        """Put an item in line for the second process, if any. It must not change from now on."""
        if self._process is None:
            return None
        return self._messenger.submit(_ask, self._process, (self._work, item))

    def result(self, item: Item, offered: Future[Result] | None) -> Result:
        """Return an item's result. It is worked out here, unless the second has begun on it."""
        if offered and not offered.cancel():
            with suppress(Exception):
                return offered.result(_PATIENCE_SECONDS)
        return self._work(self._workspace, item)

    def in_order(self, items: Iterable[Item]) -> Iterator[Result]:
        """Yield the items' results, with the second process working a little ahead."""
        waiting: deque[tuple[Item, Future[Result] | None]] = deque()
        for number, item in enumerate(items, 1):
            waiting.append((item, self.offer(item) if number % _OWN_TURN else None))
            if len(waiting) > _MAX_AHEAD:
                yield self.result(*waiting.popleft())
        while waiting:
            yield self.result(*waiting.popleft())

    def _start(self) -> None:
        """Start the process, and a thread that passes items on to it while we go on working."""
        from concurrent.futures import ThreadPoolExecutor

        repo, cache_dir = self._workspace.repo, self._workspace.cache_dir
        command = [sys.executable, "-P", "-m", __name__, str(repo.directory), str(cache_dir)]
        self.enter_context(suppress(BrokenPipeError))
        self._process = Popen(command, env=repo.env, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
        self.enter_context(self._process)
        self._messenger = ThreadPoolExecutor(max_workers=1)
        self.callback(self._messenger.shutdown, cancel_futures=True)
        self.callback(self._process.kill)  # This runs first, and ends the thread's wait.


def _ask(process: Popen[bytes], request: object) -> Any:
    """Send a request to the second process, and wait for its result."""
    assert process.stdin and process.stdout
    try:
        pickle.dump(request, process.stdin)
        process.stdin.flush()
        return pickle.load(process.stdout)
    except Exception:
        # What is left in the pipe must not be taken for the next item's result.
        process.kill()
        process.stdout.close()
        raise


def _serve(directory: Path, cache_dir: Path) -> None:
    """Read each function and its item from stdin, and send the result to stdout."""
    gc.set_threshold(200_000)  # As the command line does.
    with Workspace(directory) as workspace, suppress(EOFError):
        workspace.cache = Cache(cache_dir)  # As it stands: only the importing process refreshes it.
        while True:
            work, item = pickle.load(sys.stdin.buffer)
            pickle.dump(work(workspace, item), sys.stdout.buffer)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve(*map(Path, sys.argv[1:]))
