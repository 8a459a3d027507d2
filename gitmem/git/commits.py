"""Commit objects, and how they relate."""

import re
from typing import NamedTuple

from gitmem.git.repo import Repo

_TRAILER = re.compile(r"[\w-]+-[\w-]+: |Fixes: |\(cherry picked from commit |.{0,4}Generated with ")


class Commit(NamedTuple):
    id: str
    author: str
    authored_at: float
    committed_at: float
    message: str
    """Without its trailers."""
    email: str = ""
    """The author's."""

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


class Commits:
    """Reads each commit once."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._read: dict[str, Commit | None] = {}
        self._ancestry: dict[tuple[str, str], bool] = {}

    def get(self, commit: str) -> Commit | None:
        """None if this clone does not have it."""
        if commit not in self._read:
            content = self._repo.objects.read(commit)
            is_commit = content and content.startswith(b"tree ")
            self._read[commit] = _parse(commit, content) if content and is_commit else None
        return self._read[commit]

    def is_ancestor(self, earlier: str, later: str) -> bool:
        pair = (earlier, later)
        if pair not in self._ancestry:
            self._ancestry[pair] = earlier == later or (
                self.get(earlier) is not None
                and self._repo.attempt("merge-base", "--is-ancestor", *pair).returncode == 0
            )
        return self._ancestry[pair]


def _parse(commit: str, content: bytes) -> Commit:
    head, _, message = content.decode(errors="replace").partition("\n\n")
    headers = dict(line.partition(" ")[::2] for line in head.split("\n"))
    author, authored_at = _identity(headers.get("author", ""))
    _, committed_at = _identity(headers.get("committer", ""))
    subject, *body = message.strip().split("\n")
    while body and (not body[-1].strip() or _TRAILER.match(body[-1])):
        body.pop()
    email = headers.get("author", "").partition("<")[2].partition(">")[0]
    return Commit(commit, author, authored_at, committed_at, "\n".join([subject, *body]), email)


def _identity(header: str) -> tuple[str, float]:
    seconds = header.rpartition("> ")[2].partition(" ")[0]
    return header.partition(" <")[0], float(seconds) if seconds.isdecimal() else 0.0
