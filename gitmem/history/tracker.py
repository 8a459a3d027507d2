"""Following code back through history.

At each commit that changed the file, a symbol is sought in the parent: under its own name, then
among the symbols that left the file, in the file that this one was renamed from, and among those
that left other files. A merge counts only if the code differs from that of every parent.
"""

import zlib
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from pathlib import Path

from msgspec.structs import replace

from gitmem.config import Settings
from gitmem.errors import GitError
from gitmem.git.repo import Repo
from gitmem.history.blame import IGNORE_KEY, blame, blame_by_steps, ignored_commits, last_touch
from gitmem.history.cache import HistoryCache
from gitmem.history.model import History, LineOrigin
from gitmem.history.revisions import MissingObjectError, Revisions
from gitmem.languages.registry import languages
from gitmem.model import Symbol


class Tracker:
    """Gives outlines, histories and blame, and caches them on disk. Commits are given in full."""

    def __init__(self, repo: Repo, settings: Settings, cache_dir: Path) -> None:
        self._repo = repo
        self._settings = settings
        self.results = HistoryCache(cache_dir / "code.db")
        """What has been worked out about the code, for this and later runs."""
        self._revisions = Revisions(repo, self.results)

    def close(self) -> None:
        self.results.close()

    def outline(self, path: str, blob: str, content: bytes | None = None) -> tuple[Symbol, ...]:
        """Return the symbols of a blob. Pass `content` for text that git does not have."""
        try:
            return self._revisions.outline(path, blob, content)
        except MissingObjectError:
            return ()

    def history(self, commit: str, path: str, code: Symbol | tuple[int, int]) -> History:
        """Return the commits that changed a symbol or some lines of a file as it is in `commit`."""
        place = (code.start_line, code.end_line, code.name) if isinstance(code, Symbol) else code
        key = f"history {self._stamp} {commit} {place}\0{path}"
        history = self.results.get(key, History)
        if history is None:
            from gitmem.history.walk import Walk

            walk = Walk(self._revisions, self.results, self._stamp, self._boundary)
            history = walk.history(commit, path, code)
            # A missing object may arrive at any time; a moved boundary changes the stamp.
            if not history.truncated or (
                history.steps and history.steps[-1].commit in self._boundary
            ):
                self.results.put(key, history)
        steps = tuple(
            replace(step, change="formatted")
            if step.commit in self._ignored and step.change != "added"
            else step
            for step in history.steps
        )
        return History(steps, history.truncated)

    def blame(
        self,
        commit: str,
        path: str,
        first: int,
        last: int,
        also_ignored: Iterable[str] = (),
        *,
        meanwhile: Callable[[], object] = lambda: None,
    ) -> list[LineOrigin]:
        """Return where each line was written, looking through white space and moves.

        If git has to be asked, `meanwhile` is done while it works.
        """
        ignored = self._ignored.union(also_ignored)
        key = f"blame {_digest(*self._boundary, *ignored)} {commit} {first} {last} {path}"
        ask_git = partial(blame, self._repo, commit, path, first, last, ignored, meanwhile)
        try:
            return self.results.cached(key, list[LineOrigin], ask_git)
        except GitError:
            # Git gives up on the first blob that an offline partial clone lacks.
            steps = self.history(commit, path, (first, last)).steps
            if origins := blame_by_steps(self._revisions, steps, commit, path, first, last):
                return origins
            raise

    def last_touch(self, commit: str, path: str, first: int, last: int) -> list[LineOrigin]:
        """Return where each line was last put, even if only moved. Empty if git cannot tell."""
        key = f"touch {_digest(*self._boundary)} {commit} {first} {last} {path}"
        ask_git = partial(last_touch, self._repo, commit, path, first, last)
        try:
            return self.results.cached(key, list[LineOrigin], ask_git)
        except GitError:
            return []

    @cached_property
    def _ignored(self) -> frozenset[str]:
        return ignored_commits(self._repo) if self._settings.values(IGNORE_KEY) else frozenset()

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
