"""Finding the memories that share files, names and rooms with given ones."""

from collections import defaultdict
from collections.abc import Sequence
from math import sqrt

from gitmem.cache.cache import Cache
from gitmem.cache.states import States
from gitmem.model import Memory
from gitmem.text.words import own_name, words_of
from gitmem.topics.nodes import Node, edges_of, relations

HUB = 200
"""A node that this many memories have is too common to relate any two of them."""

# How much it says about two memories that they share a node, or are linked. These are judgements.
_WEIGHTS = {"symbol": 1.0, "entity": 1.0, "file": 0.7, "room": 0.3}
_RELATION_WEIGHT = 2.0

# Limits on the work: the nodes read of each memory, and the memories loaded for each returned.
_MAX_NODES = 40
_SHORTLIST = 4


def neighbours(states: States, seeds: Sequence[str], limit: int) -> list[Memory]:
    """Return the active memories that share the most with the seeds (ids), nearest first.

    A shared node counts for less the more memories have it, and the more nodes they have.
    """
    cache = states.cache
    shared: defaultdict[int, float] = defaultdict(float)
    scores: defaultdict[str, float] = defaultdict(float)
    for seed in filter(None, map(states.get, seeds)):
        for one, _, other in relations(seed):
            scores[other if one == seed.id else one] += _RELATION_WEIGHT
        # That two memories are both discussions, or both fixes, gives them no common topic.
        workflow_rooms = {
            f"room:{room.room_key}" for room in seed.rooms if room.room_type == "workflow"
        }
        nodes = [n for _, n in edges_of(seed) if n.kind in _WEIGHTS and n.id not in workflow_rooms]
        # From the end, since a long list of symbols must not crowd out what the text names.
        for node in nodes[-_MAX_NODES:]:
            if 1 < len(numbers := memories_with(cache, node)) < HUB:
                for number in numbers:
                    shared[number] += _WEIGHTS[node.kind] / (len(numbers) - 1) / sqrt(len(nodes))

    best = sorted(shared, key=lambda n: -shared[n])[: _SHORTLIST * (limit + len(set(seeds)))]
    for number in best:
        if memory := cache.by_number(number):
            scores[memory.id] += shared[number] / sqrt(len(edges_of(memory)) or 1)
    nearest = sorted(scores.keys() - set(seeds), key=lambda id: (-scores[id], id))
    return states.active(filter(None, map(cache.get, nearest)))[:limit]


def memories_with(cache: Cache, node: Node) -> list[int]:
    """Return up to `HUB` numbers of the memories that have a file or room, or hold a name."""
    if node.kind in ("file", "room"):
        return cache.with_facet(node.kind, node.key, HUB)
    words = words_of(own_name(node.label))
    phrase = " ".join(words if len(words) > 1 else words_of(node.label))
    return cache.words.holding_all([phrase], "core", "context", "code", limit=HUB)
