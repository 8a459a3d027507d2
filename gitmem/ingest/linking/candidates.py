"""Finding the writings that may have gone into a commit."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from gitmem.fingerprint import line_hashes
from gitmem.git.commits import Commit
from gitmem.ingest.linking import rewrap
from gitmem.ingest.linking.change import Change
from gitmem.ingest.linking.evidence import DAY, LONGEST_WAIT, RECENT_WORK, Evidence, Writing
from gitmem.ingest.linking.match import Match, overlap
from gitmem.model import epoch_time
from gitmem.store.records import Anchor, unpack_hashes
from gitmem.workspace import Workspace

# Git's times are whole seconds, and a transcript may stamp an edit a moment after it was made.
CLOCK_SLACK = 2
_REWRAP_WINDOW = 7 * DAY
_SNIPPET_WINDOW = 2 * DAY
# In characters: less code than this is not recognised in another file.
_ENOUGH_TO_MOVE = 24


class Candidates:
    def __init__(self, workspace: Workspace, evidence: Evidence, since: float) -> None:
        """`since` is the time of the oldest commit that it will be asked about."""
        self._workspace = workspace
        self._evidence = evidence
        self._since = since

    def matches(self, commit: Commit, changes: list[Change]) -> list[Match]:
        """Lines that already have an anchor at this commit are not on offer again."""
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
            if not settled or self._workspace.repo.shallow:
                matches += self._from_lost_commits(commit, change, matches)
            found += [match for match in matches if match.writing.memory not in linked]
        self._mark_rewrites(found)
        return found

    def _mark_rewrites(self, matches: list[Match]) -> None:
        by_origin = defaultdict(list)
        for match in matches:
            if match.writing.origin:
                by_origin[match.writing.origin].append(match)
        for origin, group in by_origin.items():
            # A writing that is all but absent only shares a common line.
            present = [match for match in group if match.share_of_writing >= 0.5]
            lines = sum(len(match.writing.added or match.writing.removed) for match in present)
            if present and 2 * lines >= self._evidence.size(origin):
                for match in group:
                    match.is_rewrite = True

    def discount(self, match: Match, commit: Commit) -> None:
        """Lines that an ancestor took from a writing are here only moved, or typed again."""
        commits, writing = self._workspace.commits, match.writing
        # No commit is a rewrite of its own descendant, whatever dates a rebase gave them.
        if writing.origin and commits.is_ancestor(commit.id, writing.origin):
            match.drop(writing.added, writing.removed)
            match.rewrapped.clear()
            return
        for anchor in self.earlier_anchors(match):
            if commits.is_ancestor(anchor.commit, commit.id):
                match.drop(unpack_hashes(anchor.added), unpack_hashes(anchor.removed))
                match.rewrapped.clear()

    def earlier_anchors(self, match: Match) -> Iterator[Anchor]:
        """Where the same lines of the same memory went before."""
        writing, diff = match.writing, match.change.diff
        for anchor in self._evidence.anchors(writing.memory):
            is_there = anchor.path in (writing.path, diff.path, diff.old_path)
            if is_there and epoch_time(anchor.at) >= int(writing.at):
                added, removed = unpack_hashes(anchor.added), unpack_hashes(anchor.removed)
                is_same = added & (match.added | match.rewrapped) or removed & match.removed
                if is_same or (match.rewrapped and added & writing.added):
                    yield anchor

    def _in_same_file(self, commit: Commit, change: Change) -> list[Match]:
        since, until = commit.authored_at - RECENT_WORK, commit.committed_at + CLOCK_SLACK
        writings = []
        for path in dict.fromkeys([change.diff.path, change.diff.old_path]):
            writings += [writing for writing in self._evidence.edits(path) if writing.at <= until]
            writings += self._evidence.noted(path, since, until)
            writings += [w for w in self._homeless if w.path == path and w.at < since]
        matches = [overlap(change, writing) for writing in writings]
        if matches and (unexplained := _unexplained(change, matches)):
            for match in matches:
                writing = match.writing
                is_recent = commit.authored_at - writing.at <= _REWRAP_WINDOW
                if writing.edit and is_recent and len(match.added) < len(writing.added):
                    match.add(rewrap.by_text(change.added, unexplained, writing))
                    if not match.added and not match.removed:
                        added, match.removed = rewrap.by_replacement(change, writing)
                        if added:
                            match.add(rewrap.Rewrapped(added, 1))
        return [match for match in matches if match.added or match.removed or match.rewrapped]

    def _from_other_files(self, commit: Commit, change: Change, moved: set[int]) -> list[Match]:
        """Edits of a file that was renamed before the commit, and snippets, which name no file."""
        strays = self._strays
        near = (
            {w: None for value in change.added.text for w in strays.get(value, ())}
            if strays
            else {}
        )
        found = []
        for writing in near:
            match = overlap(change, writing)
            if not writing.path:
                # A snippet may only quote code that was there already, and that this commit moves.
                match.drop(moved, ())
                if -CLOCK_SLACK <= commit.authored_at - writing.at <= _SNIPPET_WINDOW:
                    found.append(match)
            elif self._came_here(commit, match):
                found.append(match)
        return found

    def _from_lost_commits(
        self, commit: Commit, change: Change, others: list[Match]
    ) -> list[Match]:
        """A squash hides the steps by which a branch's code was moved or reformatted."""
        writings = [w for w in self._homeless if w.added and _is_in_reach(commit, w)]
        if not writings or not _unexplained(change, others):
            return []
        wanted = frozenset().union(*(writing.added for writing in writings))
        stretches = rewrap.Stretches(change.added, wanted)
        found = []
        for writing in writings:
            match = overlap(change, writing)
            match.add(stretches.of(writing.added))
            is_same_file = writing.path in (change.diff.path, change.diff.old_path)
            if match.rewrapped if is_same_file else self._came_here(commit, match):
                found.append(match)
        return found

    def _came_here(self, commit: Commit, match: Match) -> bool:
        """Whether a writing is, nearly whole, in this file instead of its own."""
        writing, diff = match.writing, match.change.diff
        if writing.path in (diff.path, diff.old_path) or not _is_in_reach(commit, writing):
            return False
        if match.share_of_writing < 0.6 or match.weight < _ENOUGH_TO_MOVE:
            return False
        at_home = self._workspace.repo.objects.read(f"{commit.id}:{writing.path}") or b""
        return not writing.added <= line_hashes(at_home.split(b"\n"))

    @cached_property
    def _strays(self) -> dict[int, list[Writing]]:
        """The journal's writings that have no file in HEAD, by the prints of their lines."""
        objects = self._workspace.repo.objects
        strays = defaultdict(list)
        for path in sorted(self._evidence.paths_edited()):
            if not path or not objects.info(f"HEAD:{path}"):
                for writing in self._evidence.edits(path):
                    for value in writing.added:
                        strays[value].append(writing)
        return dict(strays)

    @cached_property
    def _homeless(self) -> list[Writing]:
        # A shallow clone's first commit stands for all of history.
        since = 1 if self._workspace.repo.shallow else max(int(self._since) - LONGEST_WAIT, 1)
        listed = self._workspace.repo.attempt("rev-list", f"--max-age={since}", "HEAD", "--")
        return self._evidence.homeless(since, set(listed.stdout.decode().split()))


def _is_in_reach(commit: Commit, writing: Writing) -> bool:
    return commit.authored_at - RECENT_WORK <= writing.at <= commit.committed_at + CLOCK_SLACK


def _unexplained(change: Change, matches: list[Match]) -> set[int]:
    return change.added.unclaimed.difference(*(match.added for match in matches))
