"""Applies every finder to a text and replaces what they find."""

import re
from collections.abc import Callable, Iterator, Sequence

from gitmem.errors import LociError
from gitmem.redact import assignments, credentials, shapes
from gitmem.redact.paths import PathReducer
from gitmem.redact.scan import Span, compiled, shadow_of

MARK = "[REDACTED]"

_FINDERS = (shapes.vendor_keys, shapes.private_keys, credentials.find, assignments.find)
_MOST_PASSES = 8


class Redactor:
    """Both methods are idempotent, and linear in time as long as the user's patterns are.

    `patterns` are the regular expressions of `loci.redact`; `roots` are the absolute tops of
    the repository's working trees.
    """

    def __init__(self, patterns: Sequence[str] = (), roots: Sequence[str] = ()) -> None:
        self._patterns = [_user_pattern(pattern) for pattern in patterns]
        self._paths = PathReducer(roots)

    def secrets(self, text: str) -> str:
        """Replace each secret with a mark. The number of lines stays the same."""
        return _settle(text, self._mark_secrets)

    def text(self, text: str) -> str:
        """Replace secrets, then make paths relative to the repository or cut them short."""
        return _settle(text, lambda text: self._paths.reduce(self._mark_secrets(text)))

    def _mark_secrets(self, text: str) -> str:
        spans = list(self._find(text))
        if not spans:
            return text
        # A find that touches an earlier mark swallows it, so that marks never nest.
        spans += (mark.span() for mark in compiled(re.escape(MARK)).finditer(text))
        pieces, done = [], 0
        for start, end in _merged(spans):
            pieces += [text[done:start], compiled(r"[^\r\n]+").sub(MARK, text[start:end])]
            done = end
        return "".join([*pieces, text[done:]])

    def _find(self, text: str) -> Iterator[Span]:
        shadow = shadow_of(text)
        for finder in _FINDERS:
            yield from finder(text, shadow)
        for pattern in self._patterns:
            yield from (found.span() for found in pattern.finditer(text) if found[0])


def _settle(text: str, change: Callable[[str], str]) -> str:
    """Repeat a change until it does nothing: one replacement can bare the edge of another."""
    for _ in range(_MOST_PASSES):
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
