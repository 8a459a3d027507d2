"""Linking commits to memories by content.

Edits in the journal and anchors in the notes are matched by the same rules. So the step that
links a new commit also finds a memory again after a rebase or a squash.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from gitmem.cache.cache import BlobAnchor
from gitmem.fingerprint import line_hashes
from gitmem.git.commits import Commit
from gitmem.git.diffs import Line, commit_diffs
from gitmem.ingest.linking.anchoring import anchors_for
from gitmem.ingest.linking.candidates import CLOCK_SLACK, Candidates
from gitmem.ingest.linking.change import Change
from gitmem.ingest.linking.evidence import Evidence, Writing
from gitmem.ingest.linking.match import Match, choose
from gitmem.ingest.linking.ownership import Fit, owners
from gitmem.model import CALL_WINDOW, Symbol, symbol_at
from gitmem.store.records import Basis
from gitmem.workspace import Workspace

_CONTEXT_LINES = 4


class Links(NamedTuple):
    """What one commit gains."""

    commit: Commit
    memories: set[str]
    anchors: list[BlobAnchor]


class Linker:
    def __init__(self, workspace: Workspace, since: float) -> None:
        """`since` is the time of the oldest commit that it will be given."""
        self._workspace = workspace
        self._cache = workspace.cache
        self._evidence = Evidence(workspace.journal, self._cache, since)
        self._candidates = Candidates(workspace, self._evidence, since)

    def link(
        self, commits: Sequence[str], *, paths: Iterable[str] = (), fetch: bool = True
    ) -> Iterator[Links]:
        """Parents must come before their children. Yields once for each commit."""
        for id, diffs in commit_diffs(self._workspace.repo, commits, paths=paths, fetch=fetch):
            commit = self._workspace.commits.get(id)
            assert commit
            yield self._link(commit, [Change(diff) for diff in diffs])

    def _link(self, commit: Commit, changes: list[Change]) -> Links:
        caller, caller_session = self._caller(commit)
        known = self._cache.on_commit(commit.id)
        chosen = choose(
            self._candidates.matches(commit, changes),
            commit.authored_at,
            {caller_session, *(memory.session for memory in known)} - {""},
            lambda match: self._candidates.discount(match, commit),
        )

        anchors: list[BlobAnchor] = []
        for change in changes:
            own = [match for match in chosen if match.change is change]
            if own or caller:
                anchors += self._anchor(commit, change, own, caller)
        memories = {caller, *(anchor.id for _, anchor in anchors)} - {""}
        origins = {a.commit for match in chosen for a in self._candidates.earlier_anchors(match)}
        for origin in origins:
            memories |= self._passengers(origin)
        self._evidence.learn(anchor for _, anchor in anchors)
        return Links(commit, memories - {memory.id for memory in known}, anchors)

    def _anchor(
        self, commit: Commit, change: Change, matches: list[Match], caller: str
    ) -> list[BlobAnchor]:
        """Lines that no writing accounts for go to the exchange that ran `git commit`."""
        diff = change.diff
        owning = [match for match in matches if match.writing.basis != "carrier"]
        symbols = self._workspace.tracker.outline(diff.path, diff.blob) if diff.blob else ()
        fit = self._fit(diff.blob, symbols)
        writers = owners(change.added, ((m.writing, m.added | m.rewrapped) for m in owning), fit)
        removers = owners(change.removed, ((m.writing, m.removed) for m in owning), fit)
        if any(anchor.id == caller for anchor in self._evidence.anchors_at(commit.id, diff.path)):
            caller = ""

        shares: dict[tuple[str, Basis], tuple[list[Line], list[Line]]]
        shares = defaultdict(lambda: ([], []))
        for place, (side, found) in enumerate(
            [(change.added, writers), (change.removed, removers)]
        ):
            for line, value, owner in zip(side.lines, side.prints, found, strict=True):
                if owner:
                    shares[owner.memory, owner.basis][place].append(line)
                elif caller and value in side.unclaimed:
                    shares[caller, "commit"][place].append(line)
        for match in matches:
            if match.writing.basis == "carrier":
                shares[match.writing.memory, "carrier"] = (diff.added, diff.removed)

        writings = sorted((match.writing for match in matches), key=lambda writing: writing.at)
        times = {writing.memory: writing.at for writing in writings}
        return [
            placed
            for (id, basis), (added, removed) in shares.items()
            for placed in anchors_for(
                *(id, commit.id, diff, () if basis == "carrier" else symbols),
                added=added,
                removed=removed,
                at=times.get(id, commit.authored_at),
                basis=basis,
            )
        ]

    def _fit(self, blob: str, symbols: Sequence[Symbol]) -> Fit:
        @cache
        def lines() -> list[bytes]:
            return (self._workspace.repo.objects.read(blob) or b"").split(b"\n")

        def fit(writing: Writing, number: int) -> int:
            if writing.around:
                nearby = lines()[max(number - 1 - _CONTEXT_LINES, 0) : number + _CONTEXT_LINES]
                return len(writing.around & line_hashes(nearby))
            symbol = symbol_at(symbols, number)
            return sum(symbol is not None and a.symbol == symbol.name for a in writing.anchors)

        return fit

    def _caller(self, commit: Commit) -> tuple[str, str]:
        """The exchange and session that made this commit, or the one it was rebased from."""
        journal = self._workspace.journal
        calls = [
            row
            for time in {commit.authored_at, commit.committed_at}
            for row in journal.commit_calls(time - CLOCK_SLACK, time + CALL_WINDOW)
        ]
        calls.sort(key=lambda row: row[2].at)
        by_id = [row for row in calls if row[2].commit and commit.id.startswith(row[2].commit)]
        by_subject = [
            row
            for row in calls
            if commit.subject
            and row[2].message.partition("\n")[0] == commit.subject
            and not self._made_a_descendant(row[2].commit, commit)
        ]
        return next((row[:2] for row in by_id + by_subject), ("", ""))

    def _made_a_descendant(self, printed_id: str, commit: Commit) -> bool:
        """Two commits in a row can have one subject, and then the id says whose call it was."""
        made = self._workspace.repo.find_commit(printed_id) if printed_id else None
        return made is not None and self._workspace.commits.is_ancestor(commit.id, made)

    def _passengers(self, origin: str) -> set[str]:
        """The memories of a rewritten commit that have no lines of their own to be found by."""
        anchored = {a.id for _, a in self._cache.anchors_at(origin) if a.basis != "hand"}
        return {memory.id for memory in self._cache.on_commit(origin)} - anchored
