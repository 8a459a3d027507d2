"""Deciding which edits went into a commit, and which lines each one wrote.

A match that is not sure is left unlinked.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from gitmem.fingerprint import DISTINCTIVE
from gitmem.ingest.linking.evidence import AuthoredLines, ChangedFile, DiffSide

# These thresholds were set by judgement, and checked against the links in docs/benchmarks.md.
# Weights are characters of squeezed code.
_SOME_CODE, _A_FULL_LINE, MUCH_CODE = 20, 40, 120
# Shares of an edit's lines, or of a file's diff.
_FAIR_SHARE, HALF, MOST, NEARLY_ALL = 0.25, 0.5, 0.6, 0.8
RECENT = 6 * 3600

# How many lines away a neighbour may be.
_REACH = 30

Fit = Callable[[AuthoredLines, int], int]
"""Scores how well a line number agrees with where an edit was made; 0 if not at all."""


@dataclass(eq=False)
class Match:
    """The lines, as hashes, that a file's diff shares with one memory's edit."""

    change: ChangedFile
    authored: AuthoredLines
    added: set[int]
    removed: set[int]
    rewrapped: set[int] = field(default_factory=set)
    rewrapped_share: float = 0
    altered: set[int] = field(default_factory=set)
    """The lines in which somebody changed a value before the commit."""
    is_rewrite: bool = False
    """Whether most of the commit that these lines were first in is in this one too."""

    def add(self, lines: set[int], share: float = 1) -> None:
        """Add lines of the diff that hold this share of the edit in another form."""
        self.rewrapped |= lines
        self.rewrapped_share += share

    def drop(self, added: Iterable[int], removed: Iterable[int]) -> None:
        """Give up these lines, and all that were found in another form."""
        self.added.difference_update(added)
        self.removed.difference_update(removed)
        self.rewrapped.clear()

    @property
    def weight(self) -> int:
        """The amount of matched code that no better match has claimed."""
        change = self.change
        if self.authored.added:
            return change.added.weight((self.added | self.rewrapped) & change.added.unclaimed)
        return change.removed.weight(self.removed & change.removed.unclaimed)

    @property
    def share_present(self) -> float:
        """The share of the edit's lines that are in the diff."""
        authored = self.authored
        if not authored.added:
            return len(self.removed) / len(authored.removed)
        rewrapped = self.rewrapped_share if self.rewrapped else 0
        return min(len(self.added) / len(authored.added) + rewrapped, 1)

    def is_convincing(self, authored_at: float) -> bool:
        """Return whether the match is a link on its own evidence. The first case that fits decides.

        1. A snippet names no file, so it must be large and mostly present.
        2. A few lines of another commit are a coincidence, unless the rest of it came along.
        3. A deletion must be half present. Anybody may delete a line, so it must also be half of
           the change, or recent and not tiny.
        4. Much code needs only a fair share of the edit, or of the change.
        5. A small edit that is mostly absent must be nearly all of the change.
        6. A small edit that is half present, and is half of the change or replaced the same lines.
        7. A small edit among other changes. Old work turns up by chance, so it needs more.
        """
        weight = self.weight
        if not weight:
            return False
        present, of_change = self.share_present, weight / self.change.weight
        is_recent = self.is_rewrite or authored_at - self.authored.at <= RECENT
        if self.authored.is_snippet and not self.rewrapped:  # 1
            return weight >= MUCH_CODE and present >= MOST
        if self.authored.origin and not self.is_rewrite and weight < MUCH_CODE:  # 2
            return False
        if not self.authored.added:  # 3
            return present >= HALF and (of_change >= HALF or (is_recent and weight >= _SOME_CODE))
        if weight >= MUCH_CODE:  # 4
            return present >= (_FAIR_SHARE if is_recent else HALF) or of_change >= _FAIR_SHARE
        if present < HALF:  # 5
            return of_change >= NEARLY_ALL and weight >= _A_FULL_LINE
        if of_change >= HALF or self._replaces_the_same:  # 6
            return weight >= _SOME_CODE or present == 1 or of_change >= HALF
        if present == 1:  # 7
            return weight >= (DISTINCTIVE if is_recent else _A_FULL_LINE)
        return is_recent and weight >= _SOME_CODE

    @property
    def is_plausible(self) -> bool:
        """Whether the match is enough for a session that is known to be behind the commit."""
        if self.weight:
            return self.share_present >= _FAIR_SHARE or self.weight >= _A_FULL_LINE
        # Its lines were rewritten before the commit, but it began the change.
        return self._replaces_the_same and bool(self.removed & self.change.removed.unclaimed)

    @property
    def _replaces_the_same(self) -> bool:
        """Whether the diff removes most of the lines that the edit removed."""
        return 2 * len(self.removed) > len(self.authored.removed)

    def claim(self) -> None:
        self.change.added.claim(self.added | self.rewrapped, self.authored.copies)
        self.change.removed.unclaimed -= self.removed


