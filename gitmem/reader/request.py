"""Writing a session as requests for a model: redacted, shortened, and in parts if it is long."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from gitmem.reader.changes import Changes
from gitmem.reader.earlier import Earlier
from gitmem.reader.session import LABEL, Sessions, Turn, Waiting

BYTES_PER_TOKEN = 4
_PART_BYTES = 25_000 * BYTES_PER_TOKEN
# The most characters of one remark, by its speaker. A long text loses its middle.
_LONGEST = {"USER": 2400, "PLAN": 3000, "AGENT": 900, "DOCUMENT": 1000}
_LONGEST_OTHER, _LAST_REPLY, _MESSAGE, _BACKGROUND = 700, 2600, 500, 200
# What these speakers said on the way gets so many characters of a turn, the longest remark first.
_ROOM = {"AGENT": 2600, "SUBAGENT": 700, "DOCUMENT": 1000, "PROGRAM": 0}
_SHORTEST_ON_THE_WAY = 120
_MAX_REMARKS, _MAX_BACKGROUND_TURNS, _MAX_UNCOMMITTED = 60, 25, 8
CLOSING = "END OF THE SESSION. Now reply with the JSON object."

ID = re.compile(r"(?:.*-)?([0-9a-f]{8})-([0-9a-f]{8})-([0-9a-f]{1,10})", re.I)
"""A request's id: the start of its session's id, its first and last turns, and when that ended."""


class Request(NamedTuple):
    id: str
    session: str
    text: str
    """All but the instructions."""
    turns: list[Turn]

    @property
    def tokens(self) -> int:
        """An estimate, with the instructions."""
        return len((instructions() + self.text).encode()) // BYTES_PER_TOKEN


@cache
def instructions() -> str:
    return files(__package__).joinpath("instructions.txt").read_text(encoding="utf-8")


class RequestWriter:
    def __init__(self, sessions: Sessions) -> None:
        self._sessions, self._redacted = sessions, sessions.policy.redact
        self._changes, self._earlier = Changes(sessions), Earlier(sessions.workspace)

    def requests(self, sessions: Iterable[Waiting]) -> Iterator[Request]:
        """Yield the requests for the sessions' unread turns, in order.

        Each is made when it is asked for, with what is known by then of the turns before it. It
        also has a glimpse of the later ones, so all may be answered at once.
        """
        redactor = self._sessions.workspace.redactor
        for waiting in sessions:
            turns = self._sessions.turns(waiting.session)
            # A password that one turn names may be repeated, bare, in another.
            known = redactor.private_values_of(*(turn.exchange for turn in turns))
            for first, texts in self._parts(turns, waiting.unread):
                end = first + len(texts)
                lines = [
                    *map(self._redacted, self._earlier.lines(turns[first:end])),
                    *self._before(turns[:first]),
                    *texts,
                    *self._background("AFTER", turns[end:][:_MAX_BACKGROUND_TURNS]),
                    CLOSING,
                ]
                text = redactor.for_notes("\n".join(lines), known) if known else "\n".join(lines)
                name = re.sub(r"[^0-9A-Za-z]", "_", waiting.session[:8])
                last = turns[end - 1].exchange
                id = f"{name}-{turns[first].id[:8]}-{last.id[:8]}-{math.ceil(last.ended_at):x}"
                yield Request(id, waiting.session, text, turns[first:end])

    def _parts(self, turns: list[Turn], unread: frozenset[str]) -> list[tuple[int, list[str]]]:
        """Return where each run of unread turns starts, and their texts."""
        parts: list[tuple[int, list[str]]] = []
        size = 0
        shown: set[str] = set()
        for place, turn in enumerate(turns):
            if turn.id not in unread:
                continue
            text = self._turn(turn, turns, shown)
            size += len(text.encode())
            if not parts or size > _PART_BYTES or turns[place - 1].id not in unread:
                shown.clear()
                text = self._turn(turn, turns, shown)
                parts.append((place, []))
                size = len(text.encode())
            parts[-1][1].append(text)
        return parts

    def _turn(self, turn: Turn, session: Sequence[Turn], shown: set[str]) -> str:
        """Return one turn. `shown` holds the commits whose messages the request has already."""
        is_rewound = any(other.exchange.takes_back(turn.exchange) for other in session)
        lines = [f"\nTURN {turn.id[:LABEL]}{' (the user undid this turn)' * is_rewound}"]
        lines += (self._line(*remark) for remark in _remarks(turn))
        for commit in turn.commits:
            message = "" if commit.message in shown else self._redacted(commit.message)
            lines.append(self._line(f"COMMIT {commit.id[:LABEL]}", message, _MESSAGE).rstrip(": "))
            shown.add(commit.message)
        if listing := "\n".join(self._changes.listing(turn)):
            lines.append(self._sessions.policy.redact_name(listing))
        if loose := sorted({edit.path for edit in turn.exchange.edits} - turn.reading.paths):
            lines.append(self._line("EDITED, NOT COMMITTED", " ".join(loose[:_MAX_UNCOMMITTED])))
        return "\n".join(lines)

    def _before(self, turns: Sequence[Turn]) -> Iterator[str]:
        if not turns:
            return
        if handoff := self._sessions.workspace.journal.readings.handoff(turns[0].exchange.session):
            state = (f"{name}: {getattr(handoff, name)}" for name in handoff.__struct_fields__)
            yield self._line("BEFORE, the hand-off", "; ".join(state), _LAST_REPLY)
        yield from self._background("BEFORE", turns[-_MAX_BACKGROUND_TURNS:])
        # The first new turn may answer an offer, or carry out a plan.
        last = turns[-1].exchange
        yield self._line("BEFORE, AGENT", last.plan or "".join(last.replies[-1:]), _LAST_REPLY)

    def _background(self, when: str, turns: Sequence[Turn]) -> Iterator[str]:
        for turn in turns:
            yield self._line(f"{when}, USER", turn.exchange.prompt, _BACKGROUND)
        for commit in dict.fromkeys(commit for turn in turns for commit in turn.commits):
            yield self._line(f"{when}, COMMIT {commit.id[:LABEL]}", commit.subject, _BACKGROUND)

    def _line(self, speaker: str, text: str, longest: int = _LONGEST_OTHER) -> str:
        """Return a remark on one line, so that no text can pose as another speaker's."""
        if len(text) > longest:
            # Whole words only, since half a secret would escape its pattern.
            head = re.sub(r"[!-~]{1,200}\Z", "", text[: longest // 2])
            text = f"{head} […] {re.sub(r'^[!-~]+', '', text[-longest // 2 :])}"
        return " ".join(f"{speaker}: {self._redacted(text)}".split())


def _remarks(turn: Turn) -> Iterator[tuple[str, str, int]]:
    """Yield the speaker, text and allowed length of what is shown of a turn."""
    said = list(turn.said())
    kinds = [who.split()[0] for who, _ in said]
    # The first remark sets the task, whoever made it, and the last reply reports on it.
    replies = [n for n, kind in enumerate(kinds) if kind == "AGENT"]
    longest = {0: _LONGEST["USER"]} | dict.fromkeys(replies[-1:], _LAST_REPLY)
    room = dict(_ROOM)
    for n in sorted(range(len(said)), key=lambda n: -len(said[n][1])):
        allowed = _LONGEST.get(kinds[n], _LONGEST_OTHER)
        size = min(len(said[n][1]), allowed)
        if n in longest or kinds[n] not in room:
            longest.setdefault(n, allowed)
        elif _SHORTEST_ON_THE_WAY <= size <= room[kinds[n]]:
            longest[n] = allowed
            room[kinds[n]] -= size
    shown = sorted(longest)
    for n in shown[:1] + shown[1:][-_MAX_REMARKS:] if said else ():
        yield *said[n], longest[n]
