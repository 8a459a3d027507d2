"""Trying each part out, and mending what can be mended."""

import sqlite3
from collections.abc import Callable, Iterator
from typing import Literal

from msgspec import Struct

from gitmem.admin.checks import background, databases, refs
from gitmem.admin.checks.base import Finding
from gitmem.errors import LociError
from gitmem.workspace import Workspace

Probe = Callable[[Workspace], Iterator[Finding]]
Status = Literal["ok", "note", "problem", "fixed", "skipped"]

# In this order, each check rests only on those before it.
_PROBES: dict[str, Probe] = {
    "disk": databases.disk,
    "folder": databases.folder,
    "refspecs": refs.refspecs,
    "locks": refs.locks,
    "notes": refs.notes,
    "journal": databases.journal,
    "cache": databases.cache,
    "lfs": background.large_files,
    "background": background.work,
    "hooks": background.hooks,
    "sharing": refs.sharing,
}
_STORES = ("folder", "journal", "cache")
_NEEDS = {
    **dict.fromkeys(("notes", "journal", "lfs", "background"), ("folder",)),
    "cache": ("folder", "journal"),
    "hooks": _STORES,
    "sharing": _STORES,
}
_FAILURES = (LociError, OSError, sqlite3.Error)


class Check(Struct, frozen=True):
    name: str
    status: Status
    message: str = ""
    hint: str = ""


class Diagnosis(Struct, frozen=True, kw_only=True):
    problems: int
    checks: tuple[Check, ...]


def doctor(workspace: Workspace, *, fix: bool = False) -> Diagnosis:
    checks: list[Check] = []
    for name, probe in _PROBES.items():
        broken = [
            c.name for c in checks if c.status == "problem" and c.name in _NEEDS.get(name, ())
        ]
        if broken:
            checks.append(Check(name, "skipped", f"it needs a sound {broken[0]}"))
        else:
            checks += list(_examine(workspace, name, probe, fix=fix)) or [Check(name, "ok")]
    problems = sum(check.status == "problem" for check in checks)
    return Diagnosis(problems=problems, checks=tuple(checks))


def _examine(workspace: Workspace, name: str, probe: Probe, *, fix: bool) -> Iterator[Check]:
    """Each step has a workspace of its own, so that none sees what was true before a mend."""
    found = _findings(workspace, probe, mend=fix)
    was_mended = fix and any(finding.mend for finding in found)
    left = _findings(workspace, probe, mend=False) if was_mended else found
    if not any(finding.is_problem for finding in left):
        yield from (Check(name, "fixed", f.message) for f in found if f.is_problem)
    for message, hint, is_problem, mend in left:
        if mend and not fix:
            hint = ", then ".join(filter(None, [hint, "run `git loci doctor --fix`"]))
        yield Check(name, "problem" if is_problem else "note", message, hint)


def _findings(outer: Workspace, probe: Probe, *, mend: bool) -> list[Finding]:
    found = []
    try:
        with Workspace(outer.repo.directory, outer.progress) as workspace:
            found = list(probe(workspace))
            for finding in found:
                if mend and finding.mend:
                    finding.mend()
            outer.notices += workspace.notices
    except _FAILURES as error:
        if not found:
            return [Finding(str(error), getattr(error, "hint", ""))]
        outer.notices.append(f"a repair failed: {error}")
    return found
