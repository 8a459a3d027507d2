"""The list of this user's repositories: those that have run `init`.

It is a folder of symbolic links to git directories, so that no change to it needs a lock.
"""

import os
import zlib
from contextlib import suppress
from pathlib import Path


def data_folder() -> Path:
    """Return the folder for what belongs to the user, and to no one repository."""
    home = os.environ.get("XDG_DATA_HOME", "")
    return Path(home if os.path.isabs(home) else os.path.expanduser("~/.local/share"), "git-loci")


def has(git_dir: Path) -> bool:
    return os.path.islink(_link(git_dir))


def add(git_dir: Path) -> None:
    """List a repository. With a home that cannot be written, it stays unlisted."""
    with suppress(OSError):
        _link(git_dir).parent.mkdir(parents=True, exist_ok=True)
        _link(git_dir).symlink_to(git_dir)


def remove(git_dir: Path) -> None:
    with suppress(OSError):
        _link(git_dir).unlink()


def git_dirs() -> list[Path]:
    """Return the git directories that are listed, whether or not they are still there."""
    links = (data_folder() / "repositories").glob("*")
    return sorted(link.readlink() for link in links if link.is_symlink())


def _link(git_dir: Path) -> Path:
    checksums = (checksum(bytes(git_dir)) for checksum in (zlib.crc32, zlib.adler32))
    return data_folder() / "repositories" / "{:08x}{:08x}".format(*checksums)
