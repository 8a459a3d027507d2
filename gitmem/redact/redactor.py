"""The Redactor, which runs the finders of this package and marks what they find."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import asdict

from gitmem.errors import LociError
from gitmem.model import Exchange, valid_utf8
from gitmem.redact import assignments, credentials, mentions, personal, shapes
from gitmem.redact.paths import PathReducer
from gitmem.redact.scan import Span, compiled, lower_ascii, lower_case, offsets

MARK = "[REDACTED]"

_FINDERS = (shapes.vendor_keys, shapes.private_keys, credentials.find, assignments.find)
_MAX_PASSES = 8
_LONGEST_CACHED = 500
# A shorter value, such as the password `root`, is too often a word of its own.
_SHORTEST_REPEATED = 6
# The fields of an exchange that hold no talk. Code is left as it is, since lines are matched by it.
_NOT_TALK = {"id", "harness", "session", "cwd", "branch", "edits", "snippets", "commit", "speaker"}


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
        text = valid_utf8(text)  # The journal cannot hold a lone surrogate.
        return _until_stable(text, lambda text: self._paths.reduce(self._mark_secrets(text)))

    def for_notes(self, text: str, known: Collection[str] = ()) -> str:
        """Redact text that others will read: as `text` does, and by stricter rules.

        `known` holds values to replace wherever they stand, from `private_values`.
        """

        def mark(text: str) -> str:
            text = self.text(text)
            return _marked(text, [*_find_private(text), *_find_known(text, known)])

        return _until_stable(text, mark)

    def private_values(self, *texts: str) -> frozenset[str]:
        """Return what the stricter rules find in the texts that a summary is made from.

        A summary can repeat a value without the words that called it a credential.
        """
        values = (text[start:end] for text in texts for start, end in _find_private(text))
        return frozenset(v for v in values if len(v) >= _SHORTEST_REPEATED and v not in MARK)

    def private_values_of(self, *exchanges: Exchange) -> frozenset[str]:
        """Return the `private_values` of all that was said in some exchanges of one session."""
        turns = pairwise(sorted(exchanges, key=lambda exchange: exchange.started_at))
        answers = (mentions.answered(a.replies[-1], b.prompt) for a, b in turns if a.replies)
        return self.private_values(*_talk(exchanges)).union(filter(None, answers))

    def _mark_secrets(self, text: str) -> str:
        is_short = len(text) <= _LONGEST_CACHED
        return self._secrets_in_short(text) if is_short else self._replace_secrets(text)

    def _replace_secrets(self, text: str) -> str:
        lowered = lower_ascii(text)
        spans = [span for finder in _FINDERS for span in finder(text, lowered)]
        matches = (found for pattern in self._patterns for found in pattern.finditer(text))
        return _marked(text, spans + [found.span() for found in matches if found[0]])


def _talk(value: object) -> Iterator[str]:
    """Yield each text that the user or the agent said in an exchange, or in a part of one."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, tuple):
        for item in value:
            yield from _talk(item)
    elif isinstance(value, Struct):
        yield from _talk(tuple(v for name, v in asdict(value).items() if name not in _NOT_TALK))


# A text is searched once for its values, and again when it is redacted.
@lru_cache(maxsize=256)
def _find_private(text: str) -> tuple[Span, ...]:
    return (*mentions.find(text), *credentials.find_for_notes(text), *personal.find(text))


def _find_known(text: str, known: Collection[str]) -> Iterator[Span]:
    """Yield the places where a known value stands as a whole word, in any case."""
    lowered = lower_case(text) if known else ""
    inside_word = compiled(r"(?<=[a-z\d])[a-z\d]")
    for value in map(lower_case, known):
        for start in offsets(lowered, value):
            end = start + len(value)
            if not (inside_word.match(lowered, start) or inside_word.match(lowered, end)):
                yield start, end


def _marked(text: str, spans: list[Span]) -> str:
    """Return the text with a mark in place of each span."""
    if not spans:
        return text
    # A span that touches an earlier mark swallows it, so that marks never nest.
    marks = [mark.span() for mark in compiled(re.escape(MARK)).finditer(text)]
    merged: list[Span] = []
    for start, end in sorted(spans + marks):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    pieces, done = [], 0
    for start, end in merged:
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


def _user_pattern(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern, re.MULTILINE)
    except (re.error, OverflowError, RecursionError) as error:
        raise LociError(
            f"loci.redact holds a bad regular expression, `{pattern}`: {error}",
            "mend it with `git config --edit`",
        ) from None
