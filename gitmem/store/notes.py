"""The shared store, `refs/notes/loci`: written in batches, under a lock, by compare-and-swap."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path

from gitmem.errors import BusyError
from gitmem.git.notes import Note, NotesTree, empty_tree
from gitmem.git.refs import read_refs, swap_refs
from gitmem.git.repo import Repo
from gitmem.locks import file_lock
from gitmem.store.merge import is_clean, purges, shared_note, tombstones, union
from gitmem.store.records import KeyedRecord, Record, encode, readable

NOTES_REF = "refs/notes/loci"
KEPT_REF = "refs/loci/kept"
"""Our last write. Stock git can drop lines from the notes ref; they come back from here."""
PAST_REF = "refs/loci/past"
"""Commits that the notes ref has left behind, from which a `forget` can be undone."""

OnWithdrawal = Callable[[Sequence[KeyedRecord], Note], None]
"""Is given the records that a write is about to drop, and the note with their tombstones."""

_ATTEMPTS = 50


class Notes:
    def __init__(
        self,
        repo: Repo,
        state_dir: Path,
        on_withdrawal: OnWithdrawal,
        redact: Callable[[Record], Record],
    ) -> None:
        self._repo = repo
        self._lock_path = state_dir / "notes.lock"
        self._on_withdrawal = on_withdrawal
        self._redact = redact

    def tree(self, ref: str = NOTES_REF) -> NotesTree:
        return NotesTree(self._repo, self._repo.find_commit(ref))

    def locked(self) -> AbstractContextManager[None]:
        return file_lock(self._lock_path)

    def add(self, records: Iterable[KeyedRecord], message: str) -> None:
        """Redact records and add them in one commit. All new text enters the notes here."""
        notes: dict[str, set[bytes]] = defaultdict(set)
        redact = cache(self._redact)  # A memory is filed once for each of its commits.
        for key, record in records:
            notes[key].add(encode(redact(record)))
        self.add_lines({key: frozenset(lines) for key, lines in notes.items()}, message)

    def add_lines(self, notes: Mapping[str, Note], message: str) -> None:
        """Add lines in one commit, along with any that were lost since our last write."""
        self._write(notes, NotesTree(self._repo, None), message)

    def merge(self, other: NotesTree) -> None:
        """Take in another history. With nothing of our own, we end on its very commit."""
        self._write({}, other, "Merge memories")

    def is_as_written(self) -> bool:
        """Whether nothing else has moved the ref since our last write."""
        return self.tree().tip == self.tree(KEPT_REF).tip

    def heal(self) -> None:
        """Take in what others did to the ref, and undo their deletions."""
        if not self.is_as_written():
            self.add_lines({}, "Restore lost records")

    def _write(self, notes: Mapping[str, Note], other: NotesTree, message: str) -> None:
        with self.locked():
            for _ in range(_ATTEMPTS):
                if self._try_to_write(notes, other, message):
                    return
        raise BusyError(f"{NOTES_REF} keeps changing", "stop what else writes it, and try again")

    def _try_to_write(self, notes: Mapping[str, Note], other: NotesTree, message: str) -> bool:
        refs = read_refs(self._repo, NOTES_REF, KEPT_REF, PAST_REF)
        current, kept, past = (
            self.tree(refs.get(ref, "-")) for ref in (NOTES_REF, KEPT_REF, PAST_REF)
        )
        base = next((tree for tree in (current, kept) if tree.tip), other)
        incoming = dict(notes)
        for source in (tree for tree in (kept, other) if tree.tip):
            for key in source.changed_keys(base):
                incoming[key] = incoming.get(key, frozenset()) | source.read(key)
        shared = shared_note(base) | incoming.get(empty_tree(self._repo), frozenset())
        purged = purges(shared)
        # Our last write obeyed every purge that it knew of.
        is_known = base.tip == kept.tip and purged <= shared_note(kept)
        keeps_history = is_known or is_clean(base, purged)
        changed = union(base, incoming, whole=not keeps_history)
        if withdrawn := _withdrawn(base, incoming, changed):
            self._on_withdrawal(withdrawn, shared)

        tip = base.tip
        parents = [base.tip] if base.tip and keeps_history else []
        joins = other.tip is not None and is_clean(other, purged)
        if joins and _amounts_to(other, base, changed):
            tip = other.tip
        elif joins and not (parents and base.descends_from(other)):
            tip = base.commit(changed, message, [*parents, str(other.tip)])
        elif changed or not keeps_history:
            tip = base.commit(changed, message, parents)
        if tip is None:
            return True

        moves = {ref: (refs.get(ref), tip) for ref in (NOTES_REF, KEPT_REF)}
        if (base.tip != kept.tip or other.tip) and tombstones(shared):
            result = NotesTree(self._repo, tip)
            if left := [t for t in (kept, current) if not result.descends_from(t)]:
                heads = {str(t.tip): t for t in (*left, past) if t.tip and is_clean(t, purged)}
                if heads:
                    moves[PAST_REF] = past.tip, result.commit({}, "Keep history", list(heads))
        return all(old == new for old, new in moves.values()) or swap_refs(self._repo, moves)


def _withdrawn(
    base: NotesTree, incoming: Mapping[str, Note], changed: Mapping[str, Note]
) -> list[KeyedRecord]:
    """Return the records of `base` and `incoming` that tombstones keep out of their union."""
    found: list[KeyedRecord] = []
    for key in {*incoming, *changed}:
        before = base.read(key)
        dropped = (before | incoming.get(key, frozenset())) - changed.get(key, before)
        found += (KeyedRecord(key, record) for record in readable(dropped))
    return found


def _amounts_to(other: NotesTree, base: NotesTree, changed: Mapping[str, Note]) -> bool:
    """Whether the changes leave `base` with the same lines as `other`."""
    return all(
        other.read(key) == (changed[key] if key in changed else base.read(key))
        for key in {*changed, *other.changed_keys(base)}
    )
