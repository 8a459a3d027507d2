"""Regular expressions that are written as lists of phrases, and compiled only when needed."""

import re
from typing import Any, cast


def lazy_pattern(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Return a stand-in for a compiled pattern, which compiles it when a method is first used.

    Compiling all the phrase lists takes as long as a whole query, which needs few of them.
    """
    return cast("re.Pattern[str]", _LazyPattern(pattern, flags))


class _LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self._arguments = pattern, flags

    def __getattr__(self, name: str) -> Any:
        method = getattr(re.compile(*self._arguments), name)
        setattr(self, name, method)  # Later uses find it without coming here.
        return method


def either(alternatives: str) -> str:
    """Return a pattern for any of some alternatives, which a comma and white space separate."""
    return "(?:" + re.sub(r",\s+", "|", alternatives.strip().rstrip(",")) + ")"


def opening(alternatives: str) -> re.Pattern[str]:
    """Return a pattern to match at the start of a sentence, in any case, up to a word's end."""
    return lazy_pattern(either(alternatives) + "(?![a-z])", re.IGNORECASE)


class Phrases:
    """Phrases to look for in lower-case text that begins with a space."""

    def __init__(self, words: str, anywhere: str = "(?!)") -> None:
        """`anywhere` is for scripts that put no space before a word or a particle."""
        # Two patterns, because one that opens with a literal is several times faster.
        self._words = lazy_pattern(rf" {either(words)}\b")
        self._anywhere = lazy_pattern(either(anywhere))

    def occur(self, text: str) -> bool:
        if self._words.search(text):
            return True
        return not text.isascii() and bool(self._anywhere.search(text))
