"""Deciding which writings went into a change. Unsure means unlinked."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from gitmem.linking.change import Change
from gitmem.linking.evidence import Writing

# Weights are characters of squeezed code.
_SOME_CODE = 20
_MUCH_CODE = 120
_SHORTEST_FRAGMENT = 6


@dataclass
class Match:
    """The prints of a change's lines that one writing has too."""

    change: Change
    writing: Writing
    added: set[int]
    removed: set[int]
    rewrapped: set[int] = field(default_factory=set)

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
        if not self.rewrapped:
            return len(self.added) / len(writing.added)
        found = sum(len(self.change.added.text[value]) for value in self.added | self.rewrapped)
        return min(found / len(writing.squeezed), 1.0)

    @property
    def is_convincing(self) -> bool:
        weight = self.weight
        if not weight:
            return False
        shares = (self.share_of_writing, weight / self.change.weight)
        if weight >= _MUCH_CODE:
            return max(shares) >= 0.25
        if weight >= _SOME_CODE:
            return shares[0] >= 0.5 or (shares[1] >= 0.8 and weight >= 2 * _SOME_CODE)
        return min(shares) >= 0.5 or (shares[0] == 1 and self._replaces_the_same)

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
        self.change.added.unclaimed -= self.added | self.rewrapped
        self.change.removed.unclaimed -= self.removed


def overlaps(change: Change, writings: Iterable[Writing], rewrap_since: float) -> list[Match]:
    """A formatter may have rewrapped the writings made since the given time."""
    added, removed = change.added.unclaimed, change.removed.unclaimed
    matches = [Match(change, w, added & w.added, removed & w.removed) for w in writings]
    unexplained = added.difference(*(match.added for match in matches))
    fragments = [(value, change.added.text[value]) for value in unexplained]
    fragments = [(value, text) for value, text in fragments if len(text) >= _SHORTEST_FRAGMENT]
    for match in matches:
        writing = match.writing
        if fragments and writing.at >= rewrap_since and len(match.added) < len(writing.added):
            whole = writing.squeezed
            joined = len(whole) >= _SOME_CODE
            match.rewrapped = {
                value for value, text in fragments if text in whole or (joined and whole in text)
            }
    return [match for match in matches if match.added or match.removed or match.rewrapped]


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
        return writing.basis == "edit", in_time, match.weight, writing.at

    chosen: list[Match] = []

    def take(passes: Callable[[Match], bool]) -> None:
        for match in list(waiting):
            if passes(match):
                discount(match)
                if passes(match):
                    # A commit call speaks for a whole commit, and leaves its lines to others.
                    if match.writing.basis != "carrier":
                        match.claim()
                    chosen.append(match)
                    waiting.remove(match)

    waiting = sorted(matches, key=merit, reverse=True)
    take(lambda match: match.is_convincing)
    sessions = sessions | {match.writing.session for match in chosen}
    take(lambda match: match.writing.session in sessions and match.is_plausible)
    return chosen
