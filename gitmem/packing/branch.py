"""The files that the work in hand has changed."""

import os

from gitmem.git.repo import Repo

_TRUNKS = ("origin/HEAD", "origin/main", "origin/master", "main", "master")


def changed_files(repo: Repo) -> list[str]:
    """Since this branch left the default one, uncommitted changes included."""
    head = repo.find_commit("HEAD")
    if head is None or repo.root is None:
        return []
    trunk = next(filter(None, map(repo.find_commit, _TRUNKS)), head)
    base = repo.attempt("merge-base", trunk, head).stdout.decode().strip() or head
    listed = repo.attempt("diff", "--name-only", "--no-renames", "-z", base, "--")
    return os.fsdecode(listed.stdout).split("\0")[:-1]
