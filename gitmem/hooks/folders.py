"""A folder in which git looks for hooks: where ours may go, and keeping them out of commits."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from gitmem.git.repo import Repo
from gitmem.hooks import shim
from gitmem.hooks.user_files import content, replace_file

PUSH_HOOK = "pre-push"
HOOKS = ("post-commit", "post-checkout", "post-merge", "post-rewrite", PUSH_HOOK)
WAKE_SCRIPT = "loci/hooks/wake.sh"

_EXCLUDE_NOTE = b"# a hook of git loci\n"


class HooksFolder:
    """The folder that a working tree uses, unless another `path` is given."""

    def __init__(self, repo: Repo, path: Path | None = None) -> None:
        given = path or repo.lines("rev-parse", "--git-path", "hooks")[0]
        self._repo, self.path = repo, Path(os.path.realpath((repo.root or repo.git_dir) / given))
        self.is_huskys = self.path.name == "_" and (self.path / "h").is_file()
        tops = [] if self.path.is_relative_to(repo.common_dir) else repo.worktrees()
        self._top = max(filter(self.path.is_relative_to, tops), default=None)
        """The innermost working tree that holds the folder, if one does."""

    def places(self, name: str) -> list[Path]:
        """Return the paths at which a hook can be installed, the least often overwritten first."""
        # husky writes its `_` folder anew at each `npm install`, and runs the hooks above it.
        return [self.path.parent / name, self.path / name] if self.is_huskys else [self.path / name]

    def all_places(self) -> list[Path]:
        return [hook for name in HOOKS for hook in self.places(name)]

    def is_in_effect(self, name: str) -> bool:
        return os.access(self.path / name, os.X_OK) and any(map(_calls_us, self.places(name)))

    def is_tracked(self, hook: Path) -> bool:
        return bool(self._top and self._repo.run("-C", str(self._top), "ls-files", "--", str(hook)))

    def free_place(self, name: str) -> Path | None:
        """Return where our script may go. None if nowhere, or if the user's hook calls us."""
        places = self.places(name)
        if any(_calls_us(h) and not shim.is_shim(h) and not h.is_symlink() for h in places):
            return None
        free = [hook for hook in places if not self.is_tracked(hook) and not _has_alias(hook)]
        # husky's users write the upper file by hand, and may be about to commit it.
        usable = (h for h in free if h == places[-1] or shim.is_shim(h) or not os.path.lexists(h))
        return next(usable, None)

    def install(self, names: Iterable[str]) -> None:
        for hook in filter(None, map(self.free_place, names)):
            self.place(hook)

    def place(self, hook: Path) -> None:
        """Put our script at `hook`. `git add -A` will commit neither it nor the displaced hooks."""
        shim.place(hook)
        if not self._top:
            return
        file = _exclude_file(self._repo)
        text = content(file)
        for path in (hook, shim.saved_folder(hook.parent)):
            if path.exists() and path.is_relative_to(self._top):
                pattern = re.sub(rb"[\\*?\[ ]", rb"\\\g<0>", bytes(path.relative_to(self._top)))
                if (entry := _EXCLUDE_NOTE + b"/" + pattern + b"\n") not in text:
                    text += entry if not text or text.endswith(b"\n") else b"\n" + entry
        replace_file(file, text, 0o644)


def remove_excludes(repo: Repo) -> None:
    file = _exclude_file(repo)
    if _EXCLUDE_NOTE in (text := content(file)):
        replace_file(file, re.sub(re.escape(_EXCLUDE_NOTE) + rb".*\n", b"", text), 0o644)


def _exclude_file(repo: Repo) -> Path:
    return (repo.common_dir / "info" / "exclude").resolve()


def _calls_us(hook: Path) -> bool:
    return WAKE_SCRIPT.encode() in content(hook)


def _has_alias(hook: Path) -> bool:
    """Return whether another kind of hook is a link to this one, which our script would break."""
    others = (entry for entry in hook.parent.glob("*") if entry.name not in HOOKS)
    return any(entry.is_symlink() and entry.parent / entry.readlink() == hook for entry in others)
