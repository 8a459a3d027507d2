"""One file's diff, in the form in which it is matched and shared out."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property

from gitmem.fingerprint import DISTINCTIVE, has_words, line_hash, squeeze
from gitmem.git.diffs import FileDiff, Line

# A longer line is no better evidence than one of this length.
_FULL_WEIGHT = 40


class Side:
    """The added or the removed lines of a diff, and which of them no writing has claimed."""

    def __init__(self, lines: list[Line]) -> None:
        self.lines = lines
        self.prints = [line_hash(line.text) if has_words(line.text) else None for line in lines]
        self.counts = Counter(self.prints)
        self._spare = self.counts.copy()
        self.text = {
            value: squeeze(line.text)
            for value, line in zip(self.prints, lines, strict=True)
            if value is not None
        }
        self.all = frozenset(self.text)
        self.unclaimed = set(self.all)

    def weight(self, prints: Iterable[int]) -> int:
        return sum(min(len(self.text[value]), _FULL_WEIGHT) for value in prints)

    def claim(self, prints: Iterable[int], copies: Mapping[int, int]) -> None:
        """Two writings can each have put the same line in another place, unless it is trivial."""
        for value in prints:
            self._spare[value] -= copies.get(value, self.counts[value])
            if self._spare[value] <= 0 or len(self.text[value]) < DISTINCTIVE:
                self.unclaimed.discard(value)


class Change:
    def __init__(self, diff: FileDiff) -> None:
        self.diff = diff

    @cached_property
    def added(self) -> Side:
        return Side(self.diff.added)

    @cached_property
    def removed(self) -> Side:
        return Side(self.diff.removed)

    @cached_property
    def weight(self) -> int:
        """Of the side by which the change is best known."""
        side = self.added if self.added.text else self.removed
        return side.weight(side.text)
