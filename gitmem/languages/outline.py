"""The symbols that a file defines, and the shape of their syntax trees."""

import re
from itertools import accumulate
from typing import NamedTuple

from tree_sitter import Node

from gitmem.fingerprint import code_hash, squeeze
from gitmem.languages.parsing import Captures, parse
from gitmem.model import Symbol

_MAX_SIGNATURE = 400
_TYPE_ARGUMENTS = re.compile(r"(?<=\w)(?<!operator)(<.*?>+|\[.*?\]+)")

_CALLS = ("call", "call_expression", "invocation", "invocation_expression")
_STRINGS = ("string", "string_literal")
_IS_CODE = bytes(len(squeeze(bytes([byte]))) for byte in range(256))


class _Definition(NamedTuple):
    """One definition that the query matched. Rows count from 0."""

    start_byte: int
    end_byte: int
    first_row: int
    last_row: int
    name: str
    kind: str
    """Empty for a container that only lends its name, such as Rust's `impl`."""
    signature: str


def outline(path: str, content: bytes) -> tuple[Symbol, ...]:
    """Return a file's symbols in source order; none if it has no grammar or is not source."""
    syntax = parse(path, content)
    return OutlineBuilder(syntax.content, syntax.definitions()).symbols() if syntax else ()


class OutlineBuilder:
    def __init__(self, content: bytes, matches: list[Captures]) -> None:
        self.content = content
        self.lines = content.split(b"\n")
        self.matches = matches
        self.wrappers = {m["wrapped"][0].id: m["wrapper"][0] for m in matches if "wrapper" in m}
        self.comments = self._whole_line_nodes("comment")
        self.attributes = self._whole_line_nodes("attribute")

    def symbols(self) -> tuple[Symbol, ...]:
        symbols = []
        containers: list[_Definition] = []
        for found in sorted(self._definitions(), key=lambda d: (d.start_byte, -d.end_byte)):
            while containers and not _contains(containers[-1], found):
                containers.pop()
            if containers:
                found = found._replace(name=f"{containers[-1].name}.{found.name}")
                if found.kind == "function" and containers[-1].kind in ("", "class", "type"):
                    found = found._replace(kind="method")
            containers.append(found)
            if found.kind:
                symbols.append(self._symbol(found))
        return tuple(symbols)

    def _symbol(self, found: _Definition) -> Symbol:
        first = lead = found.first_row
        while (above := self.attributes.get(lead - 1, self.comments.get(lead - 1))) is not None:
            if lead - 1 in self.attributes:
                first = above
            lead = above
        return Symbol(
            name=found.name,
            kind=found.kind,
            start_line=first + 1,
            end_line=found.last_row + 1,
            lead_line=lead + 1,
            signature=found.signature,
            fingerprint=code_hash(b"\n".join(self.lines[first : found.last_row + 1])),
        )

    def _definitions(self) -> list[_Definition]:
        by_name: dict[int, _Definition] = {}
        for match in self.matches:
            for capture, (node, *_) in match.items():
                role, _dot, kind = capture.partition(".")
                if role in ("definition", "container") and (found := self._read(match, node, kind)):
                    # Where patterns overlap, as for `const f = () => 1`, the variable gives way.
                    key = match.get("name", [node])[0].start_byte
                    if key not in by_name or by_name[key].kind == "variable":
                        by_name[key] = found
        return [*by_name.values(), *self._sections()]

    def _read(self, match: Captures, node: Node, kind: str) -> _Definition | None:
        parts = map(self._text, [*match.get("scope", ()), *match["name"]])
        # In a CSS selector, dots and brackets are the name itself.
        name = ".".join(parts if kind == "rule" else map(_plain_name, parts))
        if not name:
            return None
        named = match["name"][0]
        begin = max(node.start_byte, named.start_byte - named.start_point[1])
        body = match["body"][0] if "body" in match else node.child_by_field_name("body")
        end = body.start_byte if body else min(node.end_byte, self.content.find(b"\n", begin))
        signature = _one_line(self.content[begin:end]).rstrip(" {:;")
        while node.id in self.wrappers:
            node = self.wrappers[node.id]
        rows = node.start_point[0], self._last_row(node.start_point[0], _end_row(node))
        return _Definition(node.start_byte, node.end_byte, *rows, name, kind, signature)

    def _sections(self) -> list[_Definition]:
        """Return a section for each heading, up to the next heading of its level or higher."""
        headings = sorted(
            (node.start_byte, node.start_point[0], int(capture[-1]), self._text(match["name"][0]))
            for match in self.matches
            for capture, (node, *_) in match.items()
            if capture.startswith("heading.")
        )
        sections = []
        ends = [(len(self.content), len(self.lines))] * 7
        for start, row, level, title in reversed(headings):
            end, next_row = ends[level]
            last = self._last_row(row, next_row - 1)
            sections.append(_Definition(start, end, row, last, title, "section", title))
            ends[level:] = [(start, row)] * (len(ends) - level)
        return sections

    def _last_row(self, first: int, last: int) -> int:
        while last > first and not self.lines[last].strip():
            last -= 1
        return last

    def _whole_line_nodes(self, capture: str) -> dict[int, int]:
        """Map last row to first row, for the captured nodes that share no line with code."""
        rows = {}
        for match in self.matches:
            for node in match.get(capture, ()):
                row, column = node.start_point
                last, end = node.end_point
                after = self.lines[last][end:].strip() if end else b""
                if not self.lines[row][:column].strip() and after[:2] in (b"", b"//"):
                    rows[_end_row(node)] = row
        return rows

    def _text(self, node: Node) -> str:
        return _one_line(self.content[node.start_byte : node.end_byte])


