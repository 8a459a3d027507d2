"""Installing, inspecting and removing the hooks of git."""

import os
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from gitmem.config import Settings
from gitmem.git.repo import Repo
from gitmem.hooks import lfs, shim
from gitmem.hooks.folders import HOOKS, PUSH_HOOK, WAKE_SCRIPT, HooksFolder, remove_excludes
from gitmem.hooks.queue import Queue, is_outdated, state_folder, wake_script
from gitmem.hooks.user_files import content, replace_file
from gitmem.locks import file_lock


class HookReport(Struct, frozen=True, kw_only=True):
    installed: tuple[str, ...]
    """The hooks that are in effect."""
    notices: tuple[str, ...] = ()


class GitHooks:
    def __init__(self, repo: Repo, settings: Settings) -> None:
        self._repo, self._settings, self._queue = repo, settings, Queue(repo)
        state = state_folder(repo)
        self.wake = state / "wake.sh"
        """The script that every hook runs. It is there for as long as the hooks are installed."""
        self._python, self._lock = state / "python", state / "install.lock"

    @cached_property
    def folder(self) -> HooksFolder:
        """This working tree's."""
        return HooksFolder(self._repo)

    def install(self) -> HookReport:
        """Put our hooks in front of the user's own. Safe to repeat; it renews them."""
        with file_lock(self._lock):
            self._queue.folder.mkdir(exist_ok=True)
            replace_file(self._python, os.fsencode(sys.executable) + b"\n", 0o644)
            replace_file(self.wake, wake_script(), shim.EXECUTABLE)
            self._queue.reset()
            notices = []
            for folder in self._folders():
                try:
                    folder.install(HOOKS)
                    self._update_scripts(folder)
                except OSError as error:
                    notices.append(f"cannot write hooks in {folder.path}: {error.strerror}")
        report = self.inspect()
        return HookReport(installed=report.installed, notices=(*notices, *report.notices))

    def uninstall(self) -> HookReport:
        """Remove our hooks and put back those that they displaced."""
        places = {hook for folder in self._ever_used() for hook in folder.all_places()}
        with file_lock(self._lock):
            self.wake.unlink(missing_ok=True)
            self._python.unlink(missing_ok=True)
            self._queue.reset()
            hooks = sorted(hook for hook in places if hook.parent.is_dir())
            self._give_lfs_its_hooks(hooks)
            kept = [hook for hook in hooks if not shim.remove(hook)]
            for path in {hook.parent for hook in hooks}:
                shim.remove_saved_folder(path)
            if not kept:
                remove_excludes(self._repo)
        notices = (f"{h} stays: it now runs only your earlier hook and your lines" for h in kept)
        return HookReport(installed=(), notices=tuple(notices))

    def inspect(self) -> HookReport:
        """Return the hooks that would fire in this working tree, with advice on the rest."""
        if not self.wake.is_file():
            return HookReport(installed=())
        python = os.fsdecode(content(self._python)).rstrip("\n")
        if not os.access(python, os.X_OK):
            notice = f"the hooks run {python}, which is gone; run `git loci init`"
            return HookReport(installed=(), notices=(notice,))
        installed = tuple(filter(self.folder.is_in_effect, HOOKS))
        missing = [name for name in HOOKS if name not in installed]
        return HookReport(installed=installed, notices=tuple(self._advice(missing)))

    def renew(self) -> None:
        """Bring installed hooks in line with this version, the settings and other tools.

        Nobody asked for this, so a hook that the user deleted or wrote over stays so.
        """
        with file_lock(self._lock):
            if not self.wake.is_file():
                return
            for folder in self._ever_used():
                self._update_scripts(folder)
            if not self._is_global():
                lost = [name for name in HOOKS if not self.folder.is_in_effect(name)]
                self.folder.install([name for name in lost if self._may_take(name)])
            if is_outdated(self._repo):
                replace_file(self.wake, wake_script(), shim.EXECUTABLE)

    def pushes_run_lfs(self) -> bool:
        """Return whether `pre-push`, or a hook that it hands over to, can be seen to run LFS."""
        for hook in self.folder.places(PUSH_HOOK):
            # pre-commit keeps the hook that it found as `.legacy`, and lefthook runs LFS by itself.
            scripts = hook, shim.saved_folder(hook.parent) / hook.name, hook.with_suffix(".legacy")
            if any(shim.is_lefthook(path) or lfs.is_called_by(content(path)) for path in scripts):
                return True
        return False

    def _is_global(self) -> bool:
        """Return whether the hooks folder is set for all of the user's repositories."""
        if not self._settings.values("core.hooksPath"):
            return False
        scope = self._repo.run("config", "--show-scope", "--get", "core.hooksPath")
        return scope.startswith((b"global", b"system"))

    def _folders(self) -> list[HooksFolder]:
        """Return this working tree's hooks folder, then the others' if `core.hooksPath` differs."""
        if self._is_global():
            return []  # One that serves all of the user's repositories is left alone.
        tops = self._repo.worktrees()[1:] if self._settings.values("core.hooksPath") else []
        others = (HooksFolder(Repo(top)) for top in tops if (top / ".git").exists())
        found = [self.folder, *(folder for folder in others if folder.path.is_dir())]
        return list({folder.path: folder for folder in found}.values())

    def _ever_used(self) -> Iterable[HooksFolder]:
        """Return every folder in which we may have put a script."""
        default = HooksFolder(self._repo, self._repo.common_dir / "hooks")
        return {folder.path: folder for folder in [default, *self._folders()]}.values()

    def _may_take(self, name: str) -> bool:
        """Return whether we may install a missing hook without being asked.

        That is so if a tool wrote over ours. At an upgrade, `pre-push` may never have been there.
        """
        hook = self.folder.path / name
        if self.folder.is_huskys or shim.is_lefthook(hook) or lfs.is_stock(content(hook)):
            return True
        return name == PUSH_HOOK and is_outdated(self._repo) and hook.parent.is_dir()

    def _update_scripts(self, folder: HooksFolder) -> None:
        """Rewrite those of our scripts that are out of date."""
        hooks = [h for h in folder.all_places() if shim.is_shim(h) and not folder.is_tracked(h)]
        self._give_lfs_its_hooks(hooks)
        for hook in hooks:
            if not shim.is_current(hook):
                folder.place(hook)

    def _give_lfs_its_hooks(self, hooks: Iterable[Path]) -> None:
        """If Git LFS came after us, add the hooks that it could not, as if it had come first."""
        lacking = [hook for hook in hooks if shim.is_shim(hook) and shim.stands_in_for_lfs(hook)]
        if lacking and lfs.is_in_use(self._repo, self._settings):
            stock = lfs.stock_hooks(self._repo)
            for hook in lacking:
                if hook.name in stock:
                    shim.save(hook, stock[hook.name])

    def _advice(self, missing: list[str]) -> Iterator[str]:
        path = self.folder.path
        if missing and self._is_global():
            yield (
                f"core.hooksPath is set for all repositories, so {path} was left alone; "
                f"add this line to its {', '.join(missing)}: {_call('${0##*/}')}"
            )
            return
        if missing and not path.is_dir():
            yield f"no hook can fire, since {path} is not a folder; see core.hooksPath"
            return
        for name in missing:
            hook = self.folder.places(name)[0]
            if self.folder.free_place(name):
                yield f"the {name} hook is not in effect; run `git loci init`"
            else:
                yield f"{hook} was left alone; make it executable, with this line: {_call(name)}"


def _call(event: str) -> str:
    """Return a shell line that calls us, and does nothing where git loci is not installed."""
    script = f'"$(git rev-parse --git-common-dir)/{WAKE_SCRIPT}"'
    return f'sh {script} "{event}" "$@" 2>/dev/null || :'
