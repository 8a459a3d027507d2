"""Questions about the code as it is now: its parts, its definitions and their uses."""

from collections import Counter
from contextlib import suppress

from msgspec import Struct

from gitmem.codemap.imports import Imports, family_of
from gitmem.codemap.map import CodeMap, Definition
from gitmem.codemap.overview import Subsystem, subsystems
from gitmem.codemap.roles import ROLES, Role
from gitmem.errors import LociError, UsageError
from gitmem.languages.outline import normalised
from gitmem.languages.registry import language_for
from gitmem.model import line_range, valid_utf8
from gitmem.text.words import dotted, own_name
from gitmem.workspace import Workspace

_LONGEST_LINE = 200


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
    """Either "name" or "words"."""
    notices: tuple[str, ...] = ()


class Usage(Struct, frozen=True, kw_only=True):
    path: str
    line: int
    symbol: str
    """The innermost one that holds the line; empty outside any."""
    text: str
    role: Role


class Usages(Struct, frozen=True, kw_only=True):
    name: str
    matched_by: str = "name"
    definitions: tuple[Definition, ...]
    total: int
    usages: tuple[Usage, ...]


def overview(workspace: Workspace, directory: str | None = None, *, limit: int = 12) -> Overview:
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
        subsystems=tuple(subsystems(code, files, top, limit)),
    )


def find(workspace: Workspace, query: str, *, limit: int = 10) -> Found:
    if not query.strip():
        raise UsageError("the query is empty", "give a name or some words")
    code = CodeMap(workspace)
    named = _in_file(workspace, code, query) or code.named(query)
    more = f"{len(named)} definitions fit; raise --limit to see them all"
    return Found(
        definitions=tuple((named or code.matching(query))[:limit]),
        matched_by="name" if named else "words",
        notices=(more,) if len(named) > limit else (),
    )


def usages(workspace: Workspace, symbol: str, *, limit: int | None = None) -> Usages:
    """Source comes first, and in each role the files that can see a definition."""
    code = CodeMap(workspace)
    placed = _in_file(workspace, code, symbol) if ":" in symbol else None
    name = own_name(placed[0].name if placed else dotted(valid_utf8(symbol).strip()))
    if not name:
        raise UsageError("the symbol is empty", "give a name, as in Cache.get")
    definitions = [d for d in placed or code.named(symbol) if d.kind != "section"]
    if definitions and not code.users(name):
        name = own_name(definitions[0].name)
    definitions = [d for d in definitions if own_name(d.name) == name]
    lines = code.references(name)
    imports = Imports(code)

    def rank(path: str) -> tuple[int, bool, bool, str]:
        is_near = any(imports.sees(path, d.path) for d in definitions)
        is_kin = any(family_of(path) == family_of(d.path) for d in definitions)
        return ROLES.index(code.files[path].role), not is_kin, not is_near, path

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


def _in_file(workspace: Workspace, code: CodeMap, text: str) -> list[Definition] | None:
    """The definitions of `FILE`, `FILE:LINE` or `FILE:Symbol`; None if the text is none of them."""
    file, _, place = valid_utf8(text).strip().partition(":")
    # Paths are printed from the top, and get pasted back in any folder.
    paths = [file]
    with suppress(UsageError, ValueError, OSError):
        paths.insert(0, workspace.repo.repo_path(file))
    path = next((path for path in paths if path in code.files), "")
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


def _usages_in(code: CodeMap, path: str, lines: list[int]) -> list[Usage]:
    text = dict(enumerate(normalised(code.tree.content(path)).split(b"\n"), 1))
    innermost_first = code.outline(path)[::-1]
    return [
        Usage(
            path=path,
            line=line,
            symbol=next(
                (d.name for d in innermost_first if d.start_line <= line <= d.end_line), ""
            ),
            text=text.get(line, b"").decode(errors="replace").strip()[:_LONGEST_LINE],
            role=code.files[path].role,
        )
        for line in lines
    ]
