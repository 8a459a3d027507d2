"""Erasing forgotten memories from the notes, the journal, the cache and git, and restoring them.

Only a command in this clone erases anything from the journal or its backup, which may hold the
only copy of a conversation. A tombstone from outside takes the shared text, and hides the rest.
"""

from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace

from gitmem.cache.cache import SHORTEST_PREFIX
from gitmem.database import compact, empty_log
from gitmem.errors import LociError
from gitmem.git.notes import MAX_NOTE_BYTES, Note, NotesTree
from gitmem.git.pruning import delete_objects, unreachable_blobs
from gitmem.git.refs import TRACKING_REFS, delete_refs, read_refs
from gitmem.locks import file_lock
from gitmem.store.backups import Backup
from gitmem.store.merge import is_clean, is_void, purges, shared_note, tombstones
from gitmem.store.notes import KEPT_REF, NOTES_REF
from gitmem.store.records import (
    MAX_COUNT,
    Event,
    Forget,
    KeyedRecord,
    MemoryRecord,
    decode,
    readable,
)
from gitmem.store.replay import latest_version
from gitmem.workspace import Workspace


def carry_out(workspace: Workspace) -> None:
    """Act on the tombstones that are new here. An interrupted run is made good by the next."""
    with file_lock(workspace.state_dir / "erasure.lock"):
        ledger = workspace.state_dir / "erased"
        done = frozenset(ledger.read_bytes().split(b"\n") if ledger.exists() else ())
        shared = shared_note(workspace.notes.tree())
        new = {line: r for line in shared - done if isinstance(r := decode(line), Forget)}
        if not new:
            return
        workspace.refresh()
        sweep = holders(workspace, tombstones(new))
        workspace.notes.add_lines(sweep, "Sweep forgotten memories")
        _spare_own(workspace, new)
        scrub(workspace, purge=bool(purges(new)))
        ledger.write_bytes(b"\n".join(sorted({*new, *(done & shared)})))


def holders(workspace: Workspace, ids: Collection[str]) -> dict[str, Note]:
    """Return an empty note for each key that holds these memories. Writing it sweeps the key."""
    return {key: frozenset() for id in ids for key, _ in workspace.cache.records(id, local=False)}


def erase_from_journal(workspace: Workspace, forgotten: Mapping[str, int]) -> None:
    """Take memories and their conversations out of the journal and its backup."""
    workspace.refresh()
    # One that has been restored since keeps its conversation.
    ids = [id for id in forgotten if workspace.cache.get(id) is None]
    staying = [
        KeyedRecord(key, record)
        for id in ids
        for key, record in workspace.cache.records(id, local=True)
        if isinstance(record, Forget) or record.generation > forgotten[id]
    ]
    workspace.journal.erase(ids, staying)
    Backup(workspace.state_dir).erase(ids, staying)


def scrub(workspace: Workspace, *, purge: bool) -> None:
    """Leave no word of an erased memory in the search indexes, or in a database's log.

    A purge also clears git, and writes the databases anew, so that no page keeps old bytes.
    """
    workspace.refresh()
    workspace.cache.scrub()
    databases = workspace.journal.db, workspace.cache.db
    are_emptied = list(map(empty_log, databases))
    if purge:
        expunge(workspace)
        are_emptied = list(map(compact, databases))
    if not all(are_emptied):
        workspace.notices.append("forgotten text stays in a database's log until its readers end")


def expunge(workspace: Workspace) -> None:
    """Leave no ref, reflog or object of ours from before a purge."""
    repo = workspace.repo
    with workspace.notes.locked():
        purged = purges(shared_note(workspace.notes.tree()))
        ours = read_refs(repo, TRACKING_REFS)
        delete_refs(repo, [r for r in ours if not is_clean(workspace.notes.tree(r), purged)])
        for ref in read_refs(repo, NOTES_REF, KEPT_REF, TRACKING_REFS):
            repo.attempt("reflog", "expire", "--expire=all", "--expire-unreachable=all", ref)
        forgotten = tombstones(purged)
        delete_objects(
            repo, {b for b in unreachable_blobs(repo) if _is_note_of(workspace, b, forgotten)}
        )
    for ref in read_refs(repo, "refs/notes"):
        if ref != NOTES_REF and "loci" in ref and not is_clean(workspace.notes.tree(ref), purged):
            workspace.notices.append(
                f"{ref} may still hold purged text; delete it, and run `git loci forget --purge`"
                " with the same id"
            )


