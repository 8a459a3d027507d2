"""The memories to offer for a commit, now that some of its own may have given way."""

from collections.abc import Iterable

from gitmem.index.states import States
from gitmem.model import Memory
from gitmem.ops.results import leading_with


def offered_at(states: States, commit: str, behind: Iterable[Memory]) -> tuple[Memory, ...]:
    offered = {
        memory.id: leading_with(memory, commit) if memory.id == own.id else memory
        for own in behind
        for memory in states.standing_for(own.id)
    }
    return tuple(offered.values())
