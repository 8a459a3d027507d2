"""Deciding which writings went into a change. Unsure means unlinked."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from gitmem.fingerprint import DISTINCTIVE
from gitmem.ingest.linking.change import Change
from gitmem.ingest.linking.evidence import Writing
from gitmem.ingest.linking.rewrap import Rewrapped

# Weights are characters of squeezed code.
_SOME_CODE = 20
_MUCH_CODE = 120
_RECENT = 6 * 3600


@dataclass
class Match:
    """The prints of a change's lines that one writing has too."""

    change: Change
    writing: Writing
    added: set[int]
    removed: set[int]
    rewrapped: set[int] = field(default_factory=set)
    rewrapped_share: float = 0
    is_rewrite: bool = False
    """Whether most of the writing's original commit is in this one."""

    def add(self, found: Rewrapped) -> None:
        self.rewrapped, self.rewrapped_share = found

    def drop(self, added: Iterable[int], removed: Iterable[int]) -> None:
        self.added.difference_update(added)
        self.rewrapped.difference_update(added)
        self.removed.difference_update(removed)

    @property
    def weight(self) -> int:
        """Only what no better match has claimed counts."""
        change = self.change
        if self.writing.added:
            return change.added.weight((self.added | self.rewrapped) & change.added.unclaimed)
        return change.removed.weight(self.removed & change.removed.unclaimed)

    @property
    def share_of_writing(self) -> float:
        writing = self.writing
        if not writing.added:
            return len(self.removed) / len(writing.removed)
        rewrapped = self.rewrapped_share if self.rewrapped else 0
        return min(len(self.added) / len(writing.added) + rewrapped, 1)

    def is_convincing(self, authored_at: float) -> bool:
        weight = self.weight
        if not weight:
            return False
        of_writing, of_change = self.share_of_writing, weight / self.change.weight
        if not self.writing.path:
            return weight >= _MUCH_CODE and of_writing >= 0.6
        # A few lines of another commit are a coincidence, unless the rest came along.
        if self.writing.origin and not self.is_rewrite and weight < _MUCH_CODE:
            return False
        # Old work turns up by chance, and anybody may delete a line.
        is_recent = self.is_rewrite or authored_at - self.writing.at <= _RECENT
        if not self.writing.added:
            return of_writing >= 0.5 and (of_change >= 0.5 or (is_recent and weight >= _SOME_CODE))
        if weight >= _MUCH_CODE:
            return of_writing >= (0.25 if is_recent else 0.5) or of_change >= 0.25
        if of_writing >= 0.5 and (of_change >= 0.5 or self._replaces_the_same):
            return weight >= _SOME_CODE or of_writing == 1 or of_change >= 0.5
        if of_writing >= 0.5:
            if of_writing == 1:
                return weight >= (DISTINCTIVE if is_recent else 2 * _SOME_CODE)
            return is_recent and weight >= _SOME_CODE
        return of_change >= 0.8 and weight >= 2 * _SOME_CODE

    @property
    def is_plausible(self) -> bool:
        """Enough for a writing whose session is behind the commit anyway."""
        if self.weight:
            return self.share_of_writing >= 0.25 or self.weight >= 2 * _SOME_CODE
        # Its lines were rewritten before the commit, but it began the change.
        return self._replaces_the_same and bool(self.removed & self.change.removed.unclaimed)

    @property
    def _replaces_the_same(self) -> bool:
        return 2 * len(self.removed) > len(self.writing.removed)

    def claim(self) -> None:
        self.change.added.claim(self.added | self.rewrapped, self.writing.copies)
        self.change.removed.unclaimed -= self.removed


def overlap(change: Change, writing: Writing) -> Match:
    added, removed = change.added.unclaimed, change.removed.unclaimed
    return Match(change, writing, added & writing.added, removed & writing.removed)


def choose(
    matches: list[Match],
    authored_at: float,
    sessions: set[str],
    discount: Callable[[Match], None],
) -> list[Match]:
    """Pick among all the matches of one commit, best first.

    `sessions` are known to be behind the commit. `discount` takes from a match the lines that
    went into an earlier commit; it is slow, so it is asked only about matches that would pass.
    """

    def merit(match: Match) -> tuple[bool, bool, int, float]:
        writing = match.writing
        in_time = writing.at <= authored_at + 1
        return writing.basis == "edit" and bool(writing.path), in_time, match.weight, writing.at

    chosen: list[Match] = []

    def take(passes: Callable[[Match], bool]) -> None:
        for match in list(waiting):
            if passes(match):
                discount(match)
                if passes(match):
                    if match.writing.basis != "carrier":
                        match.claim()
                    chosen.append(match)
                    waiting.remove(match)

    waiting = sorted(matches, key=merit, reverse=True)
    # A carrier takes no lines, but is judged by those that are left.
    waiting.sort(key=lambda match: match.writing.basis != "carrier")
    take(lambda match: match.is_convincing(authored_at))
    here = {match.writing.session for match in chosen}

    def has_company(match: Match) -> bool:
        writing = match.writing
        if writing.origin:
            return writing.session in here or (
                match.is_rewrite and any(other.writing.origin == writing.origin for other in chosen)
            )
        return writing.session in here or writing.session in sessions

    take(lambda match: has_company(match) and match.is_plausible)
    return chosen
