"""The lines that commits add and remove."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from gitmem.errors import GitError
from gitmem.git.repo import OFFLINE, Repo

_DIFF_TREE = (
    # Git takes a larger file for binary, and so does not diff it.
    *("-c", "core.bigFileThreshold=2m", "-c", "core.quotePath=false"),
    *("diff-tree", "--stdin", "--always", "--root", "-r", "-M", "--cc", "-U0", "--full-index"),
    *("--no-ext-diff", "--no-textconv", "--no-color", "--no-prefix", "--ignore-submodules"),
)
# Git repeats a line of input that is no commit, which tells us that the diff before it is whole.
_END = b"the end\n"
_HUNK = re.compile(rb"@(@+) (?:-\S+ )+\+(\d+)")


class Line(NamedTuple):
    number: int
    """Its number in the new file. A removed line gets that of the line at or above its place."""
    text: bytes


class FileDiff(Struct):
    """The diff of one text file. A new file has no `old_blob`, and a deleted one no `blob`."""

    path: str = ""
    old_path: str = ""
    blob: str = ""
    old_blob: str = ""
    added: list[Line] = []
    removed: list[Line] = []


def commit_diffs(
    repo: Repo, commits: Sequence[str], *, paths: Iterable[str] = (), fetch: bool = True
) -> Iterator[tuple[str, list[FileDiff]]]:
    """Diff each commit, in order. A commit that lacks objects comes out empty.

    The diff of a merge holds the lines that no parent has: those written to resolve a conflict.
    """
    # Away from the working tree and the index, no `-diff` attribute hides a text file.
    env = {"GIT_INDEX_FILE": str(repo.git_dir / "no-index")} | ({} if fetch else OFFLINE)
    command = ("-C", str(repo.git_dir), "--git-dir=.", *_DIFF_TREE, "--", *paths)
    done = 0
    while done < len(commits):
        wanted = b"".join(f"{commit}\n".encode() + _END for commit in commits[done:])
        try:
            for files in _parse(repo.stream(*command, stdin=wanted, env=env)):
                yield commits[done], files
                done += 1
            return
        except GitError:
            if done < len(commits):
                yield commits[done], []
            done += 1


def _parse(output: Iterator[bytes]) -> Iterator[list[FileDiff]]:
    files: list[FileDiff] = []
    file = FileDiff()
    number = 0  # Zero until a file's first hunk, so that content is never taken for a header.
    parents = 1
    for line in output:
        marks, text = line[:parents], line[parents:]
        if number and not marks.strip(b"+- "):
            if b"-" not in marks:
                if b" " not in marks:
                    file.added.append(Line(number, text))
                number += 1
            elif parents == 1:
                file.removed.append(Line(number, text))
        elif hunk := _HUNK.match(line):
            if not number and file.path:
                files.append(file)
            parents, number = len(hunk[1]), max(int(hunk[2]), 1)
        elif line.startswith(b"diff "):
            file, number = FileDiff(), 0
        elif line.startswith(b"index "):
            old, new = line.split()[1].decode().split("..")
            blobs = old.partition(",")[0], new
            file.old_blob, file.blob = (blob if blob.strip("0") else "" for blob in blobs)
        elif line.startswith(b"--- "):
            file.old_path = _path(line)
        elif line.startswith(b"+++ "):
            file.path = _path(line) if file.blob else file.old_path
            file.old_path = file.old_path if file.old_blob else file.path
        elif line == _END:
            yield files
            files = []


def unquote_path(name: bytes) -> bytes:
    """Undo the C-style quoting that git gives a path with unusual characters."""
    return name[1:-1].decode("unicode_escape").encode("latin-1") if name[:1] == b'"' else name


def _path(header: bytes) -> str:
    """Return the path in a `---` or `+++` line; empty if it is not UTF-8, as a record must be."""
    try:
        return unquote_path(header[4:].rstrip(b"\t\n")).decode()
    except UnicodeDecodeError:
        return ""
