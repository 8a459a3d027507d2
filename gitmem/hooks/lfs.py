"""Working beside Git LFS, which needs four hooks and installs each only where there is none."""

import re

from gitmem.config import Settings
from gitmem.git.repo import Repo

HOOKS = ("post-commit", "post-checkout", "post-merge", "pre-push")


def is_in_use(repo: Repo, settings: Settings) -> bool:
    """Return whether this clone holds large files, or is set up to."""
    store = repo.common_dir / settings.text("lfs.storage", "lfs")
    # The folder alone proves nothing: any `git lfs` command makes it, and lefthook runs one.
    return store.is_dir() and (any(store.glob("objects/*/*/*")) or _has_patterns(repo))


def is_called_by(script: bytes) -> bool:
    return bool(re.search(rb"(?m)^[^#\n]*git[ -]lfs (pre|post)-", script))


def install_hooks(repo: Repo) -> None:
    """Have Git LFS install its hooks where there are none. It replaces no hook."""
    import shutil

    if shutil.which("git-lfs"):
        repo.attempt("lfs", "update")


def _has_patterns(repo: Repo) -> bool:
    search = ("grep", "-l", "^[^#]*filter=lfs", "--", ":/*.gitattributes")
    return repo.attempt(*search).returncode == 0
