"""The files that git ignores in a working tree."""

import os
from functools import cached_property
from itertools import islice
from pathlib import PurePosixPath

from gitmem.git.repo import Repo

# A larger ignored folder holds build output or packages, whose file names are everybody's.
_MAX_FILES_IN_FOLDER = 200


class IgnoredFiles:
    """Finds the ignored files whose names are private.

    A name that a tracked `.gitignore` spells out, such as `.env`, is public already.
    """

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._verdicts: dict[str, bool] = {}

    def hides(self, path: str) -> bool:
        """Return whether a path is ignored, and its name is nowhere in the repository."""
        if path not in self._verdicts:
            self._verdicts[path] = (
                bool(path) and not self._is_tracked(path) and self._matches_a_rule(path)
            )
        return self._verdicts[path]

    def paths_named(self, name: str) -> list[str]:
        """Return the ignored files on disk that have this base name."""
        return self._on_disk.get(name, [])

    @cached_property
    def names_with_spaces(self) -> list[str]:
        """The base names of ignored files on disk that a search word by word would miss."""
        return [name for name in self._on_disk if " " in name and name not in self.tracked_names]

    @cached_property
    def tracked_names(self) -> set[str]:
        """The base names of the files that git tracks."""
        return {path.rpartition("/")[2] for path in self._list()}

    def _is_tracked(self, path: str) -> bool:
        return self._repo.objects.info(f"HEAD:{path}") is not None

    def _matches_a_rule(self, path: str) -> bool:
        asked = os.fsencode(f"./{path}\0")
        env = {"GIT_LITERAL_PATHSPECS": "0"}  # This one command refuses the setting.
        answer = self._repo.attempt("check-ignore", "-vz", "--stdin", stdin=asked, env=env)
        if answer.returncode:
            return False
        source, _, pattern, *_ = os.fsdecode(answer.stdout).split("\0")
        is_spelled_out = f"/{path.rstrip('/')}".endswith(f"/{pattern.strip('/')}")
        return not pattern.startswith("!") and not (is_spelled_out and self._is_tracked(source))

    @cached_property
    def _on_disk(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for entry in self._list("--others", "--ignored", "--exclude-standard", "--directory"):
            for path in self._files_in(entry) if entry.endswith("/") else [entry]:
                found.setdefault(PurePosixPath(path).name, []).append(path)
        return found

    def _files_in(self, folder: str) -> list[str]:
        root = self._repo.root or self._repo.directory
        files = list(islice((root / folder).rglob("*"), _MAX_FILES_IN_FOLDER + 1))
        if len(files) > _MAX_FILES_IN_FOLDER:
            return []
        return [file.relative_to(root).as_posix() for file in files]

    def _list(self, *options: str) -> list[str]:
        return os.fsdecode(self._repo.attempt("ls-files", "-z", *options).stdout).split("\0")[:-1]
