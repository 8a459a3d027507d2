"""The symbols that a file defines."""

import re
from typing import TYPE_CHECKING, NamedTuple

from gitmem.fingerprint import code_print
from gitmem.languages.registry import language_for
from gitmem.model import Symbol

if TYPE_CHECKING:
    from tree_sitter import Node

    from gitmem.languages.parsing import Match

MAX_BYTES = 1_000_000
_MINIFIED_LINE_BYTES = 1000
_MAX_SIGNATURE = 400
_BOM = b"\xef\xbb\xbf"
_TYPE_ARGUMENTS = re.compile(r"(?<=\w)(?<!operator)(<.*?>+|\[.*?\]+)")


class _Definition(NamedTuple):
    """A match of the query. Rows count from 0."""

    start_byte: int
    end_byte: int
    first_row: int
    last_row: int
    name: str
    kind: str
    """Empty for a container that only lends its name, such as Rust's `impl`."""
    signature: str


def is_source(content: bytes) -> bool:
    """False for what is binary, huge or minified."""
    return (
        len(content) <= MAX_BYTES
        and b"\0" not in content[:8000]
        and len(content) <= _MINIFIED_LINE_BYTES * (content.count(b"\n") + 5)
    )


def normalised(content: bytes) -> bytes:
    """The same lines without a BOM, each ending in a plain newline."""
    content = content.removeprefix(_BOM).replace(b"\r\n", b"\n")
    return content if content.endswith(b"\n") else content + b"\n"


def outline(path: str, content: bytes) -> tuple[Symbol, ...]:
    """The file's symbols in source order; none if it has no grammar or is not source."""
    language = language_for(path)
    if language is None or not is_source(content):
        return ()
    from gitmem.languages.parsing import matches

    content = normalised(content)
    return symbols_among(matches(language, path, content), content)


def symbols_among(matches: "list[Match]", content: bytes) -> tuple[Symbol, ...]:
    return _File(content, matches).symbols()


class _File:
    def __init__(self, content: bytes, matches: "list[Match]") -> None:
        self.content = content
        self.lines = content.split(b"\n")
        self.matches = matches
        self.wrappers = {m["wrapped"][0].id: m["wrapper"][0] for m in matches if "wrapper" in m}
        self.comments = self._line_starters("comment")
        self.attributes = self._line_starters("attribute")

    def symbols(self) -> tuple[Symbol, ...]:
        symbols = []
        holders: list[_Definition] = []
        for found in sorted(self._definitions(), key=lambda d: (d.start_byte, -d.end_byte)):
            while holders and not _holds(holders[-1], found):
                holders.pop()
            if holders:
                found = found._replace(name=f"{holders[-1].name}.{found.name}")
                if found.kind == "function" and holders[-1].kind in ("", "class", "type"):
                    found = found._replace(kind="method")
            holders.append(found)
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
            fingerprint=code_print(b"\n".join(self.lines[first : found.last_row + 1])),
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

    def _read(self, match: "Match", node: "Node", kind: str) -> _Definition | None:
        parts = [*match.get("scope", ()), *match["name"]]
        name = ".".join(_plain_name(self._text(part)) for part in parts)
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
        """A heading's section runs up to the next heading that is at least as high."""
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

    def _line_starters(self, capture: str) -> dict[int, int]:
        """The first row by the last, for the captured nodes that have their lines to themselves."""
        rows = {}
        for match in self.matches:
            for node in match.get(capture, ()):
                row, column = node.start_point
                last, end = node.end_point
                after = self.lines[last][end:].strip() if end else b""
                if not self.lines[row][:column].strip() and after[:2] in (b"", b"//"):
                    rows[_end_row(node)] = row
        return rows

    def _text(self, node: "Node") -> str:
        return _one_line(self.content[node.start_byte : node.end_byte])


def _holds(outer: _Definition, inner: _Definition) -> bool:
    """Names that share one declaration, as in `var a, b`, do not hold each other."""
    return inner.end_byte <= outer.end_byte and outer[:2] != inner[:2]


def _end_row(node: "Node") -> int:
    row, column = node.end_point
    return row if column or row == node.start_point[0] else row - 1


def _one_line(code: bytes) -> str:
    return " ".join(code.decode(errors="replace").split())[:_MAX_SIGNATURE]


def _plain_name(text: str) -> str:
    """`*Stack[T]` is `Stack`, and `Stack<T>::push` is `Stack.push`."""
    text = _TYPE_ARGUMENTS.sub("", text).replace("::", ".").replace(".prototype.", ".")
    return text.strip("\"'`").lstrip("*&. ") or text
