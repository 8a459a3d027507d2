"""Applies every finder to a text and replaces what they find."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache

from gitmem.errors import LociError
from gitmem.redact import assignments, credentials, mentions, personal, shapes
from gitmem.redact.paths import PathReducer
from gitmem.redact.scan import Span, compiled, shadow_of

MARK = "[REDACTED]"

_FINDERS = (shapes.vendor_keys, shapes.private_keys, credentials.find, assignments.find)
_MOST_PASSES = 8


class Redactor:
    """The methods are idempotent, and linear in time as long as the user's patterns are.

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

    def for_notes(self, text: str, known: Collection[str] = ()) -> str:
        """Redact text that others will read: as `text` does, and by stricter rules.

        `known` holds values to replace wherever they stand, from `private_values`.
        """

        def redact(text: str) -> str:
            text = self.text(text)
            return _marked(text, [*_find_private(text), *_find_known(text, known)])

        return _settle(text, redact)

    def private_values(self, *texts: str) -> frozenset[str]:
        """Return what the stricter rules find in the texts that a summary is made from.

        A summary can repeat a value without the words that called it a credential.
        """
        return frozenset().union(*map(_private_values, texts))

    def _mark_secrets(self, text: str) -> str:
        return _marked(text, list(self._find(text)))

    def _find(self, text: str) -> Iterator[Span]:
        shadow = shadow_of(text)
        for finder in _FINDERS:
            yield from finder(text, shadow)
        for pattern in self._patterns:
            yield from (found.span() for found in pattern.finditer(text) if found[0])


def _find_private(text: str) -> list[Span]:
    return [*mentions.find(text), *personal.find(text)]


# An exchange is looked at again with each of the next few in its session.
@lru_cache(maxsize=256)
def _private_values(text: str) -> frozenset[str]:
    values = (text[start:end] for start, end in _find_private(text))
    return frozenset(value for value in values if value not in MARK)


def _find_known(text: str, known: Collection[str]) -> Iterator[Span]:
    for value in known:
        if value.lower() in text.lower():
            whole = rf"(?i)(?<![a-z\d]){re.escape(value)}(?![a-z\d])"
            yield from (found.span() for found in re.finditer(whole, text))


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
