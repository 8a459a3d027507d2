"""Finding the session that a user means by an id, or by the start of one."""

import re

from gitmem.errors import LociError
from gitmem.workspace import Workspace

_MOST_CHOICES_SHOWN = 5
_REST_OF_A_NUMBER = re.compile(r"\d{1,3}")


def find_session(workspace: Workspace, given: str) -> str | None:
    """Return the session with this id, or else the only one that starts so, or else None."""
    found = {*workspace.cache.sessions(given), *workspace.journal.sessions(given)}
    if given in found:
        return given
    if len(found) > 1:
        choices = ", ".join(sorted(found)[:_MOST_CHOICES_SHOWN])
        raise LociError(f"the session id {given} is ambiguous", f"it could be {choices}")
    # Once `task-1` is forgotten, the same command must not go on to `task-10`.
    return next((id for id in found if not _is_another_number(given, id)), None)


def _is_another_number(given: str, id: str) -> bool:
    return given[-1:].isdigit() and bool(_REST_OF_A_NUMBER.fullmatch(id, len(given)))
