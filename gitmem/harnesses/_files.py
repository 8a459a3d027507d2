"""Listing transcript files. This runs on each `index`, so it imports and opens nothing more."""

import os
from collections.abc import Iterator
from contextlib import suppress

from gitmem.harnesses.base import Session


def configured(variable: str, default: str) -> str:
    """The folder that an environment variable names."""
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or default))


def data_home() -> str:
    return configured("XDG_DATA_HOME", "~/.local/share")


def entries(folder: str) -> list[os.DirEntry[str]]:
    """In order of name, which for most agents puts a session before its forks."""
    try:
        with os.scandir(folder) as found:
            return sorted(found, key=lambda entry: entry.name)
    except OSError:
        return []


def transcripts(folder: str, suffix: str | tuple[str, ...], depth: int = 0) -> Iterator[Session]:
    """The files with a suffix in a folder, and in those up to `depth` levels below it."""
    for entry in entries(folder):
        if entry.name.endswith(suffix):
            yield from transcript(entry.path)
        elif depth:
            yield from transcripts(entry.path, suffix, depth - 1)


def transcript(path: str) -> Iterator[Session]:
    """The session in a file, if the file is there."""
    with suppress(OSError):
        stat = os.stat(path)
        yield Session(path, f"{stat.st_size}:{stat.st_mtime_ns}")
