"""Our script in one hooks folder, and the safe keeping of the hook that it displaces.

A displaced hook moves to `<folder>.before-loci/`. There it keeps its name and its depth, and
the script links its old neighbours in, so a hook that looks at `$0` behaves as before.
"""

import os
import shlex
from contextlib import suppress
from itertools import count
from pathlib import Path

from gitmem.hooks import lfs
from gitmem.hooks.user_files import content, replace_file
from gitmem.shipped import shipped_folder

EXECUTABLE = 0o755
_FIRST_LINES = b"#!/bin/sh\n# >>> git loci"
_LAST_LINE = b"# <<< git loci\n"

# lefthook knows its own hooks by its name in capitals. It may refuse to replace others.
_LEFTHOOK_NOTE = b"# LEFTHOOK may write over this file.\n"


def script(name: str) -> bytes:
    return (shipped_folder("hooks") / "git" / name).read_bytes()


def is_shim(path: Path) -> bool:
    text = b"" if path.is_symlink() else lfs.without_head(content(path))
    return text.startswith(_FIRST_LINES) and _LAST_LINE in text


def is_lefthook(path: Path) -> bool:
    return b"\ncall_lefthook run " in content(path)


def is_current(hook: Path) -> bool:
    """Return whether our script at `hook` is the one that this version writes."""
    return content(hook).startswith(_render(hook))


def stands_in_for_lfs(hook: Path) -> bool:
    """Return whether LFS would have put its hook here, were it not for our script."""
    return hook.name in lfs.HOOKS and not _has_saved(hook)


def saved_folder(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.before-loci")


def runs_nothing_of_the_users(hook: Path) -> bool:
    return is_shim(hook) and not _has_saved(hook) and not _added_lines(hook).strip()


def place(hook: Path) -> None:
    """Put our script at `hook`, in front of whatever is there."""
    saved = _saved(hook)
    if is_shim(hook):
        replace_file(hook, _render(hook) + _added_lines(hook), EXECUTABLE)
        return
    _undo_renamed_shims(hook)
    if not os.path.lexists(hook):
        replace_file(hook, _render(hook), EXECUTABLE)
        return
    _retire_saved_hook(hook)
    saved.parent.mkdir(exist_ok=True)
    hook.rename(saved)
    try:
        replace_file(hook, _render(hook), EXECUTABLE)
    except OSError:
        saved.rename(hook)
        raise


def save(hook: Path, text: bytes) -> None:
    """Keep a script as the hook that ours displaced."""
    _saved(hook).parent.mkdir(exist_ok=True)
    _saved(hook).unlink(missing_ok=True)
    replace_file(_saved(hook), text, EXECUTABLE)


def remove(hook: Path) -> bool:
    """Undo `place`, and return whether that was possible.

    It is not if the user both appended lines to our script and has a hook that we displaced.
    """
    if is_shim(hook):
        return _undo_shim(hook, hook)
    _undo_renamed_shims(hook)
    if os.path.lexists(hook):
        _retire_saved_hook(hook)
    return True


def remove_saved_folder(folder: Path) -> None:
    """Remove the folder of displaced hooks, and move back any files that they wrote there."""
    for entry in saved_folder(folder).glob("*"):
        if _is_neighbour_link(entry, folder):
            entry.unlink()
        elif not os.path.lexists(folder / entry.name):
            entry.rename(folder / entry.name)
    with suppress(OSError):
        saved_folder(folder).rmdir()


def _render(hook: Path) -> bytes:
    head = lfs.as_head(content(_saved(hook))) if os.access(_saved(hook), os.X_OK) else b""
    chain = b""
    if stands_in_for_lfs(hook):
        chain = script("lfs.sh")
    elif _has_saved(hook) and not head:
        chain = script("chain.sh") + (_LEFTHOOK_NOTE if is_lefthook(_saved(hook)) else b"")
    if hook.name == "pre-push":
        chain = script("guard.sh") + chain
    text = script("shim.sh").replace(b"@CHAIN@", chain).replace(b"@HOOK@", hook.name.encode())
    return head + text.replace(b"@FOLDER@", os.fsencode(shlex.quote(hook.parent.name)))


def _added_lines(shim: Path) -> bytes:
    return content(shim).partition(_LAST_LINE)[2]


def _saved(hook: Path) -> Path:
    return saved_folder(hook.parent) / hook.name


def _has_saved(hook: Path) -> bool:
    return os.path.lexists(_saved(hook)) and not _is_neighbour_link(_saved(hook), hook.parent)


def _is_neighbour_link(entry: Path, folder: Path) -> bool:
    return entry.is_symlink() and os.readlink(entry) == f"../{folder.name}/{entry.name}"


def _undo_shim(shim: Path, hook: Path) -> bool:
    """Replace `shim` with what was there before `hook` was installed. Return whether it was."""
    if added := _added_lines(shim).strip():
        if _has_saved(hook):
            return False
        replace_file(shim, b"#!/bin/sh\n" + added + b"\n", EXECUTABLE)
    elif _has_saved(hook):
        _saved(hook).replace(shim)
    else:
        shim.unlink()
    return True


def _undo_renamed_shims(hook: Path) -> None:
    """Undo shims that a hook manager renamed: lefthook to `.old`, pre-commit to `.legacy`."""
    for renamed in (hook.with_suffix(".old"), hook.with_suffix(".legacy")):
        if is_shim(renamed):
            _undo_shim(renamed, hook)


def _retire_saved_hook(hook: Path) -> None:
    """Rename the hook that we displaced, which stopped running when ours was overwritten."""
    saved = _saved(hook)
    if _has_saved(hook) and content(saved) != content(hook) and not is_lefthook(saved):
        names = (saved.with_suffix(f".replaced-{number}") for number in count(1))
        saved.rename(next(name for name in names if not os.path.lexists(name)))
    saved.unlink(missing_ok=True)
