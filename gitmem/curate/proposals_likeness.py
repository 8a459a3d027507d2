"""Telling whether a statement has been made before, in other words."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from gitmem.model import Memory
from gitmem.text.words import terms

# Shares of the shorter statement's terms. A session retells one thing in its plan, its summary
# and its commit message, so there much less overlap is proof enough.
_ALIKE = 0.6
_ALIKE_IN_A_SESSION = 0.4
_FEWEST_SHARED = 4


class Statements:
    """Indexed by term, so that a look-up does not visit them all."""

    def __init__(self, memories: Iterable[Memory] = ()) -> None:
        self._known: list[tuple[int, str]] = []
        self._by_term: dict[str, list[int]] = defaultdict(list)
        for memory in memories:
            self.add(memory.exchange_core, memory.session)

    def add(self, text: str, session: str) -> None:
        own = terms(text)
        for term in own:
            self._by_term[term].append(len(self._known))
        self._known.append((len(own), session))

    def has_like(self, text: str, session: str) -> bool:
        own = terms(text)
        overlaps = Counter(place for term in own for place in self._by_term.get(term, ()))
        for place, shared in overlaps.items():
            size, other_session = self._known[place]
            needed = _ALIKE_IN_A_SESSION if session and session == other_session else _ALIKE
            if shared >= max(needed * min(size, len(own)), min(_FEWEST_SHARED, len(own))):
                return True
        return False
