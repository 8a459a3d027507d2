"""Resolving TARGET (`file`, `file:LINE`, `file:FIRST-LAST` or `file:Symbol`) to code.

A target is in the file as the user sees it, which may differ from the file as last committed.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from gitmem import limits
from gitmem.errors import LociError, UsageError
from gitmem.fingerprint import line_hashes
from gitmem.git.objects import blob_id, is_binary
from gitmem.history.linemap import map_lines, range_in
from gitmem.history.model import LineOrigin
from gitmem.locate.code import Code
from gitmem.model import Symbol, line_range, symbol_at
from gitmem.text.words import dotted, own_name
from gitmem.workspace import Workspace

_MAX_COLONS = 8
"""In a file's name. Trying each place at which the name may end takes a look at the disk."""


class FileVersion(Code):
    """The content of one file, with its path and its symbols."""

    def __init__(self, workspace: Workspace, path: str, content: bytes, blob: str = "") -> None:
        super().__init__(content)
        self._workspace = workspace
        self.path = path
        self._stored_as = blob

    @cached_property
    def blob(self) -> str:
        return self._stored_as or blob_id(self.content, self._workspace.repo.object_format)

    @cached_property
    def symbols(self) -> tuple[Symbol, ...]:
        # An editor's text changes with each key, and would only fill the cache.
        is_unsaved = self.content is self._workspace.unsaved.get(self.path)
        key = "" if is_unsaved else self.blob
        return self._workspace.tracker.outline(self.path, key, self.content)

    @cached_property
    def text_lines(self) -> list[str]:
        return [line.decode("utf-8-sig", "replace").rstrip("\r") for line in self.lines]

    def symbol_at(self, line: int) -> Symbol | None:
        """Return the innermost symbol that holds a line, counting its leading comments."""
        return self._symbols_by_line.get(line)

    @cached_property
    def _symbols_by_line(self) -> dict[int, Symbol]:
        innermost_last = sorted(self.symbols, key=lambda s: s.end_line - s.lead_line)[::-1]
        return {n: s for s in innermost_last for n in range(s.lead_line, s.end_line + 1)}

    @cached_property
    def hashes(self) -> frozenset[int]:
        return line_hashes(self.lines)

    @property
    def is_binary(self) -> bool:
        return is_binary(self.content)


class FileView(Struct, eq=False, dict=True):
    """A file as it is `seen`, in the working tree or at a revision, and as last `committed`."""

    seen: FileVersion
    committed: FileVersion | None
    commit: str
    revision: str | None

    @cached_property
    def _line_map(self) -> dict[int, int] | None:
        """The committed number of each unchanged line; None if no line has changed."""
        if self.committed is None:
            return {}
        old, new = self.committed.content, self.seen.content
        if old.replace(b"\r\n", b"\n") == new.replace(b"\r\n", b"\n"):
            return None
        return map_lines(old, new)

    def committed_line(self, line: int) -> int | None:
        return line if self._line_map is None else self._line_map.get(line)

    def committed_range(self, first: int, last: int) -> tuple[int, int] | None:
        """Return the committed lines that these replace; None if they are all new."""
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
        from gitmem.history.matching import Pairing, ParsedFile

        new, old = (ParsedFile(f.path, f.content, f.symbols) for f in (self.seen, self.committed))
        return Pairing(new, old).find(symbol)

    def origins(
        self, first: int, last: int, blame: Callable[[str, str, int, int], list[LineOrigin]]
    ) -> dict[int, LineOrigin]:
        """Blame those of some seen lines that are committed. Return the origins by seen line."""
        old = {n: line for n in range(first, last + 1) if (line := self.committed_line(n))}
        if not (old and self.committed):
            return {}
        start, end = min(old.values()), max(old.values())
        found = blame(self.commit, self.committed.path, start, end)
        return {n: found[line - start] for n, line in old.items() if line - start < len(found)}


def view_file(workspace: Workspace, path: str, revision: str | None = None) -> FileView | None:
    """Return a view of a file; None if neither the working tree nor the commit has it."""
    repo = workspace.repo
    commit = repo.commit_id(revision or "HEAD")
    seen = None if revision else working_version(workspace, path)
    is_new = seen and not repo.objects.info(f"{commit}:{path}")
    former = _name_before_staged_rename(workspace, path) if is_new else path
    committed = version_at(workspace, commit, former)
    if seen is None or (committed and not is_new and committed.content == seen.content):
        seen = committed
    return FileView(seen, committed, commit, revision) if seen else None


