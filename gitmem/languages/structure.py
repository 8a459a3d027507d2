"""Telling a change of layout from a change of meaning that fingerprints cannot see.

A fingerprint ignores white space and parentheses, so `(a + b) * c` has that of `a + b * c`, and
a Python statement keeps it on leaving its block. The syntax tree knows better.
"""

from itertools import accumulate

from gitmem.fingerprint import squeeze
from gitmem.languages.outline import normalised
from gitmem.languages.registry import language_for
from gitmem.model import Symbol

_CALLS = ("call", "call_expression", "invocation", "invocation_expression")
_STRINGS = ("string", "string_literal")
_IS_CODE = bytes(len(squeeze(bytes([byte]))) for byte in range(256))


def structure(path: str, content: bytes, symbol: Symbol) -> set[tuple[int, int, bytes]]:
    """Return how a symbol's code is grouped, which groups are calls, and its strings.

    The result is empty where the file has no grammar, or the symbol has a syntax error.
    """
    language = language_for(path)
    if language is None or symbol.kind in ("section", "lines"):
        return set()
    from gitmem.languages.parsing import parse

    content = normalised(content)
    offsets = [0, *accumulate(len(line) + 1 for line in content.split(b"\n"))]
    start, end = offsets[symbol.start_line - 1], offsets[min(symbol.end_line, len(offsets) - 1)]
    position = [0, *accumulate(content[start:end].translate(_IS_CODE))]
    groups = set()
    root = parse(language, path, content)
    waiting = [root] if root else []
    while waiting:
        node = waiting.pop()
        if node.is_error and start <= node.start_byte:
            return set()
        waiting += (c for c in node.named_children if c.start_byte < end and c.end_byte > start)
        if start <= node.start_byte and node.end_byte <= end:
            span = position[node.start_byte - start], position[node.end_byte - start]
            text = content[node.start_byte : node.end_byte]
            # Formatters re-indent docstrings and other strings of several lines.
            if node.type.endswith(_STRINGS) and b"\n" not in text and b'"""' not in text:
                groups.add((*span, text.translate(None, b"\"'`")))
            elif span[0] < span[1]:
                groups.add((*span, b"call" if node.type.endswith(_CALLS) else b""))
    return groups
