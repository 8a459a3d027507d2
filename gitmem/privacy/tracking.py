"""Keeping our record of what each remote's notes hold true when the user runs plain git."""

import re

from gitmem.git.refs import TRACKING_REFS, delete_refs
from gitmem.privacy.branches import default_remote
from gitmem.workspace import Workspace

# The star matches nothing. Without it, git would fail to fetch from a remote that has no notes.
_REFSPEC = "+refs/notes/loci*:refs/loci/*remotes/"
_COVERING = ("refs/*", "+refs/*", "refs/notes/*", "+refs/notes/*")


def follow_remotes(workspace: Workspace) -> None:
    """Have git move our tracking ref when the user pushes or fetches the notes with plain git.

    Otherwise we would take back lines that the remote has, and the next plain push would fail.
    """
    repo, settings = workspace.repo, workspace.settings
    # A plain fetch would bring these clones the notes without their files, or without history.
    is_whole = not (settings.partial_clone or repo.shallow)
    for remote in settings.remotes:
        key, ours = f"remote.{remote}.fetch", _REFSPEC + remote
        refspecs = settings.values(key)
        is_plain = bool(re.fullmatch(r"[\w-]+", remote, re.ASCII))
        for old in (r for r in refspecs if r.startswith(_REFSPEC) and r != ours):
            # The remote was renamed, and git left our refspec as it was.
            repo.attempt("config", "--local", "--fixed-value", "--unset-all", key, old)
            former = f"{TRACKING_REFS}/{old.removeprefix(_REFSPEC)}"
            if is_plain and (tip := repo.find_commit(former)):
                repo.attempt("update-ref", f"{TRACKING_REFS}/{remote}", tip)
                delete_refs(repo, [former])
        is_covered = ours in refspecs or any(r.startswith(_COVERING) for r in refspecs)
        is_wanted = remote == default_remote(workspace) and settings.flag("loci.enabled")
        if refspecs and is_whole and is_plain and is_wanted and not is_covered:
            repo.attempt("config", "--local", "--add", key, ours)
