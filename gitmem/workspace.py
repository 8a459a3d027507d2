"""One repository's settings, stores and caches, each opened when first used."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from gitmem.cache.cache import Cache
from gitmem.cache.refresh import is_fresh, refresh
from gitmem.config import Settings
from gitmem.database import cannot_write, damage_in, discard, is_damage
from gitmem.errors import BusyError, DamagedCacheError, DamagedJournalError, LociError
from gitmem.git.commits import Commits
from gitmem.git.repo import Repo
from gitmem.locks import file_lock
from gitmem.model import Progress, no_progress
from gitmem.permissions import first_unusable, state_folder, unusable_error
from gitmem.store.journal import Journal
from gitmem.store.notes import KEPT_REF, NOTES_REF, Notes

if TYPE_CHECKING:
    from gitmem.history.tracker import Tracker
    from gitmem.redact import Redactor

_READER_TIMEOUT_SECONDS = 3
_DOCTOR = "run `git loci doctor`"


class Workspace:
    """A context manager that lasts for one operation.

    Read through `cache`, which is brought up to date when first used. Write inside `writing`.
    Tell the user anything else by appending to `notices`.

    Where nothing can be stored (a read-only or full disk, a damaged journal), reads still answer
    from what there is, and `writing` fails.
    """

    def __init__(
        self,
        directory: Path,
        progress: Progress = no_progress,
        *,
        isolated: bool = False,
        read_only: bool = False,
    ) -> None:
        """`isolated` is for a repository other than the user's, which GIT_DIR must not replace."""
        self.progress = progress
        self.notices: list[str] = []
        """What the user should know about how the answer was reached."""
        self.unsaved: dict[str, bytes] = {}
        """What an editor has for some paths, which is read in place of the working tree's files."""
        self._open = ExitStack()
        self.repo = self._open.enter_context(closing(Repo(directory, isolated=isolated)))
        self.commits = Commits(self.repo)
        self.state_dir = state_folder(self.repo.common_dir)
        self._refusal = LociError("this repository was opened for reading") if read_only else None
        self.notes = Notes(self.repo, self.state_dir, lambda: self.journal)
        self._has_written = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._open.close()
        if isinstance(error, Exception) and self._is_from_damage(error):
            if not self._refusal:
                self.discard_cache()
            if self._has_written:
                raise LociError(
                    f"a damaged database stopped this after it began to write: {error}",
                    "the cache is cleared; see if the change is there before you repeat it",
                )
            raise DamagedCacheError(f"a database is damaged: {error}", _DOCTOR)

    @cached_property
    def settings(self) -> Settings:
        return Settings(self.repo)

    @cached_property
    def journal(self) -> Journal:
        try:
            return self._open.enter_context(closing(self._open_journal()))
        except DamagedJournalError as error:
            return self._without_journal(error)

    @property
    def is_read_only(self) -> bool:
        # Only opening the journal tells, since a sandbox may forbid what file modes allow.
        _ = self.journal
        return self._refusal is not None

    @cached_property
    def cache_dir(self) -> Path:
        folder = self.state_dir / "cache"
        if not self.is_read_only and (path := first_unusable(folder)):
            from tempfile import TemporaryDirectory

            self.notices.append(f"you cannot write {path}, so answers are slower; {_DOCTOR}")
            return Path(self._open.enter_context(TemporaryDirectory()))
        return folder

    @cached_property
    def tracker(self) -> Tracker:
        from gitmem.history.tracker import Tracker

        return self._open.enter_context(closing(Tracker(self.repo, self.settings, self.cache_dir)))

    @cached_property
    def redactor(self) -> Redactor:
        from gitmem.redact import Redactor

        roots = {*self.repo.worktrees(), *self.journal.worktrees()}
        return Redactor(self.settings.values("loci.redact"), sorted(map(str, roots)))

    @cached_property
    def cache(self) -> Cache:
        """Return the cache, up to date unless another process is busy with a long refresh."""
        try:
            self.refresh(wait=_READER_TIMEOUT_SECONDS)
        except BusyError:
            self.notices.append("an import is running, so the newest memories may be missing")
        except (OSError, sqlite3.OperationalError) as error:
            self._survive_failed_write(error)
            self.__dict__.pop("_cache", None)
        return self._cache

    @cached_property
    def _cache(self) -> Cache:
        if not self.is_read_only:
            return self._open.enter_context(closing(Cache(self.cache_dir)))
        # The stored cache serves as it is, or else a copy of it is brought up to date in memory.
        notes = self.notes.tree()
        stored = self._open.enter_context(closing(Cache(self.cache_dir, "read")))
        if is_fresh(stored, notes, self.journal):
            return stored
        copy = self._open.enter_context(closing(Cache(self.cache_dir, "copy")))
        refresh(copy, notes, self.journal, self.commits, self.progress)
        return copy

    @property
    def author(self) -> str:
        return self.settings.text("user.name")

    def refresh(self, wait: float | None = None) -> None:
        """Bring the cache up to date. A reader gives `wait`, and gets BusyError after that."""
        # A writer must see its own write, even if stock git has overwritten the note since.
        ref = NOTES_REF
        if self.is_read_only:
            self.cache = self._cache
            return
        if wait is None and self.notes.tree(KEPT_REF).tip:
            self.notes.heal()
            ref = KEPT_REF
        if not is_fresh(self._cache, self.notes.tree(ref), self.journal):
            with file_lock(self.state_dir / "refresh.lock", wait):
                notes = self.notes.tree(ref)
                refresh(self._cache, notes, self.journal, self.commits, self.progress)
        self.cache = self._cache

    @contextmanager
    def writing(
        self, *, exclusive: bool = False, wait: float | None = None, repeatable: bool = False
    ) -> Iterator[None]:
        """Wrap a change to the notes or the journal, with the reads that decide on it.

        Lost notes are restored first, and the cache is refreshed before and after. `exclusive`
        keeps imports out meanwhile, and raises BusyError after waiting `wait` seconds for one.
        Once a store has changed, `operate` will not retry, unless the write is `repeatable`.
        """
        if self.is_read_only:
            assert self._refusal
            raise self._refusal
        with self.ingest_lock(wait) if exclusive else nullcontext():
            self.notes.heal()
            self.refresh_or_rebuild()
            before = None if repeatable else self._store_versions()
            try:
                yield
            finally:
                if before and before != self._store_versions():
                    self._has_written = True
            self.refresh_or_rebuild()

    def ingest_lock(self, wait: float | None = None) -> AbstractContextManager[None]:
        """Return the lock that `writing(exclusive=True)` takes, without refreshing the cache.

        This is for repairs, during which a refresh would fail.
        """
        return file_lock(self.state_dir / "ingest.lock", wait)

    def check_journal(self) -> None:
        """Read the whole journal, and do without it if it is damaged. Call this before any read."""
        if damage := self._damage_in_journal():
            self.journal = self._without_journal(DamagedJournalError(damage))

    def discard_cache(self) -> None:
        for name in ("tracker", "_cache"):
            if opened := self.__dict__.pop(name, None):
                opened.close()
        self.__dict__.pop("cache", None)
        for path in self.cache_dir.glob("*.db"):
            discard(path)
        # The locks stay, since others may hold them, and a database's other files may be new.
        for path in self.cache_dir.glob("*"):
            if not path.name.endswith((".lock", ".db", "-wal", "-shm")):
                path.unlink(missing_ok=True)

    def refresh_or_rebuild(self) -> None:
        """Bring the cache up to date, and build it anew if it proves damaged."""
        try:
            self.refresh()
        except Exception as error:
            if not self._is_from_damage(error):
                raise
            self.discard_cache()
            self.refresh()

    def _store_versions(self) -> tuple[object, ...]:
        return self.notes.tree().tip, self.journal.version()

    def _open_journal(self) -> Journal:
        """Open the journal for writing, or else for reading. If neither works, it is empty."""
        path = self.state_dir / "journal.db"
        if not self._refusal and (unusable := first_unusable(self.state_dir)):
            self._refuse_writes(unusable_error(unusable, self.state_dir))
        if not self._refusal:
            try:
                return Journal(path)
            except (OSError, sqlite3.OperationalError) as error:
                self._survive_failed_write(error)
        return Journal(path if os.access(path, os.R_OK) else None, read_only=True)

    def _without_journal(self, error: DamagedJournalError) -> Journal:
        self._refusal = error
        self.notices.append(f"only the notes were read, since {error.with_hint()}")
        return self._open.enter_context(closing(Journal(None)))

    def _refuse_writes(self, error: LociError) -> None:
        self._refusal = error
        advice = f"; {_DOCTOR}" if os.access(self.repo.common_dir, os.W_OK) else ""
        self.notices.append(f"the newest memories may be missing, since {error.message}{advice}")

    def _survive_failed_write(self, error: Exception) -> None:
        """Go on without writing if the disk is full or read-only. Raise any other error again."""
        if not cannot_write(error):
            raise error
        cause = getattr(error, "strerror", None) or error
        hint = "the disk may be full or read-only, or a sandbox may forbid it"
        self._refuse_writes(LociError(f"nothing can be stored in {self.state_dir} ({cause})", hint))

    def _damage_in_journal(self) -> str:
        from gitmem.store.backups import damage_in_journal

        return damage_in_journal(self.state_dir / "journal.db")

    def _is_from_damage(self, error: Exception) -> bool:
        """Return whether a damaged database explains the error, which can be of any type."""
        if isinstance(error, sqlite3.Error) and is_damage(error):
            return True
        if isinstance(error, LociError | OSError) or "journal" not in self.__dict__:
            return False
        try:
            if self._damage_in_journal() or any(map(damage_in, self.cache_dir.glob("*.db"))):
                return True
            with closing(Cache(self.cache_dir, "read")) as cache:
                return not cache.is_decodable()
        except (OSError, sqlite3.Error):
            return False
