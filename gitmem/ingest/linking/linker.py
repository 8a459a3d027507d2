"""Linking commits to memories by content.

Edits in the journal and anchors in the notes are matched by the same rules. So the step that
links a new commit also finds a memory again after a rebase or a squash.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from gitmem.cache.cache import BlobAnchor
from gitmem.fingerprint import line_hashes
from gitmem.git.commits import Commit
from gitmem.git.diffs import FileDiff, Line, commit_diffs
from gitmem.ingest.linking.anchoring import Moved, anchors_for, moved_lines
from gitmem.ingest.linking.candidates import CLOCK_SLACK, Candidates
from gitmem.ingest.linking.evidence import AuthoredLines, ChangedFile, Evidence, matchable
from gitmem.ingest.linking.generated import GeneratedFiles, is_lock_file
from gitmem.ingest.linking.match import Fit, Match, choose, owners
from gitmem.model import CALL_WINDOW, Symbol, grouped, symbol_at
from gitmem.store.records import Basis, unpack_hashes
from gitmem.workspace import Workspace

_CONTEXT_LINES = 4


class Links(NamedTuple):
    """The memories and anchors that one commit gains."""

    commit: Commit
    memories: set[str]
    anchors: list[BlobAnchor]
    moved: Moved

    @property
    def ids(self) -> set[str]:
        return self.memories.union(anchor.id for _, anchor in self.anchors)

    def only(self, ids: set[str]) -> "Links":
        """Return the links of some of the memories."""
        anchors = [placed for placed in self.anchors if placed.anchor.id in ids]
        return self._replace(memories=self.memories & ids, anchors=anchors)


def link(
    workspace: Workspace,
    commits: Sequence[Commit],
    *,
    paths: Iterable[str] = (),
    fetch: bool = True,
) -> Iterator[Links]:
    """Yield the links of each commit. Parents must come before their children."""
    evidence = Evidence(workspace, min(commit.committed_at for commit in commits))
    ids = [commit.id for commit in commits]
    generated = GeneratedFiles(workspace, ids)
    diffed = commit_diffs(workspace.repo, ids, paths=paths, fetch=fetch)
    for commit, (_, diffs) in zip(commits, diffed, strict=True):
        if len(commit.parents) > 1 and not any(diff.added for diff in diffs):
            yield Links(commit, set(), [], {})  # Nobody wrote a line of a clean merge.
        else:
            yield _link_commit(workspace, evidence, generated, commit, diffs)


def _link_commit(
    workspace: Workspace,
    evidence: Evidence,
    generated: GeneratedFiles,
    commit: Commit,
    diffs: list[FileDiff],
) -> Links:
    candidates = Candidates(workspace, evidence, commit)
    settled = partial(workspace.cache.anchors_at, commit.id)
    changes = [ChangedFile(diff, [anchor for _, anchor in settled(diff.path)]) for diff in diffs]
    committer, committer_session = _committing_exchange(workspace, commit)
    known = workspace.cache.on_commit(commit.id)
    sessions = {committer_session, *(memory.session for memory in known)} - {""}
    chosen = choose(candidates.matches(changes), commit.authored_at, sessions, candidates.discount)

    if not (committer or chosen or known):
        committer = candidates.reporter()
    anchors: list[BlobAnchor] = []
    by_file = grouped((match.change, match) for match in chosen)
    memories = {committer}
    generator = candidates.generator("generator")
    for change in changes:
        own, replacer = by_file[change], candidates.replacer(change.diff.path)
        if not (own or committer or replacer or generator):
            continue
        if change.diff not in generated:
            anchors += _anchor_file(workspace, commit, change, own, committer, replacer)
        elif not is_lock_file(change.diff.path):
            # Nobody chose its lines, so the turn that made them is linked to the commit alone.
            memories |= {generator, *(match.authored.memory for match in own)}
            memories |= {replacer.memory} if replacer else set()
    if diffs and all(is_lock_file(diff.path) for diff in diffs):
        memories |= {m.authored.memory for m in chosen} or {candidates.generator("packages")}
    memories = memories.union(anchor.id for _, anchor in anchors) - {""}
    for origin in {a.commit for match in chosen for a in candidates.earlier_anchors(match)}:
        memories |= _unanchored_memories(workspace, origin)
    evidence.learn(anchor for _, anchor in anchors)
    moved = moved_lines(diffs) if anchors else {}
    return Links(commit, memories - {memory.id for memory in known}, anchors, moved)


def _anchor_file(
    workspace: Workspace,
    commit: Commit,
    change: ChangedFile,
    matches: list[Match],
    committer: str,
    replacer: AuthoredLines | None,
) -> Iterator[BlobAnchor]:
    """Yield one file's anchors.

    Unmatched lines go to the exchange that replaced the whole file, or else ran `git commit`.
    """
    committer = replacer.memory if replacer else committer
    diff = change.diff
    owning = [match for match in matches if match.authored.basis != "carrier"]
    symbols = workspace.tracker.outline(diff.path, diff.blob) if diff.blob else ()
    fit = _fit(workspace, diff.blob, symbols)
    writers = owners(change.added, ((m.authored, m.added | m.rewrapped) for m in owning), fit)
    removers = owners(change.removed, ((m.authored, m.removed) for m in owning), fit)

    shares: dict[tuple[str, Basis], tuple[list[Line], list[Line]]] = defaultdict(lambda: ([], []))
    for place, (side, found) in enumerate([(change.added, writers), (change.removed, removers)]):
        for line, value, owner in zip(side.lines, side.hashes, found, strict=True):
            if owner:
                shares[owner.memory, owner.basis][place].append(line)
            elif committer and committer not in change.linked and value in side.unclaimed:
                shares[committer, "commit"][place].append(line)
    for match in matches:
        if match.authored.basis == "carrier":
            shares[match.authored.memory, "carrier"] = (diff.added, diff.removed)

    sources = [*(match.authored for match in matches), *filter(None, [replacer])]
    for (id, basis), (added, removed) in shares.items():
        own = [authored for authored in sources if authored.memory == id]
        earlier = [anchor for authored in own for anchor in authored.anchors]
        # A value may have been changed here, or in the original commit.
        marked = unpack_hashes("".join(anchor.added for anchor in earlier if anchor.altered))
        yield from anchors_for(
            *(id, commit.id, diff, () if basis == "carrier" else symbols),
            added=added,
            removed=removed,
            at=max((authored.at for authored in own), default=commit.authored_at),
            basis=basis,
            inferred=bool(own) and all(authored.is_inferred for authored in own),
            altered=marked.union(*(m.altered for m in matches if m.authored.memory == id)),
            earlier=earlier,
        )


def _fit(workspace: Workspace, blob: str, symbols: Sequence[Symbol]) -> Fit:
    """Return a scorer that compares an edit's surroundings, or symbol, with a line's."""
    lines = cache(workspace.repo.objects.lines)

    def fit(authored: AuthoredLines, number: int) -> int:
        if authored.around:
            nearby = lines(blob)[max(number - 1 - _CONTEXT_LINES, 0) : number + _CONTEXT_LINES]
            return len(authored.around & line_hashes(nearby))
        symbol = symbol_at(symbols, number)
        return sum(symbol is not None and a.symbol == symbol.name for a in authored.anchors)

    return fit


def _committing_exchange(workspace: Workspace, commit: Commit) -> tuple[str, str]:
    """Return the exchange and session that made this commit, or its original."""
    calls = [
        row
        for time in {commit.authored_at, commit.committed_at}
        for row in workspace.journal.commit_calls(time - CLOCK_SLACK, time + CALL_WINDOW)
    ]
    calls.sort(key=lambda row: row[2].at)
    for exchange, session, call in calls:
        if call.commit and commit.id.startswith(call.commit):
            return exchange, session
    for exchange, session, call in calls:
        if commit.subject and call.message.partition("\n")[0] == commit.subject:
            # It may have made a later commit that has the same subject.
            made = call.commit and workspace.repo.find_commit(call.commit)
            if not (made and workspace.commits.is_ancestor(commit.id, made)):
                return exchange, session
    return "", ""


def _unanchored_memories(workspace: Workspace, origin: str) -> set[str]:
    """Return a rewritten commit's memories that have no lines to be matched by."""
    anchored = {anchor.id for anchor in matchable(workspace.cache.anchors_at(origin))}
    return {memory.id for memory in workspace.cache.on_commit(origin)} - anchored
