"""Adding to and removing from a JSON document, leaving every other character as it is."""

import json
import re
from typing import Any, NamedTuple, NoReturn

Place = tuple[str | int, ...]
"""The keys and positions that lead to a value."""

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|//[^\r\n]*|/\*.*?\*/', re.DOTALL)
_SEPARATORS = re.compile(r"[\s,:]*")
_INDENTED = re.compile(r'[\r\n]([ \t]+)"')
_MARGIN = re.compile(r"[ \t]*")


class _Span(NamedTuple):
    key: str | int
    start: int
    """The offset of its key, or of its value if it has no key."""
    value: int
    end: int


class JsonText:
    """A JSON document that is edited as text. Text that is not JSON raises ValueError."""

    def __init__(self, text: str, *, allows_comments: bool = False) -> None:
        self._allows_comments = allows_comments
        self._load(text)

    def value_at(self, place: Place) -> Any:
        value = self.value
        for key in place:
            value = value[key]
        return value

    def text_at(self, place: Place) -> str:
        span = _find(self._bare, place)
        return self.text[span.value : span.end]

    def replace(self, place: Place, text: str) -> None:
        span = _find(self._bare, place)
        self._load(self.text[: span.value] + text + self.text[span.end :])

    def append(self, place: Place, value: Any, key: str | None = None) -> None:
        """Add to the end of an array, or with a key to an object, in the document's own layout."""
        parent = _find(self._bare, place)
        last = next(reversed(_children(self._bare, parent)), None)
        newline = newline_of(self.text)
        indented = _INDENTED.search(self._bare)
        is_one_line = newline not in self.text_at(()) and bool(self.value)
        step = None if is_one_line else indented[1] if indented else "  "
        rendered = (f"{json.dumps(key)}: " if key else "") + json.dumps(value, indent=step)
        outer = newline + self._margin(parent.start)
        inner = outer + (step or "")
        if last and newline in self.text[parent.value : last.start]:
            inner = newline + self._margin(last.start)
        rendered = rendered.replace("\n", inner)
        if last:
            at, added = last.end, f",{' ' if is_one_line else inner}{rendered}"
        else:
            is_open = newline in self.text_at(place)
            at = parent.value + 1
            added = rendered if is_one_line else inner + rendered + ("" if is_open else outer)
        self._load(self.text[:at] + added + self.text[at:])

    def remove(self, place: Place) -> None:
        """Remove a value. This undoes `append`, except for white space in an emptied container."""
        span, parent = _find(self._bare, place), _find(self._bare, place[:-1])
        start = len(self.text[: span.start].rstrip())
        before, after = self.text[:start], self.text[span.end :]
        if self._bare[start - 1] == " ":
            before = self.text[: span.start]  # A comment precedes, and needs its line end.
        if (comma := self._bare.find(",", span.end, parent.end)) >= 0:
            after = self.text[span.end : comma] + self.text[comma + 1 :]
        elif (comma := self._bare.rfind(",", parent.value, span.start)) >= 0:
            before = before[:comma] + before[comma + 1 :]
        self._load(before + after)

    def _load(self, text: str) -> None:
        # A byte order mark stays in the text, so that the file is written back as it was.
        bare = text.replace("\ufeff", " ")
        if self._allows_comments:
            bare = _STRING_OR_COMMENT.sub(_without_comment, bare)
        self.value: Any = json.loads(bare, parse_constant=_refuse)
        self.text = text
        self._bare = bare
        """The text with spaces for whatever is not JSON, so that offsets agree."""

    def _margin(self, offset: int) -> str:
        """Return the indentation of the line at an offset."""
        line = max(self.text.rfind(end, 0, offset) for end in "\r\n") + 1
        return self.text[line : _past(_MARGIN, self.text, line)]


def offset_of(text: str, place: Place) -> int:
    """Return where a value begins in a text that is valid JSON."""
    return _find(text, place).value


def _find(text: str, place: Place) -> _Span:
    start = len(text) - len(text.lstrip())
    span = _Span("", start, start, len(text.rstrip()))
    for key in place:
        # Of two equal keys the last counts, as it does for the agents.
        span = {child.key: child for child in _children(text, span)}[key]
    return span


def _children(text: str, parent: _Span) -> list[_Span]:
    read = json.JSONDecoder().raw_decode
    children: list[_Span] = []
    end = parent.value + 1
    while (start := _past(_SEPARATORS, text, end)) < parent.end - 1:
        key, value = len(children), start
        if text[parent.value] == "{":
            key, end = read(text, start)
            value = _past(_SEPARATORS, text, end)
        _, end = read(text, value)
        children.append(_Span(key, start, value, end))
    return children


def _past(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start


def newline_of(text: str) -> str:
    """Return the first line end in a text, or a line feed if it has none."""
    found = re.search(r"\r\n?|\n", text)
    return found[0] if found else "\n"


def _without_comment(found: re.Match[str]) -> str:
    return found[0] if found[0].startswith('"') else re.sub(r"[^\r\n]", " ", found[0])


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is no JSON value")
