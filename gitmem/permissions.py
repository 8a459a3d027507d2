"""Finding files in our folder that this user cannot read or write, such as `sudo` leaves behind."""

import os
import stat
from pathlib import Path

from gitmem.errors import LociError

_READ_WRITE = stat.S_IRUSR | stat.S_IWUSR


def first_unusable(folder: Path, *, recursive: bool = False) -> Path | None:
    """Return the folder, or a file in it, that this user cannot both read and write."""
    if _is_unusable(folder):
        return folder
    entries = folder.rglob("*") if recursive else (p for p in folder.glob("*") if not p.is_dir())
    return next(filter(_is_unusable, entries), None)


def unusable_error(path: Path, state_dir: Path) -> LociError:
    import shlex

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
    return found.st_uid != os.getuid() or found.st_mode & _READ_WRITE != _READ_WRITE
