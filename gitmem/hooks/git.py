"""Installing, inspecting and removing the hooks of git."""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from gitmem.config import Settings
from gitmem.git.repo import Repo
from gitmem.hooks import folders, lfs, queue, shim
from gitmem.hooks.folders import HooksFolder
from gitmem.hooks.queue import state_folder
from gitmem.hooks.user_files import content, replace_file
from gitmem.locks import file_lock

PUSH_HOOK = "pre-push"
HOOKS = ("post-commit", "post-checkout", "post-merge", "post-rewrite", PUSH_HOOK)

_WAKE_SCRIPT = "loci/hooks/wake.sh"


class HookReport(Struct, frozen=True, kw_only=True):
    installed: tuple[str, ...]
    """The hooks that are in effect."""
    notices: tuple[str, ...] = ()


def install(repo: Repo, settings: Settings) -> HookReport:
    """Put our hooks in front of the user's own. Safe to repeat; it renews them."""
    with file_lock(_lock(repo)):
        state = state_folder(repo)
        (state / "queue").mkdir(exist_ok=True)
        replace_file(state / "python", os.fsencode(sys.executable) + b"\n", 0o644)
        replace_file(state / "wake.sh", queue.wake_script(), shim.EXECUTABLE)
        queue.reset(repo)
        notices = []
        for folder in folders.hooks_folders(repo, settings):
            try:
                _install_in(repo, folder, HOOKS)
                _update_scripts(repo, settings, folder)
            except OSError as error:
                notices.append(f"cannot write hooks in {folder.path}: {error.strerror}")
    report = inspect(repo, settings)
    return HookReport(installed=report.installed, notices=(*notices, *report.notices))


def uninstall(repo: Repo, settings: Settings) -> HookReport:
    """Remove our hooks and put back those that they displaced."""
    found = _our_folders(repo, settings)
    with file_lock(_lock(repo)):
        for name in ("wake.sh", "python"):
            (state_folder(repo) / name).unlink(missing_ok=True)
        queue.reset(repo)
        hooks = {hook for folder in found for name in HOOKS for hook in folder.places(name)}
        hooks = {hook for hook in hooks if hook.parent.is_dir()}
        _give_lfs_its_hooks(repo, settings, hooks)
        kept = [hook for hook in sorted(hooks) if not shim.remove(hook)]
        for path in {hook.parent for hook in hooks}:
            shim.remove_saved_folder(path)
        if not kept:
            folders.remove_excludes(repo)
    notices = (f"{hook} stays: it now runs only your earlier hook and your lines" for hook in kept)
    return HookReport(installed=(), notices=tuple(notices))


def inspect(repo: Repo, settings: Settings) -> HookReport:
    """Return the hooks that would fire in this working tree, with advice on the rest."""
    state = state_folder(repo)
    if not (state / "wake.sh").is_file():
        return HookReport(installed=())
    python = os.fsdecode(content(state / "python")).rstrip("\n")
    if not os.access(python, os.X_OK):
        notice = f"the hooks run {python}, which is gone; run `git loci init`"
        return HookReport(installed=(), notices=(notice,))
    folder = folders.folder_of(repo)
    installed = tuple(name for name in HOOKS if _is_in_effect(folder, name))
    missing = [name for name in HOOKS if name not in installed]
    return HookReport(installed=installed, notices=tuple(_advice(repo, settings, folder, missing)))


def renew(repo: Repo, settings: Settings) -> None:
    """Bring installed hooks in line with this version, the settings and other tools.

    Nobody asked for this, so a hook that the user deleted or wrote over stays so.
    """
    with file_lock(_lock(repo)):
        wake = state_folder(repo) / "wake.sh"
        if not wake.is_file():
            return
        for folder in _our_folders(repo, settings):
            _update_scripts(repo, settings, folder)
        if not folders.is_global(repo, settings):
            folder = folders.folder_of(repo)
            lost = [name for name in HOOKS if not _is_in_effect(folder, name)]
            _install_in(repo, folder, [name for name in lost if _may_take(repo, folder, name)])
        if queue.is_outdated(repo):
            replace_file(wake, queue.wake_script(), shim.EXECUTABLE)


def pushes_run_lfs(repo: Repo) -> bool:
    """Return whether `pre-push`, or a hook that it hands over to, can be seen to run Git LFS."""
    for hook in folders.folder_of(repo).places(PUSH_HOOK):
        # pre-commit keeps the hook that it found as `.legacy`, and lefthook runs LFS by itself.
        scripts = hook, shim.saved_folder(hook.parent) / hook.name, hook.with_suffix(".legacy")
        if any(shim.is_lefthook(path) or lfs.is_called_by(content(path)) for path in scripts):
            return True
    return False


