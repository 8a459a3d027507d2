"""Questions about the code as it is now: its parts, its definitions and their uses."""

from codecs import BOM_UTF8
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from posixpath import dirname

from msgspec import Struct

from gitmem.codemap.imports import Imports
from gitmem.codemap.map import CodeMap, Definition
from gitmem.errors import LociError, UsageError
from gitmem.languages.registry import family_of, language_for
from gitmem.model import grouped, line_range, valid_utf8
from gitmem.text.file_roles import ROLES, Role
from gitmem.text.words import dotted, own_name
from gitmem.workspace import Workspace

_MAX_LINE_LENGTH = 200

_MAIN_KINDS = ("function", "class", "type")
_MAX_SYMBOLS = 6
_MAX_DEPENDENCIES = 5
# In a folder's size, a line of tests, docs or configuration counts this much of a line of source.
_SUPPORT_WEIGHT = 0.1


class Subsystem(Struct, frozen=True, kw_only=True):
    """A folder, without the subfolders that are subsystems themselves."""

    path: str
    files: int
    lines: int
    """The lines of its source files."""
    roles: dict[str, int]
    symbols: tuple[str, ...]
    """The symbols that the most other source files use."""
    imports: tuple[str, ...]
    """The subsystems that its source imports, the most imported first."""


class Overview(Struct, frozen=True, kw_only=True):
    path: str
    files: int
    roles: dict[str, int]
    """Files by role."""
    languages: dict[str, int]
    """Lines of source by language."""
    subsystems: tuple[Subsystem, ...]


class Found(Struct, frozen=True, kw_only=True):
    definitions: tuple[Definition, ...]
    matched_by: str
    """Either "name", "words", or "meaning" if no definition has any of the words."""

    @property
    def caveat(self) -> str:
        """The line that introduces the definitions; empty if they were matched by name."""
        if not self.definitions:
            return "No definition has this name, or these words."
        if self.matched_by == "meaning":
            return "Nothing has this name, or these words. The nearest in meaning:"
        return "Nothing has this name. By its words:" if self.matched_by == "words" else ""


class Usage(Struct, frozen=True, kw_only=True):
    path: str
    line: int
    symbol: str
    """The innermost symbol that holds the line; empty outside any."""
    text: str
    role: Role


class Usages(Struct, frozen=True, kw_only=True):
    name: str
    definitions: tuple[Definition, ...]
    total: int
    usages: tuple[Usage, ...]


def overview(workspace: Workspace, directory: str | None = None, *, limit: int = 12) -> Overview:
    """Summarise a folder: its files by role and language, and its subsystems."""
    top = workspace.repo.repo_path(directory) if directory else "."
    code = CodeMap(workspace)
    files = {p: file for p, file in code.files.items() if top == "." or p.startswith(f"{top}/")}
    if not files and top != ".":
        raise LociError(f"the map has no files under {directory}", "give a directory")
    lines = Counter[str]()
    for path, file in files.items():
        if file.role == "source" and (language := language_for(path)):
            lines[language.name] += file.lines
    return Overview(
        path=top,
        files=len(files),
        roles=dict(Counter[str](file.role for file in files.values()).most_common()),
        languages=dict(lines.most_common()),
        subsystems=tuple(_subsystems(code, files, top, limit)),
    )


def find(workspace: Workspace, query: str, *, limit: int = 10) -> Found:
    """Return the definitions of a name or at a place, or else those that fit the words."""
    if not query.strip():
        raise UsageError("the query is empty", "give a name or some words")
    code = CodeMap(workspace)
    named = _in_file(workspace, code, query) or code.named(query)
    if not named:
        from gitmem.codemap.search import search

        near, by_meaning = search(workspace, code, query, limit)
        return Found(definitions=tuple(near), matched_by="meaning" if by_meaning else "words")
    if len(named) > limit:
        workspace.notices.append(f"{len(named)} definitions fit; raise --limit to see them all")
    return Found(definitions=tuple(named[:limit]), matched_by="name")


def usages(workspace: Workspace, symbol: str, *, limit: int | None = None) -> Usages:
    """Return the lines that use a symbol: source first, and the files that can see it first."""
    code = CodeMap(workspace)
    placed = _in_file(workspace, code, symbol) if ":" in symbol else None
    name = own_name(placed[0].name if placed else dotted(valid_utf8(symbol).strip()))
    if not name:
        raise UsageError("the symbol is empty", "give a name, as in Cache.get")
    definitions = [d for d in placed or code.named(symbol) if d.kind != "section"]
    if definitions and not code.users(name):
        name = _name_in_use(definitions[0])
    definitions = [d for d in definitions if _name_in_use(d) == name]
    lines = code.references(name)
    imports = Imports(code)

    def rank(path: str) -> tuple[int, bool, bool, str]:
        is_near = any(imports.sees(path, d.path) for d in definitions)
        is_same_language = any(family_of(path) == family_of(d.path) for d in definitions)
        return ROLES.index(code.files[path].role), not is_same_language, not is_near, path

    found: list[Usage] = []
    for path in sorted(lines, key=rank):
        if limit is None or len(found) < limit:
            found += _usages_in(code, path, lines[path])
    return Usages(
        name=name,
        definitions=tuple(definitions),
        total=sum(map(len, lines.values())),
        usages=tuple(found[:limit]),
    )


