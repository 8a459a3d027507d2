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
from gitmem.ingest.linking.anchoring import Moved, anchors_for, moved_lines, with_earlier_reasons
from gitmem.ingest.linking.candidates import CLOCK_SLACK, Candidates
from gitmem.ingest.linking.evidence import AuthoredLines, ChangedFile, Evidence
from gitmem.ingest.linking.generated import GeneratedFiles, is_lock_file
from gitmem.ingest.linking.match import Fit, Match, choose, owners
from gitmem.model import CALL_WINDOW, Symbol, symbol_at
from gitmem.store.records import Basis, unpack_hashes
from gitmem.workspace import Workspace

_CONTEXT_LINES = 4


class Links(NamedTuple):
    """The memories and anchors that one commit gains."""

    commit: Commit
    memories: set[str]
    anchors: list[BlobAnchor]
    moved: Moved


class Linker:
    def __init__(self, workspace: Workspace, since: float) -> None:
        """Prepare for commits from the time `since` on."""
        self._workspace = workspace
        self._cache = workspace.cache
        self._evidence = Evidence(workspace, since)
        self._candidates = Candidates(workspace, self._evidence, since)

    def link(
        self, commits: Sequence[str], *, paths: Iterable[str] = (), fetch: bool = True
    ) -> Iterator[Links]:
        """Yield the links of each commit. Parents must come before their children."""
        generated = GeneratedFiles(self._workspace, commits)
        for id, diffs in commit_diffs(self._workspace.repo, commits, paths=paths, fetch=fetch):
            commit = self._workspace.commits.get(id)
            assert commit
            yield self._link(commit, [ChangedFile(diff) for diff in diffs], generated)

    def _link(self, commit: Commit, changes: list[ChangedFile], generated: GeneratedFiles) -> Links:
        if len(commit.parents) > 1 and not any(change.diff.added for change in changes):
            return Links(commit, set(), [], {})  # Nobody wrote a line of a clean merge.
        committer, committer_session = self._committing_exchange(commit)
        known = self._cache.on_commit(commit.id)
        chosen = choose(
            self._candidates.matches(commit, changes),
            commit.authored_at,
            {committer_session, *(memory.session for memory in known)} - {""},
            lambda match: self._candidates.discount(match, commit),
        )

        if not (committer or chosen or known):
            committer = self._candidates.reporter(commit)
        anchors: list[BlobAnchor] = []
        by_file = defaultdict(list)
        for match in chosen:
            by_file[match.change].append(match)
        memories = {committer}
        generator = self._candidates.generator(commit, "generator")
        for change in changes:
            own = by_file[change]
            replacer = self._candidates.replacer(commit, change.diff.path)
            if not (own or committer or replacer or generator):
                continue
            if change.diff not in generated:
                anchors += self._anchor(commit, change, own, committer, replacer)
            elif not is_lock_file(change.diff.path):
                # Nobody chose its lines, so the turn that made them is linked to the commit alone.
                memories |= {generator, *(match.authored.memory for match in own)}
                memories |= {replacer.memory} if replacer else set()
        if changes and all(is_lock_file(change.diff.path) for change in changes):
            named = {match.authored.memory for match in chosen}
            memories |= named or {self._candidates.generator(commit, "packages")}
        memories = memories.union(anchor.id for _, anchor in anchors) - {""}
        origins = {a.commit for match in chosen for a in self._candidates.earlier_anchors(match)}
        for origin in origins:
            memories |= self._unanchored_memories(origin)
        self._evidence.learn(anchor for _, anchor in anchors)
        moved = moved_lines([change.diff for change in changes]) if anchors else {}
        return Links(commit, memories - {memory.id for memory in known}, anchors, moved)

    def _anchor(
        self,
        commit: Commit,
        change: ChangedFile,
        matches: list[Match],
        committer: str,
        replacer: AuthoredLines | None,
    ) -> list[BlobAnchor]:
        """Return one file's anchors.

        Unmatched lines go to the exchange that replaced the whole file, or else ran `git commit`.
        """
        committer = replacer.memory if replacer else committer
        diff = change.diff
        owning = [match for match in matches if match.authored.basis != "carrier"]
        symbols = self._workspace.tracker.outline(diff.path, diff.blob) if diff.blob else ()
        fit = self._fit(diff.blob, symbols)
        writers = owners(change.added, ((m.authored, m.added | m.rewrapped) for m in owning), fit)
        removers = owners(change.removed, ((m.authored, m.removed) for m in owning), fit)
        if any(
            anchor.id == committer for anchor in self._evidence.anchors_at(commit.id, diff.path)
        ):
            committer = ""

        shares: dict[tuple[str, Basis], tuple[list[Line], list[Line]]]
        shares = defaultdict(lambda: ([], []))
        for place, (side, found) in enumerate(
            [(change.added, writers), (change.removed, removers)]
        ):
            for line, value, owner in zip(side.lines, side.hashes, found, strict=True):
                if owner:
                    shares[owner.memory, owner.basis][place].append(line)
                elif committer and value in side.unclaimed:
                    shares[committer, "commit"][place].append(line)
        for match in matches:
            if match.authored.basis == "carrier":
                shares[match.authored.memory, "carrier"] = (diff.added, diff.removed)

        sources = [*(match.authored for match in matches), *filter(None, [replacer])]
        times = {authored.memory: authored.at for authored in sorted(sources, key=lambda a: a.at)}
        inferred = times.keys() - {a.memory for a in sources if not a.is_inferred}
        earlier = [anchor for authored in sources for anchor in authored.anchors]
        altered = _altered(matches)
        return [
            with_earlier_reasons(placed, earlier)
            for (id, basis), (added, removed) in shares.items()
            for placed in anchors_for(
                *(id, commit.id, diff, () if basis == "carrier" else symbols),
                added=added,
                removed=removed,
                at=times.get(id, commit.authored_at),
                basis=basis,
                inferred=id in inferred,
                altered=altered[id],
            )
        ]

    def _fit(self, blob: str, symbols: Sequence[Symbol]) -> Fit:
        """Return a scorer that compares an edit's surroundings, or symbol, with a line's."""

        @cache
        def lines() -> list[bytes]:
            return (self._workspace.repo.objects.read(blob) or b"").split(b"\n")

        def fit(authored: AuthoredLines, number: int) -> int:
            if authored.around:
                nearby = lines()[max(number - 1 - _CONTEXT_LINES, 0) : number + _CONTEXT_LINES]
                return len(authored.around & line_hashes(nearby))
            symbol = symbol_at(symbols, number)
            return sum(symbol is not None and a.symbol == symbol.name for a in authored.anchors)

        return fit

    def _committing_exchange(self, commit: Commit) -> tuple[str, str]:
        """Return the exchange and session that made this commit, or its original."""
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
        """Return whether a call made a later commit, which may have the same subject."""
        made = self._workspace.repo.find_commit(printed_id) if printed_id else None
        return made is not None and self._workspace.commits.is_ancestor(commit.id, made)

    def _unanchored_memories(self, origin: str) -> set[str]:
        """Return a rewritten commit's memories that have no lines to be matched by."""
        anchored = {a.id for _, a in self._cache.anchors_at(origin) if a.basis != "hand"}
        return {memory.id for memory in self._cache.on_commit(origin)} - anchored


def _altered(matches: Iterable[Match]) -> dict[str, set[int]]:
    """Return each memory's lines in which a value was changed, here or in the original commit."""
    lines: dict[str, set[int]] = defaultdict(set)
    for match in matches:
        marked = (anchor.added for anchor in match.authored.anchors if anchor.altered)
        lines[match.authored.memory] |= match.altered | unpack_hashes("".join(marked))
    return lines
