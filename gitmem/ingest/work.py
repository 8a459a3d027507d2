"""Looking for a session's work in the repository's history and its working tree."""

import os
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import NamedTuple

from gitmem.fingerprint import has_words, line_hash, line_hashes
from gitmem.git.diffs import unquote_path
from gitmem.git.repo import OFFLINE
from gitmem.ingest.linking.candidates import CLOCK_SLACK
from gitmem.ingest.linking.evidence import line_weight
from gitmem.ingest.linking.inexact import cell_lines
from gitmem.ingest.linking.proof import is_particular
from gitmem.model import Edit, grouped
from gitmem.workspace import Workspace

# Limits on the work for one session, and for one repository.
_MAX_FILES = 60
_MAX_LINES = 200
_MAX_VERSIONS = 5
_MAX_FILE_BYTES = 2 << 20
_MAX_COMMITS = 10_000

_OUR_TIPS = ("--exclude=entire/*", "--branches", "HEAD")
# Files that are the same in unrelated projects: always, or whenever one template made them.
_STANDARD_FILE = re.compile(r"(?i)(?:^|/)(?:\.\w*ignore|licen[cs]e|copying|code_of_conduct)[^/]*$")
_TEMPLATE_FILE = re.compile(
    r"(?:^|/)(?:\.[^/]+|(?:[jt]sconfig|package)[^/]*\.json|pyproject\.toml)$|\.lock$|\.config\.\w+$"
)


class Overlap(NamedTuple):
    """How much of some edits the repository has, in characters of code."""

    found: int
    total: int

    def is_at_least(self, characters: int, share: float) -> bool:
        return self.found >= max(characters, share * self.total, 1)


class _Change(NamedTuple):
    """One commit's change to a file."""

    at: int
    old_blob: str
    blob: str


