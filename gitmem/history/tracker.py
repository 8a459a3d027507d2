"""Following code back through history.

At each commit that changed the file, a symbol is sought in the parent: under its own name, then
among the symbols that left the file, in the file that this one was renamed from, and among those
that left other files. A merge counts only if the code differs from that of every parent.
"""

import os
import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from gitmem.config import Settings
from gitmem.errors import GitError
from gitmem.git.repo import Repo, failure
from gitmem.history.cache import HistoryCache
from gitmem.history.linemap import map_lines
from gitmem.history.model import History, LineOrigin
from gitmem.history.revisions import MissingObjectError, Revisions
from gitmem.languages.registry import languages
from gitmem.model import Symbol

# Git sees a move only in a run of some length, and counts only the lines that it was asked about.
_MARGIN = 15
_IGNORE_KEY = "blame.ignoreRevsFile"
_COMMIT_ID = rb"(?m)^\s*([0-9a-fA-F]{64}|[0-9a-fA-F]{40})\b"
_RUN = rb"(?m)^([0-9a-f]{40,64}) (\d+) (\d+) (\d+)\n(?:.*\n)*?filename (.*)$"
# Git dies on a configured file that is missing, so it gets our reading of the list instead.
_BLAME = ("blame", "--incremental", "--no-textconv", "--no-ignore-revs-file")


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
            ends_at_boundary = history.steps and history.steps[-1].commit in self._boundary
            if ends_at_boundary or not history.truncated:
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
        """Return where each line was written, through white space, moves and ignored commits.

        If git has to be asked, `meanwhile` is done while it works.
        """
        ignored = self._ignored.union(also_ignored)
        key = f"blame {_digest(*self._boundary, *ignored)} {commit} {first} {last} {path}"

        def ask_git() -> list[LineOrigin]:
            ids = [each for each in ignored if len(each) == len(commit)]
            ignoring = ["--ignore-revs-file=/dev/stdin"] if ignored else []
            lines = f"-L{max(first - _MARGIN, 1)},{last + _MARGIN}"
            args = (*_BLAME, "-w", "-M", "-C", *ignoring, lines, commit, "--", path)
            with self._repo.spawn(*args) as process:
                meanwhile()
                output, errors = process.communicate("\n".join(ids).encode())
            if process.returncode:
                raise failure(args, errors)
            return _origins(output, first, last)

        try:
            return self.results.cached(key, list[LineOrigin], ask_git)
        except GitError:
            # Git gives up on the first blob that an offline partial clone lacks.
            if origins := self._blame_by_steps(commit, path, first, last):
                return origins
            raise

    def last_touch(self, commit: str, path: str, first: int, last: int) -> list[LineOrigin]:
        """Return where each line was last put, even if only moved. Empty if git cannot tell."""
        key = f"touch {_digest(*self._boundary)} {commit} {first} {last} {path}"

        def ask_git() -> list[LineOrigin]:
            output = self._repo.run(*_BLAME, f"-L{first},{last}", commit, "--", path)
            return _origins(output, first, last)

        try:
            return self.results.cached(key, list[LineOrigin], ask_git)
        except GitError:
            return []

    def _blame_by_steps(self, commit: str, path: str, first: int, last: int) -> list[LineOrigin]:
        """Blame without git: give each line to the oldest step since which it is unchanged."""
        steps = self.history(commit, path, (first, last)).steps
        if not steps:
            return []
        content = self._revisions.content(f"{commit}:{path}")
        origins: dict[int, LineOrigin] = {}
        lines = range(first, min(last, content.count(b"\n") + 1) + 1)
        alive = set(lines)
        for step in steps:
            mapping = map_lines(self._revisions.content(step.blob), content)
            alive &= mapping.keys()
            origins |= {line: LineOrigin(step.commit, step.path, mapping[line]) for line in alive}
        return [origins[line] for line in lines if line in origins]

    @cached_property
    def _ignored(self) -> frozenset[str]:
        """The commits that blame.ignoreRevsFile lists. A missing file lists none."""
        if not self._settings.values(_IGNORE_KEY):
            return frozenset()
        repo = self._repo
        listed: list[bytes] = []
        for name in repo.fields("config", "-z", "--type=path", "--get-all", _IGNORE_KEY):
            listed = listed + re.findall(_COMMIT_ID, _read_list(repo, name)) if name else []
        return frozenset(commit.decode().lower() for commit in listed)

    @cached_property
    def _boundary(self) -> frozenset[str]:
        try:
            return frozenset((self._repo.common_dir / "shallow").read_text().split())
        except OSError:
            return frozenset()

    @cached_property
    def _stamp(self) -> str:
        return _digest(*self._boundary, *(language.stamp for language in languages()))


def _origins(output: bytes, first: int, last: int) -> list[LineOrigin]:
    from gitmem.git.diffs import unquote_path  # A query whose blame is cached does without it.

    origins = {}
    for source, old_line, new_line, count, name in re.findall(_RUN, output):
        written_in = source.decode(), os.fsdecode(unquote_path(name))
        for offset in range(int(count)):
            origins[int(new_line) + offset] = LineOrigin(*written_in, int(old_line) + offset)
    return [origins[line] for line in range(first, last + 1) if line in origins]


def _read_list(repo: Repo, name: str) -> bytes:
    try:
        content = ((repo.root or repo.directory) / name).read_bytes()
    except OSError:
        # A bare repository or a sparse checkout has it only in the tree.
        content = repo.objects.read(f"HEAD:{name}") or b""
    return content.removeprefix(BOM_UTF8)


def _digest(*parts: str) -> str:
    return f"{zlib.crc32(' '.join(sorted(parts)).encode()):08x}"