def _spare_own(workspace: Workspace, new: Mapping[bytes, Forget]) -> None:
    """Keep what is this user's of the memories that others forgot, and say so."""
    workspace.refresh()
    journal, purged = workspace.journal, purges(new)
    spared: dict[tuple[str, bool], set[str]] = {}
    for line, tombstone in sorted(new.items()):
        id = tombstone.id
        if workspace.cache.get(id):
            continue
        if _is_own(workspace, id):
            spared.setdefault((tombstone.author, line in purged), set()).add(id)
            journal.add_records([KeyedRecord("", tombstone)])
        elif line in purged:
            # These only repeat a teammate's words, under a commit that was rewritten here.
            journal.remove_records(
                k for k in journal.records(id) if not isinstance(k.record, Event)
            )
    for (author, is_purge), ids in spared.items():
        for id in ids if is_purge else ():
            _make_private(workspace, id)
        workspace.notices.append(
            f"{author or 'someone'} {'purged' if is_purge else 'forgot'} {len(ids):,} of your"
            " memories elsewhere; nothing is erased here, and "
            + ("they stay private to this clone" if is_purge else "`git loci restore` shows them")
        )


def _is_own(workspace: Workspace, id: str) -> bool:
    """Return whether the journal has a memory's conversation, or a text that this user wrote."""
    return workspace.journal.has_exchange(id) or any(
        isinstance(record, MemoryRecord) and record.author == workspace.author
        for _, record in workspace.journal.records(id)
    )


def _make_private(workspace: Workspace, id: str) -> None:
    """Revive a memory in the journal alone."""
    records = workspace.cache.records(id, local=True)
    void = [filed for filed in records if not isinstance(filed.record, Forget)]
    generation = last_generation(workspace, id) + 1
    revived = [KeyedRecord(key, replace(r, generation=generation)) for key, r in _newest(void)]
    # No generation outlives the highest that the format allows.
    if latest_version(void) and generation <= MAX_COUNT:
        with workspace.journal.transaction():
            workspace.journal.remove_records(void)
            workspace.journal.add_records(revived)
            workspace.journal.outbox.allow(id, False)


def _is_note_of(workspace: Workspace, blob: str, forgotten: Mapping[str, int]) -> bool:
    """Return whether a blob is a note with a line of these memories."""
    content = workspace.repo.objects.read(blob, limit=MAX_NOTE_BYTES) or b""
    lines = content.split(b"\n") if b'"kind"' in content else []
    return any(is_void(line, forgotten) for line in lines)


def find_even_forgotten(workspace: Workspace, prefix: str) -> str:
    """Return the id with this prefix: of a memory, or else of a forgotten one."""
    cache = workspace.cache
    tombstoned = cache.ever_forgotten(prefix)
    if cache.starting_with(prefix) or len(tombstoned) != 1 or len(prefix) < SHORTEST_PREFIX:
        return cache.find(prefix).id
    return tombstoned[0]


def last_generation(workspace: Workspace, id: str) -> int:
    return max((record.generation for _, record in workspace.cache.records(id)), default=0)


def restore(workspace: Workspace, ids: Sequence[str]) -> dict[str, str]:
    """Bring forgotten memories back, all or none. Return the id that each has now."""
    found = {id: _forgotten_records(workspace, id) for id in ids}
    return {id: _revive(workspace, id, *records) for id, records in found.items()}


