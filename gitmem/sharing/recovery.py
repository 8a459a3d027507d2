"""Finding a forgotten memory's records in the history of the notes."""

from gitmem.git.notes import NotesTree
from gitmem.git.refs import read_refs
from gitmem.store.merge import shared_note, tombstones
from gitmem.store.notes import NOTES_REF, PAST_REF
from gitmem.store.records import Filed, Forget, readable
from gitmem.workspace import Workspace


def lost_records(workspace: Workspace, id: str, generation: int) -> set[Filed]:
    """What the commits since its tombstone took away. Older history is not read."""
    repo = workspace.repo
    found: set[Filed] = set()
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
                found.update(Filed(key, record) for record in records if record.id == id)
    found.update(workspace.cache.records(id, local=False))
    found = {filed for filed in found if not isinstance(filed.record, Forget)}
    newest = max((filed.record.generation for filed in found), default=0)
    return {filed for filed in found if filed.record.generation == newest}
