"""Finding the node of the topic graph that a user means, and the memories that have it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from gitmem.cache.filters import Filters
from gitmem.cache.states import States
from gitmem.errors import LociError, UsageError
from gitmem.locate.target import resolve_target
from gitmem.model import Memory, valid_utf8
from gitmem.text.words import dotted, spelling
from gitmem.topics.nodes import Node, edges_of, file_node, find_spelling, memory_node, name_node
from gitmem.workspace import Workspace

_ID = re.compile(r"[0-9a-fA-F]{4,}")


class Member(NamedTuple):
    memory: Memory
    relation: str
    written: str
    """How this memory spells the thing."""


class NodeMatch(NamedTuple):
    node: Node
    members: list[Member]
    """The active memories that have it, newest first."""


def find_node(workspace: Workspace, states: States, text: str) -> NodeMatch | None:
    """Return the first kind of node that fits the text. `room:state` names the kind."""
    text = valid_utf8(text).strip()
    if not text:
        raise UsageError("the thing is empty", "give a name, file, room, author or memory id")
    kind, _, rest = text.partition(":")
    if kind in _FINDERS and rest and not rest.startswith(":"):
        return _FINDERS[kind](workspace, states, rest)
    finders = (*_FINDERS.values(), _target)
    return next(filter(None, (find(workspace, states, text) for find in finders)), None)


def _memory(workspace: Workspace, states: States, text: str) -> NodeMatch | None:
    cache = workspace.cache
    is_id = _ID.fullmatch(text) and cache.starting_with(text)
    if is_id and (memory := states.get(cache.find(text).id)):
        return NodeMatch(memory_node(memory), [Member(memory, "", memory.id)])
    return None


def _file(workspace: Workspace, states: States, text: str) -> NodeMatch | None:
    """Find a file or folder by its path from here or from the top, or a file by its ending."""
    paths = [text.rstrip("/")]
    with suppress(UsageError, ValueError, OSError):
        paths.insert(0, workspace.repo.repo_path(text))
    known = workspace.cache.facet_values("file") if "." in text else ()
    endings = sorted(path for path in known if path.endswith(f"/{text}"))
    paths += endings if len(endings) == 1 else []
    for path in filter(None, paths):
        if memories := states.newest(Filters(file=path)):
            return NodeMatch(file_node(path), [Member(m, "touches", path) for m in memories])
    if len(endings) > 1:
        raise LociError(
            f"{len(endings)} files end in {text}", f"choose from {', '.join(endings[:5])}"
        )
    return None


def _room(workspace: Workspace, states: States, text: str) -> NodeMatch | None:
    for key in sorted(workspace.cache.facet_values("room")):
        if spelling(key) == spelling(text):
            return _gather(f"room:{key}", states.newest(Filters(room=key)))
    return None


def _author(workspace: Workspace, states: States, text: str) -> NodeMatch | None:
    names = [name for name in workspace.cache.authors() if spelling(name) == spelling(text)]
    memories = {m.id: m for name in names for m in states.newest(Filters(author=name))}
    return _gather(f"author:{spelling(text)}", memories.values())


def _name(workspace: Workspace, states: States, text: str) -> NodeMatch | None:
    node = name_node(dotted(text))
    key = node.id.partition(":")[2]
    return _gather(node.id, states.active(workspace.cache.possibly_naming(key)), prose=key)


def _target(workspace: Workspace, states: States, text: str) -> NodeMatch | None:
    """Find the symbol or file of `FILE:Symbol` or `FILE:LINE`."""
    if ":" not in text:
        return None
    try:
        target = resolve_target(workspace, text)
    except (LociError, ValueError, OSError):
        return None
    return (
        _name(workspace, states, target.symbol.name)
        if target.symbol
        else _file(workspace, states, target.path)
    )


def _gather(id: str, memories: Iterable[Memory], prose: str = "") -> NodeMatch | None:
    """Collect the memories that have a node, and label it with its commonest spelling.

    A memory also has the node if its text holds the spelling `prose`. A symbol's label is preferred
    to a mention's.
    """
    members = []
    forms: Counter[Node] = Counter()
    for memory in sorted(memories, key=lambda m: (m.created_at, m.id), reverse=True):
        edge = next((edge for edge in edges_of(memory) if edge[1].id == id), None)
        if edge is None and prose and (written := find_spelling(memory, prose)):
            edge = "mentions", Node(id, "entity", written)
        if edge:
            members.append(Member(memory, edge[0], edge[1].label))
            forms[edge[1]] += 1
    if not members:
        return None
    return NodeMatch(max(forms, key=lambda node: (node.kind == "symbol", forms[node])), members)


_FINDERS: dict[str, Callable[[Workspace, States, str], NodeMatch | None]] = {
    "memory": _memory,
    "file": _file,
    "room": _room,
    "author": _author,
    "name": _name,
}
