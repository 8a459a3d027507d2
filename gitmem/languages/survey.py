"""What a file defines, imports and refers to, from one parse."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from gitmem.languages.outline import OutlineBuilder, is_source, normalised
from gitmem.languages.registry import language_for
from gitmem.model import Symbol

if TYPE_CHECKING:
    from tree_sitter import Node

    from gitmem.languages.parsing import Captures

_NAME = re.compile(rb"[A-Za-z_\x80-\xff][\w\x80-\xff]*")
_CODE_SPAN = re.compile(rb"`[^`\n]+`")
_LINK = re.compile(rb"\]\(([^\s()#:]+)[#)\s]")
_LAST_STRING = re.compile(r"""["'`<]([^"'`<>]+)["'`>]\W*$""")
_MEMBER_END = re.compile(r"\s+as\s.*|(?:::)?[{*].*", re.DOTALL)


class Survey(NamedTuple):
    symbols: tuple[Symbol, ...]
    imports: tuple[str, ...]
    """As written, with any member joined on: `from a import b` gives `a.b`."""
    references: dict[str, list[int]]
    """The lines on which code names each name. A definition is no reference to itself."""


def survey(path: str, content: bytes) -> Survey:
    """Return what a file defines, imports and names; nothing if it cannot be parsed."""
    from gitmem.languages.parsing import definitions_under, parse, uses_under

    language = language_for(path)
    content = normalised(content)
    root = parse(language, path, content) if language and is_source(content) else None
    if language is None or root is None:
        return Survey((), (), {})
    definitions, uses = definitions_under(language, root), uses_under(language, root)
    # By their ends, since `Stack::push` defines `push` but refers to `Stack`.
    defined = {
        match["name"][0].end_byte
        for match in definitions
        if any(capture.startswith("definition.") for capture in match)
    }
    rows: defaultdict[bytes, set[int]] = defaultdict(set)
    imports: list[str] = []
    for match in uses:
        if "reference" in match:
            node = match["reference"][0]
            if node.end_byte not in defined:
                rows[content[node.start_byte : node.end_byte]].add(node.start_point[0] + 1)
        elif "import" in match:
            imports.append(_imported(match, content))
        else:
            for name, row in _names_in_text(match, content):
                rows[name].add(row + 1)
            for node in match.get("prose", ()):
                imports += map(_decoded, _LINK.findall(content, node.start_byte, node.end_byte))
    references = {_decoded(name): sorted(lines) for name, lines in rows.items() if name}
    symbols = OutlineBuilder(content, definitions).symbols()
    return Survey(symbols, tuple(dict.fromkeys(imports)), references)


def _imported(match: "Captures", content: bytes) -> str:
    module = _text(match["import"][0], content)
    if quoted := _LAST_STRING.search(module):
        return quoted[1]
    if "member" not in match:
        return _MEMBER_END.sub("", module)
    member = _MEMBER_END.sub("", _text(match["member"][0], content))
    return module + member if module.endswith(".") else f"{module}.{member}"


def _names_in_text(match: "Captures", content: bytes) -> Iterator[tuple[bytes, int]]:
    """Yield each name, with its row, in a macro's body, a list of names or prose's code spans."""
    for capture in match.keys() & {"words", "names", "prose"}:
        node = match[capture][0]
        text = content[node.start_byte : node.end_byte]
        for row, line in enumerate(text.split(b"\n"), node.start_point[0]):
            code = b" ".join(_CODE_SPAN.findall(line)) if capture == "prose" else line
            names = code.split() if capture == "names" else _NAME.findall(code)
            yield from ((name, row) for name in names)


def _text(node: "Node", content: bytes) -> str:
    return _decoded(content[node.start_byte : node.end_byte])


def _decoded(text: bytes) -> str:
    return text.decode(errors="replace")
