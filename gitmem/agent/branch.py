"""The files and commits in which this branch differs from the default one."""

import os

from gitmem.git.repo import Repo

_TRUNKS = (
    *(f"refs/remotes/origin/{name}" for name in ("HEAD", "main", "master")),
    *(f"refs/heads/{name}" for name in ("main", "master")),
)


def changed_files(repo: Repo) -> list[str]:
    """Return the files that this branch changed, committed or not."""
    head = repo.find_commit("HEAD")
    if head is None or repo.root is None:
        return []
    base = repo.attempt("merge-base", _trunk(repo) or head, head).stdout.decode().strip() or head
    return repo.fields("diff", "--name-only", "--no-renames", "-z", base, "--")


def uncommitted_files(repo: Repo) -> list[str]:
    listed = repo.fields("--no-optional-locks", "status", "--porcelain", "--no-renames", "-zuall")
    return [entry[3:] for entry in listed]


def own_commits(repo: Repo, limit: int) -> list[str]:
    """Return the commits that only this branch has, newest first."""
    trunk = _trunk(repo)
    if trunk is None:
        return []
    return repo.attempt("rev-list", f"-{limit}", "HEAD", f"^{trunk}", "--").stdout.decode().split()


def is_trunk(repo: Repo, branch: str) -> bool:
    """Return whether a branch is the default one."""
    if branch in ("main", "master"):
        return True
    default = repo.attempt("symbolic-ref", "-q", "refs/remotes/origin/HEAD").stdout.strip()
    return os.fsdecode(default) == f"refs/remotes/origin/{branch}"


def _trunk(repo: Repo) -> str | None:
    return next(filter(None, map(repo.find_commit, _TRUNKS)), None)
