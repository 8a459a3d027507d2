"""The shared store, `refs/notes/loci`: written in batches, under a lock, by compare-and-swap."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path

from gitmem.errors import BusyError
from gitmem.git.notes import Note, NotesTree
from gitmem.git.refs import swap_refs
from gitmem.git.repo import Repo
from gitmem.locks import file_lock
from gitmem.store.merge import union
from gitmem.store.records import Filed, encode

NOTES_REF = "refs/notes/loci"
KEPT_REF = "refs/loci/kept"
"""Our last write. Stock git can drop lines from the notes ref; they come back from here."""

_ATTEMPTS = 50


class Notes:
    def __init__(self, repo: Repo, state_dir: Path) -> None:
        self._repo = repo
        self._lock_path = state_dir / "notes.lock"

    def tree(self, ref: str = NOTES_REF) -> NotesTree:
        return NotesTree(self._repo, self._repo.find_commit(ref))

    def locked(self) -> AbstractContextManager[None]:
        return file_lock(self._lock_path)

    def add(self, records: Iterable[Filed], message: str) -> None:
        notes: dict[str, set[bytes]] = defaultdict(set)
        for key, record in records:
            notes[key].add(encode(record))
        self.add_lines({key: frozenset(lines) for key, lines in notes.items()}, message)

    def add_lines(self, notes: Mapping[str, Note], message: str) -> None:
        """Add lines in one commit, along with any that were lost since our last write."""
        with self.locked():
            for _ in range(_ATTEMPTS):
                if self._try_to_add(notes, message):
                    return
        raise BusyError(f"{NOTES_REF} keeps changing", "stop what else writes it, and try again")

    def heal(self) -> None:
        """Take in what others did to the ref, and undo their deletions."""
        if self.tree().tip != self.tree(KEPT_REF).tip:
            self.add_lines({}, "Restore lost records")

    def _try_to_add(self, notes: Mapping[str, Note], message: str) -> bool:
        current, kept = self.tree(), self.tree(KEPT_REF)
        incoming = {key: kept.read(key) for key in kept.changed_keys(current)} if kept.tip else {}
        for key, lines in notes.items():
            incoming[key] = incoming.get(key, frozenset()) | lines
        tip = current.tip
        if changed := union(current, incoming):
            tip = current.commit(changed, message, [tip] if tip else [])
        if tip is None:
            return True
        return swap_refs(self._repo, {NOTES_REF: (current.tip, tip), KEPT_REF: (kept.tip, tip)})
