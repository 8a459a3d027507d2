"""Edits from the two patch languages that agents use: unified diffs and `apply_patch`."""

import os
import re
from collections.abc import Iterable, Iterator

from gitmem.harnesses.base import MOST_AROUND, split_lines
from gitmem.model import Edit

_HUNK = re.compile(r"@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")
_SECTION = re.compile(r"\*\*\* (Add File|Update File|Delete File|Move to): (.+)")


def absolute(cwd: str, path: str) -> str:
    """A path that an agent gave its tool. Empty for a URI, which names no file of the project."""
    path = path.removeprefix("file://")
    if not path or "://" in path:
        return ""
    expanded = os.path.expanduser(path) if path.startswith("~/") else path
    return os.path.normpath(os.path.join(cwd, expanded))


def marked_edit(path: str, lines: Iterable[str], at: float) -> Edit:
    """The edit told by lines that start with `+`, `-` or a space."""
    marked = list(lines)
    added, removed, around = (
        tuple(line[1:].removeprefix("\ufeff") for line in marked if line.startswith(mark))
        for mark in "+- "
    )
    around = around if len(around) <= MOST_AROUND else ()
    return Edit(path=path, at=at, added=added, removed=removed, around=around)


def diff_edit(path: str, diff: str, at: float) -> Edit:
    """The edit in a unified diff of one file."""
    return marked_edit(path, _hunk_lines(diff), at)


def patch_edits(cwd: str, patch: str, at: float) -> Iterator[Edit]:
    """The edits in an `apply_patch` script. A moved file's edit goes by its new name."""
    sections: list[tuple[str, list[str]]] = []
    for line in split_lines(patch.partition("*** Begin Patch")[2].partition("\n*** End Patch")[0]):
        if header := _SECTION.fullmatch(line):
            sections.append((absolute(cwd, header[2].strip()), []))
        elif sections:
            sections[-1][1].append(line)
    return (marked_edit(path, lines, at) for path, lines in sections if lines)


def _hunk_lines(diff: str) -> Iterator[str]:
    # Only a hunk's counts tell a file header from a removed line that starts with "-- ".
    old = new = 0
    for line in split_lines(diff):
        if hunk := _HUNK.match(line):
            old, new = int(hunk[1] or 1), int(hunk[2] or 1)
        elif old > 0 or new > 0:
            old -= not line.startswith(("+", "\\"))
            new -= not line.startswith(("-", "\\"))
            yield line
        elif not line.startswith(("--- ", "+++ ")):
            yield line
