"""Reading this repository's new exchanges from the agents' transcripts into the journal."""

import math
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import cache, cached_property
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from gitmem.harnesses.base import Chunk
from gitmem.harnesses.reading.session import joined
from gitmem.ingest.scope import MOUNT_NAMES, Scope, is_within, with_absolute_paths
from gitmem.ingest.transcripts import (
    Transcript,
    UnreadableTranscript,
    budget_for,
    find_transcripts,
    most_promising_first,
    read_ahead,
)
from gitmem.model import DAY, Edit, Exchange, Remark, valid_utf8
from gitmem.store.journal import Cursor, Placement
from gitmem.store.records import Anchor, MemoryRecord
from gitmem.workspace import Workspace

if TYPE_CHECKING:
    from gitmem.ingest.ownership import Ownership
    from gitmem.redact import Redactor

CHECKPOINTS = "entire"
"""The name under which `index --harness` reads Entire's checkpoints. It is never a default."""

_FEED = "jsonl"
_DISTILLED = MemoryRecord, Anchor

# How long before the newest commit a session may have ended, for its work to be still awaited.
_MAX_WAIT = 30 * DAY


class IndexReport(Struct, frozen=True, kw_only=True):
    """What one run found new."""

    sessions: int = 0
    exchanges: int = 0
    memories: int = 0
    links: int = 0
    commits: int = 0
    skipped_lines: int = 0
    elsewhere: dict[str, int] = {}
    """How many of the sessions ran in each other folder."""
    notices: tuple[str, ...] = ()


