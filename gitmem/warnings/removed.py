"""Finding the later commit that reverted a memory's work, or that took it out and says so.

This depends on the checkout, so it is looked up when it is needed and never stored. It quotes only
commit messages.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from gitmem.fingerprint import line_hashes
from gitmem.git.commits import Commit
from gitmem.git.diffs import commit_diffs
from gitmem.model import Dropped, Memory, epoch_time
from gitmem.store.records import Anchor, unpack_hashes
from gitmem.talk.sentences import Role, read, subject_terms
from gitmem.text.sentences import split
from gitmem.text.words import share, terms
from gitmem.warnings.wording import removals_in, warning
from gitmem.workspace import Workspace

# Git lists the commits that may tell of a removal. This is only a quick first sieve.
_MAY_REMOVE = "revert|remov|drop|delet|replac|instead of|rather than|switch|migrat|get rid"
_MAX_COMMITS, _MAX_DIFFS = 2000, 4
# A memory is about an approach if it has this share of the approach's terms.
_NAMES_IT = 0.6
# A commit took the work out if it removed this share of the lines that the work wrote. Other
# commits may have changed the rest in between.
_MIN_SHARE_REMOVED = 1 / 3
_REVERT = re.compile(r"This reverts commit ([0-9a-f]{7,64})\b[^\n]*(?:\nchanges made to \w+\.)?")


class Removal(NamedTuple):
    commit: str
    dropped: Dropped


class Removals:
    """The reverts and removals in the history of one commit."""

    def __init__(self, workspace: Workspace, tip: str) -> None:
        self._workspace = workspace
        self._tip = tip

    def of(self, memory: Memory) -> Removal | None:
        """Return what undid a memory's work, with that commit's message as the cause."""
        if not (memory.commits and memory.files_touched):
            return None
        since = epoch_time(memory.created_at)
        later = [c for c in self._commits if c.committed_at >= since and c.id not in memory.commits]
        # If the work itself removed something, its words name that, and its revert brings it back.
        if any(dropped.how == "removed" for dropped in memory.dropped):
            return self._removal(memory, later)
        found = self._revert(memory, later) or self._removal(memory, later)
        if found is None:
            return None
        # A task is more likely to have the words of the work than those of its removal.
        phrases = (*found.dropped.approach, *map(str.strip, split(memory.exchange_core)[:2]))
        return found._replace(dropped=replace(found.dropped, approach=phrases))

    @cached_property
    def _commits(self) -> list[Commit]:
        """The commits that may tell of a removal, oldest first."""
        repo, first = self._workspace.repo, self._workspace.cache.first_anchored()
        if first is None or not self._tip:
            return []
        ids = repo.lines(
            *("rev-list", "--reverse", f"--max-count={_MAX_COMMITS}", f"--max-age={int(first)}"),
            *("-i", "-E", f"--grep={_MAY_REMOVE}", self._tip, "--"),
        )
        return self._workspace.commits.each(ids)

    def _revert(self, memory: Memory, later: list[Commit]) -> Removal | None:
        for original in self._workspace.commits.each(memory.commits):
            if revert := _revert_of(original, later):
                title, *_ = read(original.subject, Role.COMMIT) or [None]
                approach = title.text if title else original.subject
                body = _REVERT.sub("", revert.message.partition("\n")[2])
                why = [s.text for s in read(f"\n{body}", Role.COMMIT) if "aside" not in s.labels]
                return Removal(revert.id, warning("removed", approach, "commit", "reverted", *why))
        return None

    def _removal(self, memory: Memory, later: list[Commit]) -> Removal | None:
        workspace = self._workspace
        anchors = [a for _, a in workspace.cache.anchors_of(memory.id) if a.basis == "edit"]
        claims = dict(islice(_claims(memory, anchors, later), _MAX_DIFFS))
        paths = {anchor.path for anchor in anchors}
        written = unpack_hashes("".join(anchor.added for anchor in anchors))
        for id, diffs in commit_diffs(workspace.repo, list(claims) if written else [], fetch=False):
            removed = line_hashes(n.text for d in diffs if d.old_path in paths for n in d.removed)
            gone = removed - line_hashes(line.text for diff in diffs for line in diff.added)
            if len(gone & written) >= _MIN_SHARE_REMOVED * len(written):
                return Removal(id, claims[id])
        return None


def _revert_of(original: Commit, later: list[Commit]) -> Commit | None:
    """Return the commit that reverts another, unless it was itself reverted."""
    for commit in later:
        names_it = any(original.id.startswith(id) for id in _REVERT.findall(commit.message))
        # After a rebase, only the subject still names the original.
        quotes_it = commit.subject.startswith(f'Revert "{original.subject}"')
        if commit.id != original.id and (names_it or quotes_it):
            others = [other for other in later if other.id != original.id]
            return None if _revert_of(commit, others) else commit
    return None


def _claims(
    memory: Memory, anchors: list[Anchor], later: list[Commit]
) -> Iterator[tuple[str, Dropped]]:
    """Yield each commit that says that it removes what a memory speaks of, with its warning."""
    names = " ".join(anchor.symbol for anchor in anchors)
    known = subject_terms(f"{memory.exchange_core} {memory.specific_context} {names}")
    for commit in later:
        if len(known & terms(commit.message)) >= 2 and not _REVERT.search(commit.message):
            for found in removals_in(commit.message, Role.COMMIT):
                if any(share(subject_terms(each), known) >= _NAMES_IT for each in found.approach):
                    yield commit.id, found
                    break
