"""Which folders and paths lie in a repository's working trees."""

import os
import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from gitmem.model import Edit, Exchange

# Claude Code's own worktrees lie here, and are often gone by the time that we read about them.
_AGENT_WORKTREE = re.compile(r"^\.claude/worktrees/[^/]+(/|$)")
_WINDOWS_START = r"/?[A-Za-z]:[\\/]|\\\\"

# Containers mount any project under these names, so two sessions there need not be related.
MOUNT_NAMES = frozenset({
    "app", "code", "data", "mnt", "project", "repo", "sandbox", "source", "src", "testbed", "tmp",
    "work", "workdir", "workspace", "workspaces",
})  # fmt: skip


class Scope:
    """Decides which folders and paths belong to some working trees, given by their tops.

    Symbolic links are resolved, and a repository nested in one of them is another repository.
    """

    def __init__(self, worktrees: Iterable[Path | str]) -> None:
        self.tops = frozenset(map(os.path.realpath, worktrees))
        self._real = cache(self._resolved)
        self._owner = cache(self._find_owner)
        self.relative = cache(self._name_of)

    def may_concern(self, folder: str) -> bool:
        """Return whether a folder is in a working tree, or above one."""
        return self.holds(folder) or self.is_below(folder)

    def holds(self, folder: str) -> bool:
        return self._owner(self._real(folder)) in self.tops

    def is_below(self, folder: str) -> bool:
        """Return whether a working tree lies in this folder, at any depth."""
        real = self._real(folder)
        return bool(real) and any(is_within(top, real) for top in self.tops)

    def other_repository(self, folder: str) -> str | None:
        """Return the top of the other repository that a folder is in, unless that contains ours."""
        owner = self._owner(self._real(folder))
        return None if owner is None or self.is_below(owner) else owner

    def edits_in(self, *exchanges: Exchange) -> list[Edit]:
        """Return the edits that are ours, with their paths as the repository names them."""
        edits = (edit for exchange in exchanges for edit in exchange.edits)
        return [replace(edit, path=name) for edit in edits if (name := self.relative(edit.path))]

    def _name_of(self, path: str) -> str | None:
        """Return an absolute path as the repository names it; None if it is not ours."""
        real = self._real(path)
        top = self._owner(os.path.dirname(real))
        if top is None or top not in self.tops:
            return None
        name = _AGENT_WORKTREE.sub("", os.path.relpath(real, top))
        return name if name and ".git" not in name.split("/") else None

    def _resolved(self, path: str) -> str:
        """Return a path without symbolic links; empty if it is not absolute on this system."""
        real = os.path.realpath(path) if os.path.isabs(path) and "\0" not in path else ""
        for top in self.tops:
            # On macOS and on Windows' drives, a folder may have been typed in another case.
            if (typed := real[: len(top)]) != top and is_within(real.lower(), top.lower()):
                with suppress(OSError):
                    if os.path.samefile(typed, top):
                        return top + real[len(top) :]
        return real

    def _find_owner(self, folder: str) -> str | None:
        """Return the top of the nearest working tree, ours or not."""
        if not folder:
            return None
        if folder in self.tops or os.path.lexists(os.path.join(folder, ".git")):
            return folder
        parent = os.path.dirname(folder)
        return None if parent == folder else self._owner(parent)


def is_within(path: str, folder: str) -> bool:
    """Return whether a path is a folder or lies in it, going by their text alone."""
    return f"{path}/".startswith(folder.rstrip("/") + "/")


def posix_path(path: str) -> str:
    r"""Return a Windows path as WSL sees it: `C:\x` as `/mnt/c/x`, `\\wsl$\Debian\x` as `/x`."""
    if not re.match(_WINDOWS_START, path):
        return path
    path = path.replace("\\", "/").removeprefix("//?/")
    path = re.sub(r"(?i)^//wsl(?:\$|\.localhost)/[^/]+", "", path)
    path = re.sub(r"^/?([A-Za-z]):", lambda drive: f"/mnt/{drive[1].lower()}", path)
    return posixpath.normpath(re.sub("^//", "/mnt/unc/", path))


def with_absolute_paths(exchange: Exchange) -> Exchange:
    """Return the exchange with POSIX paths, and its files joined to its working folder."""
    cwd = posix_path(exchange.cwd)

    def absolute(path: str) -> str:
        if cwd != exchange.cwd:
            # To a reader on this system the path looked relative, so it put the folder first.
            path = posix_path(re.sub(rf"^.+?/(?={_WINDOWS_START})", "", path)).replace("\\", "/")
        return posixpath.normpath(posixpath.join(cwd, posix_path(path)))

    return replace(
        exchange,
        cwd=cwd,
        edits=tuple(replace(edit, path=absolute(edit.path)) for edit in exchange.edits),
        shell_paths=tuple(map(absolute, exchange.shell_paths)),
        read_paths=tuple(map(absolute, exchange.read_paths)),
    )
