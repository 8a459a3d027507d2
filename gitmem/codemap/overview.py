"""Dividing the code into subsystems, and finding what matters in each."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from posixpath import dirname

from msgspec import Struct

from gitmem.codemap.imports import Imports
from gitmem.codemap.map import CodeMap

_MOST_SYMBOLS = 6
_MOST_DEPENDENCIES = 5
_SUPPORT_WEIGHT = 0.1


class Subsystem(Struct, frozen=True, kw_only=True):
    """A folder, less those inside it that are subsystems themselves."""

    path: str
    files: int
    lines: int
    """Of its source files."""
    roles: dict[str, int]
    symbols: tuple[str, ...]
    """Those that the most other source files use."""
    imports: tuple[str, ...]
    """The subsystems that its source imports, the most imported first."""


def subsystems(code: CodeMap, paths: Collection[str], top: str, limit: int) -> list[Subsystem]:
    """The largest first."""
    folders = _divide(code, paths, top, limit)
    imports = Imports(code)

    def home(path: str) -> str:
        return next((folder for folder in _upwards(path) if folder in folders), "")

    members = defaultdict(list)
    for path in paths:
        members[home(path)].append(path)
    with_source = {home(path) for path in paths if code.files[path].role == "source"}
    found = []
    for folder, inside in members.items():
        sources = [path for path in inside if code.files[path].role == "source"]
        imported = Counter(
            other
            for path in sources
            for other in sorted(with_source.intersection(map(home, imports.targets.get(path, ()))))
            if other != folder
        )
        found.append(
            Subsystem(
                path=folder,
                files=len(inside),
                lines=sum(code.files[path].lines for path in sources),
                roles=dict(Counter[str](code.files[path].role for path in inside).most_common()),
                symbols=_most_used(code, imports, sources),
                imports=tuple(other for other, _ in imported.most_common(_MOST_DEPENDENCIES)),
            )
        )
    return sorted(found, key=lambda subsystem: (-subsystem.lines, subsystem.path))


def _divide(code: CodeMap, paths: Collection[str], top: str, limit: int) -> set[str]:
    """Small folders join their parents. What counts as small grows until few enough are left."""
    weights: defaultdict[str, float] = defaultdict(float)
    for path in paths:
        file = code.files[path]
        weights[dirname(path) or "."] += file.lines * (
            1 if file.role == "source" else _SUPPORT_WEIGHT
        )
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
    defined = defaultdict(list)
    for path in sources:
        for definition in code.outline(path):
            if definition.kind in ("function", "class", "type") and "." not in definition.name:
                defined[definition.name].append(path)
    uses = Counter[str]()
    for name, paths in defined.items():
        for user in code.users(name).difference(paths):
            if code.files[user].role == "source":
                uses[name] += any(imports.sees(user, path) for path in paths)
    return tuple(name for name, count in uses.most_common(_MOST_SYMBOLS) if count)
