"""The commits and file versions that a walk back through history asks for."""

import os
import subprocess
from functools import lru_cache
from typing import NamedTuple

from gitmem.git.commits import Commit, parse_commit
from gitmem.git.repo import Repo
from gitmem.history.cache import HistoryCache
from gitmem.languages.registry import language_for
from gitmem.limits import PARSED_FILE_BYTES
from gitmem.model import Symbol

_FILE_MODE = b"100"


class MissingObjectError(Exception):
    """This clone lacks a commit, tree or blob."""


class FileChange(NamedTuple):
    """What became of a file that the parent had. The new fields are empty if it was deleted."""

    old_path: str
    old_blob: str
    new_path: str
    new_blob: str


class Revisions:
    """Reads commits, blobs and file logs. Raises MissingObjectError for what the clone lacks."""

    def __init__(self, repo: Repo, results: HistoryCache) -> None:
        self._repo = repo
        self._results = results
        self._logs: list[_FileLog] = []
        self.content = lru_cache(maxsize=32)(self._read)
        self.changes = lru_cache(maxsize=32)(self._changes)
        self.blob = lru_cache(maxsize=256)(self._blob)

    def commit(self, commit: str) -> Commit:
        return parse_commit(commit, self._read(commit))

    def size(self, name: str) -> int:
        found = self._repo.objects.info(name)
        if found is None:
            raise MissingObjectError(name)
        return found.size

    def source(self, blob: str) -> bytes:
        """Return a file's content; empty if there is no blob, or it is too large to parse."""
        return self.content(blob) if blob and self.size(blob) <= PARSED_FILE_BYTES else b""

    def outline(self, path: str, blob: str, content: bytes | None = None) -> tuple[Symbol, ...]:
        """Return the symbols of a blob, or of `content`. Without a blob, nothing is cached."""
        language = language_for(path)
        if language is None:
            return ()

        def parse() -> tuple[Symbol, ...]:
            from gitmem.languages.outline import outline

            return outline(path, self.source(blob) if content is None else content)

        key = f"outline {language.stamp} {blob}"
        return self._results.cached(key, tuple[Symbol, ...], parse) if blob else parse()

    def last_change(self, commit: str, path: str) -> str:
        """Return the newest commit, up to this one, that changed the file."""
        self._logs.append(log := _FileLog(self._repo, commit, path))
        if found := log.advance():
            return found
        raise MissingObjectError(commit)

    def previous_change(self, commit: str, parent: str, path: str) -> str:
        """Return `last_change` of the parent, reusing the log that listed its child."""
        log = next((log for log in self._logs if log.path == path and commit in log.listed), None)
        for earlier in log.parents_of(commit) if log else ():
            if self.blob(earlier, path) == self.blob(parent, path):
                return earlier
        return self.last_change(parent, path)

    def stop_logs(self) -> None:
        while self._logs:
            self._logs.pop().stop()

    def _read(self, name: str) -> bytes:
        content = self._repo.objects.read(name)
        if content is None:
            raise MissingObjectError(name)
        return content

    def _blob(self, commit: str, path: str) -> str | None:
        found = self._repo.objects.info(f"{commit}:{path}")
        return found.id if found and found.type == "blob" else None

    def _changes(self, parent: str, commit: str, renames: bool) -> list[FileChange]:
        detection = ("-M", "-l2000") if renames else ("--no-renames",)
        done = self._repo.attempt(
            "diff-tree", "-r", "-z", "--no-abbrev", *detection, parent, commit
        )
        if done.returncode:
            raise MissingObjectError(parent)
        changes = []
        fields = iter(done.stdout.split(b"\0")[:-1])
        for record in fields:
            old_mode, new_mode, old_blob, new_blob, status = record[1:].split()
            old_path = os.fsdecode(next(fields))
            new_path = os.fsdecode(next(fields)) if status.startswith(b"R") else old_path
            if old_mode.startswith(_FILE_MODE):
                is_kept = new_mode.startswith(_FILE_MODE)
                kept = (new_path, new_blob.decode()) if is_kept else ("", "")
                changes.append(FileChange(old_path, old_blob.decode(), *kept))
        return changes


class _FileLog:
    """The commits that changed a file, read only as far as the walk gets."""

    def __init__(self, repo: Repo, commit: str, path: str) -> None:
        self.path = path
        self.listed: set[str] = set()
        self._parents: dict[str, list[str]] = {}
        self._process = repo.spawn(
            *("rev-list", "--parents", "--remove-empty", commit, "--", path),
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"GIT_FLUSH": "1"},
        )

    def advance(self) -> str | None:
        """Read and return the next commit; None at the end."""
        assert self._process.stdout
        ids = self._process.stdout.readline().decode().split()
        if not ids:
            return None
        self._parents[ids[0]] = ids[1:]
        self.listed.update(ids)
        return ids[0]

    def parents_of(self, commit: str) -> list[str]:
        """Return the nearest earlier commits that changed the file."""
        while commit not in self._parents and self.advance():
            pass
        return self._parents.get(commit, [])

    def stop(self) -> None:
        with self._process:
            self._process.terminate()