def _lock(repo: Repo) -> Path:
    return state_folder(repo) / "install.lock"


def _our_folders(repo: Repo, settings: Settings) -> list[HooksFolder]:
    """Return every folder in which we may have put a script."""
    default = HooksFolder((repo.common_dir / "hooks").resolve(), None)
    return list(dict.fromkeys([default, *folders.hooks_folders(repo, settings)]))


def _may_take(repo: Repo, folder: HooksFolder, name: str) -> bool:
    """Return whether we may install a missing hook without being asked.

    That is so if a tool wrote over ours. And at an upgrade, `pre-push` may never have been there.
    """
    hook = folder.path / name
    is_generated = folder.is_huskys() or shim.is_lefthook(hook) or lfs.is_stock(content(hook))
    return is_generated or (name == PUSH_HOOK and queue.is_outdated(repo) and folder.path.is_dir())


def _update_scripts(repo: Repo, settings: Settings, folder: HooksFolder) -> None:
    """Rewrite those of our scripts that are out of date."""
    ours = filter(shim.is_shim, (hook for name in HOOKS for hook in folder.places(name)))
    hooks = [hook for hook in ours if not folders.is_tracked(repo, folder, hook)]
    _give_lfs_its_hooks(repo, settings, hooks)
    for hook in hooks:
        if not shim.is_current(hook):
            shim.place(hook)
            folders.exclude(repo, folder, hook)


def _give_lfs_its_hooks(repo: Repo, settings: Settings, hooks: Iterable[Path]) -> None:
    """If Git LFS came after us, add the hooks that it could not, as if it had come first."""
    lacking = [hook for hook in hooks if shim.is_shim(hook) and shim.stands_in_for_lfs(hook)]
    stock = lfs.stock_hooks(repo) if lacking and lfs.is_in_use(repo, settings) else {}
    for hook in lacking:
        if hook.name in stock:
            shim.save(hook, stock[hook.name])


def _install_in(repo: Repo, folder: HooksFolder, names: Iterable[str]) -> None:
    for name in names:
        if hook := _free_place(repo, folder, name):
            shim.place(hook)
            folders.exclude(repo, folder, hook)


def _free_place(repo: Repo, folder: HooksFolder, name: str) -> Path | None:
    """Return where our script may go. None if nowhere, or if the user's hook calls us already."""
    places = folder.places(name)
    if any(_calls_us(hook) and not shim.is_shim(hook) and not hook.is_symlink() for hook in places):
        return None
    free = [h for h in places if not folders.is_tracked(repo, folder, h) and not _has_alias(h)]
    # husky's users write the upper file by hand, and may be about to commit it.
    usable = (h for h in free if h == places[-1] or shim.is_shim(h) or not os.path.lexists(h))
    return next(usable, None)


def _has_alias(hook: Path) -> bool:
    """Return whether another kind of hook is a link to this one, which our script would break."""
    others = (entry for entry in hook.parent.glob("*") if entry.name not in HOOKS)
    return any(entry.is_symlink() and entry.parent / entry.readlink() == hook for entry in others)


def _calls_us(hook: Path) -> bool:
    return _WAKE_SCRIPT.encode() in content(hook)


def _is_in_effect(folder: HooksFolder, name: str) -> bool:
    places = folder.places(name)
    return os.access(places[-1], os.X_OK) and any(map(_calls_us, places))


def _advice(
    repo: Repo, settings: Settings, folder: HooksFolder, missing: list[str]
) -> Iterator[str]:
    if missing and folders.is_global(repo, settings):
        yield (
            f"core.hooksPath is set for all repositories, so {folder.path} was left alone; "
            f"add this line to its {', '.join(missing)}: {_call('${0##*/}')}"
        )
        return
    if missing and not folder.path.is_dir():
        yield f"no hook can fire, since {folder.path} is not a folder; see core.hooksPath"
        return
    for name in missing:
        hook = folder.places(name)[0]
        if _free_place(repo, folder, name):
            yield f"the {name} hook is not in effect; run `git loci init`"
        else:
            yield f"{hook} was left alone; make it executable, with this line: {_call(name)}"


def _call(event: str) -> str:
    """Return a shell line that calls us, and does nothing where git loci is not installed."""
    script = f'"$(git rev-parse --git-common-dir)/{_WAKE_SCRIPT}"'
    return f'sh {script} "{event}" "$@" 2>/dev/null || :'
