"""What lies around one node of the topic graph."""

from collections import Counter
from collections.abc import Iterable
from math import log

from msgspec import Struct

from gitmem.cache.cache import Cache
from gitmem.model import Memory
from gitmem.text.words import words_of
from gitmem.topics.lookup import Member, Thing
from gitmem.topics.neighbours import HUB, holders, neighbours
from gitmem.topics.nodes import Kind, Node, facts, joined, memory_node, ties

_KINDS: tuple[Kind, ...] = ("symbol", "entity", "file", "room", "author")
_NEWEST_READ = 500
_SHORTLIST = 5


class GraphNode(Struct, frozen=True, kw_only=True):
    id: str
    kind: Kind
    label: str


class Edge(Struct, frozen=True, kw_only=True):
    source: str
    relation: str
    target: str
    date: str
    """Of the newest memory that gives it."""
    memories: int = 1
    """How many memories give it."""


class Neighbourhood:
    """At most `limit` nodes of each kind. The centre is the first."""

    def __init__(self, cache: Cache, thing: Thing, limit: int) -> None:
        self._cache, self._centre, self._limit = cache, thing.node, limit
        self._nodes = {thing.node.id: thing.node}
        self._edges: dict[tuple[str, str, str], Edge] = {}
        if thing.node.kind == "memory":
            self._around_memory(thing.members[0].memory)
        else:
            self._around_topic(thing.members)

    @property
    def nodes(self) -> tuple[GraphNode, ...]:
        return tuple(GraphNode(id=n.id, kind=n.kind, label=n.label) for n in self._nodes.values())

    @property
    def edges(self) -> tuple[Edge, ...]:
        return tuple(self._edges.values())

    def _around_memory(self, memory: Memory) -> None:
        tied = self._add_ties(memory)
        for other in neighbours(self._cache, [memory], self._limit):
            if other.id not in tied:
                self._add(self._centre, "near", memory_node(other), other.created_at)
        joins = list(joined(memory))
        for kind in _KINDS:
            edges = [edge for edge in joins if edge[1].kind == kind]
            for relation, node in edges[: self._limit]:
                self._add(self._centre, relation, node, memory.created_at)
        self._add_facts([memory])

    def _around_topic(self, members: list[Member]) -> None:
        for memory, relation, _ in members[: self._limit]:
            self._add(memory_node(memory), relation, self._centre, memory.created_at)
        for member in members[: self._limit]:
            self._add_ties(member.memory)
        memories = [member.memory for member in members[:_NEWEST_READ]]
        self._add_companions(memories)
        self._add_facts(memories, about=self._centre.id)

    def _add_facts(self, memories: list[Memory], about: str = "") -> None:
        """Those that the most memories state, and then the newest."""
        stated: dict[tuple[str, str, str], list[tuple[Node, Node, str]]] = {}
        for memory in memories:
            for one, relation, other in facts(memory):
                if about in ("", one.id, other.id):
                    key = one.id, " ".join(words_of(relation)).lower() or relation, other.id
                    stated.setdefault(key, []).append((one, other, memory.created_at))
        for key in sorted(stated, key=lambda key: -len(stated[key]))[: self._limit]:
            one, other, date = stated[key][0]
            self._add(one, key[1], other, date, len(stated[key]))

    def _add_companions(self, memories: list[Memory]) -> None:
        """What else these memories are joined to. Hubs, and sweeping changes, count for less."""
        nodes: dict[str, Node] = {}
        dates: dict[str, str] = {}
        counts: Counter[str] = Counter()
        weights: dict[str, float] = {}
        for memory in memories:
            edges = joined(memory)
            for _, node in edges:
                if node.id not in nodes or (node.kind, nodes[node.id].kind) == ("symbol", "entity"):
                    nodes[node.id] = node
                dates[node.id] = max(dates.get(node.id, ""), memory.created_at)
                counts[node.id] += 1
                weights[node.id] = weights.get(node.id, 0) + 1 / log(len(edges) + 2)
        nodes.pop(self._centre.id, None)
        for kind in _KINDS:
            peers = sorted(
                (n for n in nodes.values() if n.kind == kind), key=lambda n: -weights[n.id]
            )
            for node in self._telling(peers[: _SHORTLIST * self._limit], weights):
                self._add(self._centre, "near", node, dates[node.id], counts[node.id])

    def _telling(self, nodes: Iterable[Node], weights: dict[str, float]) -> list[Node]:
        def score(node: Node) -> float:
            spread = 0 if node.kind == "author" else len(holders(self._cache, node, HUB))
            return weights[node.id] / log(spread + 8)

        return sorted(nodes, key=score, reverse=True)[: self._limit]

    def _add_ties(self, memory: Memory) -> set[str]:
        """Returns the ids at their ends."""
        tied = set()
        for one, relation, other in ties(memory):
            ends = sorted([one, other]) if relation == "links" else [one, other]
            source, target = map(self._cache.get, ends)
            if source and target:
                date = max(source.created_at, target.created_at)
                self._add(memory_node(source), relation, memory_node(target), date)
                tied.update(ends)
        return tied

    def _add(self, source: Node, relation: str, target: Node, date: str, count: int = 1) -> None:
        self._nodes.setdefault(source.id, source)
        self._nodes.setdefault(target.id, target)
        edge = Edge(
            source=source.id, relation=relation, target=target.id, date=date, memories=count
        )
        self._edges.setdefault((source.id, relation, target.id), edge)
