"""The Redactor, which runs the finders of this package and marks what they find."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from gitmem.errors import LociError
from gitmem.redact import assignments, credentials, mentions, personal, shapes
from gitmem.redact.paths import PathReducer
from gitmem.redact.scan import Span, compiled, lower_ascii

MARK = "[REDACTED]"

_FINDERS = (shapes.vendor_keys, shapes.private_keys, credentials.find, assignments.find)
_MAX_PASSES = 8
_LONGEST_CACHED = 500


class Redactor:
    """Replaces secrets in text, at three levels: `secrets`, `text` and `for_notes`.

    Redacting twice gives the same result as redacting once. The time is linear in the length of
    the text, as long as that of the user's patterns is.

    `patterns` are the regular expressions of `loci.redact`; `roots` are the absolute tops of
    the repository's working trees.
    """

    def __init__(self, patterns: Sequence[str] = (), roots: Sequence[str] = ()) -> None:
        self._patterns = [_user_pattern(pattern) for pattern in patterns]
        self._paths = PathReducer(roots)
        # A text is checked where it is made and again where it is stored, and names recur.
        self._secrets_in_short = lru_cache(maxsize=8192)(self._replace_secrets)

    def secrets(self, text: str) -> str:
        """Replace each secret with a mark. The number of lines stays the same."""
        return _until_stable(text, self._mark_secrets)

    def text(self, text: str) -> str:
        """Replace secrets, then make paths relative to the repository or cut them short."""
        return _until_stable(text, lambda text: self._paths.reduce(self._mark_secrets(text)))

    def for_notes(self, text: str) -> str:
        """Redact text that others will read: as `text` does, and by stricter rules."""
        return _until_stable(text, lambda text: _mark_private(self.text(text)))

    def _mark_secrets(self, text: str) -> str:
        is_short = len(text) <= _LONGEST_CACHED
        return self._secrets_in_short(text) if is_short else self._replace_secrets(text)

    def _replace_secrets(self, text: str) -> str:
        return _marked(text, list(self._find(text)))

    def _find(self, text: str) -> Iterator[Span]:
        lowered = lower_ascii(text)
        for finder in _FINDERS:
            yield from finder(text, lowered)
        for pattern in self._patterns:
            yield from (found.span() for found in pattern.finditer(text) if found[0])


def _mark_private(text: str) -> str:
    found = (*mentions.find(text), *credentials.find_for_notes(text), *personal.find(text))
    return _marked(text, list(found))


def _marked(text: str, spans: list[Span]) -> str:
    """Return the text with a mark in place of each span."""
    if not spans:
        return text
    # A span that touches an earlier mark swallows it, so that marks never nest.
    marks = [mark.span() for mark in compiled(re.escape(MARK)).finditer(text)]
    pieces, done = [], 0
    for start, end in _merged(spans + marks):
        pieces += [text[done:start], compiled(r"[^\r\n]+").sub(MARK, text[start:end])]
        done = end
    return "".join([*pieces, text[done:]])


def _until_stable(text: str, change: Callable[[str], str]) -> str:
    """Repeat a change until it does nothing, since one replacement can expose another secret."""
    for _ in range(_MAX_PASSES):
        before, text = text, change(text)
        if text == before:
            break
    return text


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _user_pattern(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern, re.MULTILINE)
    except (re.error, OverflowError, RecursionError) as error:
        raise LociError(
            f"loci.redact holds a bad regular expression, `{pattern}`: {error}",
            "mend it with `git config --edit`",
        ) from None
