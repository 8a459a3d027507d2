"""Reading this repository's new exchanges from the agents' transcripts into the journal."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from gitmem.database import transaction
from gitmem.globs import compile_glob
from gitmem.harnesses.base import Chunk, Harness, Session, load_harness
from gitmem.model import Edit, Exchange
from gitmem.store.journal import Cursor
from gitmem.workspace import Workspace

# Claude Code's own worktrees lie here, and are often gone by the time that we read about them.
_AGENT_WORKTREE = re.compile(r"^\.claude/worktrees/[^/]+(/|$)")


class Transcript(NamedTuple):
    harness_name: str
    harness: Harness
    session: Session
    cursor: Cursor


@dataclass
class Captured:
    sessions: int = 0
    exchanges: set[str] = field(default_factory=set)
    skipped_lines: int = 0
    notices: list[str] = field(default_factory=list)


class Capture:
    """Finds this repository's transcripts, and reads what is new in them."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._journal = workspace.journal
        known = self._journal.worktrees()
        current = workspace.repo.worktrees()
        self._journal.add_worktrees(set(current) - set(known))
        # The folder of a removed worktree may since have gone to another repository.
        self._scope = Scope([*current, *(top for top in known if not top.exists())])
        self._excluded_paths = [
            compile_glob(pattern, anywhere=True)
            for pattern in workspace.settings.values("loci.excludePath")
        ]
        self._excluded_sessions = tuple(
            filter(None, workspace.settings.values("loci.excludeSession"))
        )

    def transcripts(self, harness_names: Iterable[str]) -> Iterator[Transcript]:
        """Yield the sessions that began in this repository, or in a folder above it."""
        for name in harness_names:
            harness, cursors = load_harness(name), self._journal.cursors(name)
            for session in harness.sessions():
                cursor = cursors.get(session.location)
                if cursor is None or (not cursor.folder and cursor.stamp != session.stamp):
                    try:
                        with _reading(session):
                            folder = harness.folder(session)
                    except UnreadableTranscript as error:
                        self._workspace.notices.append(str(error))
                        continue
                    cursor = Cursor(folder) if folder else Cursor("", session.stamp)
                    self._journal.save_cursor(name, session.location, cursor)
                if self._scope.may_concern(cursor.folder):
                    yield Transcript(name, harness, session, cursor)

    def defer(self, harness_names: Iterable[str]) -> int:
        """Have hooks pass over the sessions that exist now. Return how many those are."""
        unread = [t for t in self.transcripts(harness_names) if not t.cursor.stamp]
        for name, _, session, cursor in unread:
            deferred = cursor._replace(stamp=session.stamp, deferred=True)
            self._journal.save_cursor(name, session.location, deferred)
        return len(unread)

    def run(self, harness_names: Iterable[str], *, deferred: bool, dry_run: bool) -> Captured:
        changed = [
            transcript
            for transcript in self.transcripts(harness_names)
            if transcript.cursor.stamp != transcript.session.stamp
            or (deferred and transcript.cursor.deferred)
        ]
        captured = Captured(sessions=len(changed))
        with self._workspace.progress(changed, "Reading sessions") as transcripts:
            for transcript in transcripts:
                try:
                    self._read(transcript, captured, dry_run)
                except UnreadableTranscript as error:
                    captured.notices.append(str(error))
        return captured

    def put(self, exchange: Exchange) -> Exchange | None:
        """Journal an exchange that no transcript holds. Return it as stored, or None."""
        kept = self._to_keep([exchange])
        return kept[0] if kept and self._workspace.journal.put_exchange(kept[0]) else None

    def _to_keep(self, exchanges: Iterable[Exchange]) -> list[Exchange]:
        return [self._redacted(e) for e in filter(None, map(self._within_repository, exchanges))]

    def _read(self, transcript: Transcript, captured: Captured, dry_run: bool) -> None:
        name, _, session, cursor = transcript
        journal = self._workspace.journal
        for exchanges, position, skipped in _chunks(transcript):
            ours = self._to_keep(exchanges)
            captured.skipped_lines += skipped
            if dry_run:
                captured.exchanges.update(e.id for e in ours if journal.would_change(e))
                continue
            cursor = cursor._replace(
                position=position,
                skipped=cursor.skipped + skipped,
                exchanges=cursor.exchanges + len(exchanges),
            )
            with transaction(journal.db):
                captured.exchanges.update(e.id for e in ours if journal.put_exchange(e))
                self._journal.save_cursor(name, session.location, cursor)
        if not dry_run:
            finished = cursor._replace(stamp=session.stamp, deferred=False)
            self._journal.save_cursor(name, session.location, finished)

    def _within_repository(self, exchange: Exchange) -> Exchange | None:
        """Return the exchange with only this repository's edits; None to leave it out."""
        scope = self._scope
        paths = [os.path.join(exchange.cwd, edit.path) for edit in exchange.edits]
        edits = tuple(
            replace(edit, path=name)
            for edit, path in zip(exchange.edits, paths, strict=True)
            if (name := scope.relative(path))
        )
        if not edits and (
            not scope.holds(exchange.cwd)
            or any(scope.is_foreign(os.path.dirname(path)) for path in paths)
        ):
            return None
        if (
            exchange.session.startswith(self._excluded_sessions)
            or self._writes_excluded_file(exchange, edits)
            or self._workspace.cache.is_forgotten(exchange.id)
        ):
            return None
        if len(edits) < len(paths):
            from gitmem.ingest.linking.disclosure import mark_outside_files

            names = set(map(os.path.basename, paths)) - {os.path.basename(e.path) for e in edits}
            exchange = mark_outside_files(exchange, names)
        return replace(exchange, edits=edits, cwd="")

    def _writes_excluded_file(self, exchange: Exchange, edits: Iterable[Edit]) -> bool:
        if not self._excluded_paths:
            return False
        by_shell = (os.path.join(exchange.cwd, path) for path in exchange.shell_paths)
        paths = [*(edit.path for edit in edits), *filter(None, map(self._scope.relative, by_shell))]
        return any(pattern.match(path) for pattern in self._excluded_paths for path in paths)

    def _redacted(self, exchange: Exchange) -> Exchange:
        text, secrets = self._workspace.redactor.text, self._workspace.redactor.secrets

        # Paths in code stay, or its lines would no longer match the commit's. No note quotes them.
        def code(edit: Edit) -> Edit:
            added, removed, around = (
                tuple(secrets("\n".join(lines)).split("\n")) if lines else ()
                for lines in (edit.added, edit.removed, edit.around)
            )
            path = secrets(edit.path)
            return replace(edit, path=path, added=added, removed=removed, around=around)

        return Exchange(
            id=exchange.id,
            harness=text(exchange.harness),
            session=text(exchange.session),
            started_at=exchange.started_at,
            ended_at=exchange.ended_at,
            rewound_since=exchange.rewound_since,
            branch=secrets(exchange.branch),
            prompt=text(exchange.prompt),
            steering=tuple(map(text, exchange.steering)),
            plan=text(exchange.plan),
            replies=tuple(map(text, exchange.replies)),
            errors=tuple(map(text, exchange.errors)),
            reply_times=exchange.reply_times,
            steering_times=exchange.steering_times,
            asides=tuple(replace(aside, text=text(aside.text)) for aside in exchange.asides),
            edits=tuple(map(code, exchange.edits)),
            snippets=tuple(map(code, exchange.snippets)),
            commit_calls=tuple(replace(c, message=text(c.message)) for c in exchange.commit_calls),
        )


