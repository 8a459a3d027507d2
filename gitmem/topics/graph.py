"""The neighbourhood of a memory, name, file, room or author in the topic graph."""

from collections import Counter

from msgspec import Struct

from gitmem.ingest.catch_up import catch_up
from gitmem.topics.lookup import find_thing
from gitmem.topics.neighbourhood import Edge, GraphNode, Neighbourhood
from gitmem.workspace import Workspace

_MOST_SPELLINGS = 6


class TopicGraph(Struct, frozen=True, kw_only=True):
    centre: GraphNode | None = None
    """None if no memory has the thing."""
    spellings: tuple[str, ...] = ()
    """The other ways in which memories write it."""
    memories: int = 0
    """How many have it, shown or not."""
    nodes: tuple[GraphNode, ...] = ()
    edges: tuple[Edge, ...] = ()


def graph(workspace: Workspace, thing: str, *, limit: int = 5) -> TopicGraph:
    catch_up(workspace)
    found = find_thing(workspace, thing)
    if found is None:
        return TopicGraph()
    around = Neighbourhood(workspace.cache, found, limit)
    written = Counter(member.written for member in found.members if member.relation)
    del written[found.node.label]
    return TopicGraph(
        centre=around.nodes[0],
        spellings=tuple(spelling for spelling, _ in written.most_common(_MOST_SPELLINGS)),
        memories=len(found.members),
        nodes=around.nodes,
        edges=around.edges,
    )
