"""Handing part of a large import to a second process, so that it uses another core.

That process only reads, and the import does not depend on it: whatever it fails to deliver is
done here instead, where an error is reported as usual.

`multiprocessing` does not fit. A fork would share our locks and databases, and a spawn would run
the script of an API user again.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import cached_property
from typing import TypeVar

from gitmem.cache.cache import Cache
from gitmem.workspace import Workspace

Item = TypeVar("Item")
Result = TypeVar("Result")

Job = Callable[[Workspace, Sequence[Item]], Iterator[Result]]
"""Yields one result for each item. The job, its items and its results must survive pickling."""

# How far the second process may get ahead, in bytes of results. Linux allows no more.
_PIPE_BYTES = 1 << 20


@contextmanager
def in_second_process(
    workspace: Workspace, job: Job[Item, Result], items: Sequence[Item]
) -> Iterator[Iterator[Result]]:
    """Start a job, and give its results in order. They are worked out ahead of the caller."""
    process = _start(workspace, job, items) if items and (os.cpu_count() or 1) > 1 else None

    def results() -> Iterator[Result]:
        done = 0
        with suppress(EOFError, pickle.UnpicklingError):
            while process and process.stdout and done < len(items):
                yield pickle.load(process.stdout)
                done += 1
        yield from job(workspace, items[done:])

    with process or nullcontext():
        try:
            yield results()
        finally:
            if process:
                process.kill()


def _start(
    workspace: Workspace, job: Job[Item, Result], items: Sequence[Item]
) -> subprocess.Popen[bytes] | None:
    """Start the second process and send it the job. Return None if it cannot be started."""
    try:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            env=workspace.repo.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            pipesize=_PIPE_BYTES,
        )
    except OSError:
        return None
    assert process.stdin
    folders = workspace.repo.directory, workspace.state_dir, workspace.cache_dir
    with suppress(BrokenPipeError), process.stdin:
        pickle.dump((folders, job, items), process.stdin)
    return process


class _SharedWorkspace(Workspace):
    """Sees the stores just as the importing process does, which alone refreshes the cache."""

    is_read_only = True

    @cached_property
    def cache(self) -> Cache:
        return self._cache


def _serve() -> None:
    """Run the job that arrives on stdin, and send its results to stdout."""
    gc.set_threshold(200_000)  # As the command line does.
    (directory, state_dir, cache_dir), job, items = pickle.load(sys.stdin.buffer)
    with _SharedWorkspace(directory) as workspace:
        workspace.state_dir, workspace.cache_dir = state_dir, cache_dir
        for result in job(workspace, items):
            pickle.dump(result, sys.stdout.buffer)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