class Capture:
    """Finds this repository's sessions, and journals what is new in them. It serves one run."""

    def __init__(self, workspace: Workspace, *, dry_run: bool = False) -> None:
        self._workspace = workspace
        self._journal = workspace.journal
        self._dry_run = dry_run
        known = self._journal.worktrees()
        current = workspace.repo.worktrees()
        if not workspace.is_read_only:
            self._journal.add_worktrees(set(current) - set(known))
        # A removed worktree counts, unless its folder may since have gone to another repository.
        gone = (top for top in known if not top.exists() and top.name not in MOUNT_NAMES)
        self.scope = Scope([*current, *gone])
        self._settings = workspace.settings
        self._redactor = cache(self._redactor_for)
        self._new: set[str] = set()
        self._notices: list[str] = []
        self._placed: list[Placement] = []
        self._saved = 0
        """How many of those decisions the journal has."""
        self._finished: dict[tuple[str, str], Cursor] = {}
        self._awaited: list[tuple[int, str, str, float]] = []
        self._skipped: dict[tuple[str, str], int] = {}
        """For each of our transcripts that was read: how many of its lines were broken."""
        self._undecided: dict[tuple[str, str], Transcript] = {}
        self._sessions_in: list[tuple[Transcript, set[str]]] = []

    def defer(self, harness_names: Iterable[str]) -> int:
        """Have hooks pass over the sessions that exist now. Return how many may be ours."""
        found = find_transcripts(self._workspace, harness_names, changed=True)
        unread = [transcript for transcript in found if not transcript.cursor.stamp]
        for transcript in unread:
            self._finish(transcript, deferred=True)
        self._journal.save_cursors(self._finished)
        return sum(self.scope.may_concern(transcript.folder) for transcript in unread)

    def run(
        self,
        harness_names: Sequence[str],
        *,
        deferred: bool = False,
        everywhere: bool = False,
        new_commits: Sequence[str] = (),
    ) -> IndexReport:
        """Read what is new. `everywhere` looks again into every session, however long it takes."""
        if new_commits and not self._dry_run:
            self._reopen_awaited(new_commits)
        names = [name for name in harness_names if name != CHECKPOINTS]
        found = find_transcripts(self._workspace, names, changed=not everywhere, deferred=deferred)
        if everywhere:
            found = [transcript.from_start() for transcript in found]
        for transcript in found:
            if not transcript.folder:
                self._finish(transcript)
        located = [transcript for transcript in found if transcript.folder]
        unexamined = self._read_all(located, everywhere) if located else 0
        if CHECKPOINTS in harness_names:
            self._read_checkpoints()
        if self._finished or self._placed or self._awaited:
            self._save(self._finished)
        if self._new:
            self._workspace.refresh()  # `_store` may have removed records.
        return self._report(unexamined)

    def put(self, exchange: Exchange) -> Exchange | None:
        """Journal an exchange that no transcript holds. Return it as stored, or None."""
        kept = self._to_keep(with_absolute_paths(exchange), self.scope)
        return kept if kept and self._journal.put_exchange(kept) else None

    @cached_property
    def _ownership(self) -> "Ownership":
        from gitmem.ingest.ownership import Ownership  # An idle run does without it.

        return Ownership(self._workspace, self.scope, self._placed)

    def _report(self, unexamined: int) -> IndexReport:
        roots = Counter(valid_utf8(placement.root) for placement in self._placed)
        if refused := roots.pop("", 0):
            self._notices.append(
                f"sessions passed over as those of another project at this path: {refused};"
                " this history does not hold their work"
            )
        if unexamined:
            self._notices.append(
                f"sessions of other folders not looked into: {unexamined};"
                " if some may be this project's, run `git loci index --everywhere`"
            )
        return IndexReport(
            sessions=len(self._skipped),
            exchanges=len(self._new),
            skipped_lines=sum(self._skipped.values()),
            elsewhere=dict(roots.most_common()),
            notices=tuple(self._notices),
        )

    def _read_all(self, transcripts: list[Transcript], everywhere: bool) -> int:
        """Read the transcripts. Return for how many of other folders there was no time."""
        near = [t for t in transcripts if self.scope.may_concern(t.folder)]
        far = [t for t in transcripts if not self.scope.may_concern(t.folder)]
        with closing(read_ahead(self._workspace, near)) as chunks:
            for transcript in self._workspace.progress(near, "Reading sessions"):
                self._read(transcript, next(chunks))
        left = self._look_elsewhere(far, math.inf if everywhere else budget_for(near, far))
        # A folder that has proved to be ours is read whole, whatever that costs.
        roots, unexamined = self._ownership.roots(), 0
        for transcript in left:
            if any(is_within(transcript.folder, root) for root in roots):
                self._read(transcript)
            else:
                self._finish(transcript)
                unexamined += 1

        found = self._ownership.settle()
        again = {t.key: t.from_start() for t, sessions in self._sessions_in if sessions & found}
        for transcript in (self._undecided | again).values():
            self._read(transcript)
        return unexamined

    def _look_elsewhere(self, transcripts: list[Transcript], budget: float) -> list[Transcript]:
        """Read other folders' sessions for work on ours. Return those beyond the budget."""
        ownership, left = self._ownership, []
        names = {os.path.basename(top) for top in self.scope.tops}
        top = str(self._workspace.repo.root or "")
        ordered = most_promising_first(transcripts, top, cache(ownership.is_likely))
        for transcript in self._workspace.progress(ordered, "Looking in other folders"):
            if budget <= 0:
                left.append(transcript)
                continue
            # Another repository's session matters only if it reached into this one.
            is_anothers = ownership.is_anothers(transcript.folder, transcript.session.written_at)
            if is_irrelevant := is_anothers and not transcript.may_mention(names):
                self._finish(transcript)
            else:
                self._read(transcript)
            budget -= transcript.cost(only_searched=is_irrelevant)
        return left

    def _read(self, transcript: Transcript, chunks: list[Chunk] | None = None) -> None:
        """Journal a transcript. `chunks` is its content, if that has been parsed already."""
        try:
            self._read_chunks(transcript, chunks or transcript.chunks())
        except UnreadableTranscript as error:
            if self.scope.may_concern(transcript.folder):
                self._notices.append(str(error))
            else:
                self._finish(transcript)

    def _read_chunks(self, transcript: Transcript, chunks: Iterable[Chunk]) -> None:
        """Journal a transcript's exchanges from its cursor on, if they are this repository's."""
        ownership, cursor = self._ownership, transcript.cursor
        is_ours, is_undecided = self.scope.may_concern(transcript.folder), False
        sessions: set[str] = set()
        for chunk in chunks:
            exchanges = list(map(with_absolute_paths, joined(chunk.exchanges, self._is_known)))
            if transcript.harness_name == _FEED:
                ownership.accept(exchanges)
            is_start, written_at = not cursor.position, transcript.session.written_at
            is_proven = ownership.examine(exchanges, written_at, is_start=is_start)
            if is_proven and not is_start:
                whole = transcript.from_start()  # What came before is ours too.
                return self._read_chunks(whole, whole.chunks())
            cursor = cursor._replace(
                position=chunk.cursor,
                skipped=cursor.skipped + chunk.skipped,
                exchanges=cursor.exchanges + len(exchanges),
            )
            sessions.update(exchange.session for exchange in exchanges)
            is_undecided |= ownership.is_undecided(exchanges)
            kept = [self._to_keep(exchange, ownership.scope_of(exchange)) for exchange in exchanges]
            awaited = ownership.awaited(exchanges, self._awaited_since)
            self._awaited += [(line, *transcript.key, at) for line, at in awaited]
            if ours := list(filter(None, kept)):
                is_ours = True
                with self._journal.transaction():
                    self._store(ours)
                    self._save({} if is_undecided else {transcript.key: cursor})
        if is_undecided:
            self._undecided[transcript.key] = transcript
            return None
        self._finish(transcript._replace(cursor=cursor))
        if is_ours:
            self._skipped[transcript.key] = cursor.skipped - transcript.cursor.skipped
        self._sessions_in.append((transcript, sessions))
        return None

    def _read_checkpoints(self) -> None:
        """Journal the sessions in Entire's checkpoints, but for those that we have first-hand."""
        import tempfile

        from gitmem.ingest import checkpoints
        from gitmem.ingest.work import RepositoryContent

        repo = self._workspace.repo
        copies = checkpoints.longest_copies(repo, self._notices)
        stamps, content = self._journal.stamps(CHECKPOINTS), RepositoryContent(self._workspace)
        new = [copy for copy in copies if stamps.get(copy.session) != copy.stamp]
        with tempfile.TemporaryDirectory() as scratch:
            for copy in self._workspace.progress(new, "Reading checkpoints"):
                try:
                    exchanges, _, skipped = checkpoints.read_checkpoint(repo, copy, scratch)
                except UnreadableTranscript as error:
                    self._notices.append(str(error))
                    continue
                exchanges = joined(exchanges, self._is_known)
                scope = Scope(checkpoints.checkouts(content, exchanges))
                unknown = [e for e in exchanges if not self._is_first_hand(e.id)]
                self._store(filter(None, (self._to_keep(e, scope) for e in unknown)))
                self._finished[CHECKPOINTS, copy.session] = Cursor("", copy.stamp, "", skipped)
                self._skipped[CHECKPOINTS, copy.session] = skipped

    def _is_known(self, id: str) -> bool:
        cache = self._workspace.cache
        return self._journal.has_exchange(id) or bool(cache.get(id)) or cache.is_forgotten(id)

    def _is_first_hand(self, id: str) -> bool:
        """Return whether an exchange came from this machine, or its author shared its memory."""
        memory = self._workspace.cache.get(id)
        is_own = self._journal.has_exchange(id) and not self._journal.is_anothers(id)
        return is_own or bool(memory and not memory.local)

    def _store(self, exchanges: Iterable[Exchange]) -> None:
        journal = self._journal
        if self._dry_run:
            self._new.update(exchange.id for exchange in filter(journal.would_change, exchanges))
            return
        for exchange in exchanges:
            replaces_checkpoint = not exchange.author and journal.is_anothers(exchange.id)
            if journal.put_exchange(exchange):
                self._new.add(exchange.id)
                if replaces_checkpoint:
                    # Its private memory is made anew, as the user's own.
                    old = self._workspace.cache.records(exchange.id, local=True)
                    journal.remove_records(k for k in old if isinstance(k.record, _DISTILLED))

    def _finish(self, transcript: Transcript, *, deferred: bool = False) -> None:
        """Have a transcript passed over until it changes."""
        stamp = transcript.session.stamp
        self._finished[transcript.key] = transcript.cursor._replace(stamp=stamp, deferred=deferred)

    def _save(self, cursors: dict[tuple[str, str], Cursor]) -> None:
        """Store some cursors, with what was found out about sessions since the last call."""
        if not self._dry_run:
            with self._journal.transaction():
                self._journal.save_cursors(cursors)
                self._journal.add_placements(self._placed[self._saved :])
                self._journal.add_awaited(self._awaited)
        self._saved, self._awaited = len(self._placed), []

    @cached_property
    def _awaited_since(self) -> float:
        head = self._workspace.commits.named("HEAD")
        return head.committed_at - _MAX_WAIT if head else 0

    def _reopen_awaited(self, commits: Sequence[str]) -> None:
        """Have the transcripts read again whose awaited lines these commits add."""
        from gitmem.fingerprint import line_hashes
        from gitmem.git.diffs import commit_diffs

        changes = commit_diffs(self._workspace.repo, commits, fetch=False)
        lines = line_hashes(line.text for _, diffs in changes for d in diffs for line in d.added)
        self._journal.reopen_awaited(lines, self._awaited_since)

    def _to_keep(self, exchange: Exchange, scope: Scope) -> Exchange | None:
        """Return the exchange redacted, with only its edits in a scope; None to leave it out."""
        edits = tuple(scope.edits_in(exchange))
        folders = (os.path.dirname(edit.path) for edit in exchange.edits)
        if not edits and (
            not scope.holds(exchange.cwd) or any(map(scope.other_repository, folders))
        ):
            return None
        written, read = (
            tuple(dict.fromkeys(filter(None, map(scope.relative, paths))))
            for paths in (exchange.shell_paths, exchange.read_paths)
        )
        excluded_sessions = tuple(filter(None, self._settings.values("loci.excludeSession")))
        if (
            exchange.session.startswith(excluded_sessions)
            or any(map(self._settings.is_excluded, [*(edit.path for edit in edits), *written]))
            or self._workspace.cache.is_forgotten(exchange.id)
        ):
            return None
        asides = tuple(self._named_in(scope, exchange.asides))
        redactor = self._redactor(scope.tops - self.scope.tops)
        written, read = (tuple(filter(self._may_be_file, paths)) for paths in (written, read))
        kept = replace(exchange, edits=edits, asides=asides, shell_paths=written, read_paths=read)
        return _redacted(kept, redactor)

    def _may_be_file(self, path: str) -> bool:
        """Return whether a path or its folder exists. Other words of a command may be secrets."""
        place = os.path.dirname(path) or path
        return any(os.path.lexists(os.path.join(top, place)) for top in self.scope.tops)

    def _named_in(self, scope: Scope, asides: Iterable[Remark]) -> Iterator[Remark]:
        """Give files the names that the repository has for them, and leave out excluded ones."""
        for aside in asides:
            if not (path := scope.relative(aside.name)):
                yield aside
            elif not self._settings.is_excluded(path):
                yield replace(aside, name=path)

    def _redactor_for(self, other_tops: frozenset[str]) -> "Redactor":
        """Return a redactor that also makes the paths under these folders relative."""
        from gitmem.redact import Redactor

        if not other_tops:
            return self._workspace.redactor
        tops = sorted(other_tops | self.scope.tops)
        return Redactor(self._settings.values("loci.redact"), tops)


def _redacted(exchange: Exchange, redactor: "Redactor") -> Exchange:
    """Return an exchange as the journal may hold it: without secrets, or its folder."""
    from gitmem.store.redaction import with_texts

    def words(text: str, field: str) -> str:
        if field == "commit" or (field, text) == ("id", exchange.id):
            return text
        is_name = field in ("branch", "author", "shell_paths", "read_paths")
        return redactor.secrets(text) if is_name else redactor.text(text)

    # Paths in code stay, or its lines would no longer match the commit's. No note quotes them.
    def code(edit: Edit) -> Edit:
        added, removed, around = (
            tuple(redactor.secrets("\n".join(lines)).split("\n")) if lines else ()
            for lines in (edit.added, edit.removed, edit.around)
        )
        path = redactor.secrets(edit.path)
        return replace(edit, path=path, added=added, removed=removed, around=around)

    talk: Exchange = with_texts(replace(exchange, cwd="", edits=(), snippets=()), words)
    edits, snippets = tuple(map(code, exchange.edits)), tuple(map(code, exchange.snippets))
    return replace(talk, edits=edits, snippets=snippets, continues=False)
