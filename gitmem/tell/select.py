"""Choosing what to tell: dropping repeats, and filling a budget."""

import re
from collections.abc import Callable, Iterable, Iterator
from math import inf
from typing import NamedTuple

from gitmem.tell.item import Item
from gitmem.text.patterns import lazy_pattern
from gitmem.text.words import share, terms, width

_TOKEN = lazy_pattern(
    r"""(?x)
      (?<=\d)[A-Za-z] | [A-Za-z](?=[A-Za-z]{0,3}\d)  # Ids and hashes fall apart into characters.
    | [A-Z]?[a-z]{1,4} | [A-Z]{1,2}
    | [ ](?![!-/:-~])                                # A space is free before a word or a sign.
    | [\0-\x1f!-\x7f]
    """
)
_NUMBER_OR_DENIAL = r"\d+|\b(?:no|not|never)\b|n't"


def count_tokens(text: str) -> int:
    """Estimate a text's tokens, erring on the high side for any model and any script.

    Beyond ASCII each byte counts, which no byte-level tokenizer can exceed.
    """
    beyond_ascii = len(text.encode(errors="replace")) - len(text.encode("ascii", "ignore"))
    return len(_TOKEN.findall(text)) + beyond_ascii


class Surface(NamedTuple):
    """How one kind of output chooses."""

    repeated: float
    """A text is a repeat if one that was told already has this share of its words."""
    cost: Callable[[str], int] = width
    """Measures a line, with its line end, against the budget."""


# These were set by reading what each prints. A person skims, and an agent must miss no variant.
ANSWERS = Surface(repeated=0.6)
WARNINGS = Surface(repeated=0.7)
REVIEW = Surface(repeated=0.55)
PACK = Surface(repeated=0.85, cost=count_tokens)
BRIEFING = Surface(repeated=0.85, cost=lambda line: len(line.encode(errors="replace")))


class Selector:
    """Collects lines under headings, within a budget, and knows what has been told already.

    `said` holds texts that the reader has in view. `headings` fixes the order of the sections.
    """

    def __init__(
        self,
        surface: Surface = ANSWERS,
        budget: float = inf,
        *,
        said: Iterable[str] = (),
        headings: Iterable[str] = (),
    ) -> None:
        self.room = budget
        self.items: list[Item] = []
        """Those that were taken, in that order."""
        self._surface = surface
        self._said = list(said)
        self._sections: dict[str, list[str]] = {heading: [] for heading in headings}

    def is_new(self, text: str) -> bool:
        return bool(text) and not any(self._repeats(text, said) for said in self._said)

    def take(self, item: Item, line: str = "", heading: str = "", *, spare: float = 0) -> bool:
        """Add an item, as `line` or else its text. Return False if it repeats or does not fit."""
        if not (self.is_new(item.text) and self.add(line or item.text, heading, spare=spare)):
            return False
        self._said.append(item.text)
        self.items.append(item)
        return True

    def taking(self, items: Iterable[Item]) -> Iterator[Item]:
        """Yield those of the items that are taken, lazily."""
        return filter(self.take, items)

    def add(self, line: str, heading: str = "", *, spare: float = 0) -> bool:
        """Add a line, or return False if that would leave less than `spare` of the budget."""
        opening = [heading] if heading and not self._sections.get(heading) else []
        cost = sum(self._surface.cost(f"{each}\n") for each in (*opening, line))
        if cost > self.room - spare:
            return False
        self._sections.setdefault(heading, []).append(line)
        self.room -= cost
        return True

    def lines(self) -> list[str]:
        sections = ((heading, *lines) for heading, lines in self._sections.items() if lines)
        return [line for section in sections for line in section if line]

    def _repeats(self, text: str, said: str) -> bool:
        if text == said:
            return True
        if share(terms(text), terms(said)) < self._surface.repeated:
            return False
        # "Wait 30 seconds" and "Wait 60 seconds" disagree, however much else they share.
        own, old = (set(re.findall(_NUMBER_OR_DENIAL, each.lower())) for each in (text, said))
        return own == old or (
            own < old and share(terms(said), terms(text)) < self._surface.repeated
        )
