"""Regular expressions written as lists of alternatives, parted by a comma and a space or line."""

import re


def either(alternatives: str) -> str:
    return "(?:" + re.sub(r",\s+", "|", alternatives.strip().rstrip(",")) + ")"


def opening(alternatives: str) -> re.Pattern[str]:
    """To be matched at the start of a sentence, in any case, up to the end of a word."""
    return re.compile(either(alternatives) + "(?![a-z])", re.IGNORECASE)


class Phrases:
    """To be searched for in lower-case text that begins with a space."""

    def __init__(self, english: str, unspaced: str = "(?!)") -> None:
        # Two patterns, because one that opens with a literal is several times faster.
        self._english = re.compile(rf" {either(english)}\b")
        self._unspaced = re.compile(either(unspaced))

    def occur(self, text: str) -> bool:
        if self._english.search(text):
            return True
        return not text.isascii() and bool(self._unspaced.search(text))
