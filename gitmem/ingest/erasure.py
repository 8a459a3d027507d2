"""Erasing forgotten memories from the notes, the journal, the cache and git, and restoring them.

The rule of what may be erased: any tombstone takes shared text, but only the user's own takes
anything from the journal or its backup, which may hold the only copy of a conversation.
"""

import sqlite3
from collections.abc import Collection, Mapping

from msgspec.structs import replace

from gitmem.cache import text, vectors
from gitmem.cache.cache import SHORTEST_PREFIX
from gitmem.database import compact, empty_log, transaction
from gitmem.errors import LociError
from gitmem.git.notes import MAX_NOTE_BYTES, Note, NotesTree
from gitmem.git.pruning import delete_objects, unreachable_blobs
from gitmem.git.refs import TRACKING_REFS, delete_refs, read_refs
from gitmem.locks import file_lock
from gitmem.store import backups
from gitmem.store.merge import is_clean, is_void, purges, shared_note, tombstones
from gitmem.store.notes import KEPT_REF, NOTES_REF, PAST_REF
from gitmem.store.records import MAX_COUNT, Forget, KeyedRecord, MemoryRecord, decode, readable
from gitmem.workspace import Workspace


def carry_out(workspace: Workspace) -> None:
    """Act on the tombstones that are new here. An interrupted run is made good by the next."""
    with file_lock(workspace.state_dir / "erasure.lock"):
        ledger = workspace.state_dir / "erased"
        done = frozenset(ledger.read_bytes().split(b"\n") if ledger.exists() else ())
        shared = shared_note(workspace.notes.tree())
        new = frozenset(line for line in shared - done if isinstance(decode(line), Forget))
        if not new:
            return
        workspace.refresh()
        sweep = holders(workspace, tombstones(new))
        workspace.notes.add_lines(sweep, "Sweep forgotten memories")
        own = frozenset(line for line in new if is_own(workspace, line))
        if own:
            erase_from_journal(workspace, tombstones(own))
        _spare_conversations(workspace, new - own)
        scrub_cache(workspace)
        if purges(own):
            delete_backups(workspace)
        if purges(new):
            expunge(workspace)
            vacuum(workspace)
        ledger.write_bytes(b"\n".join(sorted(new | (done & shared))))


def holders(workspace: Workspace, ids: Collection[str]) -> dict[str, Note]:
    """Return an empty note for each key that holds these memories. Writing it sweeps the key."""
    return {key: frozenset() for id in ids for key, _ in workspace.cache.records(id, local=False)}


def erase_from_journal(workspace: Workspace, forgotten: Mapping[str, int]) -> None:
    """Take memories and their conversations out of the journal and its backup."""
    journal = workspace.journal
    workspace.refresh()
    # One that has been restored since keeps its conversation.
    ids = [id for id in forgotten if workspace.cache.get(id) is None]
    local = (filed for id in ids for filed in workspace.cache.records(id, local=True))
    staying = [filed for filed in local if _outlives(filed, forgotten[filed.record.id])]
    with transaction(journal.db):
        for id in ids:
            journal.erase(id)
        journal.add_records(staying)
    backups.erase(workspace.state_dir, ids, staying)


def scrub_cache(workspace: Workspace) -> None:
    """Leave no word of an erased memory in the search indexes, or in a database's log."""
    workspace.refresh()
    cache = workspace.cache
    text.scrub(cache.db)
    vectors.update(cache.db, cache.folder, None)
    _empty_log(workspace, workspace.journal.db)


def expunge(workspace: Workspace) -> None:
    """Leave no ref, reflog or object of ours from before a purge."""
    repo = workspace.repo
    with workspace.notes.locked():
        purged = purges(shared_note(workspace.notes.tree()))
        ours = read_refs(repo, PAST_REF, TRACKING_REFS)
        delete_refs(repo, [r for r in ours if not is_clean(workspace.notes.tree(r), purged)])
        for ref in read_refs(repo, NOTES_REF, KEPT_REF, PAST_REF, TRACKING_REFS):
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


def delete_backups(workspace: Workspace) -> None:
    import shutil

    shutil.rmtree(workspace.state_dir / "backups", ignore_errors=True)


def vacuum(workspace: Workspace) -> None:
    """Write the databases anew, so that no page keeps old bytes."""
    for db in (workspace.journal.db, workspace.cache.db):
        compact(db)
        _empty_log(workspace, db)


def is_own(workspace: Workspace, tombstone: bytes) -> bool:
    """Return whether this user wrote a tombstone, in any clone. With no name, assume not."""
    record = decode(tombstone)
    return (
        isinstance(record, Forget)
        and record.author == workspace.author != ""
        and record.email_hash in ("", email_hash(workspace))
    )


