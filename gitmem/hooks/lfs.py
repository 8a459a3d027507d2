"""Working beside Git LFS, which needs four hooks and installs each only where there is none."""

import re
from pathlib import Path

from gitmem.config import Settings
from gitmem.git.repo import Repo

HOOKS = ("post-commit", "post-checkout", "post-merge", "pre-push")

# LFS knows its own hook by this many bytes, less white space. It fails on finding any other.
_BYTES_COMPARED = 1024
_AFTER_LFS = b"""
# Git LFS reads only as far as the blank line above, and so still knows this hook for its own.
loci_status=$? && [ $loci_status = 0 ] || exit $loci_status
"""


def is_in_use(repo: Repo, settings: Settings) -> bool:
    """Return whether this clone holds large files, or is set up to."""
    store = repo.common_dir / settings.text("lfs.storage", "lfs")
    # The folder alone proves nothing: any `git lfs` command makes it, and lefthook runs one.
    return store.is_dir() and (any(store.glob("objects/*/*/*")) or _has_patterns(repo))


def is_called_by(script: bytes) -> bool:
    return bool(re.search(rb"(?m)^[^#\n]*git[ -]lfs (pre|post)-", script))


def is_stock(script: bytes) -> bool:
    """Return whether this is a hook as Git LFS writes it, with no line added."""
    return bool(re.fullmatch(rb'#!/bin/sh\ncommand -v git-lfs .*\ngit lfs \S+ "\$@"\s*', script))


def as_head(script: bytes) -> bytes:
    """Return LFS's hook in a form that our script can follow; nothing if it is another hook."""
    return script.ljust(_BYTES_COMPARED) + _AFTER_LFS if is_stock(script) else b""


def without_head(script: bytes) -> bytes:
    return script.removeprefix(as_head(script[:_BYTES_COMPARED]))


def stock_hooks(repo: Repo) -> dict[str, bytes]:
    """Return the hooks that the installed Git LFS writes, by name."""
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        repo.attempt("-c", f"core.hooksPath={folder}", "lfs", "update")
        return {hook.name: hook.read_bytes() for hook in Path(folder).iterdir()}


def _has_patterns(repo: Repo) -> bool:
    search = ("grep", "-l", "^[^#]*filter=lfs", "--", ":/*.gitattributes")
    return repo.attempt(*search).returncode == 0