def working_version(workspace: Workspace, path: str) -> FileVersion | None:
    """Return a file of the working tree, or None.

    Paths come from fetched records too, so a link that leads out of the tree is not followed.
    """
    root = workspace.repo.root
    if root is None:
        return None
    if path in workspace.unsaved:
        return FileVersion(workspace, path, workspace.unsaved[path])
    file = root / path
    if not os.path.isfile(file) or not file.resolve().is_relative_to(root):
        return None
    return FileVersion(workspace, path, file.read_bytes())


def version_at(workspace: Workspace, commit: str, path: str) -> FileVersion | None:
    stored = workspace.repo.objects.info(f"{commit}:{path}")
    if stored is None or stored.type != "blob":
        return None
    return FileVersion(workspace, path, workspace.repo.objects.read(stored.id) or b"", stored.id)


def renames(workspace: Workspace, *comparison: str) -> dict[str, str]:
    """Map old names to new, from a plumbing diff such as `diff-tree -r A B`."""
    verb, *rest = comparison
    fields = workspace.repo.fields(verb, "-M", "-z", "--name-status", "--diff-filter=R", *rest)
    return dict(zip(fields[1::3], fields[2::3], strict=False))


def _name_before_staged_rename(workspace: Workspace, path: str) -> str:
    staged = renames(workspace, "diff-index", "--cached", "HEAD")
    return next((old for old, new in staged.items() if new == path), path)


class SymbolPlace(Struct, frozen=True):
    name: str
    path: str
    start_line: int
    end_line: int


class Target(NamedTuple):
    """The code that a question is about: a file, some lines of it or a symbol."""

    view: FileView
    symbol: Symbol | None = None
    """The one that was named, or the innermost that holds the lines."""
    lines: tuple[int, int] | None = None
    """Only if lines were asked for."""
    overloads: tuple[Symbol, ...] = ()
    """The other symbols of the name that was asked for."""

    @property
    def path(self) -> str:
        return self.view.seen.path

    @property
    def symbol_place(self) -> SymbolPlace | None:
        if symbol := self.symbol:
            return SymbolPlace(symbol.name, self.path, symbol.start_line, symbol.end_line)
        return None

    @property
    def region(self) -> tuple[int, int]:
        """The lines whose history is followed: the symbol's, if there is one."""
        if self.symbol:
            return self.symbol.lead_line, self.symbol.end_line
        return self.lines or (1, len(self.view.seen.lines))

    @property
    def asked(self) -> range:
        """The numbers of the lines that the question is about."""
        first, last = self.lines or self.region
        return range(first, last + 1)

    @property
    def is_whole_file(self) -> bool:
        return self.symbol is None and self.lines is None


def resolve_target(workspace: Workspace, text: str, revision: str | None = None) -> Target:
    """Resolve a TARGET to one symbol, and tell the user if the name has overloads."""
    target = resolve_with_overloads(workspace, text, revision)
    if target.symbol and target.overloads:
        lines = ", ".join(f"{target.path}:{symbol.start_line}" for symbol in target.overloads)
        workspace.notices.append(f"this is the first {target.symbol.name}; also see {lines}")
    return target


def resolve_with_overloads(workspace: Workspace, text: str, revision: str | None = None) -> Target:
    """Resolve a TARGET, in the working tree or at a revision."""
    if not text:
        raise UsageError("the target is empty", "give FILE, FILE:LINE or FILE:Symbol")
    _refuse_long(text)
    # A file's name may hold a colon, and so may a symbol's.
    cuts = [at for at, character in enumerate(text) if character == ":" and at][:_MAX_COLONS]
    for cut in [*cuts, len(text)]:
        if view := view_file(workspace, _file_path(workspace, text[:cut]), revision):
            _refuse_submodule(workspace, view)
            return _within(workspace, view, text[cut + 1 :])
    raise _no_such_file(workspace, text[: cuts[0]] if cuts else text, revision)


def locate_symbol(workspace: Workspace, name: str, revision: str | None = None) -> Target:
    """Find a symbol in whichever file defines it."""
    _refuse_long(name)
    found = definitions(workspace, name, revision)
    paths = sorted({path for path, _ in found})
    if not paths:
        raise LociError(f"no file defines {name}", "give its file, as in FILE:Symbol")
    if len(paths) > 1:
        places = ", ".join(f"{path}:{symbol.name}" for path, symbol in found[:5])
        raise LociError(f"{len(paths)} files define {name}", f"choose one, such as {places}")
    view = view_file(workspace, paths[0], revision)
    assert view
    return _within(workspace, view, name)


def definitions(
    workspace: Workspace, name: str, revision: str | None = None
) -> list[tuple[str, Symbol]]:
    """Return the path and symbol of each definition of a name."""
    files = files_with(workspace, own_name(dotted(name)), revision)
    return [(file.path, symbol) for file in files for symbol in named(file.symbols, name)]


