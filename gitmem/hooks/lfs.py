"""What we know of Git LFS, which needs four hooks and adds each only where there is none."""

import shutil

from gitmem.config import Settings
from gitmem.git.repo import Repo

HOOKS = ("post-commit", "post-checkout", "post-merge", "pre-push")


def is_in_use(repo: Repo, settings: Settings) -> bool:
    """Return whether LFS has worked in this clone. hooks/git/lfs.sh makes the same test."""
    return (repo.common_dir / "lfs").is_dir() or bool(settings.values("lfs.storage"))


def is_called_by(script: bytes) -> bool:
    return any(f"git lfs {name} ".encode() in script for name in HOOKS)


def install_hooks(repo: Repo) -> None:
    """Have LFS fill the places that are free. It replaces nobody's hook."""
    if shutil.which("git-lfs"):
        repo.attempt("lfs", "update")
