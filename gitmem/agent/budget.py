"""A pack's text, filled line by line until the budget is spent."""

from gitmem.agent import evidence
from gitmem.agent.tokens import count_tokens
from gitmem.agent.topic import word_set

_MOST_ALIKE = 0.85
_DENIALS = ("no", "not", "never", "t")


class Sheet:
    """It is empty, without even the tags, until a line fits."""

    def __init__(self, budget: int, headings: tuple[str, ...]) -> None:
        self._sections: dict[str, list[str]] = {heading: [] for heading in headings}
        self.room = budget - _cost(evidence.block([]))

    def add(self, heading: str, line: str, *, spare: int = 0) -> bool:
        """False if that would leave fewer than `spare` tokens."""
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
        return evidence.block(lines) if lines else ""


class Repeats:
    """Recognises a text that says what an earlier one did."""

    def __init__(self) -> None:
        self._said: list[set[str]] = []

    def has(self, text: str) -> bool:
        words = word_set(text)
        return any(
            len(words & said) >= _MOST_ALIKE * len(words | said)
            # "Wait 30 seconds" and "Wait 60 seconds" disagree, however much else they share.
            and not any(word[-1].isdigit() or word in _DENIALS for word in words ^ said)
            for said in self._said
        )

    def add(self, text: str) -> None:
        self._said.append(word_set(text))


def printed_tokens(text: str) -> int:
    return _cost(text) if text else 0


def _cost(line: str) -> int:
    return count_tokens(f"{line}\n")
