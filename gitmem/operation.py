"""Running one operation. The CLI, the Python API, the MCP server and the proxy all start here."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from gitmem import registry
from gitmem.errors import DamagedCacheError, LociError
from gitmem.model import Progress, no_progress
from gitmem.workspace import Workspace

Result = TypeVar("Result")
Operation = Callable[[Workspace], Result]
Notify = Callable[[str], object]


def operate(
    directory: Path,
    operation: Operation[Result],
    progress: Progress = no_progress,
    notify: Notify = lambda notice: None,
    *,
    isolated: bool = False,
) -> Result:
    """Run an operation in a workspace of its own, and return its result.

    If a database proves damaged, the operation runs again without it, unless it has already
    changed a store. Each notice is passed to `notify` once, and fills the result's `notices` field
    if it has one.
    """

    def attempt(*, after_damage: bool) -> Result:
        with Workspace(directory, progress, isolated=isolated) as workspace:
            if after_damage:
                workspace.check_journal()
            register(workspace)
            result = operation(workspace)
        notices = tuple(dict.fromkeys([*workspace.notices, *getattr(result, "notices", ())]))
        for notice in notices:
            notify(notice)
        if hasattr(result, "notices"):
            return replace(result, notices=notices)  # type: ignore[type-var]
        return result

    try:
        with suppress(DamagedCacheError):
            return attempt(after_damage=False)
        return attempt(after_damage=True)
    except (OSError, sqlite3.Error) as error:
        raise LociError(str(error), "run `git loci doctor`") from error


def register(workspace: Workspace) -> None:
    """Add a repository to the list for `--all-repos`, if it has run `init` and is missing."""
    git_dir = workspace.repo.common_dir
    with suppress(LociError):  # A bad setting is for the operation to report.
        if not registry.has(git_dir) and workspace.settings.flag("loci.enabled"):
            registry.add(git_dir)
