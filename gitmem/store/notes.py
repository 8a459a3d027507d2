"""The shared store, `refs/notes/loci`: written in batches, under a lock, by compare-and-swap."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from contextlib import AbstractContextManager
from pathlib import Path

from gitmem.errors import BusyError
from gitmem.git.notes import Note, NotesTree
from gitmem.git.refs import TRACKING_REFS, read_refs, swap_refs
from gitmem.git.repo import Repo
from gitmem.locks import file_lock
from gitmem.store.journal import Journal
from gitmem.store.merge import is_clean, purges, shared_note, union
from gitmem.store.records import KeyedRecord, encode, readable

NOTES_REF = "refs/notes/loci"
KEPT_REF = "refs/loci/kept"
"""Our last write. Stock git can drop lines from the notes ref; they come back from here.

Its reflog has the commits that the ref has left behind, from which a `forget` can be undone.
"""

Lines = Mapping[str, Set[bytes]]
"""Some lines of notes, by key."""

_ATTEMPTS = 50


class Notes:
    def __init__(self, repo: Repo, state_dir: Path, journal: Callable[[], Journal]) -> None:
        """`journal` is opened only to keep our own records when a tombstone takes them out."""
        self._repo = repo
        self._lock_path = state_dir / "notes.lock"
        self._journal = journal

    def tree(self, ref: str = NOTES_REF) -> NotesTree:
        return NotesTree(self._repo, self._repo.find_commit(ref))

    def locked(self) -> AbstractContextManager[None]:
        return file_lock(self._lock_path)

    def add(self, records: Iterable[KeyedRecord], message: str) -> None:
        """Add records in one commit. Text must come through `privacy`, which clears it first."""
        notes: dict[str, set[bytes]] = defaultdict(set)
        for key, record in records:
            notes[key].add(encode(record))
        self.add_lines(notes, message)

    def add_lines(self, notes: Lines, message: str, other: NotesTree | None = None) -> None:
        """Add lines in one commit, with another history's and any lost since our last write."""
        with self.locked():
            for _ in _attempts():
                if self._try_to_write(notes, other or NotesTree(self._repo, None), message):
                    return

    def merge(self, other: NotesTree) -> None:
        """Merge another history in. If we have nothing that it lacks, take its commit as it is."""
        self.add_lines({}, "Merge memories", other)

    def take_back(self, notes: Lines) -> None:
        """Remove lines, and replace the commits that no remote has by one that never held them."""
        for _ in _attempts():
            self.heal()
            with self.locked():
                tree = self.tree(KEPT_REF)
                if tree.tip is None:
                    return
                changed = {key: tree.read(key) - lines for key, lines in notes.items()}
                tip = tree.commit(changed, "Add memories", self._last_sent(tree.tip))
                if swap_refs(self._repo, dict.fromkeys((NOTES_REF, KEPT_REF), (tree.tip, tip))):
                    return

    def on_remotes(self) -> list[NotesTree]:
        """Return the notes of each remote, as they were last seen."""
        tips = set(read_refs(self._repo, TRACKING_REFS).values())
        return [tree for tree in map(self.tree, tips) if tree.tip]

    def is_as_written(self) -> bool:
        """Return whether the ref is still where our last write left it."""
        return self.tree().tip == self.tree(KEPT_REF).tip

    def heal(self) -> None:
        """Accept lines that other tools added to the ref, and restore those that they dropped."""
        if not self.is_as_written():
            self.add_lines({}, "Restore lost records")

    def _last_sent(self, tip: str) -> list[str]:
        """Return the newest commits in a tip's history that a remote has."""
        sent = (f"^{tree.tip}" for tree in self.on_remotes())
        unsent = self._repo.lines("rev-list", "--boundary", tip, *sent, "--")
        return [row[1:] for row in unsent if row.startswith("-")] if unsent else [tip]

    def _try_to_write(self, notes: Lines, other: NotesTree, message: str) -> bool:
        """Write new lines and another history. Return False if a ref moved meanwhile.

        No line is ever dropped unless a tombstone voids it. The steps are:
        1. Gather the new lines, those that the ref has lost since our last write, and `other`'s.
        2. Join them to the notes, and hand over what tombstones take out.
        3. Choose the new tip.
        4. Move the refs together.
        """
        refs = read_refs(self._repo, NOTES_REF, KEPT_REF)
        current, kept = (self.tree(refs.get(ref, "-")) for ref in (NOTES_REF, KEPT_REF))
        base = next((tree for tree in (current, kept) if tree.tip), other)

        # 1. Gather.
        incoming = {key: frozenset(lines) for key, lines in notes.items()}
        for source in (tree for tree in (kept, other) if tree.tip):
            for key in source.changed_keys(base):
                incoming[key] = incoming.get(key, frozenset()) | source.read(key)

        # 2. Join. A history from before a purge is dropped, and then every note is swept.
        shared = shared_note(base) | incoming.get(self._repo.empty_tree, frozenset())
        purged = purges(shared)
        already_obeyed = base.tip == kept.tip and purged <= shared_note(kept)
        keeps_history = already_obeyed or is_clean(base, purged)
        changed = union(base, incoming, whole=not keeps_history)
        if withdrawn := _withdrawn(base, incoming, changed):
            self._journal().keep_withdrawn(withdrawn, shared)

        # 3. Choose.
        may_join = other.tip is not None and is_clean(other, purged)
        tip = _new_tip(base, other if may_join else None, changed, message, keeps_history)
        if tip is None:
            return True

        # 4. Move.
        moves = {ref: (refs.get(ref), tip) for ref in (NOTES_REF, KEPT_REF)}
        return all(old == new for old, new in moves.values()) or swap_refs(self._repo, moves)


def _attempts() -> Iterator[int]:
    """Count the attempts to move the refs, and raise BusyError after the last."""
    yield from range(_ATTEMPTS)
    raise BusyError(f"{NOTES_REF} keeps changing", "stop what else writes it, and try again")


def _new_tip(
    base: NotesTree,
    other: NotesTree | None,
    changed: Mapping[str, Note],
    message: str,
    keeps_history: bool,
) -> str | None:
    """Return the commit that holds `base` with the changes, making one if need be."""
    parents = [base.tip] if base.tip and keeps_history else []
    # Case 1: the result is just what `other` has, so take its commit.
    if other and _amounts_to(other, base, changed):
        return other.tip
    # Case 2: `other` has commits that we lack, so merge.
    if other and not (parents and base.descends_from(other)):
        return base.commit(changed, message, [*parents, str(other.tip)])
    # Case 3: a plain commit, or a new root after a purge.
    if changed or not keeps_history:
        return base.commit(changed, message, parents)
    # Case 4: nothing changed. There is no tip if there are no notes yet.
    return base.tip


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
    """Return whether `base` with the changes would have the same lines as `other`."""
    return all(
        other.read(key) == (changed[key] if key in changed else base.read(key))
        for key in {*changed, *other.changed_keys(base)}
    )