def _contains(outer: _Definition, inner: _Definition) -> bool:
    """Return whether one definition is inside another. In `var a, b`, neither is."""
    return inner.end_byte <= outer.end_byte and outer[:2] != inner[:2]


def _end_row(node: Node) -> int:
    row, column = node.end_point
    return row if column or row == node.start_point[0] else row - 1


def _one_line(code: bytes) -> str:
    return " ".join(code.decode(errors="replace").split())[:_MAX_SIGNATURE]


def _plain_name(text: str) -> str:
    """Strip type syntax from a name: `*Stack[T]` is `Stack`, `Stack<T>::push` is `Stack.push`."""
    text = _TYPE_ARGUMENTS.sub("", text).replace("::", ".").replace(".prototype.", ".")
    return text.strip("\"'`").lstrip("*&. ") or text


def structure(path: str, content: bytes, symbol: Symbol) -> set[tuple[int, int, bytes]]:
    """Return how a symbol's code is grouped, which groups are calls, and its strings.

    A fingerprint ignores white space and parentheses, so `(a + b) * c` has that of `a + b * c`.
    This tells them apart. It is empty where there is no grammar, or a syntax error.
    """
    syntax = parse(path, content) if symbol.kind != "section" else None
    if syntax is None:
        return set()
    content = syntax.content
    offsets = [0, *accumulate(len(line) + 1 for line in content.split(b"\n"))]
    start, end = offsets[symbol.start_line - 1], offsets[min(symbol.end_line, len(offsets) - 1)]
    position = [0, *accumulate(content[start:end].translate(_IS_CODE))]
    groups = set()
    waiting = [syntax.root]
    while waiting:
        node = waiting.pop()
        if node.is_error and start <= node.start_byte:
            return set()
        waiting += (c for c in node.named_children if c.start_byte < end and c.end_byte > start)
        if start <= node.start_byte and node.end_byte <= end:
            span = position[node.start_byte - start], position[node.end_byte - start]
            text = syntax.text(node)
            # Formatters re-indent docstrings and other strings of several lines.
            if node.type.endswith(_STRINGS) and b"\n" not in text and b'"""' not in text:
                groups.add((*span, text.translate(None, b"\"'`")))
            elif span[0] < span[1]:
                groups.add((*span, b"call" if node.type.endswith(_CALLS) else b""))
    return groups
