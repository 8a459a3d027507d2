"""Putting the sentences of a warning together, in the conversation's words and order."""

from collections.abc import Sequence
from typing import NamedTuple

from gitmem.model import MAX_WARNING, How
from gitmem.text.cues import without_filler
from gitmem.text.sentences import finish, shorten
from gitmem.warnings import cues
from gitmem.warnings.talk import BEFORE, PLAN, REPLY, Line

_GAP = " … "
_MAX_SENTENCE = 230
_MAX_OFFER = 150
_MIN_ROOM = 90
"""A sentence that is cut to less than this has lost its point."""


class Finding(NamedTuple):
    """A road not taken, as the sentences that tell of it."""

    how: How
    strength: float
    lines: Sequence[Line]
    """The one that drops the approach, and then the others, the most needed first."""
    approach: Sequence[str]
    """The phrases that name what was dropped."""


def text_of(lines: Sequence[Line]) -> str:
    """Return as many of the sentences as fit. Those of the reply before are in quotation marks."""
    chosen: dict[Line, str] = {}
    said: set[str] = set()
    for line in lines:
        room = MAX_WARNING - sum(len(text) + len(_GAP) for text in chosen.values()) - len("“.”")
        is_objection = line.part >= REPLY and line.has(cues.OBJECTION)
        adds_nothing = line.subject and line.subject <= said and not is_objection
        if chosen and (line in chosen or adds_nothing or room < min(len(line.text), _MIN_ROOM)):
            continue
        longest = _MAX_OFFER if line.part == BEFORE else _MAX_SENTENCE
        chosen[line] = _worded(line, min(room, longest) if len(lines) > 1 else room)
        said |= line.subject

    text, last = "", None
    for line in sorted(chosen):
        follows = last is not None and (last.part, last.position + 1) == line[:2]
        text += (" " if follows else _GAP if text else "") + chosen[line]
        last = line
    return text.replace("” “", " ")


def _worded(line: Line, limit: int) -> str:
    # The user's "no" is the point, where an agent's "You're right" is filler.
    is_agents = line.part == BEFORE or line.part >= PLAN
    text = finish(shorten((is_agents and without_filler(line.text)) or line.text, limit))
    return f"“{text}”" if line.part == BEFORE else text
