"""Giving each line of a diff to the writing that made it."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from gitmem.ingest.linking.change import Side
from gitmem.ingest.linking.evidence import Writing

_REACH = 30

Fit = Callable[[Writing, int], int]
"""How well a line number suits what a writing knows of its place; 0 if not at all."""


def owners(side: Side, found: Iterable[tuple[Writing, set[int]]], fit: Fit) -> list[Writing | None]:
    """One for each line, given the prints that each writing has.

    A line that recurs goes with its neighbours: a writing's `return nil` is no claim to every
    `return nil` in the diff. Between neighbours that say nothing, its place in the file decides.
    """
    holders: dict[int | None, dict[str, Writing]] = defaultdict(dict)
    for writing, prints in found:
        for held in prints:
            holders[held].setdefault(writing.memory, writing)
    result: list[Writing | None] = [None] * len(side.lines)
    sure = {
        place
        for place, value in enumerate(side.prints)
        if value is not None and side.counts[value] == 1 and len(holders[value]) <= 1
    }
    for place in sure:
        result[place] = next(iter(holders[side.prints[place]].values()), None)

    placed = {owner.memory for owner in result if owner}
    undecided: dict[int, list[tuple[Writing, int]]] = defaultdict(list)
    for place, value in enumerate(side.prints):
        if value is None or place in sure or not holders[value]:
            continue
        near = [result[other] for other in _neighbours(side, place, sure.__contains__)]
        result[place] = next((w for w in near if w and w.memory in holders[value]), None)
        if result[place] is None:
            loose = (w for w in holders[value].values() if w.memory not in placed or not near)
            undecided[value] += [(writing, place) for writing in loose]
    for value, pairs in undecided.items():
        fits = {(w, place): fit(w, side.lines[place].number) for w, place in pairs}
        _place(result, value, fits)

    for place, value in enumerate(side.prints):
        if value is None:
            worded = _neighbours(side, place, lambda other: side.prints[other] is not None)
            result[place] = result[min(worded)] if worded else None
    return result


def _place(result: list[Writing | None], value: int, fits: dict[tuple[Writing, int], int]) -> None:
    """The best fits first. A writing that fits nowhere cannot tell, and takes what is left."""
    left = {writing: writing.copies[value] or 1 for (writing, _), fit in fits.items() if fit}
    for writing, place in sorted(fits, key=lambda pair: (fits[pair], pair[0].at), reverse=True):
        if result[place] is not None:
            continue
        if writing not in left:
            result[place] = writing
        elif fits[writing, place] and (writing.anchors or left[writing] > 0):
            result[place] = writing
            left[writing] -= 1


def _neighbours(side: Side, place: int, counts: Callable[[int], bool]) -> list[int]:
    """The first line above and the first below that count, in the same hunk, nearer first."""
    found = []
    for step in (-1, 1):
        for other in range(place + step, place + step * _REACH, step):
            if not 0 <= other < len(side.lines):
                break
            if abs(side.lines[other].number - side.lines[place].number) > abs(other - place):
                break
            if counts(other):
                found.append(other)
                break
    return sorted(found, key=lambda other: abs(other - place))
