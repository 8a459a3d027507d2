"""Finding untouched code in the previous version of its file, without parsing or diffing.

Most commits to a file leave a given symbol alone, so this decides what a history costs.
"""

import re

from msgspec.structs import replace

from gitmem.model import Symbol

_NEXT_LINE = re.compile(rb"\s*[^\n]*\n?")


def untouched(symbol: Symbol, new: bytes, old: bytes) -> Symbol | None:
    """The symbol at its old lines, if its text and surroundings are the same; None if unsure."""
    if symbol.kind == "section":  # The headings that hold it do not show in its indentation.
        return None
    lines = new.split(b"\n", symbol.end_line)
    if len(lines) <= symbol.end_line:
        return None
    # The line above might become its decorator, and the next one its last statement.
    above = max(symbol.lead_line - 2, 0)
    below = _NEXT_LINE.match(lines[-1])
    assert below
    text = b"\n" * bool(above) + b"\n".join([*lines[above:-1], below[0]])
    at = old.find(text)
    if at < 0 or old.count(text) > 1 or new.count(text) > 1:
        return None
    if (at and not above) or (new.endswith(text) and not old.endswith(text)):
        return None
    shift = old.count(b"\n", 0, at) + bool(above) - above
    start = symbol.start_line
    if _holders(lines, start) != _holders(old.split(b"\n", start + shift), start + shift):
        return None
    return replace(
        symbol,
        start_line=start + shift,
        end_line=symbol.end_line + shift,
        lead_line=symbol.lead_line + shift,
    )


def _holders(lines: list[bytes], number: int) -> list[bytes]:
    """The lines that hold this one, going by indentation."""
    holders = []
    indent = len(lines[number - 1]) - len(lines[number - 1].lstrip())
    for line in reversed(lines[: number - 1]):
        if not indent:
            break
        code = line.lstrip()
        if len(line) - len(code) < indent and code:
            holders.append(line)
            # A brace, a comment or a label such as `public:` does not name the container.
            if code[:1].isalpha() and b" " in code.rstrip():
                indent = len(line) - len(code)
    return holders
