"""Where git looks for hooks, and how ours stay out of `git status` there."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from gitmem.config import Settings
from gitmem.git.repo import Repo
from gitmem.hooks import shim
from gitmem.hooks.user_files import content, replace_file

_EXCLUDE_NOTE = b"# a hook of git loci\n"


class HooksFolder(NamedTuple):
    path: Path
    top: Path | None
    """The working tree that holds the folder, if one does."""

    def is_huskys(self) -> bool:
        return self.path.name == "_" and (self.path / "h").is_file()

    def places(self, name: str) -> list[Path]:
        """Return the paths at which a hook can be installed, the least often overwritten first."""
        # husky writes its `_` folder anew at each `npm install`, and runs the hooks above it.
        if self.is_huskys():
            return [self.path.parent / name, self.path / name]
        return [self.path / name]


def is_global(repo: Repo, settings: Settings) -> bool:
    """Return whether the hooks folder is set for all of the user's repositories."""
    if not settings.values("core.hooksPath"):
        return False
    scope = repo.run("config", "--show-scope", "--get", "core.hooksPath")
    return scope.startswith((b"global", b"system"))


def hooks_folders(repo: Repo, settings: Settings) -> list[HooksFolder]:
    """Return this working tree's hooks folder, then the others' if `core.hooksPath` differs."""
    if is_global(repo, settings):
        return []  # One that serves all of the user's repositories is left alone.
    views = [repo]
    if settings.values("core.hooksPath"):
        views += [Repo(top) for top in repo.worktrees()[1:] if (top / ".git").exists()]
    own, *others = map(folder_of, views)
    return list({f.path: f for f in [own, *others] if f == own or f.path.is_dir()}.values())


def is_tracked(repo: Repo, folder: HooksFolder, hook: Path) -> bool:
    return bool(folder.top and repo.run("-C", str(folder.top), "ls-files", "--", str(hook)))


def exclude(repo: Repo, folder: HooksFolder, hook: Path) -> None:
    """Keep `git add -A` from committing our script, or the folder of displaced hooks."""
    if not folder.top:
        return
    file = _exclude_file(repo)
    text = content(file)
    for path in (hook, shim.saved_folder(hook.parent)):
        if path.exists() and path.is_relative_to(folder.top):
            entry = _exclude_entry(folder.top, path)
            if entry not in text:
                text += entry if not text or text.endswith(b"\n") else b"\n" + entry
    replace_file(file, text, 0o644)


def remove_excludes(repo: Repo) -> None:
    file = _exclude_file(repo)
    if _EXCLUDE_NOTE in (text := content(file)):
        replace_file(file, re.sub(re.escape(_EXCLUDE_NOTE) + rb".*\n", b"", text), 0o644)


def _exclude_entry(top: Path, path: Path) -> bytes:
    pattern = re.sub(rb"[\\*?\[ ]", rb"\\\g<0>", bytes(path.relative_to(top)))
    return _EXCLUDE_NOTE + b"/" + pattern + b"\n"


def _exclude_file(repo: Repo) -> Path:
    return (repo.common_dir / "info" / "exclude").resolve()


def folder_of(repo: Repo) -> HooksFolder:
    [given] = repo.lines("rev-parse", "--git-path", "hooks")
    path = Path(os.path.realpath((repo.root or repo.git_dir) / given))
    if path.is_relative_to(repo.common_dir):
        return HooksFolder(path, None)
    tops = [top for top in repo.worktrees() if path.is_relative_to(top)]
    return HooksFolder(path, max(tops, key=lambda top: len(top.parts), default=None))