def _forgotten_records(workspace: Workspace, id: str) -> tuple[set[KeyedRecord], set[KeyedRecord]]:
    """Return a memory's records that are hidden in the journal, and those that the notes had."""
    shared = shared_note(workspace.notes.tree())
    if id in tombstones(purges(shared)):
        raise LociError(f"the memory {id} was purged, and cannot be restored")
    tombstoned = tombstones(shared).get(id)
    noted = set() if tombstoned is None else _lost_records(workspace, id, tombstoned)
    hidden = {k for k in workspace.journal.records(id) if not isinstance(k.record, Forget)}
    if not latest_version(hidden | noted):
        raise LociError(
            f"the history of the notes here does not hold the memory {id}",
            "only one that was in the notes can be restored, and not after a purge of any",
        )
    return hidden, noted


def _revive(
    workspace: Workspace, id: str, hidden: set[KeyedRecord], noted: set[KeyedRecord]
) -> str:
    """Write a memory's records again, in a generation that outlives its tombstone."""
    from gitmem.privacy.decision import sentences_in

    journal, is_whole = workspace.journal, latest_version(hidden) is not None
    found = hidden | {keyed for keyed in noted if not (is_whole and keyed.record.cut)}
    versions = [record for _, record in found if isinstance(record, MemoryRecord)]
    new_id, generation = id, last_generation(workspace, id) + 1
    if generation > MAX_COUNT:
        new_id, generation = _next_id(workspace, id)
    records = [
        KeyedRecord(key, replace(record, id=new_id, generation=generation)) for key, record in found
    ]
    if not is_whole and all(version.author != workspace.author for version in versions):
        workspace.notes.add(records, "Restore memories")  # Their author cleared them.
        return new_id
    is_private = journal.outbox.allowed(id) is False or (is_whole and not noted)
    with journal.transaction():
        journal.remove_records(journal.records(id))
        journal.add_records(records)
        if journal.outbox.allowed(new_id) is None:
            journal.outbox.allow(new_id, not is_private)
        for sentence in sentences_in(noted):
            journal.outbox.judge(new_id, sentence, sentence)
    return new_id


def _next_id(workspace: Workspace, id: str) -> tuple[str, int]:
    """Return a new id and generation for a memory that has used its generations up.

    The id is derived, so that two clones that restore the memory do not make two of it.
    """
    from hashlib import sha256

    while True:
        id = sha256(id.encode()).hexdigest()[: len(id)]
        generation = last_generation(workspace, id) + workspace.cache.is_forgotten(id)
        if generation <= MAX_COUNT:
            return id, generation


def _lost_records(workspace: Workspace, id: str, generation: int) -> set[KeyedRecord]:
    """Return the records that the commits since a memory's tombstone removed."""
    repo = workspace.repo
    found: set[KeyedRecord] = set()
    tips = set(repo.lines("rev-list", "--walk-reflogs", KEPT_REF, NOTES_REF, "--"))
    tips.add(str(workspace.notes.tree().tip))
    history = repo.lines("rev-list", "--parents", "--stdin", stdin=tips)
    parents = {commit: rest for commit, *rest in map(str.split, history)}
    pending = [NotesTree(repo, tip) for tip in tips]
    while pending:
        tree = pending.pop()
        about = (line for line in shared_note(tree) if id.encode() in line)
        if tombstones(about).get(id, -1) < generation:
            continue
        for parent in (NotesTree(repo, tip) for tip in parents.pop(str(tree.tip), ())):
            pending.append(parent)
            for key in parent.changed_keys(tree):
                records = readable(line for line in parent.read(key) if id.encode() in line)
                found.update(KeyedRecord(key, record) for record in records if record.id == id)
    found.update(workspace.cache.records(id, local=False))
    return _newest([filed for filed in found if not isinstance(filed.record, Forget)])


def _newest(records: Sequence[KeyedRecord]) -> set[KeyedRecord]:
    """Return the records of a memory's last generation."""
    # An event may claim a higher generation than any version of its memory.
    newest = max((r.generation for _, r in records if isinstance(r, MemoryRecord)), default=0)
    return {filed for filed in records if filed.record.generation >= newest}
