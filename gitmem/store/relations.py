"""Relations between memories: links, succession, and conflicts among successors."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from gitmem.model import UNAPPROVED, Memory
from gitmem.store.records import Link, Supersede, Tie
from gitmem.store.replay import in_order

_Edges = defaultdict[str, set[str]]


def relate(memories: Mapping[str, Memory], ties: Iterable[Tie]) -> dict[str, Memory]:
    """Return the memories with their relations filled in. A tie to a missing one is ignored."""
    links: _Edges = defaultdict(set)
    older: _Edges = defaultdict(set)
    newer: _Edges = defaultdict(set)
    for tie in in_order(ties):
        one, other = tie.id, tie.other
        if one == other or one not in memories or other not in memories:
            continue
        if isinstance(tie, Supersede):
            new, old = (other, one) if tie.reverse else (one, other)
            if memories[new].status not in UNAPPROVED and memories[old].status not in UNAPPROVED:
                older[new].add(old)
                newer[old].add(new)
        elif isinstance(tie, Link):
            links[one].add(other)
            links[other].add(one)
        else:
            links[one].discard(other)
            links[other].discard(one)

    replaced = memories.keys() - _latest(memories, older, newer)
    current = {id for id in memories if memories[id].status == "active"} - replaced

    def rivals(id: str) -> set[str]:
        return _reached(newer, _reached(older, [id])) & current - {id}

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


def _latest(ids: Iterable[str], older: _Edges, newer: _Edges) -> set[str]:
    """Return the ids of the memories that are not superseded, in time linear in the ties.

    Two clones may each supersede the other's choice. All memories of such a cycle stay current.
    """
    # The first pass drops what an earlier memory supersedes, and the second what a later one does.
    # That leaves one member of each cycle, or lone memory, that nothing outside it supersedes.
    heads = _starts(older, reversed(_starts(older, ids)))
    return {*heads, *_reached(newer, heads)}


def _starts(edges: _Edges, ids: Iterable[str]) -> list[str]:
    """Return the ids that cannot be reached from an earlier one."""
    starts = []
    covered: set[str] = set()
    for id in ids:
        if id not in covered:
            starts.append(id)
            _reached(edges, [id], covered)
    return starts


def _reached(edges: _Edges, starts: Iterable[str], found: set[str] | None = None) -> set[str]:
    """Add every id that is reachable from `starts` to `found`, and return that set."""
    found = set() if found is None else found
    waiting = list(starts)
    while waiting:
        further = edges[waiting.pop()] - found
        found |= further
        waiting += further
    return found
