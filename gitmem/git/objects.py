"""Reading objects through long-lived `git cat-file` processes."""

import os
import subprocess
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple


class ObjectInfo(NamedTuple):
    id: str
    type: str
    size: int


class ObjectReader:
    """Answers for any name that git knows: an id, a ref or `commit:path`."""

    def __init__(self, start: Callable[[str], subprocess.Popen[bytes]]) -> None:
        self._start = start
        self._processes: dict[str, subprocess.Popen[bytes]] = {}

    def info(self, name: str) -> ObjectInfo | None:
        return self._ask("--batch-check", name)

    def read(self, name: str, limit: int | None = None) -> bytes | None:
        """None if there is no such object, or it has more than `limit` bytes."""
        found = self._ask("--batch", name)
        if found is None:
            return None
        if limit is not None and found.size > limit:
            self._stop("--batch")
            return None
        output = self._processes["--batch"].stdout
        assert output
        content = output.read(found.size)
        output.read(1)
        return content

    def close(self) -> None:
        for mode in list(self._processes):
            self._stop(mode)

    def _ask(self, mode: str, name: str) -> ObjectInfo | None:
        if "\n" in name:
            return None
        if mode not in self._processes:
            self._processes[mode] = self._start(mode)
        process = self._processes[mode]
        assert process.stdin and process.stdout
        process.stdin.write(os.fsencode(name) + b"\n")
        process.stdin.flush()
        fields = process.stdout.readline().split()
        if not fields:
            # Git dies on some names, such as a blob that an offline partial clone lacks.
            self._stop(mode)
        if len(fields) != 3 or not fields[2].isdigit():
            return None
        return ObjectInfo(fields[0].decode(), fields[1].decode(), int(fields[2]))

    def _stop(self, mode: str) -> None:
        with suppress(BrokenPipeError), self._processes.pop(mode):
            pass
