"""Parsing a file and running its language's query."""

import re
import time
from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from tree_sitter import Node, Parser, Query, QueryCursor, Tree
from tree_sitter_language_pack import get_language

from gitmem import limits
from gitmem.git.objects import is_binary
from gitmem.languages.registry import Language, language_for

Captures = dict[str, list[Node]]
"""The nodes that one pattern captured, by capture name."""

# A tree takes some thirty times the memory of its source.
_KEPT_BYTES = 2_000_000
_MINIFIED_LINE_BYTES = 1000
_MIN_ANCHOR_BYTES = 64
_CHUNK_BYTES = 16384
# The largest source that we accept parses in a fraction of this; error recovery may not.
_MAX_CPU_SECONDS = 2

_grammar = cache(get_language)
_latest: dict[str, tuple[bytes, Tree]] = {}
"""The last version parsed of each path, oldest first."""


class Syntax(NamedTuple):
    """A parsed file."""

    language: Language
    content: bytes
    """As `normalised` gives it."""
    root: Node

    def definitions(self) -> list[Captures]:
        cursor = QueryCursor(_query(self.language.grammar, self.language.query))
        if self.language.depth is not None:
            cursor.set_max_start_depth(self.language.depth)
        return [match for _, match in cursor.matches(self.root)]

    def uses(self) -> list[Captures]:
        cursor = QueryCursor(_query(self.language.grammar, self.language.uses))
        return [match for _, match in cursor.matches(self.root)]

    def text(self, node: Node) -> bytes:
        return self.content[node.start_byte : node.end_byte]


def normalised(content: bytes) -> bytes:
    """Return the content without a BOM, and with each line ending in a plain newline."""
    content = content.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")
    return content if content.endswith(b"\n") else content + b"\n"


def _is_source(content: bytes) -> bool:
    """Return whether a file is worth parsing: not binary, huge or minified."""
    return (
        len(content) <= limits.PARSED_FILE_BYTES
        and not is_binary(content)
        and len(content) <= _MINIFIED_LINE_BYTES * (content.count(b"\n") + 5)
    )


def parse(path: str, content: bytes) -> Syntax | None:
    """Parse a file. Return None if it has no grammar, is not source, or takes too long.

    The tree of the last version parsed of the same path is reused where the text is unchanged.
    """
    language = language_for(path)
    if language is None or not _is_source(content):
        return None
    content = normalised(content)
    if language.refuses and re.search(language.refuses.encode(), content, re.MULTILINE):
        return None
    tree = None
    if earlier := _latest.pop(path, None):
        tree = _parse_in_time(language, content, _edited(*earlier, content))
    # Recovery from errors depends on the old tree, and an outline must not.
    if tree is None or tree.root_node.has_error:
        tree = _parse_in_time(language, content)
    if tree is None:
        return None
    if not tree.root_node.has_error:
        _latest[path] = content, tree
        while sum(len(kept) for kept, _ in list(_latest.values())) > _KEPT_BYTES:
            _latest.pop(next(iter(_latest)), None)
    return Syntax(language, content, tree.root_node)


def _parse_in_time(language: Language, content: bytes, old: Tree | None = None) -> Tree | None:
    parser = Parser(_grammar(language.grammar))
    deadline = time.thread_time() + _MAX_CPU_SECONDS

    # The parser reports progress only when it reads through a function.
    def read(offset: int, _: object) -> bytes:
        return content[offset : offset + _CHUNK_BYTES]

    def is_late(offset: int, has_error: bool) -> bool:
        return time.thread_time() > deadline

    try:
        if old is None:
            return parser.parse(read, progress_callback=is_late)
        return parser.parse(read, old, progress_callback=is_late)
    except ValueError:
        return None


def _edited(old: bytes, tree: Tree, new: bytes) -> Tree:
    """Return a copy of the old text's tree, told of the edits that give the new text."""
    tree = tree.copy()
    kept = [(0, 0, 0), *_unchanged(old, new), (len(old), len(new), 0)]
    for (old_at, new_at, size), (old_end, new_end, _) in pairwise(kept):
        start, removed = new_at + size, old[old_at + size : old_end]
        if removed != new[start:new_end]:
            # Earlier edits are in the tree by now, so positions are those of the new text.
            row = new.count(b"\n", 0, start)
            old_row, new_row = row + removed.count(b"\n"), row + new.count(b"\n", start, new_end)
            tree.edit(start, start + len(removed), new_end, (row, 0), (old_row, 0), (new_row, 0))
    return tree


def _unchanged(old: bytes, new: bytes) -> Iterator[tuple[int, int, int]]:
    """Yield the old offset, new offset and size of each paragraph that both texts have."""
    old_at = new_at = 0
    for paragraph in old.split(b"\n\n")[:-1]:
        text = paragraph + b"\n\n"
        if new.startswith(text, new_at):
            found = new_at
        else:
            found = new.find(text, new_at) if len(text) >= _MIN_ANCHOR_BYTES else -1
            # A paragraph that recurs may have been found too far on.
            if found >= 0 and (new[found - 1 : found] != b"\n" or old.count(text) > 1):
                found = -1
        if found >= 0:
            yield old_at, found, len(text)
            new_at = found + len(text)
        old_at += len(text)


@cache
def _query(grammar: str, patterns: str) -> Query:
    return Query(_grammar(grammar), patterns)
