"""The memories to offer for a commit, now that some of its own may have given way."""

from collections.abc import Iterable

from gitmem.cache.states import States
from gitmem.explain.results import leading_with
from gitmem.model import Memory


def offered_at(states: States, commit: str, behind: Iterable[Memory]) -> tuple[Memory, ...]:
    offered = {
        memory.id: leading_with(memory, commit) if memory.id == own.id else memory
        for own in behind
        for memory in states.standing_for(own.id)
    }
    return tuple(offered.values())
