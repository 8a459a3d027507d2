"""One file's diff, in the form in which it is matched and shared out."""

from collections.abc import Iterable
from functools import cached_property

from gitmem.fingerprint import is_telling, line_print, squeeze
from gitmem.git.diffs import FileDiff, Line
from gitmem.linking.evidence import Writing

# A longer line is no better evidence than one of this length.
_FULL_WEIGHT = 40


class Side:
    """The added or the removed lines of a diff, and which writing accounts for each."""

    def __init__(self, lines: list[Line]) -> None:
        self.lines = lines
        self.prints = [line_print(line.text) if is_telling(line.text) else None for line in lines]
        self.owners: list[Writing | None] = [None] * len(lines)
        self.text = {
            value: squeeze(line.text)
            for value, line in zip(self.prints, lines, strict=True)
            if value is not None
        }
        self.unclaimed = set(self.text)

    def weight(self, prints: Iterable[int]) -> int:
        return sum(min(len(self.text[value]), _FULL_WEIGHT) for value in prints)

    def share_out(self, found: dict[Writing, set[int]]) -> None:
        """Give each line to a writing that has it. If several do, its neighbours decide."""
        holders: dict[int | None, list[Writing]] = {}
        for writing, prints in found.items():
            for held in prints:
                holders.setdefault(held, []).append(writing)
        for place, value in enumerate(self.prints):
            if len(holders.get(value, ())) == 1:
                self.owners[place] = holders[value][0]
        sure = list(self.owners)
        for place, value in enumerate(self.prints):
            if self.owners[place] is None and (value is None or value in holders):
                self.owners[place] = self._nearest(place, sure, holders.get(value))

    def _nearest(
        self, place: int, sure: list[Writing | None], among: list[Writing] | None
    ) -> Writing | None:
        """A line without words (`among` is None) goes only with a line next to it."""
        for distance in range(1, 30 if among else 4):
            for other in (place - distance, place + distance):
                if not 0 <= other < len(sure):
                    continue
                if abs(self.lines[other].number - self.lines[place].number) > distance:
                    continue
                if among is None and self.prints[other] is not None:
                    return sure[other] or self.owners[other]
                if among and sure[other] in among:
                    return sure[other]
        return max(among, key=lambda writing: writing.at) if among else None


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
