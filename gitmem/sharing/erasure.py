"""Carrying tombstones out, however they arrived: in the notes, the journal, the cache and git."""

import sqlite3
from collections.abc import Collection, Mapping

from gitmem.database import transaction
from gitmem.git.notes import MAX_NOTE_BYTES, Note
from gitmem.git.pruning import delete_objects, unreachable_blobs
from gitmem.git.refs import TRACKING_REFS, delete_refs, read_refs
from gitmem.index import text, vectors
from gitmem.locks import file_lock
from gitmem.store import backups
from gitmem.store.merge import is_clean, is_void, purges, shared_note, tombstones
from gitmem.store.notes import KEPT_REF, NOTES_REF, PAST_REF
from gitmem.store.records import Filed, Forget, decode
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
        forgotten = tombstones(new)
        workspace.notes.add_lines(holders(workspace, forgotten), "Sweep forgotten memories")
        erase_locally(workspace, forgotten)
        if purges(new):
            expunge(workspace)
            remove_copies(workspace)
        ledger.write_bytes(b"\n".join(sorted(new | (done & shared))))


def holders(workspace: Workspace, ids: Collection[str]) -> dict[str, Note]:
    """An empty note for each key that holds these memories, which has a write sweep it."""
    return {key: frozenset() for id in ids for key, _ in workspace.cache.records(id, local=False)}


def erase_locally(workspace: Workspace, forgotten: Mapping[str, int]) -> None:
    """Take memories out of the journal, its backup and the cache, up to these generations."""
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
    workspace.refresh()
    cache = workspace.cache
    text.scrub(cache.db)
    vectors.update(cache.db, cache.folder, None)
    _empty_log(workspace, journal.db)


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
            repo, {b for b in unreachable_blobs(repo) if _holds(workspace, b, forgotten)}
        )
    for ref in read_refs(repo, "refs/notes"):
        if ref != NOTES_REF and "loci" in ref and not is_clean(workspace.notes.tree(ref), purged):
            workspace.notices.append(
                f"{ref} may still hold purged text; delete it, and run `git loci forget --purge`"
                " with the same id"
            )


def remove_copies(workspace: Workspace) -> None:
    """Delete our backups, and write the databases anew, so that no page keeps old bytes."""
    import shutil

    shutil.rmtree(workspace.state_dir / "backups", ignore_errors=True)
    for db in (workspace.journal.db, workspace.cache.db):
        db.execute("VACUUM")
        _empty_log(workspace, db)


def _outlives(filed: Filed, generation: int) -> bool:
    return isinstance(filed.record, Forget) or filed.record.generation > generation


def _holds(workspace: Workspace, blob: str, forgotten: Mapping[str, int]) -> bool:
    """Whether a blob is a note with a line of these memories."""
    content = workspace.repo.objects.read(blob, limit=MAX_NOTE_BYTES) or b""
    lines = content.split(b"\n") if b'"kind"' in content else []
    return any(is_void(line, forgotten) for line in lines)


def _empty_log(workspace: Workspace, db: sqlite3.Connection) -> None:
    """The write-ahead log holds old pages until it is cut."""
    is_busy, _, _ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if is_busy:
        workspace.notices.append("forgotten text stays in a database's log until its readers end")
