"""Git objects: reading them through long-lived `git cat-file` processes, and naming blobs."""

import os
import subprocess
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

# Git itself looks this far into a file for a NUL byte.
_BINARY_TEST_BYTES = 8000
_COMMAND_MODE = "--batch-command"
_OLDER_MODES = {"info": "--batch-check", "contents": "--batch"}
_UNKNOWN_OPTION_STATUS = 129


def is_binary(content: bytes) -> bool:
    return b"\0" in content[:_BINARY_TEST_BYTES]


def blob_id(content: bytes, object_format: str) -> str:
    """Return the id that git would give a file with this content."""
    import hashlib

    return hashlib.new(object_format, b"blob %d\0%b" % (len(content), content)).hexdigest()


class ObjectInfo(NamedTuple):
    id: str
    type: str
    size: int


class ObjectReader:
    """Reads an object by any name that git knows: an id, a ref or `commit:path`.

    One process answers both kinds of request. Git before 2.36 needs one for each.
    """

    def __init__(self, start: Callable[[str], subprocess.Popen[bytes]]) -> None:
        self._start = start
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._modes = dict.fromkeys(_OLDER_MODES, _COMMAND_MODE)

    def info(self, name: str) -> ObjectInfo | None:
        return self._ask("info", name)

    def read(self, name: str, limit: int | None = None, *, cut: bool = False) -> bytes | None:
        """Return the content, or None if it is missing. Past `limit`, it is `cut` or else None."""
        found = self._ask("contents", name)
        if found is None:
            return None
        output = self._processes[self._modes["contents"]].stdout
        assert output
        if limit is not None and found.size > limit:
            start = output.read(limit) if cut else None
            self._stop(self._modes["contents"])
            return start
        content = output.read(found.size)
        output.read(1)
        return content

    def lines(self, name: str) -> list[bytes]:
        """Return a file's lines. One that is missing counts as empty."""
        return (self.read(name) or b"").split(b"\n")

    def close(self) -> None:
        for mode in list(self._processes):
            self._stop(mode)

    def _ask(self, request: str, name: str) -> ObjectInfo | None:
        if "\n" in name:
            return None
        mode = self._modes[request]
        if mode not in self._processes:
            self._processes[mode] = self._start(mode)
        process = self._processes[mode]
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            line = f"{request} {name}\n" if mode == _COMMAND_MODE else f"{name}\n"
            process.stdin.write(os.fsencode(line))
            process.stdin.flush()
        fields = process.stdout.readline().split()
        if not fields:
            # Git dies on some names, such as a blob that an offline partial clone lacks.
            self._stop(mode)
            if mode == _COMMAND_MODE and process.wait() == _UNKNOWN_OPTION_STATUS:
                self._modes = _OLDER_MODES
                return self._ask(request, name)
        if len(fields) != 3 or not fields[2].isdigit():
            return None
        return ObjectInfo(fields[0].decode(), fields[1].decode(), int(fields[2]))

    def _stop(self, mode: str) -> None:
        with suppress(BrokenPipeError), self._processes.pop(mode):
            pass
