"""Running the checks in order, and with `--fix` their repairs."""

import sqlite3
from collections.abc import Callable, Iterator
from typing import Literal

from msgspec import Struct

from gitmem.admin import checks
from gitmem.admin.checks import CheckFinding
from gitmem.errors import LociError
from gitmem.workspace import Workspace

CheckFunction = Callable[[Workspace], Iterator[CheckFinding]]

_STORES = ("folder", "journal", "cache")
# Each check, and the earlier ones that must find no problem for it to run.
_CHECKS: dict[str, tuple[CheckFunction, tuple[str, ...]]] = {
    "disk": (checks.disk, ()),
    "folder": (checks.folder, ()),
    "refspecs": (checks.refspecs, ()),
    "locks": (checks.locks, ()),
    "notes": (checks.notes, ("folder",)),
    "journal": (checks.journal, ("folder",)),
    "cache": (checks.cache, ("folder", "journal")),
    "lfs": (checks.large_files, ("folder",)),
    "background": (checks.background, ("folder",)),
    "hooks": (checks.hooks, _STORES),
    "sharing": (checks.sharing, _STORES),
}


class Check(Struct, frozen=True):
    name: str
    status: Literal["ok", "note", "problem", "fixed", "skipped"]
    message: str = ""
    hint: str = ""


class Diagnosis(Struct, frozen=True, kw_only=True):
    problems: int
    checks: tuple[Check, ...]


def doctor(workspace: Workspace, *, fix: bool = False) -> Diagnosis:
    results: list[Check] = []
    for name, (check, needs) in _CHECKS.items():
        if broken := [c.name for c in results if c.status == "problem" and c.name in needs]:
            results.append(Check(name, "skipped", f"it needs a sound {broken[0]}"))
        else:
            results += list(_examine(workspace, name, check, fix=fix)) or [Check(name, "ok")]
    problems = sum(result.status == "problem" for result in results)
    return Diagnosis(problems=problems, checks=tuple(results))


def _examine(
    workspace: Workspace, name: str, check: CheckFunction, *, fix: bool
) -> Iterator[Check]:
    """Run one check, repair what it finds if `fix`, and yield the outcome."""
    found = _findings(workspace, check, repair=fix)
    was_repaired = fix and any(finding.repair for finding in found)
    left = _findings(workspace, check, repair=False) if was_repaired else found
    if not any(finding.is_problem for finding in left):
        yield from (Check(name, "fixed", f.message) for f in found if f.is_problem)
    for message, hint, is_problem, repair in left:
        if repair and not fix:
            hint = ", then ".join(filter(None, [hint, "run `git loci doctor --fix`"]))
        yield Check(name, "problem" if is_problem else "note", message, hint)


def _findings(outer: Workspace, check: CheckFunction, *, repair: bool) -> list[CheckFinding]:
    """Run a check in a new workspace, so that it sees nothing cached from before a repair."""
    found = []
    try:
        with Workspace(outer.repo.directory, outer.progress) as workspace:
            found = list(check(workspace))
            for finding in found:
                if repair and finding.repair:
                    finding.repair()
            outer.notices += workspace.notices
    except (LociError, OSError, sqlite3.Error) as error:
        if not found:
            return [CheckFinding(str(error), getattr(error, "hint", ""))]
        outer.notices.append(f"a repair failed: {error}")
    return found
