"""Which commits a checkout has, and which of those it has reverted."""

import re
from collections.abc import Sequence
from functools import cached_property, partial

from gitmem.locate.target import version_at
from gitmem.store.records import Anchor, unpack_hashes
from gitmem.workspace import Workspace

# Git writes the second commit only for a merge.
_REVERT = r"This reverts commit ([0-9a-f]{7,64})(?:,\s+reversing\s+changes made to ([0-9a-f]+))?"
_MAX_WALKED = 100_000
_MIN_SHARE_HERE = 0.8
"""A change counts as made here, though its commit is not, if this share of its lines is."""


class Checkout:
    """The history that leads to a revision, by default HEAD."""

    def __init__(self, workspace: Workspace, revision: str | None = None) -> None:
        self._workspace = workspace
        self.tip = workspace.repo.find_commit(revision or "HEAD") or ""

    @cached_property
    def branch(self) -> str:
        """The branch that is checked out, if the revision is its tip."""
        repo = self._workspace.repo
        return repo.branch() if self.tip == repo.find_commit("HEAD") else ""

    def has(self, commit: str) -> bool:
        # The walk is only a short cut, since a wrong date can end it early.
        return commit in self._commits or self._workspace.commits.is_ancestor(commit, self.tip)

    def may_have_had(self, commit: str) -> bool:
        """Return whether a commit may lie beyond the point where a shallow clone is cut off."""
        return self._workspace.repo.shallow and self._workspace.commits.get(commit) is None

    def has_lines(self, anchors: Sequence[Anchor]) -> bool:
        """Return whether the files show a change, as they do after a squash or a cherry-pick."""
        adds = any(anchor.added for anchor in anchors)
        shown = total = 0
        for anchor in anchors:
            lines = unpack_hashes(anchor.added if adds else anchor.removed)
            total += len(lines)
            if file := version_at(self._workspace, self.tip, anchor.path):
                shown += len(lines & file.hashes if adds else lines - file.hashes)
        return shown >= _MIN_SHARE_HERE * total > 0

    @cached_property
    def _commits(self) -> str:
        return self._walk()

    @cached_property
    def reverted(self) -> set[str]:
        repo, reverted = self._workspace.repo, set()
        # Newest first, so that a revert which was itself reverted is passed over.
        for id in self._walk("--topo-order", "--grep=This reverts commit").split():
            revert = None if id in reverted else self._workspace.commits.get(id)
            for target, mainline in re.findall(_REVERT, revert.message if revert else ""):
                reverted.add(repo.find_commit(target) or target)
                if mainline:
                    reverted.update(repo.answer("rev-list", target, f"^{mainline}", "--").split())
        return reverted

    def _walk(self, *options: str) -> str:
        """Return `git rev-list` as far back as there are anchors. The latest result is cached."""
        workspace = self._workspace
        since = int(workspace.cache.first_anchored() or 1) - 1
        command = ("rev-list", f"--max-age={since}", f"-{_MAX_WALKED}", *options, self.tip, "--")
        walk = partial(workspace.repo.answer, *command)
        if workspace.is_read_only:
            return walk()
        key = f"walk {options} {workspace.repo.git_dir}"
        stamp = f"{command} {workspace.repo.shallow}"
        return workspace.tracker.results.cached(key, str, walk, stamp)
