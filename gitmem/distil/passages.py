"""Cutting changed lines into passages, each small enough to have one reason."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from gitmem.model import Symbol, symbol_at
from gitmem.text.file_roles import is_product_code
from gitmem.text.words import terms

_MAX_LINES = 12
_MAX_COMMENT_LINES = 12
_MAX_SYMBOL_LINES = 200
_MAX_LINE_LENGTH = 400

DOCUMENTS = (".md", ".mdx", ".rst", ".txt", ".adoc")
# All code has these, so to share one with a sentence shows nothing.
_KEYWORDS = terms("""
    async await bool boolean class const def elif export false func function import int interface
    nil none null private public return self static str string true undefined var void
""")
_NUMBER = re.compile(r"\d\d+")
_COMMENT = re.compile(r'\s*(?://|#(?![\[!a-z])|/?\*|--\s|<!--|""")')


class Passage(NamedTuple):
    """A paragraph of changed code. Lines count from 1, and `last` is included."""

    path: str
    symbol: str
    first: int
    last: int
    code: tuple[str, ...]
    terms: frozenset[str]
    """Of its code, and of the comment that leads up to it."""
    symbol_terms: frozenset[str]
    """Of its symbol: the name, the comment above it, and all the lines that changed with it."""

    @property
    def is_product_code(self) -> bool:
        # Some languages keep their tests in the same file.
        return is_product_code(self.path) and not self.symbol.lower().startswith("test")


def passages(
    path: str, lines: Sequence[str], changed: Iterable[int], symbol: str, symbol_line: int
) -> list[Passage]:
    """Return the passages of some changed lines of a file, which all belong to one symbol.

    `symbol` is its name, or empty if they are outside any, and `symbol_line` is where it starts.
    """
    numbers = sorted(number for number in changed if 0 < number <= len(lines))
    around = [lines[number - 1] for number in numbers[:_MAX_SYMBOL_LINES]]
    if symbol:
        around += [symbol, *_comment_above(lines, min(symbol_line, len(lines)))]
    symbol_terms = code_terms(around)
    found = []
    # A document explains its own paragraphs. What is asked of it is why it was written.
    is_document = path.endswith(DOCUMENTS)
    for paragraph in _paragraphs(lines, numbers, at_gaps_only=is_document):
        pieces = 1 if is_document else math.ceil(len(paragraph) / _MAX_LINES)
        size = math.ceil(len(paragraph) / pieces)
        for start in range(0, len(paragraph), size):
            first, last = paragraph[start], paragraph[start : start + size][-1]
            code = tuple(lines[first - 1 : last])
            words = code_terms([*_comment_above(lines, first), *code[:_MAX_SYMBOL_LINES]])
            found.append(Passage(path, symbol, first, last, code, words, symbol_terms))
    return found


def passage_at(path: str, lines: Sequence[str], line: int, symbols: Sequence[Symbol]) -> Passage:
    """Return the passage around a line, when it is not known which other lines changed with it."""
    symbol = symbol_at(symbols, line)
    reach = range(max(line - _MAX_LINES // 2, 1), line + _MAX_LINES // 2)
    near = (n for n in reach if not symbol or symbol.lead_line <= n <= symbol.end_line)
    nothing = Passage(path, "", line, line, (), frozenset(), frozenset())
    name, start = (symbol.name, symbol.start_line) if symbol else ("", 0)
    found = passages(path, lines, near, name, start)
    return next((passage for passage in found if passage.first <= line <= passage.last), nothing)


def code_terms(lines: Iterable[str]) -> frozenset[str]:
    """Return the terms of some lines, and their numbers: a value is the same in any language."""
    text = "\n".join(line[:_MAX_LINE_LENGTH] for line in lines)
    return terms(text).union(_NUMBER.findall(text)) - _KEYWORDS


def _paragraphs(lines: Sequence[str], numbers: list[int], *, at_gaps_only: bool) -> list[list[int]]:
    """Split line numbers at gaps, after blank lines, and where a comment begins."""
    found: list[list[int]] = []
    for number in numbers:
        line, before = lines[number - 1], lines[number - 2]
        opens_comment = _COMMENT.match(line) and not _COMMENT.match(before)
        is_break = opens_comment or (line.strip() and not before.strip())
        if not found or number > found[-1][-1] + 1 or (is_break and not at_gaps_only):
            found.append([])
        found[-1].append(number)
    return found


def _comment_above(lines: Sequence[str], line: int) -> Iterator[str]:
    above = lines[max(line - 1 - _MAX_COMMENT_LINES, 0) : max(line - 1, 0)]
    return takewhile(_COMMENT.match, reversed(above))
