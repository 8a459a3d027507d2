"""The part of the topic graph around one memory, name, file, room or author."""

from collections import defaultdict
from math import log

from msgspec import Struct
from msgspec.structs import replace

from gitmem.cache.states import States
from gitmem.ingest.catch_up import catch_up
from gitmem.model import Memory
from gitmem.text.words import words_of
from gitmem.topics.lookup import Lookup, NodeMatch
from gitmem.topics.neighbours import memories_with, neighbours
from gitmem.topics.nodes import Kind, Node, edges_of, entity_kinds, facts, memory_node, relations
from gitmem.workspace import Workspace

_KINDS: tuple[Kind, ...] = ("symbol", "entity", "file", "room", "author")
# Limits on the work for a common topic: the memories read, and the nodes weighed for each shown.
_MAX_MEMORIES_READ = 500
_SHORTLIST = 5


class Edge(Struct, frozen=True):
    source: str
    relation: str
    target: str
    date: str
    """The date of the newest memory that gives it."""
    memories: int = 1
    """How many memories give it."""


class Neighbourhood:
    """The nodes and edges around a centre, which is the first node."""

    def __init__(self, states: States, centre: NodeMatch, limit: int) -> None:
        self._states, self._centre, self._limit = states, centre.node, limit
        self.nodes = {centre.node.id: centre.node}
        self.edges: dict[tuple[str, str, str], Edge] = {}
        if centre.node.kind == "memory":
            self._around_memory(*centre.members)
        else:
            self._around_topic(centre.members)

    def _around_memory(self, memory: Memory) -> None:
        related = self._add_relations(memory)
        for other in neighbours(self._states, [memory.id], self._limit):
            if other.id not in related:
                self._add(self._centre, "near", memory_node(other), other.created_at)
        joins = edges_of(memory)
        for kind in _KINDS:
            edges = [edge for edge in joins if edge[1].kind == kind]
            for relation, node in edges[: self._limit]:
                self._add(self._centre, relation, node, memory.created_at)
        self._add_facts([memory])

    def _around_topic(self, members: dict[Memory, str]) -> None:
        shown, read = list(members)[: self._limit], list(members)[:_MAX_MEMORIES_READ]
        for memory in shown:
            self._add(memory_node(memory), members[memory], self._centre, memory.created_at)
        for memory in shown:
            self._add_relations(memory)
        self._add_nearby_nodes(read)
        self._add_facts(read, about=self._centre.id)

    def _add_facts(self, memories: list[Memory], about: str = "") -> None:
        """Add the facts that the most memories state, and then the newest."""
        stated: dict[tuple[str, str, str], list[tuple[Node, Node, str]]] = {}
        for memory in memories:
            for one, relation, other in facts(memory):
                if about in ("", one.id, other.id):
                    key = one.id, " ".join(words_of(relation)).lower() or relation, other.id
                    stated.setdefault(key, []).append((one, other, memory.created_at))
        for key in sorted(stated, key=lambda key: -len(stated[key]))[: self._limit]:
            one, other, date = stated[key][0]
            self._add(one, key[1], other, date, len(stated[key]))

    def _add_nearby_nodes(self, memories: list[Memory]) -> None:
        """Add the other nodes of these memories. A memory with many counts for less."""
        nodes: dict[str, Node] = {}
        dates: defaultdict[str, list[str]] = defaultdict(list)
        weights: defaultdict[str, float] = defaultdict(float)
        for memory in memories:
            edges = edges_of(memory)
            for _, node in edges:
                if node.id not in nodes or (node.kind, nodes[node.id].kind) == ("symbol", "entity"):
                    nodes[node.id] = node
                dates[node.id].append(memory.created_at)
                weights[node.id] += 1 / log(len(edges) + 2)
        nodes.pop(self._centre.id, None)
        heaviest = sorted(nodes.values(), key=lambda node: -weights[node.id])
        for kind in _KINDS:
            peers = [node for node in heaviest if node.kind == kind][: _SHORTLIST * self._limit]
            peers.sort(key=lambda node: -weights[node.id] / self._commonness(node))
            for node in peers[: self._limit]:
                self._add(self._centre, "near", node, max(dates[node.id]), len(dates[node.id]))

    def _commonness(self, node: Node) -> float:
        """Return how much to discount a node for the many memories that have it."""
        spread = 0 if node.kind == "author" else len(memories_with(self._states.cache, node))
        return log(spread + 8)

    def _add_relations(self, memory: Memory) -> set[str]:
        """Add a memory's links and successions. Return the ids at their ends."""
        related = set()
        for one, relation, other in relations(memory):
            ends = sorted([one, other]) if relation == "links" else [one, other]
            source, target = map(self._states.get, ends)
            if source and target:
                date = max(source.created_at, target.created_at)
                self._add(memory_node(source), relation, memory_node(target), date)
                related.update(ends)
        return related

    def _add(self, source: Node, relation: str, target: Node, date: str, count: int = 1) -> None:
        self.nodes.setdefault(source.id, source)
        self.nodes.setdefault(target.id, target)
        key = source.id, relation, target.id
        self.edges.setdefault(key, Edge(*key, date, count))


class TopicGraph(Struct, frozen=True, kw_only=True):
    centre: Node | None = None
    """None if no memory mentions what was asked for."""
    spellings: tuple[str, ...] = ()
    """The other ways in which memories write it."""
    memories: int = 0
    """How many memories are joined to the centre, shown or not."""
    nodes: tuple[Node, ...] = ()
    edges: tuple[Edge, ...] = ()


def graph(
    workspace: Workspace, thing: str, *, limit: int = 5, as_of: float | None = None
) -> TopicGraph:
    """Return the neighbourhood of whatever `thing` names, with `limit` nodes of each kind."""
    catch_up(workspace)
    states = States(workspace.cache, workspace.commits, as_of)
    found = Lookup(workspace, states).find(thing)
    if found is None:
        return TopicGraph()
    around = Neighbourhood(states, found, limit)
    kinds = entity_kinds(found.members)
    nodes = tuple(replace(node, entity_kind=kinds.get(id, "")) for id, node in around.nodes.items())
    return TopicGraph(
        centre=nodes[0],
        spellings=found.spellings,
        memories=len(found.members),
        nodes=nodes,
        edges=tuple(around.edges.values()),
    )
