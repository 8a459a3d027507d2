"""The files and commits in which this branch differs from the default one."""

from gitmem.errors import GitError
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
    base = repo.answer("merge-base", _trunk(repo) or head, head)
    try:
        return repo.changed_files(base or head)
    except GitError:  # They only adjust a ranking.
        return []


def own_commits(repo: Repo, limit: int) -> list[str]:
    """Return the commits that only this branch has, newest first."""
    trunk = _trunk(repo)
    return repo.answer("rev-list", f"-{limit}", "HEAD", f"^{trunk}", "--").split() if trunk else []


def is_trunk(repo: Repo, branch: str) -> bool:
    """Return whether a branch is the default one."""
    if branch in ("main", "master"):
        return True
    default = repo.answer("symbolic-ref", "-q", "refs/remotes/origin/HEAD")
    return default == f"refs/remotes/origin/{branch}"


def _trunk(repo: Repo) -> str | None:
    return next(filter(None, map(repo.find_commit, _TRUNKS)), None)
