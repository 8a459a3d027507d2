"""How notes combine: the union of their lines, less what has been forgotten.

One rule limits their history: a commit that holds a purge descends only from roots that hold
it too. So no commit from before a purge is ever a parent again, whichever clone it is from.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import accumulate

import msgspec

from gitmem.git.notes import MAX_NOTE_BYTES, Note, NotesTree
from gitmem.store.records import Forget, Purge, Unreadable, decode, readable


def shared_note(tree: NotesTree) -> Note:
    """Return the note for records that are about no single commit, such as tombstones."""
    return tree.read(tree.repo.empty_tree)


def tombstones(lines: Iterable[bytes]) -> dict[str, int]:
    """Return the highest forgotten generation of each memory."""
    forgets = [record for record in readable(lines) if isinstance(record, Forget)]
    return {forget.id: forget.generation for forget in sorted(forgets, key=lambda f: f.generation)}


def purges(lines: Iterable[bytes]) -> Note:
    """Return the tombstones that also ask for the history to be dropped."""
    found = set()
    for line in lines:
        if b'"purge"' in line and isinstance(decode(line), Forget):
            with suppress(msgspec.DecodeError):
                if msgspec.json.decode(line, type=Purge).purge:
                    found.add(line)
    return frozenset(found)


def is_clean(tree: NotesTree, purged: Note) -> bool:
    """Return whether a notes history was rewritten after these purges, and so lacks their text."""
    return not purged or all(purged <= shared_note(root) for root in tree.roots())


def is_void(line: bytes, forgotten: Mapping[str, int]) -> bool:
    """Return whether a tombstone cancels the record on this line."""
    record = decode(line)
    if isinstance(record, Unreadable | Forget):
        return False
    return record.generation <= forgotten.get(record.id, -1)


def without_forgotten(note: Note, forgotten: Mapping[str, int]) -> Note:
    return frozenset(line for line in note if not is_void(line, forgotten)) if forgotten else note


def union(tree: NotesTree, incoming: Mapping[str, Note], *, whole: bool = False) -> dict[str, Note]:
    """Return the notes that change when the incoming lines are added to a tree.

    Forgotten lines are removed from the notes that `incoming` names, or with `whole` from all.
    """
    forgotten = tombstones(shared_note(tree) | incoming.get(tree.repo.empty_tree, frozenset()))
    changed = {}
    for key in {*incoming, *(tree.keys() if whole else ())}:
        before = tree.read(key)
        after = without_forgotten(before | incoming.get(key, frozenset()), forgotten)
        if after != before and (after := _within_limit(after, before)) != before:
            changed[key] = after
    return changed


def _within_limit(note: Note, before: Note) -> Note:
    """Return as much of a note as fits, so that one full note stops no other from being written.

    Tombstones come first, then the records that it had. Those left out stay in their journals.
    """
    if sum(map(len, note)) + len(note) <= MAX_NOTE_BYTES:
        return note
    records = {line: decode(line) for line in note}
    lines = sorted(
        (line for line in note if not isinstance(records[line], Unreadable)),
        key=lambda line: (not isinstance(records[line], Forget), line not in before, line),
    )
    ends = accumulate(len(line) + 1 for line in lines)
    return frozenset(line for line, end in zip(lines, ends, strict=True) if end <= MAX_NOTE_BYTES)
