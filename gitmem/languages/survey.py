"""What a file defines, imports and refers to, from one parse."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.languages.outline import OutlineBuilder
from gitmem.languages.parsing import Captures, Syntax, normalised, parse
from gitmem.model import Symbol

_NAME = re.compile(rb"[A-Za-z_\x80-\xff][\w\x80-\xff]*")
_CODE_SPAN = re.compile(rb"`[^`\n]+`")
_LINK = re.compile(rb"\]\(([^\s()#:]+)[#)\s]")
_LAST_STRING = re.compile(r"""["'`<]([^"'`<>]+)["'`>]\W*$""")
_MEMBER_END = re.compile(r"\s+as\s.*|(?:::)?[{*].*", re.DOTALL)


class Survey(NamedTuple):
    content: bytes
    """Without a BOM, and with each line ending in a plain newline."""
    symbols: tuple[Symbol, ...]
    imports: tuple[str, ...]
    """As written, with any member joined on: `from a import b` gives `a.b`."""
    references: dict[str, list[int]]
    """The lines on which code names each name. A definition is no reference to itself."""


def survey(path: str, content: bytes) -> Survey:
    """Return what a file defines, imports and names; nothing if it cannot be parsed."""
    content = content and normalised(content)
    syntax = parse(path, content)
    if syntax is None:
        return Survey(content, (), (), {})
    definitions = syntax.definitions()
    # By their ends, since `Stack::push` defines `push` but refers to `Stack`.
    defined = {
        match["name"][0].end_byte
        for match in definitions
        if any(capture.startswith("definition.") for capture in match)
    }
    rows: defaultdict[bytes, set[int]] = defaultdict(set)
    imports: list[str] = []
    for match in syntax.uses():
        if "reference" in match:
            node = match["reference"][0]
            if node.end_byte not in defined:
                rows[syntax.text(node)].add(node.start_point[0] + 1)
        elif "import" in match:
            imports.append(_imported(match, syntax))
        else:
            for name, row in _names_in_text(match, syntax):
                rows[name].add(row + 1)
            for node in match.get("prose", ()):
                imports += map(_decoded, _LINK.findall(syntax.text(node)))
    references = {_decoded(name): sorted(lines) for name, lines in rows.items() if name}
    symbols = OutlineBuilder(content, definitions).symbols()
    return Survey(content, symbols, tuple(dict.fromkeys(imports)), references)


def _imported(match: Captures, syntax: Syntax) -> str:
    module = _decoded(syntax.text(match["import"][0]))
    if quoted := _LAST_STRING.search(module):
        return quoted[1]
    if "member" not in match:
        return _MEMBER_END.sub("", module)
    member = _MEMBER_END.sub("", _decoded(syntax.text(match["member"][0])))
    return module + member if module.endswith(".") else f"{module}.{member}"


def _names_in_text(match: Captures, syntax: Syntax) -> Iterator[tuple[bytes, int]]:
    """Yield each name, with its row, in a macro's body, a list of names or prose's code spans."""
    for capture in match.keys() & {"words", "names", "prose"}:
        node = match[capture][0]
        for row, line in enumerate(syntax.text(node).split(b"\n"), node.start_point[0]):
            code = b" ".join(_CODE_SPAN.findall(line)) if capture == "prose" else line
            names = code.split() if capture == "names" else _NAME.findall(code)
            yield from ((name, row) for name in names)


def _decoded(text: bytes) -> str:
    return text.decode(errors="replace")
