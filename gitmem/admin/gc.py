"""The `gc` command: back up and compact our own data. No memory is dropped."""

from contextlib import closing
from pathlib import Path

from msgspec import Struct

from gitmem.database import compact, connect, damage_in
from gitmem.git.refs import read_refs
from gitmem.store.backups import Backup
from gitmem.store.notes import NOTES_REF
from gitmem.workspace import Workspace


class GcReport(Struct, frozen=True, kw_only=True):
    memories: int
    bytes_before: int
    """The size of the journal and the cache."""
    bytes_after: int
    packed_objects: int
    backup: str


def gc(workspace: Workspace) -> GcReport:
    # A journal that is damaged, or has lost what it held, must not take the place of its backup.
    workspace.check_journal()
    with workspace.writing(exclusive=True, repeatable=True):
        if any(map(damage_in, workspace.cache_dir.glob("*.db"))):
            workspace.discard_cache()
            workspace.refresh()
        before = _size(workspace)
        backup = Backup(workspace.state_dir).renew(workspace.journal)
        compact(workspace.journal.db)
        workspace.cache.words.maintain("optimize")
        for path in workspace.cache_dir.glob("*.db"):
            with closing(connect(path)) as db:
                compact(db)
    return GcReport(
        memories=workspace.cache.count(),
        bytes_before=before,
        bytes_after=_size(workspace),
        packed_objects=_pack_notes(workspace),
        backup=str(backup),
    )


def _pack_notes(workspace: Workspace) -> int:
    """Put the loose objects of our refs, and no others, in one new pack."""
    repo = workspace.repo
    # A purge holds this lock while it deletes objects.
    with workspace.notes.locked():
        tips = read_refs(repo, NOTES_REF, "refs/loci").values()
        (folder,) = repo.lines("rev-parse", "--path-format=absolute", "--git-path", "objects/pack")
        options = ("--revs", "--incremental", "--local", "--non-empty", "--delta-base-offset", "-q")
        packs = repo.lines("pack-objects", *options, f"{folder}/pack", stdin=tips)
        repo.run("prune-packed", "-q")
        indexes = (Path(folder, f"pack-{name}.idx").read_bytes() for name in packs)
        return sum(len(repo.lines("show-index", stdin=index)) for index in indexes)


def _size(workspace: Workspace) -> int:
    files = [*workspace.state_dir.glob("journal.db*"), *workspace.cache_dir.glob("*")]
    return sum(file.stat().st_size for file in files if not file.name.endswith("-shm"))
