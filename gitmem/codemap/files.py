"""The files of the working tree, each with the id of its content."""

import stat
from contextlib import suppress

from gitmem.git.objects import blob_id
from gitmem.git.repo import Repo
from gitmem.languages.outline import MAX_BYTES

_REGULAR = b"100"


class Files:
    """Tracked files and new ones that are not ignored. In a bare repository, those of HEAD."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._blobs: dict[str, str] = {}
        self._edited: dict[str, bytes | None] = {}
        """The content of the files that differ from the index, once it has been read."""
        if repo.root:
            self._list(repo.run("ls-files", "-z", "--stage"), blob_field=1)
            changed = repo.run("ls-files", "-z", "--modified", "--others", "--exclude-standard")
            for path in filter(None, map(_path, changed.split(b"\0"))):
                self._blobs.pop(path, None)
                with suppress(OSError):
                    if stat.S_ISREG((repo.root / path).lstat().st_mode):
                        self._edited[path] = None
        elif repo.find_commit("HEAD"):
            self._list(repo.run("ls-tree", "-z", "-r", "HEAD"), blob_field=2)
        self.paths = sorted([*self._blobs, *self._edited])

    def blob(self, path: str) -> str:
        """The id that git has, or would give the file."""
        if path not in self._blobs:
            self._blobs[path] = blob_id(self.content(path), self._repo.object_format)
        return self._blobs[path]

    def content(self, path: str) -> bytes:
        """Empty for a file that is too large, or cannot be read."""
        if path not in self._edited:
            return self._repo.objects.read(self._blobs[path], MAX_BYTES) or b""
        if self._edited[path] is None:
            assert self._repo.root
            with suppress(OSError), (self._repo.root / path).open("rb") as file:
                content = file.read(MAX_BYTES + 1)
                self._edited[path] = content if len(content) <= MAX_BYTES else b""
        return self._edited[path] or b""

    def _list(self, listing: bytes, blob_field: int) -> None:
        for row in listing.split(b"\0"):
            entry, _, name = row.partition(b"\t")
            if entry.startswith(_REGULAR) and (path := _path(name)):
                self._blobs[path] = entry.split()[blob_field].decode()


def _path(name: bytes) -> str:
    """Empty for a name that is not UTF-8, which neither SQLite nor JSON could hold."""
    try:
        return name.decode()
    except UnicodeError:
        return ""
