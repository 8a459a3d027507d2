"""Finding a forgotten memory, and bringing it back from the history of the notes."""

from msgspec.structs import replace

from gitmem.cache.cache import SHORTEST_PREFIX
from gitmem.errors import LociError
from gitmem.git.notes import NotesTree
from gitmem.git.refs import read_refs
from gitmem.store.merge import purges, shared_note, tombstones
from gitmem.store.notes import NOTES_REF, PAST_REF
from gitmem.store.records import MAX_COUNT, Forget, KeyedRecord, MemoryRecord, readable
from gitmem.workspace import Workspace


def find_even_forgotten(workspace: Workspace, prefix: str) -> str:
    """The id that starts so, of a memory or else of one that is forgotten."""
    cache = workspace.cache
    buried = cache.ever_forgotten(prefix)
    if cache.starting_with(prefix) or len(buried) != 1 or len(prefix) < SHORTEST_PREFIX:
        return cache.find(prefix).id
    return buried[0]


def last_generation(workspace: Workspace, id: str) -> int:
    return max((record.generation for _, record in workspace.cache.records(id)), default=0)


def reborn(workspace: Workspace, id: str) -> list[KeyedRecord]:
    """A forgotten memory's records, in a generation or under an id that outlives its tombstone."""
    shared = shared_note(workspace.notes.tree())
    if id in tombstones(purges(shared)):
        raise LociError(f"the memory {id} was purged, and cannot be restored")
    buried = tombstones(shared).get(id)
    found = set() if buried is None else _lost_records(workspace, id, buried)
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
    """What the commits since its tombstone took away. Older history is not read."""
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
