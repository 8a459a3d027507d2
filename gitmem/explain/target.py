"""Reading TARGET: `file`, `file:LINE`, `file:FIRST-LAST` or `file:Symbol`."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from gitmem.errors import LociError, UsageError
from gitmem.explain.versions import FileView, version_at, view_file, working_version
from gitmem.model import Symbol, symbol_at
from gitmem.workspace import Workspace

# A column may follow, as compilers and grep print it.
_LINES = re.compile(r"(\d{1,18})(?:[-,](\d{1,18})|:\d*:?)?")


class Target(NamedTuple):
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
    def region(self) -> tuple[int, int]:
        """The code whose history is of interest."""
        if self.symbol:
            return self.symbol.lead_line, self.symbol.end_line
        return self.lines or (1, len(self.view.seen.lines))

    @property
    def is_whole_file(self) -> bool:
        return self.symbol is None and self.lines is None


def resolve_target(workspace: Workspace, text: str, revision: str | None = None) -> Target:
    """For a caller that follows one symbol: the user is told if the name has more."""
    target = resolve_with_overloads(workspace, text, revision)
    if target.symbol and target.overloads:
        lines = ", ".join(f"{target.path}:{symbol.start_line}" for symbol in target.overloads)
        workspace.notices.append(f"this is the first {target.symbol.name}; also see {lines}")
    return target


def resolve_with_overloads(workspace: Workspace, text: str, revision: str | None = None) -> Target:
    if not text:
        raise UsageError("the target is empty", "give FILE, FILE:LINE or FILE:Symbol")
    # A file's name may hold a colon, and so may a symbol's.
    cuts = [at for at, character in enumerate(text) if character == ":" and at]
    for cut in [*cuts, len(text)]:
        if view := view_file(workspace, _file_path(workspace, text[:cut]), revision):
            _refuse_submodule(workspace, view)
            return _within(workspace, view, text[cut + 1 :])
    raise _no_such_file(workspace, text[: cuts[0]] if cuts else text, revision)


def locate_symbol(workspace: Workspace, name: str, revision: str | None = None) -> Target:
    """A symbol in whichever file defines it."""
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
    """Each symbol of this name, after its path."""
    repo = workspace.repo
    commit = repo.commit_id(revision or "HEAD") if revision or not repo.root else ""
    word = _qualified(name).rpartition(".")[2].replace("\0", "")
    listed = repo.attempt("grep", "--no-color", "-IlzF", "-e", word, *filter(None, [commit]))
    found = []
    for row in os.fsdecode(listed.stdout).split("\0")[:-1]:
        path = row.removeprefix(f"{commit}:") if commit else row
        version = (
            version_at(workspace, commit, path) if commit else working_version(workspace, path)
        )
        found += [(path, symbol) for symbol in named(version.symbols if version else (), name)]
    return found


def named(symbols: Sequence[Symbol], name: str) -> list[Symbol]:
    """Those of exactly this name, or else those whose qualified name ends so."""
    qualified = _qualified(name)
    exact = [symbol for symbol in symbols if symbol.name in (name, qualified)]
    return exact or [s for s in symbols if s.name.endswith((f".{name}", f".{qualified}"))]


def is_directory(workspace: Workspace, text: str, revision: str | None = None) -> bool:
    repo = workspace.repo
    path = repo.repo_path(text)
    stored = repo.objects.info(f"{repo.commit_id(revision or 'HEAD')}:{path}")
    return path == "." or (stored is not None and stored.type == "tree")


def _qualified(name: str) -> str:
    return name.replace("::", ".").replace("#", ".").removesuffix("()")


def _file_path(workspace: Workspace, given: str) -> str:
    file = workspace.repo.directory / given
    return workspace.repo.repo_path(str(file.resolve()) if os.path.islink(file) else given)


def _within(workspace: Workspace, view: FileView, place: str) -> Target:
    seen = view.seen
    if not place:
        return Target(view)
    if seen.is_binary:
        workspace.notices.append(f"{seen.path} is binary, so this is about the whole file")
        return Target(view)
    if numbers := _LINES.fullmatch(place):
        first, last = int(numbers[1]), int(numbers[2] or numbers[1])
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
