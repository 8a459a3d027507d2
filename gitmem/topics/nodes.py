"""The nodes of the topic graph, and the edges that follow from one memory alone."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

from gitmem.languages.registry import language_for
from gitmem.model import ENTITY_KINDS, Memory, grouped
from gitmem.text.words import CJK, own_name, spelling, words_of

Kind = Literal["memory", "symbol", "entity", "file", "room", "author"]

_QUOTED = re.compile(r"`([^`\n]{3,48})`")
_TOKEN = re.compile(r"(?<![\w./-])(?:--)?\w[\w./:-]*\w")
_NAME = re.compile(r"[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|[^\W\d_]_[^\W_]|^--[a-z]|^[A-Z]{2,}-\d+$")
_DATA_FILE = re.compile(r"\w\.(?:jsonl?|ya?ml|toml|ini|xml|txt|sql|lock)$")
_PLACE = re.compile(r":\d+(?:[-:]\d+)?$")
_NO_NAME = re.compile(r"REDACTED|://")


class Node(Struct, frozen=True, omit_defaults=True):
    id: str
    """The same for every spelling, and for a symbol and an entity of one name."""
    kind: Kind
    label: str
    entity_kind: str = ""
    """A person, project, technology or event, if a model distiller said which."""

    @property
    def key(self) -> str:
        """Its id without the kind: a memory's id, a path, a room's key or a `spelling`."""
        return self.id.partition(":")[2]


def memory_node(memory: Memory) -> Node:
    return Node(f"memory:{memory.id}", "memory", memory.exchange_core)


def file_node(path: str) -> Node:
    return Node(f"file:{path}", "file", path)


def name_node(name: str, kind: Kind = "entity") -> Node:
    """Return a name's node. `Cache.dropStale` is `dropStale`, but `Cache.get` is not `get`."""
    own = own_name(name.replace("::", "."))
    key = own if len(words_of(own)) > 1 else name
    return Node(f"name:{spelling(key)}", kind, name)


def edges_of(memory: Memory) -> list[tuple[str, Node]]:
    """Return the relation and the node of each of a memory's edges, once for each node."""
    by_node = grouped((node.id, (relation, node)) for relation, node in _all_edges(memory))
    return [edges[0] for edges in by_node.values()]


def relations(memory: Memory) -> Iterator[tuple[str, str, str]]:
    """Yield a memory's edges with other memories: an id, the relation and an id."""
    yield from ((memory.id, "links", other) for other in memory.links)
    yield from ((memory.id, "supersedes", other) for other in memory.supersedes)
    yield from ((other, "supersedes", memory.id) for other in memory.superseded_by)


def facts(memory: Memory) -> list[tuple[Node, str, Node]]:
    """Return the relations between names that a model distiller found."""
    return [(name_node(one), relation, name_node(other)) for one, relation, other in memory.facts]


def entity_kinds(memories: Iterable[Memory]) -> dict[str, str]:
    """Return, by node id, the kind that a model gave an entity in the most of these memories."""
    entities = (entity for memory in memories for entity in memory.entities)
    votes = grouped((name_node(name).id, kind) for name, kind in entities if kind in ENTITY_KINDS)
    return {id: Counter(kinds).most_common(1)[0][0] for id, kinds in votes.items()}


def find_spelling(memory: Memory, key: str) -> str:
    """Return the run of words in a memory's text that has this `spelling`, if any."""
    for text in (memory.exchange_core, memory.specific_context):
        if not key.isascii() and key in text:  # Chinese and Japanese mark no word's end.
            return key
        words = list(re.finditer(r"\w+", text))
        for first, start in enumerate(words):
            run = ""
            for word in words[first:]:
                run += spelling(word[0])
                if run == key:
                    return text[start.start() : word.end()]
                if not key.startswith(run):
                    break
    return ""


def _all_edges(memory: Memory) -> Iterator[tuple[str, Node]]:
    yield from (("touches", file_node(path)) for path in memory.files_touched)
    # Names with spaces are headings, which are too often "Usage" or "Step 1" to join anything.
    yield from (("touches", name_node(s, "symbol")) for s in memory.symbols if " " not in s)
    for room in memory.rooms:
        yield "in", Node(f"room:{room.room_key}", "room", room.room_label)
    if memory.author:
        yield "by", Node(f"author:{spelling(memory.author)}", "author", memory.author)
    for name in (*_names(f"{memory.exchange_core}\n{memory.specific_context}"), *memory.tags):
        if not any(f"/{path}".endswith(f"/{name}") for path in memory.files_touched):
            yield "mentions", name_node(name)
    for one, _, other in facts(memory):
        yield from (("mentions", one), ("mentions", other))
    yield from (("mentions", name_node(name)) for name, _ in memory.entities)


def _names(text: str) -> Iterator[str]:
    """Yield whatever is written as code: identifiers, flags, file names and ticket numbers."""
    yield from (name for name in _QUOTED.findall(text) if re.fullmatch(r"[\w.-]+", name))
    # Chinese, Japanese and Korean put no space between a name and the words around it.
    spaced = text if text.isascii() else re.sub(f"[{CJK}]+", " ", text)
    for token in _TOKEN.findall(spaced):
        if _NO_NAME.search(token):
            continue
        for part in _PLACE.sub("", token).split("/"):
            is_file = _DATA_FILE.search(part) or (len(part) > 4 and language_for(part))
            if is_file or _NAME.search(part):
                yield part
