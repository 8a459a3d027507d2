"""Which memories may be superseded."""

from gitmem.errors import LociError
from gitmem.model import UNAPPROVED, Memory
from gitmem.workspace import Workspace


def replaceable(workspace: Workspace, prefix: str) -> Memory:
    """Refuses what would make a conflict that is known beforehand, or have no effect."""
    old = workspace.cache.find(prefix)
    if old.status in UNAPPROVED:
        raise LociError(
            f"{old.id} is {old.status}, so nothing can supersede it", "see `git loci inbox`"
        )
    if old.superseded_by:
        newer = " and ".join(old.superseded_by)
        raise LociError(f"{old.id} is already superseded by {newer}", "supersede that instead")
    return old
