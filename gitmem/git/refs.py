"""Moving refs safely."""

import time
from collections.abc import Mapping
from pathlib import Path

from gitmem.errors import GitError
from gitmem.git.repo import Repo

# Git holds a ref's lock for milliseconds. One this old was left by a process that was killed.
STALE_LOCK_SECONDS = 5


def swap_refs(repo: Repo, moves: Mapping[str, tuple[str | None, str]]) -> bool:
    """Move each ref from its old value to its new one, or none of them if one has moved."""
    commands = "".join(
        f"update {ref} {new} {old or '0' * len(new)}\n" for ref, (old, new) in moves.items()
    )
    while True:
        try:
            repo.run("update-ref", "-m", "git loci", "--stdin", stdin=commands.encode())
        except GitError as error:
            if any(repo.find_commit(ref) != old for ref, (old, _) in moves.items()):
                return False
            if "File exists" not in error.message:
                raise
            if not any(_outwait(lock_path(repo, ref)) for ref in moves):
                return False
        else:
            return True


def lock_path(repo: Repo, ref: str) -> Path:
    return repo.common_dir / f"{ref}.lock"


def _outwait(lock: Path) -> bool:
    """Wait for a lock to go, and remove it once it is stale. False if there was none."""
    try:
        if abs(time.time() - lock.stat().st_mtime) > STALE_LOCK_SECONDS:
            lock.unlink()
        else:
            time.sleep(0.05)
    except FileNotFoundError:
        return False
    return True
