"""Finding the node of the topic graph that a user means, and the memories that have it."""

import re
from collections import Counter
from collections.abc import Iterable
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
_MAX_SPELLINGS = 6


class NodeMatch(NamedTuple):
    node: Node
    members: dict[Memory, str]
    """The active memories that have it, newest first, each with its relation to it."""
    spellings: tuple[str, ...] = ()
    """The other ways in which they write it."""


class Lookup:
    """Finds nodes. Each kind has a method, whose name is the prefix by which a user asks for it."""

    def __init__(self, workspace: Workspace, states: States) -> None:
        self._workspace, self._cache, self._states = workspace, workspace.cache, states

    def find(self, text: str) -> NodeMatch | None:
        """Return the first kind of node that fits the text. `room:state` names the kind."""
        text = valid_utf8(text).strip()
        if not text:
            raise UsageError("the thing is empty", "give a name, file, room, author or memory id")
        kinds = (self.memory, self.file, self.room, self.author, self.name)
        prefix, _, rest = text.partition(":")
        for kind in kinds:
            if prefix == kind.__name__ and rest and not rest.startswith(":"):
                return kind(rest)
        return next(filter(None, (kind(text) for kind in kinds)), None) or self._target(text)

    def memory(self, text: str) -> NodeMatch | None:
        is_id = _ID.fullmatch(text) and self._cache.starting_with(text)
        memory = self._states.get(self._cache.find(text).id) if is_id else None
        return NodeMatch(memory_node(memory), {memory: ""}) if memory else None

    def file(self, text: str) -> NodeMatch | None:
        """Find a file or folder by its path from here or from the top, or a file by its ending."""
        paths = [text.rstrip("/")]
        with suppress(UsageError, ValueError, OSError):
            paths.insert(0, self._workspace.repo.repo_path(text))
        known = self._cache.facet_values("file") if "." in text else ()
        endings = sorted(path for path in known if path.endswith(f"/{text}"))
        paths += endings if len(endings) == 1 else []
        for path in filter(None, paths):
            if memories := self._states.newest(Filters(file=path)):
                return NodeMatch(file_node(path), dict.fromkeys(memories, "touches"))
        if len(endings) > 1:
            hint = f"choose from {', '.join(endings[:5])}"
            raise LociError(f"{len(endings)} files end in {text}", hint)
        return None

    def room(self, text: str) -> NodeMatch | None:
        for key in sorted(self._cache.facet_values("room")):
            if spelling(key) == spelling(text):
                return _gather(f"room:{key}", self._states.newest(Filters(room=key)))
        return None

    def author(self, text: str) -> NodeMatch | None:
        names = [name for name in self._cache.authors() if spelling(name) == spelling(text)]
        memories = {m for name in names for m in self._states.newest(Filters(author=name))}
        return _gather(f"author:{spelling(text)}", memories)

    def name(self, text: str) -> NodeMatch | None:
        node = name_node(dotted(text))
        memories = self._states.active(self._cache.possibly_naming(node.key))
        return _gather(node.id, memories, prose=node.key)

    def _target(self, text: str) -> NodeMatch | None:
        """Find the symbol or file of `FILE:Symbol` or `FILE:LINE`."""
        if ":" not in text:
            return None
        try:
            target = resolve_target(self._workspace, text)
        except (LociError, ValueError, OSError):
            return None
        return self.name(target.symbol.name) if target.symbol else self.file(target.path)


def _gather(id: str, memories: Iterable[Memory], prose: str = "") -> NodeMatch | None:
    """Collect the memories that have a node, and label it with its commonest spelling.

    A memory also has the node if its text holds the spelling `prose`. A symbol's label is preferred
    to a mention's.
    """
    members = {}
    forms: Counter[Node] = Counter()
    for memory in sorted(memories, key=lambda m: (m.created_at, m.id), reverse=True):
        edge = next((edge for edge in edges_of(memory) if edge[1].id == id), None)
        if edge is None and prose and (written := find_spelling(memory, prose)):
            edge = "mentions", Node(id, "entity", written)
        if edge:
            members[memory], form = edge
            forms[form] += 1
    if not members:
        return None
    node = max(forms, key=lambda form: (form.kind == "symbol", forms[form]))
    others = Counter(form.label for form in forms.elements() if form.label != node.label)
    return NodeMatch(node, members, tuple(label for label, _ in others.most_common(_MAX_SPELLINGS)))
