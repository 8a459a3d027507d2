"""Finding the turns that an answer names, and those that hold its quotes."""

import re
from functools import cache
from unicodedata import normalize

from gitmem.reader.session import LABEL, Turn
from gitmem.text.words import width

_GAP = re.compile(r"\[REDACTED\]|…|\.\.\.")
_SHORTEST_QUOTE = 8


class Evidence:
    def __init__(self, session: list[Turn], turns: list[Turn]) -> None:
        """`turns` are those of the session that the request was about."""
        self.turns = turns
        self._session = {turn.id[:LABEL]: turn for turn in (*turns, *session)}
        self._text = cache(self._gather_text)

    def turn(self, label: str) -> Turn | None:
        return self._session.get(letters(label).removeprefix("turn")[:LABEL])

    def source(self, quote: str, *, near: str = "", by_user: bool = False) -> Turn | None:
        """Return the turn in which a quote was said, trying the turn labelled `near` first.

        Case, spacing and punctuation do not count, since models drop markup as they copy.
        """
        pieces = [piece for piece in map(letters, _GAP.split(quote)) if piece]
        if max(map(width, pieces), default=0) >= _SHORTEST_QUOTE:
            for turn in filter(None, [self.turn(near), *self._session.values()]):
                if all(piece in self._text(turn.id[:LABEL], by_user) for piece in pieces):
                    return turn
        return None

    def names(self, name: str) -> bool:
        spelt = letters(name)
        return bool(spelt) and any(spelt in self._text(label, False) for label in self._session)

    def home(self, turn: Turn, commit: str) -> Turn:
        """Return the turn to keep a warning on: its own, or the nearest one on the named commit.

        An attempt that was given up leaves edits that are never committed, and the memory of such
        a turn is not shared.
        """
        if turn.commits or not (commit and turn.exchange.edits):
            return turn
        noted = (
            other
            for other in self._session.values()
            if other.memory and not other.memory.is_by_hand
            if any(each.id.startswith(commit) for each in other.commits)
        )
        start = turn.exchange.started_at
        return min(noted, key=lambda other: abs(other.exchange.started_at - start), default=turn)

    def _gather_text(self, label: str, by_user: bool) -> str:
        turn = self._session[label]
        texts = [text for who, text in turn.said() if who == "USER" or not by_user]
        messages = [] if by_user else [commit.message for commit in turn.commits]
        return "\n".join(map(letters, texts + messages))


def letters(text: str) -> str:
    """Return a text without its case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", normalize("NFKC", text).casefold())
