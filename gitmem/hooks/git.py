"""Installing, inspecting and removing the hooks of git."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from gitmem.config import Settings
from gitmem.git.repo import Repo
from gitmem.hooks import folders, queue, shim
from gitmem.hooks.folders import HooksFolder
from gitmem.hooks.queue import state_folder
from gitmem.locks import file_lock

HOOKS = ("post-commit", "post-checkout", "post-merge", "post-rewrite", "pre-push")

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
        shim.write_file(state / "python", os.fsencode(sys.executable) + b"\n", 0o644)
        shim.write_file(state / "wake.sh", shim.script("wake.sh"))
        queue.reset(repo)
        notices = []
        if not folders.is_global(repo, settings):
            for folder in folders.hooks_folders(repo, settings):
                notices += _install_in(repo, folder)
    report = inspect(repo, settings)
    return HookReport(installed=report.installed, notices=(*notices, *report.notices))


def uninstall(repo: Repo, settings: Settings) -> HookReport:
    """Remove our hooks and put back those that they displaced."""
    found = [HooksFolder((repo.common_dir / "hooks").resolve(), None)]
    if not folders.is_global(repo, settings):
        found += folders.hooks_folders(repo, settings)
    with file_lock(_lock(repo)):
        for name in ("wake.sh", "python"):
            (state_folder(repo) / name).unlink(missing_ok=True)
        queue.reset(repo)
        hooks = {hook for folder in found for name in HOOKS for hook in folder.places(name)}
        hooks = {hook for hook in hooks if hook.parent.is_dir()}
        kept = [hook for hook in sorted(hooks) if not shim.remove(hook)]
        for path in {hook.parent for hook in hooks}:
            shim.remove_saved_folder(path)
        if not kept:
            folders.remove_excludes(repo)
    notices = (f"{hook} stays: it now runs only your earlier hook and your lines" for hook in kept)
    return HookReport(installed=(), notices=tuple(notices))


def inspect(repo: Repo, settings: Settings) -> HookReport:
    """Which hooks would fire in this working tree, and what to do about the rest."""
    state = state_folder(repo)
    if not (state / "wake.sh").is_file():
        return HookReport(installed=())
    python = os.fsdecode(shim.content(state / "python")).rstrip("\n")
    if not os.access(python, os.X_OK):
        notice = f"the hooks run {python}, which is gone; run `git loci init`"
        return HookReport(installed=(), notices=(notice,))
    folder = folders.folder_of(repo)
    installed = tuple(name for name in HOOKS if _is_in_effect(folder, name))
    needed = [name for name in HOOKS if name != "pre-push" or settings.flag("loci.autoSync")]
    missing = [name for name in needed if name not in installed]
    return HookReport(installed=installed, notices=tuple(_advice(repo, settings, folder, missing)))


def reclaim(repo: Repo, settings: Settings) -> None:
    """Get back in front of the hooks that lefthook and husky write anew at `npm install`."""
    with file_lock(_lock(repo)):
        if (state_folder(repo) / "wake.sh").is_file() and not folders.is_global(repo, settings):
            folder = folders.folder_of(repo)
            lost = [name for name in HOOKS if not _is_in_effect(folder, name)]
            if any(folder.is_huskys() or shim.is_lefthook(folder.path / name) for name in lost):
                _install_in(repo, folder)


def _lock(repo: Repo) -> Path:
    return state_folder(repo) / "install.lock"


def _install_in(repo: Repo, folder: HooksFolder) -> list[str]:
    try:
        for name in HOOKS:
            if hook := _free_place(repo, folder, name):
                shim.place(hook)
                folders.exclude(repo, folder, hook)
    except OSError as error:
        return [f"cannot write hooks in {folder.path}: {error.strerror}"]
    return []


def _free_place(repo: Repo, folder: HooksFolder, name: str) -> Path | None:
    """Where our script may go. None if there is no such place, or the user's hook calls us."""
    places = folder.places(name)
    if any(_calls_us(hook) and not shim.is_shim(hook) and not hook.is_symlink() for hook in places):
        return None
    free = [h for h in places if not folders.is_tracked(repo, folder, h) and not _has_alias(h)]
    # husky's users write the upper file by hand, and may be about to commit it.
    usable = (h for h in free if h == places[-1] or shim.is_shim(h) or not os.path.lexists(h))
    return next(usable, None)


def _has_alias(hook: Path) -> bool:
    """Whether another kind of hook is a link to this one, and would lose its name through us."""
    others = (entry for entry in hook.parent.glob("*") if entry.name not in HOOKS)
    return any(entry.is_symlink() and entry.parent / entry.readlink() == hook for entry in others)


def _calls_us(hook: Path) -> bool:
    return _WAKE_SCRIPT.encode() in shim.content(hook)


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
    """A line that is harmless for those who share the hook but not git loci."""
    script = f'"$(git rev-parse --git-common-dir)/{_WAKE_SCRIPT}"'
    return f'sh {script} "{event}" "$@" 2>/dev/null || :'