def overlap(change: ChangedFile, authored: AuthoredLines) -> Match:
    added, removed = change.added.unclaimed, change.removed.unclaimed
    return Match(change, authored, added & authored.added, removed & authored.removed)


def choose(
    matches: list[Match],
    authored_at: float,
    sessions: set[str],
    discount: Callable[[Match], None],
) -> list[Match]:
    """Return the matches of one commit that become links, and claim their lines.

    Convincing matches are taken first, strongest first. Then plausible ones are taken, if their
    session has a convincing match or is one of `sessions`, which are known to be behind the commit.

    `discount` drops the lines that went into an earlier commit. It is slow, so it is called only
    for matches that would pass.
    """

    def strength(match: Match) -> tuple[bool, bool, bool, int, float]:
        authored = match.authored
        is_recorded = authored.basis == "edit" and not authored.is_inferred
        in_time = authored.at <= authored_at + 1
        # A carrier (see docs/format.md) claims no lines, so it is judged before others claim them.
        return authored.basis == "carrier", is_recorded, in_time, match.weight, authored.at

    waiting = dict.fromkeys(sorted(matches, key=strength, reverse=True))
    chosen: list[Match] = []

    def take(passes: Callable[[Match], bool]) -> None:
        for match in filter(passes, list(waiting)):
            discount(match)
            if passes(match):
                if match.authored.basis != "carrier":
                    match.claim()
                chosen.append(match)
                del waiting[match]

    take(lambda match: match.is_convincing(authored_at))
    here = {match.authored.session for match in chosen}

    def is_corroborated(match: Match) -> bool:
        session, origin = match.authored.session, match.authored.origin
        if session in here or (session in sessions and not origin):
            return True
        return match.is_rewrite and any(other.authored.origin == origin for other in chosen)

    take(lambda match: is_corroborated(match) and match.is_plausible)
    return chosen


def owners(
    side: DiffSide, found: Iterable[tuple[AuthoredLines, set[int]]], fit: Fit
) -> list[AuthoredLines | None]:
    """Return the author of each line of a diff's side, given the hashes that each one matched.

    A line that recurs goes with its neighbours: writing one `return nil` is no claim to every
    `return nil` in the diff. If the neighbours do not decide, its place in the file does.
    """
    holders: dict[int | None, dict[str, AuthoredLines]] = defaultdict(dict)
    for authored, hashes in found:
        for held in hashes:
            holders[held].setdefault(authored.memory, authored)
    result: list[AuthoredLines | None] = [None] * len(side.lines)
    sure = set()
    for place, value in enumerate(side.hashes):
        if value is not None and side.counts[value] == 1 and len(holders[value]) <= 1:
            sure.add(place)
            result[place] = next(iter(holders[value].values()), None)

    placed = {owner.memory for owner in result if owner}
    undecided: dict[int, list[tuple[AuthoredLines, int]]] = defaultdict(list)
    for place, value in enumerate(side.hashes):
        if value is None or place in sure or not holders[value]:
            continue
        near = [result[other] for other in _neighbours(side, place, sure.__contains__)]
        result[place] = next((w for w in near if w and w.memory in holders[value]), None)
        if result[place] is None:
            loose = (w for w in holders[value].values() if w.memory not in placed or not near)
            undecided[value] += [(authored, place) for authored in loose]
    for value, pairs in undecided.items():
        fits = {(w, place): fit(w, side.lines[place].number) for w, place in pairs}
        _assign_by_fit(result, value, fits)

    for place, value in enumerate(side.hashes):
        if value is None:
            worded = _neighbours(side, place, lambda other: side.hashes[other] is not None)
            result[place] = result[min(worded)] if worded else None
    return result


def _assign_by_fit(
    result: list[AuthoredLines | None], value: int, fits: dict[tuple[AuthoredLines, int], int]
) -> None:
    """Assign the copies of a recurring line, best fit first.

    An edit that fits nowhere has no known place, and takes the copies that are left.
    """
    left = {authored: authored.copies[value] or 1 for (authored, _), fit in fits.items() if fit}
    for authored, place in sorted(fits, key=lambda pair: (fits[pair], pair[0].at), reverse=True):
        if result[place] is not None:
            continue
        if authored not in left:
            result[place] = authored
        elif fits[authored, place] and (authored.anchors or left[authored] > 0):
            result[place] = authored
            left[authored] -= 1


def _neighbours(side: DiffSide, place: int, counts: Callable[[int], bool]) -> list[int]:
    """Return the nearest line above and below, in the same hunk, that `counts` accepts."""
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
