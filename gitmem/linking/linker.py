"""Linking commits to memories by content.

Edits in the journal and anchors in the notes are matched by the same rules. So the step that
links a new commit also finds a memory again after a rebase or a squash.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from gitmem.git.commits import Commit
from gitmem.git.diffs import Line, commit_diffs
from gitmem.index.cache import Placed
from gitmem.linking.anchoring import anchors_for
from gitmem.linking.change import Change
from gitmem.linking.evidence import Evidence, Writing
from gitmem.linking.match import Match, choose, overlaps
from gitmem.model import CommitCall, epoch_time
from gitmem.store.records import Basis, unpack_prints
from gitmem.workspace import Workspace

_DAY = 86400
# Git's times are whole seconds, and a transcript may stamp an edit a moment after it was made.
CLOCK_SLACK = 2
# A commit call's result comes back after the commit, and after whatever was chained to it.
CALL_WINDOW = 900
_REWRAP_WINDOW = 7 * _DAY
STRAY_WINDOW = 30 * _DAY


class Links(NamedTuple):
    """What one commit gains."""

    commit: Commit
    memories: set[str]
    anchors: list[Placed]


class Linker:
    def __init__(self, workspace: Workspace, since: float) -> None:
        """`since` is the time of the oldest commit that it will be given."""
        self._workspace = workspace
        self._cache = workspace.cache
        self._evidence = Evidence(workspace.journal, self._cache, since - STRAY_WINDOW)

    def link(
        self, commits: Sequence[str], *, paths: Iterable[str] = (), fetch: bool = True
    ) -> Iterator[Links]:
        """Parents must come before their children. Yields once for each commit."""
        for id, diffs in commit_diffs(self._workspace.repo, commits, paths=paths, fetch=fetch):
            commit = self._workspace.commits.get(id)
            assert commit
            yield self._link(commit, [Change(diff) for diff in diffs])

    def _link(self, commit: Commit, changes: list[Change]) -> Links:
        calls = self._calls(commit)
        known = self._cache.on_commit(commit.id)
        sessions = {memory.session for memory in known if memory.session}
        sessions.update(session for _, session, _ in calls)
        matches = [match for change in changes for match in self._matches(commit, change)]
        chosen = choose(matches, commit.authored_at, sessions, lambda m: self._discount(m, commit))

        anchors: list[Placed] = []
        for change in changes:
            own = [match for match in chosen if match.change is change]
            if not known:
                own += self._same_symbols(commit, change)
            anchors += self._anchor(commit, change, own, calls)
        self._evidence.learn(anchor for _, anchor in anchors)

        memories = {anchor.id for _, anchor in anchors} | {id for id, _, _ in calls}
        for origin in {a.commit for match in chosen for a in match.writing.anchors}:
            memories |= self._passengers(origin)
        return Links(commit, memories - {memory.id for memory in known}, anchors)

    def _matches(self, commit: Commit, change: Change) -> list[Match]:
        diff = change.diff
        writings = [w for path in {diff.path, diff.old_path} for w in self._evidence.writings(path)]
        writings = [w for w in writings if w.at <= commit.committed_at + CLOCK_SLACK]
        settled = self._evidence.anchors_at(commit.id, diff.path)
        for anchor in settled:
            if anchor.basis == "edit":
                change.added.unclaimed -= unpack_prints(anchor.added)
                change.removed.unclaimed -= unpack_prints(anchor.removed)
        linked = {anchor.id for anchor in settled}
        writings = [writing for writing in writings if writing.memory not in linked]
        matches = (
            overlaps(change, writings, commit.authored_at - _REWRAP_WINDOW) if writings else []
        )
        return matches + [
            m for m in self._renamed(commit, change) if m.writing.memory not in linked
        ]

    def _renamed(self, commit: Commit, change: Change) -> list[Match]:
        """Matches with writings to a file that had another name by the time of the commit."""
        diff, objects = change.diff, self._workspace.repo.objects
        writings = [
            writing
            for writing in self._strays
            if -CLOCK_SLACK <= commit.committed_at - writing.at <= STRAY_WINDOW
            and writing.path not in (diff.path, diff.old_path)
        ]
        return [
            match
            for match in (overlaps(change, writings, float("inf")) if writings else ())
            if match.added
            and match.share_of_writing >= 0.8
            and match.weight >= 40
            and not objects.info(f"{commit.id}:{match.writing.path}")
        ]

    @cached_property
    def _strays(self) -> list[Writing]:
        objects = self._workspace.repo.objects
        gone = [path for path in sorted(self._evidence.paths()) if not objects.info(f"HEAD:{path}")]
        return [writing for path in gone for writing in self._evidence.writings(path)]

    def _discount(self, match: Match, commit: Commit) -> None:
        """Lines that an ancestor took from a writing are here only moved, or typed again."""
        writing = match.writing
        for path in {writing.path, match.change.diff.path, match.change.diff.old_path}:
            for anchor in self._evidence.anchors(writing.memory, path):
                if epoch_time(anchor.at) < int(writing.at):
                    continue
                added, removed = unpack_prints(anchor.added), unpack_prints(anchor.removed)
                shared = added & (match.added | match.rewrapped) or removed & match.removed
                if shared and self._workspace.commits.is_ancestor(anchor.commit, commit.id):
                    match.drop(added, removed)

    def _same_symbols(self, commit: Commit, change: Change) -> list[Match]:
        """A formatter can change every line's print, but leaves the symbol's fingerprint."""
        diff = change.diff
        noted = [w for w in self._evidence.writings(diff.path) if w.anchors and w.added]
        if not (noted and diff.blob and change.added.unclaimed):
            return []
        outline = self._workspace.tracker.outline
        before = (
            {s.fingerprint for s in outline(diff.old_path, diff.old_blob)} if diff.old_blob else ()
        )
        after = {
            s.fingerprint: s for s in outline(diff.path, diff.blob) if s.fingerprint not in before
        }
        matches = []
        for writing in sorted(noted, key=lambda writing: -writing.at):
            symbols = [after[a.fingerprint] for a in writing.anchors if a.fingerprint in after]
            prints = {
                value
                for line, value in zip(change.added.lines, change.added.prints, strict=True)
                if value in change.added.unclaimed
                and any(s.start_line <= line.number <= s.end_line for s in symbols)
            }
            if (
                prints
                and writing.at <= commit.committed_at + CLOCK_SLACK
                and not writing.added <= change.added.text.keys()
                and not self._workspace.commits.is_ancestor(writing.anchors[0].commit, commit.id)
            ):
                matches.append(Match(change, writing, set(filter(None, prints)), set()))
                matches[-1].claim()
        return matches

    def _anchor(
        self,
        commit: Commit,
        change: Change,
        matches: list[Match],
        calls: list[tuple[str, str, CommitCall]],
    ) -> list[Placed]:
        if not matches and not calls:
            return []
        diff = change.diff
        owning = [match for match in matches if match.writing.basis != "carrier"]
        change.added.share_out({m.writing: m.added | m.rewrapped for m in owning})
        change.removed.share_out({m.writing: m.removed for m in owning})

        shares: dict[tuple[str, Basis], tuple[list[Line], list[Line]]]
        shares = defaultdict(lambda: ([], []))
        times: dict[str, float] = {}
        for match in sorted(matches, key=lambda match: match.writing.at):
            times[match.writing.memory] = match.writing.at
            if match.writing.basis == "carrier":
                shares[match.writing.memory, "carrier"] = (diff.added, diff.removed)
        linked = {anchor.id for anchor in self._evidence.anchors_at(commit.id, diff.path)}
        caller = next((id for id, _, _ in calls if id not in linked), None)
        for place, side in enumerate((change.added, change.removed)):
            for line, value, owner in zip(side.lines, side.prints, side.owners, strict=True):
                if owner:
                    shares[owner.memory, owner.basis][place].append(line)
                elif caller and value in side.unclaimed:
                    shares[caller, "commit"][place].append(line)

        outline = self._workspace.tracker.outline
        symbols = outline(diff.path, diff.blob) if shares and diff.blob else ()
        return [
            placed
            for (id, basis), (added, removed) in shares.items()
            for placed in anchors_for(
                *(id, commit.id, diff, symbols if basis != "carrier" else ()),
                added=added,
                removed=removed,
                at=times.get(id, commit.authored_at),
                basis=basis,
            )
        ]

    def _calls(self, commit: Commit) -> list[tuple[str, str, CommitCall]]:
        """The agent's `git commit` call that made this commit, or the one it was rebased from."""
        calls = {
            row
            for time in (commit.authored_at, commit.committed_at)
            for row in self._workspace.journal.commit_calls(time - CLOCK_SLACK, time + CALL_WINDOW)
        }
        by_id = [row for row in calls if row[2].commit and commit.id.startswith(row[2].commit)]
        by_subject = [row for row in calls if row[2].message.partition("\n")[0] == commit.subject]
        return sorted(by_id or by_subject, key=lambda row: row[2].at)[:1]

    def _passengers(self, origin: str) -> set[str]:
        """The memories of a rewritten commit that have no lines of their own to be found by."""
        anchored = {a.id for _, a in self._cache.anchors_at(origin) if a.basis != "hand"}
        return {memory.id for memory in self._cache.on_commit(origin)} - anchored
