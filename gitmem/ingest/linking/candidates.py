"""Finding the edits and anchors that may have gone into a commit."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from operator import attrgetter

from gitmem.fingerprint import line_hashes
from gitmem.git.commits import Commit
from gitmem.ingest.linking import generated, inexact, rewrap
from gitmem.ingest.linking.evidence import RECENT_WORK, AuthoredLines, ChangedFile, Evidence
from gitmem.ingest.linking.match import HALF, MOST, Match, overlap
from gitmem.model import DAY, epoch_time, grouped
from gitmem.store.records import Anchor, unpack_hashes
from gitmem.workspace import Workspace

# Git's times are whole seconds, and a transcript may stamp an edit a moment after it was made.
CLOCK_SLACK = 2
_REWRAP_WINDOW = 7 * DAY
_SNIPPET_WINDOW = _INEXACT_WINDOW = 2 * DAY
# For a command that spells out either no text or no file.
_GUESS_WINDOW = DAY // 4
# In characters: less code than this is not recognised in another file.
_ENOUGH_TO_MOVE = 24
_TIME = attrgetter("at")


class Candidates:
    """Finds those for one commit."""

    def __init__(self, workspace: Workspace, evidence: Evidence, commit: Commit) -> None:
        self._workspace = workspace
        self._evidence = evidence
        self._commit = commit
        self._until = commit.committed_at + CLOCK_SLACK
        self._is_ancestor = workspace.commits.is_ancestor
        self._commands = cache(self._find_commands)

    def matches(self, changes: list[ChangedFile]) -> list[Match]:
        """Return every possible match for the commit's lines that have no anchor yet."""
        found = []
        moved = {value for change in changes for value in change.removed.all}
        for change in changes:
            matches = self._in_same_file(change)
            matches += self._from_other_files(change, moved)
            matches += self._from_substitutions(change, matches)
            matches += self._from_package_managers(change, matches)
            if not change.linked or self._workspace.repo.shallow:
                matches += self._from_lost_commits(change, matches)
            found += [match for match in matches if match.authored.memory not in change.linked]
        self._mark_rewrites(found)
        return found

    def _mark_rewrites(self, matches: list[Match]) -> None:
        """Mark the matches whose original commit is at least half present in this one."""
        by_origin = grouped((m.authored.origin, m) for m in matches if m.authored.origin)
        for origin, group in by_origin.items():
            # An edit that is mostly absent only happens to share a common line.
            present = [match for match in group if match.share_present >= HALF]
            lines = sum(len(match.authored.added or match.authored.removed) for match in present)
            if present and 2 * lines >= self._evidence.size(origin):
                for match in group:
                    match.is_rewrite = True

    def discount(self, match: Match) -> None:
        """Drop the lines that an ancestor already took: here they are only moved or retyped."""
        commit, authored = self._commit, match.authored
        # No commit is a rewrite of its own descendant, whatever dates a rebase gave them.
        if authored.origin and self._is_ancestor(commit.id, authored.origin):
            match.drop(authored.added, authored.removed)
            return
        for anchor in self.earlier_anchors(match):
            if self._is_ancestor(anchor.commit, commit.id):
                match.drop(unpack_hashes(anchor.added), unpack_hashes(anchor.removed))

    def earlier_anchors(self, match: Match) -> Iterator[Anchor]:
        """Yield the anchors that the same lines of the same memory already have."""
        authored = match.authored
        for anchor in self._evidence.anchors(authored.memory, authored.path, *match.change.paths):
            if epoch_time(anchor.at) >= int(authored.at):
                added, removed = unpack_hashes(anchor.added), unpack_hashes(anchor.removed)
                is_same = added & (match.added | match.rewrapped) or removed & match.removed
                if is_same or (match.rewrapped and added & authored.added):
                    yield anchor

    def generator(self, tool: str) -> str:
        """Return the exchange that last ran such a tool, since the commit before this one."""
        parents = self._workspace.commits.each(self._commit.parents)
        since = max((parent.committed_at for parent in parents), default=0)
        return next((a.memory for a in reversed(self._commands(tool)) if a.at > since), "")

    def reporter(self) -> str:
        """Return the exchange during which the commit was made, and whose subagent reported it."""
        reports = self._commands("subagent", _INEXACT_WINDOW)
        return next((a.memory for a in reports if self._commit.id[:7] in a.edit.added), "")

    def replacer(self, path: str) -> AuthoredLines | None:
        """Return the command, such as `cp`, that replaced a whole file just before the commit."""
        recent = self._within(_GUESS_WINDOW, self._evidence.edits(path))
        whole = [a for a in recent if a.is_inferred and not (a.edit.added or a.edit.removed)]
        return whole[-1] if whole and not self._is_spent(whole[-1], path) else None

    def _in_same_file(self, change: ChangedFile) -> list[Match]:
        evidence, all_authored = self._evidence, []
        for path in change.paths:
            all_authored += self._within(math.inf, evidence.edits(path))
            all_authored += self._within(RECENT_WORK, evidence.noted(path))
            all_authored += [a for a in evidence.lost.by_path[path] if self._age(a) > RECENT_WORK]
        matches = [overlap(change, authored) for authored in all_authored]
        if matches and (unexplained := _unexplained(change, matches)):
            edited = [match for match in matches if not match.authored.origin]
            for match in edited:
                is_partial = len(match.added) < len(match.authored.added)
                if is_partial and self._age(match.authored) <= _REWRAP_WINDOW:
                    rewrap.add_rewrapped(match, unexplained)
                    if not match.added and not match.removed:
                        rewrap.add_replaced(match)
            left = unexplained.difference(change.removed.all, *(m.rewrapped for m in edited))
            self._add_inexact(sorted(edited, key=lambda match: -match.authored.at), left)
        return [match for match in matches if match.added or match.removed or match.rewrapped]

    def _add_inexact(self, newest_first: list[Match], left: set[int]) -> None:
        """Offer the lines that no edit holds as they are to the recent edits of their file."""
        for match in newest_first:
            authored = match.authored
            if not left or not authored.added:
                continue
            if match.change.diff.path.endswith(".ipynb"):
                inexact.add_notebook_lines(match, left)
            # If a later session has worked on the file, what differs is more likely its doing.
            is_last = authored.session == newest_first[0].authored.session
            is_recent = self._age(authored) <= _INEXACT_WINDOW
            if is_last and is_recent and not self._is_spent(authored, authored.path):
                if authored.is_inferred:
                    inexact.add_by_new_words(match, left)
                else:
                    inexact.add_touched_up(match, left - match.rewrapped)
                left -= match.rewrapped

    def _from_substitutions(self, change: ChangedFile, others: list[Match]) -> list[Match]:
        """Match the recent `sed` commands that do not spell out their files."""
        found = []
        for authored in self._commands(""):
            if authored.added and not self._is_spent(authored, change.diff.path):
                found.append(Match(change, authored, set(), set()))
                inexact.add_by_new_words(found[-1], _unexplained(change, others))
        return [match for match in found if match.rewrapped]

    def _from_package_managers(self, change: ChangedFile, others: list[Match]) -> list[Match]:
        """Match the lines of a list of packages that name what a command added or removed."""
        path, found = change.diff.path, []
        runs = self._commands("packages", _INEXACT_WINDOW)
        for authored in runs if runs and generated.lists_packages(path) else ():
            if (names := authored.edit.added) and not self._is_spent(authored, path):
                added = generated.lines_naming(change.added, _unexplained(change, others), names)
                removed = generated.lines_naming(change.removed, change.removed.unclaimed, names)
                if added or removed:
                    lines = replace(authored, added=frozenset(added), removed=frozenset(removed))
                    found.append(Match(change, lines, added, removed))
        return found

    def _from_other_files(self, change: ChangedFile, moved: set[int]) -> Iterator[Match]:
        """Match edits of a file that was renamed before the commit, and snippets."""
        for authored in self._evidence.edits_to_missing_files.holding(change.added):
            if authored.path and self._is_in_reach(authored):
                if self._moved_here(match := overlap(change, authored)):
                    yield match
            elif not authored.path and -CLOCK_SLACK <= self._age(authored) <= _SNIPPET_WINDOW:
                match = overlap(change, authored)
                # A snippet may only quote code that was there already, and that this commit moves.
                match.drop(moved, ())
                yield match

    def _from_lost_commits(self, change: ChangedFile, others: list[Match]) -> Iterator[Match]:
        """Match the anchors of commits that a squash replaced.

        The squash hides the steps in which their code was moved or reformatted.
        """
        lost = self._evidence.lost
        # From another file, at least one line must have come unchanged.
        near = [a for path in change.paths for a in lost.by_path[path]] + lost.holding(change.added)
        all_authored = [a for a in dict.fromkeys(near) if a.added and self._is_in_reach(a)]
        if not all_authored or not _unexplained(change, others):
            return
        matches = [overlap(change, authored) for authored in all_authored]
        rewrap.add_stretches(change.added, matches)
        for match in matches:
            if match.rewrapped if match.authored.path in change.paths else self._moved_here(match):
                yield match

    def _moved_here(self, match: Match) -> bool:
        """Return whether most of an edit is in this file, and no longer in its own."""
        authored = match.authored
        if authored.path in match.change.paths:
            return False
        if match.share_present < MOST or match.weight < _ENOUGH_TO_MOVE:
            return False
        original = self._workspace.repo.objects.lines(f"{self._commit.id}:{authored.path}")
        return not authored.added <= line_hashes(original)

    def _is_spent(self, authored: AuthoredLines, path: str) -> bool:
        """Return whether an edit has gone into one of the commit's ancestors already."""
        anchors = self._evidence.anchors(authored.memory, path)
        later = {anchor.commit for anchor in anchors if epoch_time(anchor.at) >= int(authored.at)}
        return any(self._is_ancestor(other, self._commit.id) for other in later - {self._commit.id})

    def _find_commands(self, tool: str, window: int = _GUESS_WINDOW) -> list[AuthoredLines]:
        """Return the commands just before the commit that changed files without naming them."""
        recent = self._within(window, self._evidence.edits(""))
        return [a for a in recent if a.edit.inferred and a.edit.tool == tool]

    def _within(self, window: float, oldest_first: list[AuthoredLines]) -> list[AuthoredLines]:
        """Return what was written in so many seconds before the commit."""
        start = bisect_left(oldest_first, self._commit.authored_at - window, key=_TIME)
        return oldest_first[start : bisect_right(oldest_first, self._until, key=_TIME)]

    def _is_in_reach(self, authored: AuthoredLines) -> bool:
        return self._age(authored) <= RECENT_WORK and authored.at <= self._until

    def _age(self, authored: AuthoredLines) -> float:
        return self._commit.authored_at - authored.at


def _unexplained(change: ChangedFile, matches: list[Match]) -> set[int]:
    """Return the added lines that none of the matches has."""
    return change.added.unclaimed.difference(*(match.added for match in matches))
