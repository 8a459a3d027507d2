"""Which lines two versions of a file share. Only this module imports pygit2."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import count

_BLANKS = b" \t\r\f\v"


def map_lines(old: bytes, new: bytes) -> dict[int, int]:
    """Map each unchanged line's new number to its old one, ignoring white space."""
    before, after = _without_blanks(old), _without_blanks(new)
    mapping: dict[int, int] = {}
    old_line = new_line = 1
    for new_start, added, removed in [*_hunks(before, after), (after.count(b"\n") + 1, 0, 0)]:
        mapping.update(zip(range(new_line, new_start), count(old_line)))
        old_line += new_start - new_line + removed
        new_line = new_start + added
    return mapping


def range_in(mapping: dict[int, int], old: bytes, first: int, last: int) -> tuple[int, int] | None:
    """Return the old lines that became these new ones; None if they were all inserted."""
    above = max((was for now, was in mapping.items() if now < first), default=0)
    beyond = _without_blanks(old).count(b"\n") + 1
    below = min((was for now, was in mapping.items() if now > last), default=beyond)
    start, end = mapping.get(first, above + 1), mapping.get(last, below - 1)
    return (start, end) if start <= end else None


def _without_blanks(content: bytes) -> bytes:
    if content and not content.endswith(b"\n"):
        content += b"\n"
    return content.removeprefix(BOM_UTF8).translate(None, _BLANKS)


def _hunks(before: bytes, after: bytes) -> Iterator[tuple[int, int, int]]:
    """Yield each difference's first new line, and how many lines it adds and removes."""
    if before == after:
        return
    from pygit2 import Patch
    from pygit2.enums import DiffOption

    flags = DiffOption.FORCE_TEXT | DiffOption.INDENT_HEURISTIC
    for hunk in Patch.create_from(before, after, flag=flags, context_lines=0).hunks:
        # A hunk that adds nothing is numbered by the line above it.
        yield hunk.new_start + (hunk.new_lines == 0), hunk.new_lines, hunk.old_lines