def email_hash(workspace: Workspace) -> str:
    """Return the digest of `user.email` that a tombstone carries; empty if it is not set."""
    from hashlib import sha256

    email = workspace.settings.text("user.email").strip().lower()
    return sha256(email.encode()).hexdigest()[:16] if email else ""


def _spare_conversations(workspace: Workspace, lines: Note) -> None:
    """Keep the conversations that others' tombstones are about, and say whose those are."""
    workspace.refresh()
    purged = purges(lines)
    spared: dict[tuple[str, bool], set[str]] = {}
    for line in sorted(lines):
        (record,) = readable([line])
        assert isinstance(record, Forget)
        if workspace.journal.has_exchange(record.id) and workspace.cache.get(record.id) is None:
            spared.setdefault((record.author, line in purged), set()).add(record.id)
    for (author, is_purge), ids in spared.items():
        if is_purge:
            for id in ids:
                _make_private(workspace, id)
        workspace.notices.append(
            f"{author or 'someone'} {'purged' if is_purge else 'forgot'} {len(ids):,} of your"
            " shared memories; your conversations stay, private to this clone"
        )


def _make_private(workspace: Workspace, id: str) -> None:
    """Revive a memory in the journal alone, where one that is filed under a commit stays."""
    records = workspace.cache.records(id, local=True)
    void = [filed for filed in records if not isinstance(filed.record, Forget)]
    newest = max(
        (r.generation for key, r in void if key and isinstance(r, MemoryRecord)), default=-1
    )
    generation = last_generation(workspace, id) + 1
    revived = [
        KeyedRecord(key, replace(record, generation=generation))
        for key, record in void
        if record.generation >= newest >= 0
    ]
    # No generation outlives the highest that the format allows.
    if revived and generation <= MAX_COUNT:
        with transaction(workspace.journal.db):
            workspace.journal.remove_records(void)
            workspace.journal.add_records(revived)


def _outlives(filed: KeyedRecord, generation: int) -> bool:
    return isinstance(filed.record, Forget) or filed.record.generation > generation


def _is_note_of(workspace: Workspace, blob: str, forgotten: Mapping[str, int]) -> bool:
    """Return whether a blob is a note with a line of these memories."""
    content = workspace.repo.objects.read(blob, limit=MAX_NOTE_BYTES) or b""
    lines = content.split(b"\n") if b'"kind"' in content else []
    return any(is_void(line, forgotten) for line in lines)


def _empty_log(workspace: Workspace, db: sqlite3.Connection) -> None:
    """Truncate the write-ahead log, which holds old pages."""
    if not empty_log(db):
        workspace.notices.append("forgotten text stays in a database's log until its readers end")


def find_even_forgotten(workspace: Workspace, prefix: str) -> str:
    """Return the id with this prefix: of a memory, or else of a forgotten one."""
    cache = workspace.cache
    tombstoned = cache.ever_forgotten(prefix)
    if cache.starting_with(prefix) or len(tombstoned) != 1 or len(prefix) < SHORTEST_PREFIX:
        return cache.find(prefix).id
    return tombstoned[0]


def last_generation(workspace: Workspace, id: str) -> int:
    return max((record.generation for _, record in workspace.cache.records(id)), default=0)


def restored_records(workspace: Workspace, id: str) -> list[KeyedRecord]:
    """Return a forgotten memory's records, in a generation that outlives its tombstone."""
    shared = shared_note(workspace.notes.tree())
    if id in tombstones(purges(shared)):
        raise LociError(f"the memory {id} was purged, and cannot be restored")
    tombstoned = tombstones(shared).get(id)
    found = set() if tombstoned is None else _lost_records(workspace, id, tombstoned)
    if not any(isinstance(record, MemoryRecord) for _, record in found):
        raise LociError(
            f"the history of the notes here does not hold the memory {id}",
            "only one that was in the notes can be restored, and not after a purge of any",
        )
    generation = last_generation(workspace, id) + 1
    if generation > MAX_COUNT:
        id, generation = _next_id(workspace, id)
    return [
        KeyedRecord(key, replace(record, id=id, generation=generation)) for key, record in found
    ]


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
    pending = [workspace.notes.tree(ref) for ref in read_refs(repo, NOTES_REF, PAST_REF)]
    tips = [tree.tip for tree in pending if tree.tip]
    parents = {c: rest for c, *rest in map(str.split, repo.lines("rev-list", "--parents", *tips))}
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
    found = {filed for filed in found if not isinstance(filed.record, Forget)}
    # An event may claim a higher generation than any version of its memory.
    newest = max((r.generation for _, r in found if isinstance(r, MemoryRecord)), default=0)
    return {filed for filed in found if filed.record.generation >= newest}
