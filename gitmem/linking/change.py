"""One file's diff, in the form in which it is matched and shared out."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property

from gitmem.fingerprint import is_telling, line_print, squeeze
from gitmem.git.diffs import FileDiff, Line
from gitmem.linking.evidence import Writing

# A longer line is no better evidence than one of this length.
_FULL_WEIGHT = 40
_REACH = 30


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
        self.all = frozenset(self.text)
        self.unclaimed = set(self.all)

    def weight(self, prints: Iterable[int]) -> int:
        return sum(min(len(self.text[value]), _FULL_WEIGHT) for value in prints)

    def share_out(self, found: Iterable[tuple[Writing, set[int]]]) -> None:
        """Give each line to a writing that has it.

        A line that recurs, or that several have, goes with its neighbours: a writing's
        `return nil` is no claim to every `return nil` in the diff.
        """
        holders: dict[int | None, list[Writing]] = {}
        # Only the memory matters from here on, so its first writing stands for all of them.
        speakers: dict[str, Writing] = {}
        for writing, prints in found:
            speaker = speakers.setdefault(writing.memory, writing)
            for held in prints:
                if speaker not in holders.setdefault(held, []):
                    holders[held].append(speaker)
        counts = Counter(self.prints)
        sure: dict[int, Writing | None] = {}
        for place, value in enumerate(self.prints):
            if value is not None and counts[value] == 1 and len(holders.get(value, ())) <= 1:
                sure[place] = self.owners[place] = holders[value][0] if value in holders else None

        placed = set(sure.values())
        for place, value in enumerate(self.prints):
            if value in holders and place not in sure:
                near = [sure[other] for other in self._neighbours(place, sure.__contains__)]
                among = [writing for writing in near if writing in holders[value]]
                loose = [w for w in holders[value] if w not in placed or not near]
                self.owners[place] = among[0] if among else max(loose, key=_time, default=None)
        for place, value in enumerate(self.prints):
            if value is None:
                worded = self._neighbours(place, lambda other: self.prints[other] is not None)
                self.owners[place] = self.owners[min(worded)] if worded else None

    def _neighbours(self, place: int, counts: Callable[[int], bool]) -> list[int]:
        """The first line above and the first below that count, in the same hunk, nearer first."""
        found = []
        for step in (-1, 1):
            for other in range(place + step, place + step * _REACH, step):
                if not 0 <= other < len(self.lines):
                    break
                if abs(self.lines[other].number - self.lines[place].number) > abs(other - place):
                    break
                if counts(other):
                    found.append(other)
                    break
        return sorted(found, key=lambda other: abs(other - place))


def _time(writing: Writing) -> float:
    return writing.at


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