def _name_in_use(definition: Definition) -> str:
    """Return the name by which other code refers to a definition: `menu` for the rule `#menu`."""
    name = own_name(definition.name)
    return name.removeprefix("#") if definition.kind == "rule" else name


def _in_file(workspace: Workspace, code: CodeMap, text: str) -> list[Definition] | None:
    """Return the definitions at `FILE`, `FILE:LINE` or `FILE:Symbol`; None for other text."""
    file, _, place = valid_utf8(text).strip().partition(":")
    # Paths are printed from the top, and get pasted back in any folder.
    paths = [file]
    with suppress(UsageError, ValueError, OSError):
        paths.insert(0, workspace.repo.repo_path(file))
    path = next((path for path in paths if path in code.files), "")
    if not path and line_range(place) and language_for(file) and " " not in file:
        raise LociError(f"the map has no file {file}", "give its path, from here or from the top")
    if not path or place.startswith(":") or (not place and code.named(file)):
        return None
    if not place:
        return code.outline(path) or None
    if lines := line_range(place):
        found = [d for d in code.outline(path) if d.start_line <= lines[0] <= d.end_line][-1:]
    else:
        found = [d for d in code.named(place) if d.path == path]
    if not found:
        raise LociError(f"no symbol at {path}:{place}", f"`git loci code find {path}` lists them")
    return found


def _usages_in(code: CodeMap, path: str, lines: list[int]) -> Iterator[Usage]:
    text = dict(enumerate(code.tree.content(path).removeprefix(BOM_UTF8).split(b"\n"), 1))
    innermost_first = code.outline(path)[::-1]
    for line in lines:
        symbol = next((d.name for d in innermost_first if d.start_line <= line <= d.end_line), "")
        shown = text.get(line, b"").decode(errors="replace").strip()[:_MAX_LINE_LENGTH]
        yield Usage(path=path, line=line, symbol=symbol, text=shown, role=code.files[path].role)


def _subsystems(code: CodeMap, paths: Collection[str], top: str, limit: int) -> list[Subsystem]:
    """Divide the files into at most `limit` subsystems, and describe each, largest first."""
    folders = _divide(code, paths, top, limit)
    imports = Imports(code)

    def subsystem_of(path: str) -> str:
        return next((folder for folder in _upwards(path) if folder in folders), "")

    members = grouped((subsystem_of(path), path) for path in paths)
    with_source = {subsystem_of(path) for path in paths if code.files[path].role == "source"}
    found = []
    for folder, inside in members.items():
        sources = [path for path in inside if code.files[path].role == "source"]
        targets = (map(subsystem_of, imports.targets.get(path, ())) for path in sources)
        others = with_source - {folder}
        imported = Counter(other for each in targets for other in sorted(others.intersection(each)))
        found.append(
            Subsystem(
                path=folder,
                files=len(inside),
                lines=sum(code.files[path].lines for path in sources),
                roles=dict(Counter[str](code.files[path].role for path in inside).most_common()),
                symbols=_most_used(code, imports, sources),
                imports=tuple(other for other, _ in imported.most_common(_MAX_DEPENDENCIES)),
            )
        )
    return sorted(found, key=lambda subsystem: (-subsystem.lines, subsystem.path))


def _divide(code: CodeMap, paths: Collection[str], top: str, limit: int) -> set[str]:
    """Return the folders that are subsystems, merging ever larger ones into their parents."""
    weights: defaultdict[str, float] = defaultdict(float)
    for path in paths:
        file = code.files[path]
        weight = 1 if file.role == "source" else _SUPPORT_WEIGHT
        weights[dirname(path) or "."] += file.lines * weight
    every = {folder for path in weights for folder in _upwards(path)}
    deepest_first = sorted(every - set(_upwards(top)), key=lambda f: -f.count("/"))
    least = 0.0
    while True:
        left, kept = weights.copy(), {top}
        for folder in deepest_first:
            if left[folder] > least:
                kept.add(folder)
            else:
                left[dirname(folder) or "."] += left[folder]
        if len(kept) <= limit:
            return kept
        least = least * 1.1 + 1


def _upwards(path: str) -> Iterator[str]:
    while path not in ("", "."):
        yield path
        path = dirname(path)
    yield "."


def _most_used(code: CodeMap, imports: Imports, sources: list[str]) -> tuple[str, ...]:
    """Return the top-level names in these files that the most other source files use."""
    top_level = (d for path in sources for d in code.outline(path) if "." not in d.name)
    defined = grouped((d.name, d.path) for d in top_level if d.kind in _MAIN_KINDS)
    uses = Counter[str]()
    for name, paths in defined.items():
        for user in code.users(name).difference(paths):
            if code.files[user].role == "source":
                uses[name] += any(imports.sees(user, path) for path in paths)
    return tuple(name for name, count in uses.most_common(_MAX_SYMBOLS) if count)
