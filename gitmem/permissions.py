"""Which folder holds this user's state, and which of its files they cannot read or write."""

import os
import stat
from pathlib import Path

from gitmem import posix
from gitmem.errors import LociError

_READ_WRITE = stat.S_IRUSR | stat.S_IWUSR
_ROOT = 0


def state_folder(git_dir: Path) -> Path:
    """Return the folder of this user's journal and cache.

    A journal is private, so a second user of one clone gets a folder of their own.
    """
    first = git_dir / "loci"
    own = git_dir / f"loci-{posix.user_id()}"
    is_anothers = first.exists() and first.stat().st_uid not in (_ROOT, posix.user_id())
    if own.exists() or (is_anothers and os.access(git_dir, os.W_OK) and first_unusable(first)):
        return own
    return first


def first_unusable(folder: Path, *, recursive: bool = False) -> Path | None:
    """Return the folder, or a file in it, that this user cannot both read and write."""
    if _is_unusable(folder):
        return folder
    entries = folder.rglob("*") if recursive else (p for p in folder.glob("*") if not p.is_dir())
    return next(filter(_is_unusable, entries), None)


def unusable_error(path: Path, state_dir: Path) -> LociError:
    """Return the error for a file that `first_unusable` found."""
    import shlex

    if not os.access(state_dir.parent, os.W_OK):
        return LociError(f"{state_dir.parent} is read-only", "run this where you may write there")
    folder = shlex.quote(str(state_dir))
    return LociError(
        f"you cannot write {path}; a command run with sudo may have left it",
        f'run `sudo chown -R "$(id -u):$(id -g)" {folder} && chmod -R u+rwX {folder}`',
    )


def _is_unusable(path: Path) -> bool:
    if os.access(path, os.R_OK | os.W_OK):
        return False
    # SQLite's side files come and go, so the refusal may only mean that this one was not there.
    try:
        found = path.stat()
    except OSError:
        return False
    return found.st_uid != posix.user_id() or found.st_mode & _READ_WRITE != _READ_WRITE
