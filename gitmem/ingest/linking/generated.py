"""Telling which changed files a tool wrote: generated code, lock files and lists of packages."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from gitmem.codemap.files import Roles, says_generated
from gitmem.git.diffs import FileDiff
from gitmem.ingest.linking.evidence import DiffSide
from gitmem.model import valid_utf8
from gitmem.text.file_roles import LOCK_FILE
from gitmem.workspace import Workspace

_MANIFEST = (
    r"(?:^|/)(?:(?:package|composer|deno)\.json|(?:pyproject|Cargo|pixi)\.toml|go\.mod|Gemfile"
    r"|Pipfile|(?:pubspec|pnpm-workspace)\.yaml|[^/]+\.[cfv][sb]proj|Directory\.Packages\.props)$"
)


class GeneratedFiles:
    """Decides by the same rules as the code map, for the files that some commits change."""

    def __init__(self, workspace: Workspace, commits: Sequence[str]) -> None:
        self._workspace = workspace
        self._commits = commits
        self._known: dict[str, bool] = {}

    def __contains__(self, diff: FileDiff) -> bool:
        if diff.path not in self._known:
            content = self._workspace.repo.objects.read(diff.blob or diff.old_blob) or b""
            role = self._roles.of(diff.path, says_generated(content))
            self._known[diff.path] = role == "generated"
        return self._known[diff.path]

    @cached_property
    def _roles(self) -> Roles:
        command = ("diff-tree", "--stdin", "--no-commit-id", "--root", "-r", "-c", "--name-only")
        paths = self._workspace.repo.fields(*command, "-z", stdin=self._commits)
        return Roles(self._workspace, set(map(valid_utf8, paths)) - {""})


def is_lock_file(path: str) -> bool:
    return bool(re.search(LOCK_FILE, path))


def lists_packages(path: str) -> bool:
    return bool(re.search(_MANIFEST, path)) or is_lock_file(path)


def lines_naming(side: DiffSide, among: set[int], packages: Iterable[str]) -> set[int]:
    """Return those of a diff's lines that name one of some packages."""
    names = "|".join(re.sub(r"\\-|_", "[-_]", re.escape(name)) for name in packages)
    pattern = re.compile(rf"(?i)(?<![\w@/.-])(?:{names})(?![\w/-]|\.\w)".encode())
    return {value for value, text in side.among(among) if pattern.search(text)}
