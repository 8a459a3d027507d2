"""Moving refs safely."""

import time
from collections.abc import Iterable, Mapping
from pathlib import Path

from gitmem.errors import GitError
from gitmem.git.repo import Repo

TRACKING_REFS = "refs/loci/remotes"
"""Under this lie the notes as they were last fetched from each remote."""

# Git holds a ref's lock for milliseconds. One this old was left by a process that was killed.
STALE_LOCK_SECONDS = 5


def read_refs(repo: Repo, *names: str) -> dict[str, str]:
    """Return the object id of each of these refs, and of the refs under them."""
    rows = repo.lines("for-each-ref", "--format=%(refname) %(objectname)", *names)
    return dict(row.split(" ") for row in rows)


def swap_refs(repo: Repo, moves: Mapping[str, tuple[str | None, str]]) -> bool:
    """Move each ref from its old value to its new one; all or none. Return whether they moved."""
    commands = [f"update {ref} {new} {old or '0' * len(new)}" for ref, (old, new) in moves.items()]
    while True:
        try:
            repo.run("update-ref", "--create-reflog", "-m", "git loci", "--stdin", stdin=commands)
            return True
        except GitError as error:
            now = read_refs(repo, *moves)
            if any(now.get(ref) != old for ref, (old, _) in moves.items()):
                return False
            if "File exists" not in error.message:
                raise
            if not any(outwait_lock(repo, ref) for ref in moves):
                return False


def delete_refs(repo: Repo, refs: Iterable[str]) -> None:
    repo.run("update-ref", "--stdin", stdin=[f"delete {ref}" for ref in refs])


def lock_path(repo: Repo, ref: str) -> Path:
    return repo.common_dir / f"{ref}.lock"


def outwait_lock(repo: Repo, ref: str) -> bool:
    """Wait briefly on a ref's lock, or remove it if stale. Return False if there is none."""
    lock = lock_path(repo, ref)
    try:
        if abs(time.time() - lock.stat().st_mtime) > STALE_LOCK_SECONDS:
            lock.unlink()
        else:
            time.sleep(0.05)
    except FileNotFoundError:
        return False
    return True
