"""Reading and replacing text files that belong to the user."""

import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

from gitmem.errors import LociError


def read(path: Path) -> str | None:
    """The exact text, with its BOM and line ends. None if there is no such file."""
    try:
        text = path.read_bytes().decode(errors="surrogateescape")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise LociError(f"cannot read {path}: {error.strerror}") from None
    if "\0" in text:
        raise LociError(f"{path} is not UTF-8 text, so it was left alone", "save it as UTF-8")
    return text


def write(path: Path, text: str | None) -> None:
    """Replace a file at one stroke, or with None remove it. Links, mode and owner stay."""
    if text == read(path):
        return
    target = Path(os.path.realpath(path))
    if target.exists() and not os.access(target, os.W_OK):
        raise LociError(f"{path} is read-only, so it was left alone", "make it writable")
    try:
        if text is None:
            target.unlink()
        else:
            _replace(target, text.encode(errors="surrogateescape"))
    except OSError as error:
        raise LociError(f"cannot write {path}: {error.strerror}") from None


def _replace(target: Path, content: bytes) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    # Settings may hold keys, so no one else can read the draft until it has the file's own mode.
    descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=".loci-")
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
            if target.exists():
                before = target.stat()
                with suppress(PermissionError):
                    os.fchown(descriptor, before.st_uid, before.st_gid)
                os.fchmod(descriptor, stat.S_IMODE(before.st_mode))
            else:
                os.fchmod(descriptor, 0o666 & ~_umask())
        os.replace(draft, target)
    finally:
        Path(draft).unlink(missing_ok=True)


def _umask() -> int:
    mask = os.umask(0o077)
    os.umask(mask)
    return mask
