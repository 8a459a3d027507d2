"""Reading and replacing text files that belong to the user."""

import os
import stat
from pathlib import Path

from gitmem import posix
from gitmem.errors import LociError


def read(path: Path) -> str | None:
    """Return a file's exact text, with its BOM and line ends, or None if there is no such file."""
    try:
        text = path.read_bytes().decode(errors="surrogateescape")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise LociError(f"cannot read {path}: {error.strerror}") from None
    if "\0" in text:
        raise LociError(f"{path} is not UTF-8 text, so it was left alone", "save it as UTF-8")
    return text


def content(path: Path) -> bytes:
    """Return a file's bytes, or nothing if it cannot be read, as with a dead link."""
    try:
        return path.read_bytes()
    except OSError:
        return b""


def write(path: Path, text: str | None) -> None:
    """Replace a file's text, or with None remove the file. Links, mode and owner stay."""
    if text == read(path):
        return
    target = Path(os.path.realpath(path))
    if target.exists() and not os.access(target, os.W_OK):
        raise LociError(f"{path} is read-only, so it was left alone", "make it writable")
    try:
        if text is None:
            target.unlink()
        else:
            replace_file(target, text.encode(errors="surrogateescape"))
    except OSError as error:
        raise LociError(f"cannot write {path}: {error.strerror}") from None


def replace_file(path: Path, data: bytes, mode: int | None = None) -> None:
    """Replace a file atomically, and not through a link. With no `mode`, keep mode and owner."""
    path.parent.mkdir(parents=True, exist_ok=True)
    before = path.stat() if mode is None and path.exists() else None
    draft = path.with_name(f".loci-{os.urandom(8).hex()}")
    # Settings may hold keys, so no one else can read the draft until it has the file's own mode.
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if before else 0o666)
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
            if before:
                posix.give_owner(descriptor, before)
                mode = stat.S_IMODE(before.st_mode)
            if mode is not None:
                draft.chmod(mode)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)
