"""The one rule by which notes combine: their union, less what has been forgotten."""

from collections.abc import Iterable, Mapping

from gitmem.git.notes import Note, NotesTree, empty_tree
from gitmem.store.records import Forget, Unreadable, decode, readable


def tombstones(lines: Iterable[bytes]) -> dict[str, int]:
    """The highest forgotten generation of each memory."""
    forgets = [record for record in readable(lines) if isinstance(record, Forget)]
    return {forget.id: forget.generation for forget in sorted(forgets, key=lambda f: f.generation)}


def without_forgotten(note: Note, forgotten: Mapping[str, int]) -> Note:
    def is_void(line: bytes) -> bool:
        record = decode(line)
        if isinstance(record, Unreadable | Forget):
            return False
        return record.generation <= forgotten.get(record.id, -1)

    return frozenset(line for line in note if not is_void(line)) if forgotten else note


def union(tree: NotesTree, incoming: Mapping[str, Note]) -> dict[str, Note]:
    """The notes that change when lines join a tree. An empty note only has its key swept."""
    shared_key = empty_tree(tree.repo)
    forgotten = tombstones(tree.read(shared_key) | incoming.get(shared_key, frozenset()))
    changed = {}
    for key, lines in incoming.items():
        before = tree.read(key)
        after = without_forgotten(before | lines, forgotten)
        if after != before:
            changed[key] = after
    return changed
