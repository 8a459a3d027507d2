"""A file as the user sees it, and as it was last committed."""

import os
from functools import cached_property

from gitmem.fingerprint import line_hashes
from gitmem.history.linemap import map_lines, range_in
from gitmem.model import Symbol
from gitmem.workspace import Workspace


class Version:
    """The content of one file."""

    def __init__(self, workspace: Workspace, path: str, content: bytes, blob: str = "") -> None:
        self._workspace = workspace
        self.path = path
        self.content = content
        self._stored_as = blob

    @cached_property
    def blob(self) -> str:
        return self._stored_as or _blob_id(self.content, self._workspace.repo.object_format)

    @cached_property
    def lines(self) -> list[bytes]:
        return self.content.removesuffix(b"\n").split(b"\n") if self.content else []

    @cached_property
    def symbols(self) -> tuple[Symbol, ...]:
        return self._workspace.tracker.outline(self.path, self.blob, self.content)

    @cached_property
    def prints(self) -> frozenset[int]:
        return line_hashes(self.lines)

    @property
    def is_binary(self) -> bool:
        return b"\0" in self.content[:8000]


class FileView:
    """`seen` is in the working tree or at the asked revision; `committed` is its history's tip."""

    def __init__(
        self, seen: Version, committed: Version | None, commit: str, revision: str | None
    ) -> None:
        self.seen = seen
        self.committed = committed
        self.commit = commit
        self.revision = revision

    @cached_property
    def _line_map(self) -> dict[int, int] | None:
        """None when every line is where it was."""
        if self.committed is None:
            return {}
        old, new = self.committed.content, self.seen.content
        if old.replace(b"\r\n", b"\n") == new.replace(b"\r\n", b"\n"):
            return None
        return map_lines(old, new)

    def committed_line(self, line: int) -> int | None:
        return line if self._line_map is None else self._line_map.get(line)

    def committed_range(self, first: int, last: int) -> tuple[int, int] | None:
        """The lines that stood here. For rewritten ones, whatever lay between their neighbours."""
        if self._line_map is None:
            return first, last
        if self.committed is None:
            return None
        return range_in(self._line_map, self.committed.content, first, last)

    def committed_symbol(self, symbol: Symbol) -> Symbol | None:
        if self.committed is None:
            return None
        if self._line_map is None:
            return symbol
        from gitmem.history.matching import counterpart

        old, new = self.committed, self.seen
        return counterpart(symbol, new.content, old.symbols, old.content, new.symbols)


def view_file(workspace: Workspace, path: str, revision: str | None = None) -> FileView | None:
    """None if neither the working tree nor the commit has such a file."""
    repo = workspace.repo
    commit = repo.commit_id(revision or "HEAD")
    seen = None if revision else working_version(workspace, path)
    is_new = seen and not repo.objects.info(f"{commit}:{path}")
    former = _name_before_staged_rename(workspace, path) if is_new else path
    committed = version_at(workspace, commit, former)
    if seen is None or (committed and not is_new and committed.content == seen.content):
        seen = committed
    return FileView(seen, committed, commit, revision) if seen else None


def working_version(workspace: Workspace, path: str) -> Version | None:
    """Paths come from records too, so a link that leads out of the working tree is not followed."""
    root = workspace.repo.root
    if root is None:
        return None
    file = root / path
    if not os.path.isfile(file) or not file.resolve().is_relative_to(root):
        return None
    return Version(workspace, path, file.read_bytes())


def version_at(workspace: Workspace, commit: str, path: str) -> Version | None:
    stored = workspace.repo.objects.info(f"{commit}:{path}")
    if stored is None or stored.type != "blob":
        return None
    return Version(workspace, path, workspace.repo.objects.read(stored.id) or b"", stored.id)


def renames(workspace: Workspace, *comparison: str) -> dict[str, str]:
    """Old names to new, from a plumbing diff such as `diff-tree -r A B`."""
    verb, *rest = comparison
    done = workspace.repo.attempt(verb, "-M", "-z", "--name-status", "--diff-filter=R", *rest)
    fields = os.fsdecode(done.stdout).split("\0")
    return dict(zip(fields[1::3], fields[2::3], strict=False))


def _name_before_staged_rename(workspace: Workspace, path: str) -> str:
    staged = renames(workspace, "diff-index", "--cached", "HEAD")
    return next((old for old, new in staged.items() if new == path), path)


def _blob_id(content: bytes, algorithm: str) -> str:
    import hashlib

    return hashlib.new(algorithm, b"blob %d\0" % len(content) + content).hexdigest()