def files_with(
    workspace: Workspace, text: str, revision: str | None = None
) -> Iterator[FileVersion]:
    """Return the files that hold a text, in the working tree or at a revision."""
    repo = workspace.repo
    commit = repo.commit_id(revision or "HEAD") if revision or not repo.root else ""
    text = text.replace("\0", "")
    rows = repo.fields("grep", "--no-color", "-IlzF", "-e", text, *filter(None, [commit]))
    if commit:
        return filter(None, (version_at(workspace, *row.split(":", 1)) for row in rows))
    return filter(None, (working_version(workspace, path) for path in rows))


def named(symbols: Sequence[Symbol], name: str) -> list[Symbol]:
    """Return the symbols of exactly this name, or else those whose qualified name ends with it."""
    qualified = dotted(name)
    exact = [symbol for symbol in symbols if symbol.name in (name, qualified)]
    exact += [s for s in symbols if s.kind == "element" and f"#{own_name(s.name)}" == name]
    return exact or [s for s in symbols if s.name.endswith((f".{name}", f".{qualified}"))]


def is_directory(workspace: Workspace, text: str, revision: str | None = None) -> bool:
    _refuse_long(text)
    repo = workspace.repo
    path = repo.repo_path(text)
    stored = repo.objects.info(f"{repo.commit_id(revision or 'HEAD')}:{path}")
    return path == "." or (stored is not None and stored.type == "tree")


def _refuse_long(text: str) -> None:
    if len(text) > limits.TARGET_CHARS:
        raise UsageError(
            f"the target has {len(text):,} characters, and the most is {limits.TARGET_CHARS:,}",
            "give FILE, FILE:LINE or FILE:Symbol; `git loci search` takes a text",
        )


def _file_path(workspace: Workspace, given: str) -> str:
    file = workspace.repo.directory / given
    return workspace.repo.repo_path(str(file.resolve()) if os.path.islink(file) else given)


def _within(workspace: Workspace, view: FileView, place: str) -> Target:
    """Resolve the part of a TARGET that follows the file."""
    seen = view.seen
    if not place:
        return Target(view)
    if seen.is_binary:
        workspace.notices.append(f"{seen.path} is binary, so this is about the whole file")
        return Target(view)
    if lines := line_range(place):
        first, last = lines
        if not 1 <= first <= last:
            raise UsageError(f"{place} is no line or range", "lines count from 1, as in FILE:10-20")
        if last > len(seen.lines):
            raise LociError(
                f"line {last} is past the end of {seen.path}", f"its last line is {len(seen.lines)}"
            )
        return Target(view, symbol_at(seen.symbols, first, last), (first, last))

    found = named(seen.symbols, place)
    if not found:
        raise LociError(f"no symbol {place} in {seen.path}", _near_symbols(seen.symbols, place))
    if len(names := sorted({symbol.name for symbol in found})) > 1:
        raise LociError(f"{place} is ambiguous in {seen.path}", f"choose from {', '.join(names)}")
    return Target(view, found[0], overloads=tuple(found[1:]))


def _near_symbols(symbols: Sequence[Symbol], name: str) -> str:
    from difflib import get_close_matches

    if not symbols:
        return "no symbols are known in this file; give a line, as in FILE:10"
    spellings = {s.name.lower(): s.name for s in symbols}
    spellings |= {s.name.rpartition(".")[2].lower(): s.name for s in symbols}
    near = [spellings[spelling] for spelling in get_close_matches(name.lower(), spellings)]
    if near:
        return f"did you mean {' or '.join(dict.fromkeys(near))}?"
    names = list(dict.fromkeys(symbol.name for symbol in symbols))
    return f"it has {', '.join(names[:5])}{', …' if names[5:] else ''}"


def _refuse_submodule(workspace: Workspace, view: FileView) -> None:
    folder = os.path.dirname(view.seen.path)
    while folder and view.committed is None and workspace.repo.root:
        if (workspace.repo.root / folder / ".git").exists():
            raise LociError(
                f"{view.seen.path} belongs to the repository {folder}, which has its own memory",
                f"run the command inside {folder}",
            )
        folder = os.path.dirname(folder)


def _no_such_file(workspace: Workspace, given: str, revision: str | None) -> LociError:
    if is_directory(workspace, given, revision):
        return LociError(f"{given} is a directory", "give a file")
    if revision:
        return LociError(f"no such file at {revision}: {given}")
    hint = "paths are relative to here; `context` and `history` take --rev for a deleted file"
    if given.isidentifier():
        hint = f"for a symbol, give FILE:{given}, or `git loci context --symbol {given}`"
    return LociError(f"no such file: {given}", hint)
