"""The lines with which the briefing asks an agent to end its reply.

Why FILE[:Symbol]: the cause or constraint
Dropped: the approach, and why it was given up
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.text.patterns import lazy_pattern


class WhyLine(NamedTuple):
    path: str
    """As the agent wrote it: it may be only the file's name, or an absolute path."""
    symbol: str
    text: str

    def names_file(self, path: str) -> bool:
        """Return whether it is about a file, given that file's path in the repository."""
        written = "/" + self.path.replace("\\", "/").removeprefix("./")
        return f"/{path}".endswith(written) or written.endswith(f"/{path}")


_LINE = lazy_pattern(
    r"^[ \t>]*(?:[-*•+][ \t]+|\d+[.)][ \t]+)?[*_`]*(?:Why|Dropped)\b.*"
    r"(?:\n[ \t]{2,}(?![*_`]*(?:Why|Dropped)\b)[^\W\d].*)*",  # It may go on in indented lines.
    re.MULTILINE | re.IGNORECASE,
)
_MARKER = lazy_pattern(r"^[\s>]*(?:[-*•+]\s+|\d+[.)]\s+)?")
_MARKUP = lazy_pattern(r"`|\*\*|^[*_]+|(?<=:)[*_]+(?= )|(?<=\w)\*(?=:)")
_LINK = lazy_pattern(r"\[([^\]]*)\]\([^)]*\)")
_WHY = lazy_pattern(
    r"why (?P<path>(?:[A-Z]:(?=[\\/]))?[^:：]+?)(?:(?:::?|#)(?P<symbol>[^\s：]+?))?"
    r"(?: ?: |：| [—–] )\s*(?P<text>\S.*)",
    re.IGNORECASE,
)
_DROPPED = lazy_pattern(r"dropped ?[:：]\s*(\S.*)", re.IGNORECASE)
_CHANGE_ENTRY = lazy_pattern(r"(?m)^\W*(?:Added|Changed|Removed|Renamed|Updated|Kept)[*_]*:")
_GIVES_CAUSE = lazy_pattern(r"[,;:(—–]| - |\b(?:because|since|as|so|due to)\b")
# The briefing's own example, and ways of having nothing to say.
_EMPTY = lazy_pattern(
    r"(?:none|nothing|n/a|the cause or constraint|the approach, and why it was given up)?\W*",
    re.IGNORECASE,
)


def why_lines(reply: str) -> list[WhyLine]:
    """Return a reply's `Why` lines. The caller checks that each names a file that was changed."""
    return [
        WhyLine(line["path"], (line["symbol"] or "").removesuffix("()"), line["text"])
        for line in filter(None, map(_WHY.fullmatch, _plain_lines(reply)))
        if not _EMPTY.fullmatch(line["text"])
    ]


def dropped_lines(reply: str) -> list[str]:
    """Return the text of a reply's `Dropped` lines."""
    lines = filter(None, map(_DROPPED.fullmatch, _plain_lines(reply)))
    texts = [line[1] for line in lines if not _EMPTY.fullmatch(line[1])]
    # Beside "Added:", a bare "Dropped: two columns" is an entry in a list of changes.
    is_change_list = texts and _CHANGE_ENTRY.search(reply)
    return [text for text in texts if not is_change_list or _GIVES_CAUSE.search(text)]


def _plain_lines(reply: str) -> Iterator[str]:
    """Yield the lines that open with either word, without bullets, bold, backticks or links."""
    for line in _LINE.findall(reply):
        line = _LINK.sub(r"\1", _MARKER.sub("", line))
        yield " ".join(_MARKUP.sub("", line).split())