class RepositoryContent:
    """The files and commits of the local branches, and the working tree. Read when first needed."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._repo = workspace.repo
        self._changes: dict[str, list[_Change]] = {}
        self._listed_since = float("inf")
        self._file_lines = lru_cache(maxsize=256)(file_lines)
        self._blob_lines = lru_cache(maxsize=256)(self._read_blob)

    @cached_property
    def commits(self) -> dict[str, int]:
        """The newest commits, each with its time."""
        rows = self._git("rev-list", "--timestamp", f"--max-count={_MAX_COMMITS}", *_OUR_TIPS)
        return {id: int(at) for at, id in map(str.split, rows.decode().splitlines())}

    @cached_property
    def began_at(self) -> float | None:
        """The time of the first commit; None if there is none, or it is out of sight."""
        if self._repo.shallow or not 0 < len(self.commits) < _MAX_COMMITS:
            return None
        oldest = self._workspace.commits.get(min(self.commits, key=self.commits.__getitem__))
        return min(oldest.authored_at, oldest.committed_at) if oldest else None

    def has_commit(self, printed_id: str) -> bool:
        """Return whether an id, as `git commit` prints it, is that of one of the commits."""
        return self._by_short_id.get(printed_id[:7], "").startswith(printed_id or "-")

    def has_file(self, path: str, since: float) -> bool:
        """Return whether a file is in the working tree, or in a commit from a time on."""
        return path in self._files or bool(self._changes_to(path, since))

    def roots(self, edits: Iterable[Edit]) -> dict[str, set[str]]:
        """Return each folder that would make some of these absolute paths ours, and those paths."""
        roots = defaultdict(set)
        for path, at in {edit.path: edit.at for edit in reversed(list(edits))}.items():
            for slash in re.finditer("(?<=.)/", path):
                if self.has_file(path[slash.end() :], at):
                    roots[path[: slash.start()]].add(path)
        return roots

    def added(self, edits: Sequence[Edit]) -> Overlap:
        """Measure the distinctive lines that the edits wrote, and that came here no earlier."""
        found = total = 0
        for path, own in _by_file(edits):
            before, after = self._lines_around(path, own[0].at)
            written = _weights(path, (line for edit in own for line in edit.added))
            # Finding what it replaced counts too, but only beside what it wrote.
            replaced = _weights(path, (line for edit in own for line in edit.removed))
            new = sum(written[line] for line in written.keys() & (after - before))
            old = sum(replaced[line] for line in replaced.keys() & before) if new else 0
            found += new + min(old, new)
            total += sum(written[line] for line in written.keys() - before) + min(old, new)
        return Overlap(found, total)

    def seen(self, edits: Sequence[Edit], *, only_distinctive: bool) -> Overlap:
        """Measure the lines in and around the edits that their files had, then or later."""
        found = total = 0
        for path, own in _by_file(edits):
            lines = (line for e in own for line in (*e.removed, *e.around, *e.added))
            weights = _weights(path, lines, only_distinctive=only_distinctive)
            held = frozenset().union(*self._lines_around(path, own[0].at))
            found += sum(weights[line] for line in weights.keys() & held)
            total += sum(weights.values())
        return Overlap(found, total)

    def shares_history_with(self, top: str) -> bool | None:
        """Return whether the repository at a folder has any of our commits; None if broken."""
        git_dir = f"--git-dir={os.path.join(top, '.git')}"
        listed = self._repo.attempt(git_dir, "rev-list", f"-{_MAX_COMMITS}", "--all", env=OFFLINE)
        if listed.returncode:
            return None
        return not self.commits.keys().isdisjoint(listed.stdout.decode().split())

    @cached_property
    def _by_short_id(self) -> dict[str, str]:
        return {id[:7]: id for id in self.commits}

    @cached_property
    def _files(self) -> set[str]:
        return set(
            self._repo.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        )

    def _lines_around(self, path: str, at: float) -> tuple[frozenset[int], frozenset[int]]:
        """Return the hashes of a file's lines just before a time, and in its next versions."""
        changes = self._changes_to(path, at)[:_MAX_VERSIONS]
        if not changes and path not in self._files:
            return frozenset(), frozenset()
        before = self._blob_lines(changes[0].old_blob if changes else f"HEAD:{path}")
        after = frozenset().union(*(self._blob_lines(change.blob) for change in changes))
        if self._repo.root and path in self._files:
            with suppress(OSError):
                if (self._repo.root / path).stat().st_mtime >= at - CLOCK_SLACK:
                    after |= self._file_lines(str(self._repo.root / path))
        return before, after

    def _read_blob(self, name: str) -> frozenset[int]:
        if self._workspace.settings.partial_clone:
            content = self._repo.attempt("cat-file", "blob", name, env=OFFLINE).stdout
        else:
            content = self._repo.objects.read(name, _MAX_FILE_BYTES) or b""
        return _lines_in(content)

    def _changes_to(self, path: str, since: float) -> list[_Change]:
        """Return the changes to a file from a time on, oldest first."""
        since -= CLOCK_SLACK
        if since < self._listed_since:
            # Twice as far back as asked, so that git lists the history only a few times.
            self._list_changes(since - abs(time.time() - since))
        return [change for change in self._changes.get(path, ()) if change.at >= since]

    def _list_changes(self, since: float) -> None:
        self._listed_since, self._changes, at = since, defaultdict(list), 0
        log = self._git(
            *("log", "--raw", "--root", "--no-renames", "--no-abbrev", "--no-show-signature"),
            *("--format=%ct", "--reverse", f"--max-count={_MAX_COMMITS}"),
            *(f"--max-age={max(int(since), 1)}", *_OUR_TIPS),
        )
        for row in log.splitlines():
            if row.startswith(b":"):
                fields, _, name = row.partition(b"\t")
                old_blob, blob = fields.decode().split()[2:4]
                self._changes[os.fsdecode(unquote_path(name))].append(_Change(at, old_blob, blob))
            elif row.isdigit():
                at = int(row)

    def _git(self, verb: str, *arguments: str) -> bytes:
        return self._repo.attempt(verb, "--ignore-missing", *arguments, "--", env=OFFLINE).stdout


def file_lines(path: str) -> frozenset[int]:
    """Return the hashes of a file's lines; none if it is not a readable, regular file."""
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return _lines_in(file.read(_MAX_FILE_BYTES))
    return frozenset()


def _lines_in(content: bytes) -> frozenset[int]:
    """Return the hashes of a file's lines and, if it is a notebook, of the lines in its cells."""
    lines = content.split(b"\n")
    is_notebook = content.startswith(b"{") and b'"cells"' in content[:100]
    cells = (cell_lines(line.decode(errors="replace")) for line in lines if is_notebook)
    return line_hashes(lines).union(*cells)


def _by_file(edits: Iterable[Edit]) -> list[tuple[str, list[Edit]]]:
    return list(grouped((edit.path, edit) for edit in edits).items())[:_MAX_FILES]


def _weights(path: str, lines: Iterable[str], *, only_distinctive: bool = True) -> dict[int, int]:
    """Return how much each line says about which project it is in, by its hash."""
    weights: dict[int, int] = {}
    if _STANDARD_FILE.search(path) or (only_distinctive and _TEMPLATE_FILE.search(path)):
        return weights
    for line in lines:
        if has_words(code := line.encode()) and (not only_distinctive or is_particular(path, line)):
            weights[line_hash(code)] = line_weight(code)
            if len(weights) == _MAX_LINES:
                break
    return weights
