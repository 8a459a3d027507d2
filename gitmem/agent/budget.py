"""Counting tokens, and filling a pack's text line by line until its budget is spent."""

import re

from gitmem.tell import render
from gitmem.text.topic import distinct_words

_TOKEN = re.compile(
    r"""
      (?<=\d)[A-Za-z] | [A-Za-z](?=[A-Za-z]{0,3}\d)  # Ids and hashes fall apart into characters.
    | [A-Z]?[a-z]{1,4} | [A-Z]{1,2}
    | [ ](?![!-/:-~])                                # A space is free before a word or a sign.
    | [\0-\x1f!-\x7f]
    """,
    re.VERBOSE,
)

_REPEATED_SHARE = 0.85
_DENIALS = ("no", "not", "never", "t")


def count_tokens(text: str) -> int:
    """Estimate a text's tokens, erring on the high side for any model and any script.

    Beyond ASCII each byte counts, which no byte-level tokenizer can exceed.
    """
    beyond_ascii = len(text.encode(errors="replace")) - len(text.encode("ascii", "ignore"))
    return len(_TOKEN.findall(text)) + beyond_ascii


class BudgetedText:
    """Lines under headings, within a budget. Until a line fits there is no text, not even tags."""

    def __init__(self, budget: int, headings: tuple[str, ...]) -> None:
        self._sections: dict[str, list[str]] = {heading: [] for heading in headings}
        self.room = budget - _cost(render.block([]))

    def add(self, heading: str, line: str, *, spare: int = 0) -> bool:
        """Add a line, or return False if that would leave fewer than `spare` tokens."""
        section = self._sections[heading]
        cost = _cost(line) + (_cost(heading) if heading and not section else 0)
        if cost > self.room - spare:
            return False
        section.append(line)
        self.room -= cost
        return True

    def text(self) -> str:
        lines = [
            line
            for heading, section in self._sections.items()
            for line in (heading, *section)
            if section and line
        ]
        return render.block(lines) if lines else ""


class Repeats:
    """Recognises a text that says what an earlier one did."""

    def __init__(self) -> None:
        self._said: list[set[str]] = []

    def has(self, text: str) -> bool:
        words = distinct_words(text)
        return any(
            len(words & said) >= _REPEATED_SHARE * len(words | said)
            # "Wait 30 seconds" and "Wait 60 seconds" disagree, however much else they share.
            and not any(word[-1].isdigit() or word in _DENIALS for word in words ^ said)
            for said in self._said
        )

    def add(self, text: str) -> None:
        self._said.append(distinct_words(text))


def printed_tokens(text: str) -> int:
    return _cost(text) if text else 0


def _cost(line: str) -> int:
    return count_tokens(f"{line}\n")
