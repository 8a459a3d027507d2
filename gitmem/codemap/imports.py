"""Which of the repository's files an import means, judged by paths and the names of packages."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from posixpath import basename, commonprefix, dirname, join, normpath, splitext

from gitmem.codemap.map import CodeMap
from gitmem.languages.registry import family_of

_INDEX_FILES = ("__init__", "index", "mod", "lib")
_IMPORT_THEIR_SIBLINGS = ("python", "ecmascript", "rust", "shell")
_SEGMENT = re.compile(r"[^\\/.:]+")
_GO_MODULE = re.compile(rb'^module\s+"?([^\s"]+)', re.MULTILINE)
_NPM_NAME = re.compile(rb'"name"\s*:\s*"([^"]+)"')
_NPM_PACKAGE = re.compile(r"^((?:@[^/]+/)?[^/]+).*")
_ROOT_ALIAS = re.compile(r"^(?:[@~#]|\$\w+|.*[)}])/")
"""A bundler's name for the top, or whatever a script computes."""


class Imports:
    """Resolves imports to files, or to folders where a language imports packages."""

    def __init__(self, code: CodeMap) -> None:
        self._code = code
        self._by_last_part: defaultdict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        """By family and the last part of a path: each file or folder, by its path less suffix."""
        self._by_file_name: defaultdict[str, list[str]] = defaultdict(list)
        for path in code.files:
            self._by_file_name[basename(path)].append(path)
            if family := family_of(path):
                stem, folder = splitext(path)[0], dirname(path)
                self._by_last_part[family, basename(stem)].setdefault(stem, path)
                folders = self._by_last_part[family, basename(folder)]
                if basename(stem) in _INDEX_FILES or family == "swift":
                    folders[folder] = path if family != "swift" else folder
                elif family in ("java", "kotlin", "csharp"):
                    folders.setdefault(folder, folder)
        self._go_modules = sorted(self._declared("go.mod", _GO_MODULE), reverse=True)
        """Each Go module's name and folder, the innermost first."""
        self._npm_packages = dict(self._declared("package.json", _NPM_NAME))

    @cached_property
    def targets(self) -> dict[str, set[str]]:
        """Return what each file imports from within the repository."""
        return {path: self._resolve(path, texts) for path, texts in self._code.imports().items()}

    def _resolve(self, path: str, written: list[str]) -> set[str]:
        family = family_of(path)
        rules: dict[str, Callable[[str, str], Iterator[str]]] = {
            "go": self._go,
            "python": self._python,
            "rust": self._rust,
            **dict.fromkeys(("java", "kotlin", "csharp", "swift", "php"), self._namespace),
        }
        resolve = rules.get(family, self._file)
        return {next(filter(None, resolve(path, text)), "") for text in written} - {"", path}

    def sees(self, user: str, path: str) -> bool:
        """Return whether a file imports another or its package, or shares its package."""
        folder = dirname(path)
        if dirname(user) == folder and family_of(path) not in _IMPORT_THEIR_SIBLINGS:
            return True
        return not self.targets.get(user, set()).isdisjoint((path, folder or "."))

    def _file(self, path: str, text: str) -> Iterator[str]:
        """Yield the files that a path may mean: from the importer, or from a build's root."""
        family, bare = family_of(path), _ROOT_ALIAS.sub("", text).lstrip("/")
        is_package = family == "ecmascript" and bare == text and not text.startswith(".")
        if is_package:
            if folder := self._npm_packages.get(_NPM_PACKAGE.sub(r"\1", text)):
                yield self._at(family, join(folder, "src")) or self._at(family, folder) or folder
            if "/" not in text or text.startswith("@"):
                return
        for place in (normpath(join(dirname(path), bare)), normpath(bare))[is_package:]:
            yield place if place in self._code.files else ""
            yield self._at(family, place) or self._at(family, splitext(place)[0])
        if not text.startswith(".") and family != "markdown":
            namesakes = self._by_file_name.get(basename(bare), ())
            yield _nearest(path, [other for other in namesakes if other.endswith(f"/{bare}")])
            yield self._ending(path, bare) if family != "c" else ""

    def _go(self, path: str, text: str) -> Iterator[str]:
        for module, folder in self._go_modules:
            if f"{text}/".startswith(f"{module}/"):
                yield normpath(join(folder, text[len(module) + 1 :]))

    def _python(self, path: str, text: str) -> Iterator[str]:
        parts = _SEGMENT.findall(text)
        if dots := len(text) - len(text.lstrip(".")):
            base = normpath(join(dirname(path), *[".."] * (dots - 1)))
            yield from (self._at("python", normpath(join(base, p))) for p in (*_heads(parts), ""))
            return
        for head in _heads(parts):
            # `import json` is not the `json.py` inside some package.
            yield self._ending(
                path, head, lambda root: join(root, "__init__.py") not in self._code.files
            )

    def _rust(self, path: str, text: str) -> Iterator[str]:
        parts = _SEGMENT.findall(text) or [""]
        is_root = basename(path) in ("mod.rs", "lib.rs", "main.rs")
        base = dirname(path) if is_root else splitext(path)[0]
        if parts[0] == "crate":
            above, src, _ = f"/{path}".rpartition("/src/")
            base = (above + src).strip("/")
        for part in parts:
            base = dirname(base) if part == "super" else base
        inner = [part for part in parts if part not in ("crate", "self", "super")]
        yield from (self._at("rust", join(base, head)) for head in _heads(inner))
        if inner != parts:
            yield self._at("rust", base)
        for crate in (parts[0], parts[0].replace("_", "-")):
            yield from (self._ending(path, h) for h in _heads([crate, "src", *parts[1:]], 2))

    def _namespace(self, path: str, text: str) -> Iterator[str]:
        family = family_of(path)
        if text.endswith(".php"):
            yield from self._file(path, text)
            return
        parts = _SEGMENT.findall(text)
        # The last part may be a member. One part alone, such as `org`, would fit too much.
        fewest = max(len(parts) - 1, min(len(parts), 2))
        yield from (self._ending(path, head) for head in _heads(parts, fewest))
        # These two map the start of a namespace to any folder.
        if family in ("php", "csharp") and parts[:1] not in (["System"], ["Microsoft"]):
            yield self._ending(path, text) if family == "csharp" else ""
            yield from (self._ending(path, "/".join(parts[n:])) for n in (1, 2) if parts[n:])

    def _at(self, family: str, stem: str) -> str:
        return self._by_last_part.get((family, basename(stem)), {}).get(stem, "")

    def _ending(self, path: str, end: str, is_root: Callable[[str], bool] = lambda _: True) -> str:
        """Return the module nearest to the importer among those whose paths end in `end`."""
        family = family_of(path)
        families = ("java", "kotlin") if family in ("java", "kotlin") else (family,)
        found = [
            target
            for each in families
            for stem, target in self._by_last_part.get((each, basename(end)), {}).items()
            if f"/{stem}".endswith(f"/{end}") and is_root(stem.removesuffix(end))
        ]
        return _nearest(path, found)

    def _declared(self, manifest: str, name: re.Pattern[bytes]) -> Iterator[tuple[str, str]]:
        for path in self._by_file_name.get(manifest, ()):
            if found := name.search(self._code.tree.content(path)):
                yield found[1].decode(errors="replace"), dirname(path)


def _heads(parts: list[str], fewest: int = 1) -> list[str]:
    """Return a path and its parents: `a/b/c`, `a/b` and `a`."""
    return ["/".join(parts[:size]) for size in range(len(parts), max(fewest, 1) - 1, -1)]


def _nearest(path: str, candidates: list[str]) -> str:
    return max(candidates, key=lambda other: len(commonprefix([path, other])), default="")