class UnreadableTranscript(Exception):
    """A transcript is skipped. Our own failures, such as a full disk, stop the run."""


@contextmanager
def _reading(session: Session) -> Iterator[None]:
    """Turn any failure into UnreadableTranscript, since a transcript may hold anything."""
    try:
        yield
    except Exception as error:
        raise UnreadableTranscript(f"skipped {session.location}: {error}") from error


def _chunks(transcript: Transcript) -> Iterator[Chunk]:
    with _reading(transcript.session):
        yield from transcript.harness.read(transcript.session, transcript.cursor.position)


class Scope:
    """Decides which folders and paths belong to this repository.

    Symbolic links are resolved, and a repository nested in this one is another repository.
    """

    def __init__(self, worktrees: Iterable[Path]) -> None:
        tops = {os.path.realpath(top) for top in worktrees}
        self._tops = sorted(tops, key=len, reverse=True)
        self._real = cache(_resolved)
        self._owner = cache(self._find_owner)

    def may_concern(self, folder: str) -> bool:
        """Return whether a session that began in a folder could have worked here."""
        return _is_local(folder) and (self.holds(folder) or self._is_above(self._real(folder)))

    def holds(self, folder: str) -> bool:
        return self._owner(self._real(folder)) in self._tops

    def is_foreign(self, folder: str) -> bool:
        """Return whether a folder is in another repository, other than one that contains this."""
        owner = self._owner(self._real(folder))
        return owner is not None and not self._is_above(owner)

    def relative(self, path: str) -> str | None:
        """Return an absolute path as the repository names it; None if it is not ours."""
        real = self._real(path)
        top = self._owner(os.path.dirname(real))
        if top is None or top not in self._tops:
            return None
        name = _AGENT_WORKTREE.sub("", os.path.relpath(real, top))
        return name if name and ".git" not in name.split("/") else None

    def _is_above(self, folder: str) -> bool:
        return any(f"{top}/".startswith(folder.rstrip("/") + "/") for top in self._tops)

    def _find_owner(self, folder: str) -> str | None:
        """Return the top of the nearest working tree, ours or not."""
        if not _is_local(folder):
            return None
        if folder in self._tops or os.path.lexists(os.path.join(folder, ".git")):
            return folder
        parent = os.path.dirname(folder)
        return None if parent == folder else self._owner(parent)


def _is_local(path: str) -> bool:
    """Return whether a path is absolute on this system. A Windows path is not."""
    return os.path.isabs(path) and "\0" not in path


def _resolved(path: str) -> str:
    return os.path.realpath(path) if _is_local(path) else ""
