"""Regular expressions that are written as lists of phrases."""

import re


def either(alternatives: str) -> str:
    """Return a pattern for any of some alternatives, which a comma and white space separate."""
    return "(?:" + re.sub(r",\s+", "|", alternatives.strip().rstrip(",")) + ")"


def opening(alternatives: str) -> re.Pattern[str]:
    """Return a pattern to match at the start of a sentence, in any case, up to a word's end."""
    return re.compile(either(alternatives) + "(?![a-z])", re.IGNORECASE)


class Phrases:
    """Phrases to look for in lower-case text that begins with a space."""

    def __init__(self, words: str, anywhere: str = "(?!)") -> None:
        """`anywhere` is for scripts that put no space before a word or a particle."""
        # Two patterns, because one that opens with a literal is several times faster.
        self._words = re.compile(rf" {either(words)}\b")
        self._anywhere = re.compile(either(anywhere))

    def occur(self, text: str) -> bool:
        if self._words.search(text):
            return True
        return not text.isascii() and bool(self._anywhere.search(text))
