"""Finding the edits and anchors that may have gone into a commit."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from gitmem.fingerprint import line_hashes
from gitmem.git.commits import Commit
from gitmem.ingest.linking import generated, inexact, rewrap
from gitmem.ingest.linking.evidence import (
    DAY,
    MAX_WAIT,
    RECENT_WORK,
    AuthoredLines,
    ChangedFile,
    Evidence,
    LineIndex,
)
from gitmem.ingest.linking.match import HALF, MOST, NEARLY_ALL, Match, overlap
from gitmem.model import epoch_time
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


class Candidates:
    def __init__(self, workspace: Workspace, evidence: Evidence, since: float) -> None:
        """Prepare for commits from the time `since` on."""
        self._workspace = workspace
        self._evidence = evidence
        self._since = since

    def matches(self, commit: Commit, changes: list[ChangedFile]) -> list[Match]:
        """Return every possible match for a commit's lines that have no anchor yet."""
        found = []
        moved = {value for change in changes for value in change.removed.all}
        for change in changes:
            settled = self._evidence.anchors_at(commit.id, change.diff.path)
            for anchor in settled:
                if anchor.basis == "edit":
                    change.added.unclaimed -= unpack_hashes(anchor.added)
                    change.removed.unclaimed -= unpack_hashes(anchor.removed)
            linked = {anchor.id for anchor in settled}
            matches = self._in_same_file(commit, change)
            matches += self._from_other_files(commit, change, moved)
            matches += self._from_substitutions(commit, change, matches)
            matches += self._from_package_managers(commit, change, matches)
            if not settled or self._workspace.repo.shallow:
                matches += self._from_lost_commits(commit, change, matches)
            found += [match for match in matches if match.authored.memory not in linked]
        self._mark_rewrites(found)
        return found

    def _mark_rewrites(self, matches: list[Match]) -> None:
        """Mark the matches whose original commit is at least half present in this one."""
        by_origin = defaultdict(list)
        for match in matches:
            if match.authored.origin:
                by_origin[match.authored.origin].append(match)
        for origin, group in by_origin.items():
            # An edit that is mostly absent only happens to share a common line.
            present = [match for match in group if match.share_present >= HALF]
            lines = sum(len(match.authored.added or match.authored.removed) for match in present)
            if present and 2 * lines >= self._evidence.size(origin):
                for match in group:
                    match.is_rewrite = True

    def discount(self, match: Match, commit: Commit) -> None:
        """Drop the lines that an ancestor already took: here they are only moved or retyped."""
        commits, authored = self._workspace.commits, match.authored
        # No commit is a rewrite of its own descendant, whatever dates a rebase gave them.
        if authored.origin and commits.is_ancestor(commit.id, authored.origin):
            match.drop(authored.added, authored.removed)
            match.rewrapped.clear()
            return
        for anchor in self.earlier_anchors(match):
            if commits.is_ancestor(anchor.commit, commit.id):
                match.drop(unpack_hashes(anchor.added), unpack_hashes(anchor.removed))
                match.rewrapped.clear()

    def earlier_anchors(self, match: Match) -> Iterator[Anchor]:
        """Yield the anchors that the same lines of the same memory already have."""
        authored, diff = match.authored, match.change.diff
        for anchor in self._evidence.anchors(
            authored.memory, authored.path, diff.path, diff.old_path
        ):
            if epoch_time(anchor.at) >= int(authored.at):
                added, removed = unpack_hashes(anchor.added), unpack_hashes(anchor.removed)
                is_same = added & (match.added | match.rewrapped) or removed & match.removed
                if is_same or (match.rewrapped and added & authored.added):
                    yield anchor

    def _in_same_file(self, commit: Commit, change: ChangedFile) -> list[Match]:
        since, until = commit.authored_at - RECENT_WORK, commit.committed_at + CLOCK_SLACK
        all_authored = []
        for path in dict.fromkeys([change.diff.path, change.diff.old_path]):
            all_authored += [
                authored for authored in self._evidence.edits(path) if authored.at <= until
            ]
            all_authored += self._evidence.noted(path, since, until)
            all_authored += [w for w in self._lost.by_path.get(path, ()) if w.at < since]
        matches = [overlap(change, authored) for authored in all_authored]
        if matches and (unexplained := _unexplained(change, matches)):
            for match in matches:
                authored = match.authored
                is_recent = commit.authored_at - authored.at <= _REWRAP_WINDOW
                if authored.edit and is_recent and len(match.added) < len(authored.added):
                    match.add(rewrap.by_text(change.added, unexplained, authored))
                    if not match.added and not match.removed:
                        added, match.removed = rewrap.by_replacement(change, authored)
                        if added:
                            match.add(rewrap.Rewrapped(added, 1))
            self._add_inexact(commit, change, matches)
        return [match for match in matches if match.added or match.removed or match.rewrapped]

    def _add_inexact(self, commit: Commit, change: ChangedFile, matches: list[Match]) -> None:
        """Offer the lines that no edit holds as they are to recent edits, the newest first."""
        left = _unexplained(change, matches).difference(*(match.rewrapped for match in matches))
        left -= change.removed.all
        edited = sorted((m for m in matches if m.authored.edit), key=lambda m: -m.authored.at)
        for match in edited:
            authored = match.authored
            if not left or not authored.added:
                continue
            if change.diff.path.endswith(".ipynb"):
                match.add(inexact.in_notebook(change.added, left, authored))
            # If a later session has worked on the file, what differs is more likely its doing.
            is_last = authored.session == edited[0].authored.session
            is_recent = commit.authored_at - authored.at <= _INEXACT_WINDOW
            if not (is_last and is_recent) or self._is_spent(authored, commit, authored.path):
                continue
            if not authored.is_inferred:
                found, altered = inexact.touched_up(change, left - match.rewrapped, authored)
                # A few similar lines are common. All of an edit in similar lines is not.
                if match.share_present + found.share >= NEARLY_ALL:
                    match.add(found)
                    match.altered = altered
            elif lines := inexact.by_new_words(change, left, authored):
                match.add(rewrap.Rewrapped(lines, 1))
            left -= match.rewrapped

    def _from_substitutions(
        self, commit: Commit, change: ChangedFile, others: list[Match]
    ) -> list[Match]:
        """Match the recent `sed` commands that do not spell out their files."""
        found = []
        for authored in self._commands(commit, ""):
            if authored.added and not self._is_spent(authored, commit, change.diff.path):
                lines = inexact.by_new_words(change, _unexplained(change, others), authored)
                found += [Match(change, authored, set(), set(), lines, 1)] if lines else []
        return found

    def _from_package_managers(
        self, commit: Commit, change: ChangedFile, others: list[Match]
    ) -> list[Match]:
        """Match the lines of a list of packages that name what a command added or removed."""
        path, found = change.diff.path, []
        runs = self._commands(commit, "packages", _INEXACT_WINDOW)
        for authored in runs if runs and generated.lists_packages(path) else ():
            assert authored.edit
            if (names := authored.edit.added) and not self._is_spent(authored, commit, path):
                added = generated.lines_naming(change.added, _unexplained(change, others), names)
                removed = generated.lines_naming(change.removed, change.removed.unclaimed, names)
                if added or removed:
                    lines = replace(authored, added=frozenset(added), removed=frozenset(removed))
                    found.append(Match(change, lines, added, removed))
        return found

    def generator(self, commit: Commit, tool: str) -> str:
        """Return the exchange that last ran such a tool, since the commit before this one."""
        parents = filter(None, map(self._workspace.commits.get, commit.parents))
        since = max((parent.committed_at for parent in parents), default=0)
        return next((a.memory for a in self._commands(commit, tool)[::-1] if a.at > since), "")

    def reporter(self, commit: Commit) -> str:
        """Return the exchange during which a commit was made, and whose subagent reported it."""
        reports = self._commands(commit, "subagent", _INEXACT_WINDOW)
        return next((a.memory for a in reports if a.edit and commit.id[:7] in a.edit.added), "")

    def _commands(
        self, commit: Commit, tool: str, window: int = _GUESS_WINDOW
    ) -> list[AuthoredLines]:
        """Return the commands just before a commit that changed files without naming them."""
        return _just_before(commit, self._commands_by_tool.get(tool, ()), window)

    @cached_property
    def _commands_by_tool(self) -> dict[str, list[AuthoredLines]]:
        commands: dict[str, list[AuthoredLines]] = defaultdict(list)
        for authored in self._evidence.edits(""):
            if authored.edit and authored.edit.inferred:
                commands[authored.edit.tool].append(authored)
        return commands

    def replacer(self, commit: Commit, path: str) -> AuthoredLines | None:
        """Return the command, such as `cp`, that replaced a whole file just before a commit."""
        recent = _just_before(commit, self._evidence.edits(path), _GUESS_WINDOW)
        whole = [
            a for a in recent if a.edit and a.is_inferred and not (a.edit.added or a.edit.removed)
        ]
        return whole[-1] if whole and not self._is_spent(whole[-1], commit, path) else None

    def _is_spent(self, authored: AuthoredLines, commit: Commit, path: str) -> bool:
        """Return whether an edit has gone into one of a commit's ancestors already."""
        is_ancestor = self._workspace.commits.is_ancestor
        return any(
            is_ancestor(earlier, commit.id)
            for earlier in {
                anchor.commit
                for anchor in self._evidence.anchors(authored.memory, path)
                if epoch_time(anchor.at) >= int(authored.at)
            }
            - {commit.id}
        )

    def _from_other_files(
        self, commit: Commit, change: ChangedFile, moved: set[int]
    ) -> list[Match]:
        """Match edits of a file that was renamed before the commit, and snippets."""
        found = []
        for authored in self._edits_to_missing_files.holding(change.added):
            match = overlap(change, authored)
            if not authored.path:
                # A snippet may only quote code that was there already, and that this commit moves.
                match.drop(moved, ())
                if -CLOCK_SLACK <= commit.authored_at - authored.at <= _SNIPPET_WINDOW:
                    found.append(match)
            elif self._moved_here(commit, match):
                found.append(match)
        return found

    def _from_lost_commits(
        self, commit: Commit, change: ChangedFile, others: list[Match]
    ) -> list[Match]:
        """Match the anchors of commits that a squash replaced.

        The squash hides the steps in which their code was moved or reformatted.
        """
        paths = dict.fromkeys([change.diff.path, change.diff.old_path])
        # From another file, at least one line must have come unchanged.
        near = [w for path in paths for w in self._lost.by_path.get(path, ())]
        near += self._lost.holding(change.added)
        all_authored = [w for w in dict.fromkeys(near) if w.added and _is_in_reach(commit, w)]
        if not all_authored or not _unexplained(change, others):
            return []
        wanted = frozenset().union(*(authored.added for authored in all_authored))
        stretches = rewrap.Stretches(change.added, wanted)
        found = []
        for authored in all_authored:
            match = overlap(change, authored)
            match.add(stretches.of(authored.added))
            is_same_file = authored.path in (change.diff.path, change.diff.old_path)
            if match.rewrapped if is_same_file else self._moved_here(commit, match):
                found.append(match)
        return found

    def _moved_here(self, commit: Commit, match: Match) -> bool:
        """Return whether most of an edit is in this file, and no longer in its own."""
        authored, diff = match.authored, match.change.diff
        if authored.path in (diff.path, diff.old_path) or not _is_in_reach(commit, authored):
            return False
        if match.share_present < MOST or match.weight < _ENOUGH_TO_MOVE:
            return False
        original = self._workspace.repo.objects.read(f"{commit.id}:{authored.path}") or b""
        return not authored.added <= line_hashes(original.split(b"\n"))

    @cached_property
    def _edits_to_missing_files(self) -> LineIndex:
        """The journal's snippets, and its edits whose file is not in HEAD."""
        objects = self._workspace.repo.objects
        paths = sorted(self._evidence.paths_edited())
        missing = (path for path in paths if not path or not objects.info(f"HEAD:{path}"))
        edits = (authored for path in missing for authored in self._evidence.edits(path))
        return LineIndex(a for a in edits if not (a.edit and a.edit.tool))

    @cached_property
    def _lost(self) -> LineIndex:
        """The anchored lines of the memories that have no commit in the history of HEAD."""
        # A shallow clone's first commit stands for all of history.
        since = 1 if self._workspace.repo.shallow else max(int(self._since) - MAX_WAIT, 1)
        listed = self._workspace.repo.attempt("rev-list", f"--max-age={since}", "HEAD", "--")
        return LineIndex(self._evidence.outside_history(since, set(listed.stdout.decode().split())))


def _just_before(
    commit: Commit, edits: Iterable[AuthoredLines], window: int
) -> list[AuthoredLines]:
    since, until = commit.authored_at - window, commit.committed_at + CLOCK_SLACK
    return [authored for authored in edits if since <= authored.at <= until]


def _is_in_reach(commit: Commit, authored: AuthoredLines) -> bool:
    return commit.authored_at - RECENT_WORK <= authored.at <= commit.committed_at + CLOCK_SLACK


def _unexplained(change: ChangedFile, matches: list[Match]) -> set[int]:
    """Return the added lines that none of the matches has."""
    return change.added.unclaimed.difference(*(match.added for match in matches))
