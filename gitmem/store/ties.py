"""What memories have to do with each other: links, succession, and conflicts among successors."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from gitmem.model import UNAPPROVED, Memory
from gitmem.store.records import Link, Supersede, Tie
from gitmem.store.replay import in_order

_Edges = defaultdict[str, set[str]]


def relate(memories: Mapping[str, Memory], ties: Iterable[Tie]) -> dict[str, Memory]:
    """Complete memories that were replayed by themselves. A tie to a missing one has no effect."""
    links: _Edges = defaultdict(set)
    older: _Edges = defaultdict(set)
    newer: _Edges = defaultdict(set)
    for tie in in_order(ties):
        one, other = tie.id, tie.other
        if one == other or one not in memories or other not in memories:
            continue
        if isinstance(tie, Supersede):
            new, old = (other, one) if tie.reverse else (one, other)
            if _is_accepted(memories[new]) and _is_accepted(memories[old]):
                older[new].add(old)
                newer[old].add(new)
        elif isinstance(tie, Link):
            links[one].add(other)
            links[other].add(one)
        else:
            links[one].discard(other)
            links[other].discard(one)

    later = {id: _reached(newer, id) for id in memories}
    # Two clones may each replace the other's choice. In such a circle nobody gives way.
    replaced = {id for id in memories if any(id not in later[new] for new in later[id])}
    current = {id for id in memories if memories[id].status == "active"} - replaced

    def rivals(id: str) -> set[str]:
        return {rival for old in _reached(older, id) for rival in later[old]} & current - {id}

    return {
        id: replace(
            memory,
            status="superseded" if id in replaced else memory.status,
            links=tuple(sorted(links[id])),
            supersedes=tuple(sorted(older[id])),
            superseded_by=tuple(sorted(newer[id])) if id in replaced else (),
            conflict=tuple(sorted(rivals(id))) if id in current else (),
        )
        for id, memory in memories.items()
    }


def _is_accepted(memory: Memory) -> bool:
    return memory.status not in UNAPPROVED


def _reached(edges: _Edges, start: str) -> set[str]:
    found: set[str] = set()
    waiting = [start]
    while waiting:
        further = edges[waiting.pop()] - found
        found |= further
        waiting += further
    return found
