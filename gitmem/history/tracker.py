"""Following code back through history.

At each commit that changed the file, a symbol is sought in the parent: under its own name, then
among the symbols that left the file, in the file that this one was renamed from, and among those
that left other files. A merge counts only if the code differs from that of every parent.
"""

import re
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from gitmem.config import Settings
from gitmem.errors import GitError
from gitmem.git.repo import Repo, Task
from gitmem.history.cache import HistoryCache
from gitmem.history.model import History, LineOrigin
from gitmem.history.revisions import MissingObjectError, Revisions
from gitmem.languages.registry import language_for, languages
from gitmem.model import Symbol

_FULL_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")

T = TypeVar("T")


class Tracker:
    """Gives outlines, histories and blame, and caches them on disk."""

    def __init__(self, repo: Repo, settings: Settings, cache_dir: Path) -> None:
        self._repo = repo
        self._settings = settings
        self.results = HistoryCache(cache_dir / "code.db")
        """What has been worked out about the code, for this and later runs."""
        self._revisions = Revisions(repo)

    def close(self) -> None:
        self.results.close()

    def outline(self, path: str, blob: str, content: bytes | None = None) -> tuple[Symbol, ...]:
        """Return the symbols of a blob. Pass `content` for text that git does not have."""
        try:
            return self._outline(path, blob, content)
        except MissingObjectError:
            return ()
        finally:
            self.results.save()

    def symbol_history(self, commit: str, path: str, symbol: Symbol) -> History:
        """Return the commits that changed a symbol of the file as it is in `commit`."""
        place = f"{symbol.start_line} {symbol.end_line} {symbol.name}"
        return self._history(commit, path, place, symbol)

    def line_history(self, commit: str, path: str, first: int, last: int) -> History:
        """Return the commits that changed some lines, through renames of their file."""
        return self._history(commit, path, f"{first} {last}", (first, last))

    def blame(
        self,
        commit: str,
        path: str,
        first: int,
        last: int,
        also_ignored: Iterable[str] = (),
        *,
        meanwhile: Task | None = None,
    ) -> list[LineOrigin]:
        """Return where each line was written, looking through white space and moves.

        If git has to be asked, `meanwhile` is done while it works.
        """
        commit, ignored = self._full_id(commit), self._ignored.union(also_ignored)
        key = f"blame {_digest(*self._boundary, *ignored)} {commit} {first} {last} {path}"
        origins = self.results.get(key, list[LineOrigin])
        if origins is None:
            from gitmem.history.blame import blame, blame_by_steps

            try:
                origins = blame(self._repo, commit, path, first, last, ignored, meanwhile)
            except GitError:
                # Git gives up on the first blob that an offline partial clone lacks.
                steps = self.line_history(commit, path, first, last).steps
                if origins := blame_by_steps(self._revisions, steps, commit, path, first, last):
                    return origins
                raise
            self.results.put(key, origins)
            self.results.save()
        return origins

    def last_touch(self, commit: str, path: str, first: int, last: int) -> list[LineOrigin]:
        """Return where each line was last put, even if only moved. Empty if git cannot tell."""
        key = f"touch {_digest(*self._boundary)} {self._full_id(commit)} {first} {last} {path}"
        origins = self.results.get(key, list[LineOrigin])
        if origins is None:
            from gitmem.history.blame import last_touch

            try:
                origins = last_touch(self._repo, commit, path, first, last)
            except GitError:
                return []
            self.results.put(key, origins)
            self.results.save()
        return origins

    def cached(self, key: str, shape: type[T], compute: Callable[[], T]) -> T:
        """Return a result that depends only on what the key names, such as a commit."""
        found = self.results.get(key, shape)
        if found is None:
            found = compute()
            self.results.put(key, found)
        return found

    def _outline(self, path: str, blob: str, content: bytes | None = None) -> tuple[Symbol, ...]:
        language = language_for(path)
        if language is None:
            return ()
        key = f"outline {language.stamp} {blob}"
        symbols = self.results.get(key, tuple[Symbol, ...])
        if symbols is None:
            from gitmem.languages.outline import MAX_BYTES, outline

            if content is None and self._revisions.size(blob) <= MAX_BYTES:
                content = self._revisions.content(blob)
            symbols = outline(path, content) if content else ()
            if blob:
                self.results.put(key, symbols)
        return symbols

    def _history(
        self, commit: str, path: str, place: str, code: Symbol | tuple[int, int]
    ) -> History:
        commit = self._full_id(commit)
        key = f"history {self._stamp} {commit} {place}\0{path}"
        history = self.results.get(key, History)
        if history is None:
            history = self._walk(commit, path, code)
            # A missing object may arrive at any time; a moved boundary changes the stamp.
            if not history.truncated or (
                history.steps and history.steps[-1].commit in self._boundary
            ):
                self.results.put(key, history)
            self.results.save()
        steps = tuple(
            replace(step, change="formatted")
            if step.commit in self._ignored and step.change != "added"
            else step
            for step in history.steps
        )
        return History(steps, history.truncated)

    def _walk(self, commit: str, path: str, code: Symbol | tuple[int, int]) -> History:
        from gitmem.history.predecessors import CodeVersion, Predecessors
        from gitmem.history.walk import Walk

        predecessors = Predecessors(self._revisions, self._outline)
        walk = Walk(self._revisions, predecessors, self.results, self._stamp, self._boundary)
        with suppress(MissingObjectError):
            if blob := self._revisions.blob(commit, path):
                symbol = code if isinstance(code, Symbol) else predecessors.lines(blob, *code)
                return walk.history(CodeVersion(commit, path, blob, symbol))
        return History((), truncated=True)

    def _full_id(self, commit: str) -> str:
        return commit if _FULL_ID.fullmatch(commit) else self._repo.commit_id(commit)

    @cached_property
    def _ignored(self) -> frozenset[str]:
        if not self._settings.values("blame.ignoreRevsFile"):
            return frozenset()
        from gitmem.history.blame import ignored_commits

        return ignored_commits(self._repo)

    @cached_property
    def _boundary(self) -> frozenset[str]:
        try:
            return frozenset((self._repo.common_dir / "shallow").read_text().split())
        except OSError:
            return frozenset()

    @cached_property
    def _stamp(self) -> str:
        return _digest(*self._boundary, *(language.stamp for language in languages()))


def _digest(*parts: str) -> str:
    return f"{zlib.crc32(' '.join(sorted(parts)).encode()):08x}"
