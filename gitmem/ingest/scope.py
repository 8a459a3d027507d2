"""Which sessions, exchanges and edits belong to this repository."""

import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

# Claude Code's own worktrees lie here, and are often gone by the time that we read about them.
_AGENT_WORKTREE = re.compile(r"^\.claude/worktrees/[^/]+(/|$)")


class Scope:
    """Symbolic links are resolved, and a repository nested in this one is not this one."""

    def __init__(self, worktrees: Iterable[Path]) -> None:
        tops = {os.path.realpath(top) for top in worktrees}
        self._tops = sorted(tops, key=len, reverse=True)
        self._real = cache(_resolved)
        self._owner = cache(self._find_owner)

    def may_concern(self, folder: str) -> bool:
        """Whether a session that began there could have worked here."""
        return _is_local(folder) and (self.holds(folder) or self._is_above(self._real(folder)))

    def holds(self, folder: str) -> bool:
        return self._owner(self._real(folder)) in self._tops

    def is_foreign(self, folder: str) -> bool:
        """Whether a folder lies in another repository, but for one that contains this one."""
        owner = self._owner(self._real(folder))
        return owner is not None and not self._is_above(owner)

    def relative(self, path: str) -> str | None:
        """The repository's name for an absolute path; None if it is not ours."""
        real = self._real(path)
        top = self._owner(os.path.dirname(real))
        if top is None or top not in self._tops:
            return None
        name = _AGENT_WORKTREE.sub("", os.path.relpath(real, top))
        return name if name and ".git" not in name.split("/") else None

    def _is_above(self, folder: str) -> bool:
        return any(f"{top}/".startswith(folder.rstrip("/") + "/") for top in self._tops)

    def _find_owner(self, folder: str) -> str | None:
        """The top of the nearest working tree, ours or not."""
        if not _is_local(folder):
            return None
        if folder in self._tops or os.path.lexists(os.path.join(folder, ".git")):
            return folder
        parent = os.path.dirname(folder)
        return None if parent == folder else self._owner(parent)


def _is_local(path: str) -> bool:
    """Whether a path names a place on this system. A Windows path would pass for a relative one."""
    return os.path.isabs(path) and "\0" not in path


def _resolved(path: str) -> str:
    return os.path.realpath(path) if _is_local(path) else ""
