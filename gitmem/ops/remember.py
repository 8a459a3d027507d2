"""Writing a memory by hand."""

import os
import time
from collections.abc import Sequence

from msgspec import Struct

from gitmem.curation import placing, wording
from gitmem.curation.events import NOW, Batch, redacted
from gitmem.model import Memory, iso_time
from gitmem.reasons.target import is_directory, resolve_target
from gitmem.store.records import Filed, Link, MemoryRecord, Pin, Supersede
from gitmem.workspace import Workspace


class Remembered(Struct, frozen=True, kw_only=True):
    memory: Memory


def remember(
    workspace: Workspace,
    text: str,
    *,
    at: Sequence[str] = (),
    type: str = "note",
    rooms: Sequence[str] = (),
    tags: Sequence[str] = (),
    links: Sequence[str] = (),
    supersedes: Sequence[str] = (),
    pin: bool = False,
    private: bool = False,
) -> Remembered:
    """Put a memory in the note of HEAD, or if it is private in the journal alone.

    `at` holds targets; `links` and `supersedes` hold ids, or their starts.
    """
    core, detail = wording.split_text(workspace, text)
    head = workspace.repo.commit_id("HEAD")
    workspace.refresh()
    id, now = os.urandom(8).hex(), time.time()
    folders = [target for target in at if target and is_directory(workspace, target)]
    anchors = [_anchor(workspace, id, target, now) for target in at if target not in folders]
    record = MemoryRecord(
        id=id,
        type=wording.checked_type(type),
        exchange_core=core,
        specific_context=detail,
        rooms=wording.rooms_named(workspace, rooms),
        tags=wording.tags_named(workspace, tags),
        files_touched=tuple(sorted(set(map(workspace.repo.repo_path, folders)) - {"."})),
        branch=redacted(workspace, workspace.repo.branch()),
        author=redacted(workspace, workspace.author),
        created_at=iso_time(now),
    )

    batch = Batch(workspace)
    batch.add_memory(head, record, local=private)
    for filed in [*anchors, *placing.carriers(workspace, id, head)]:
        batch.add(filed)
    for other in links:
        batch.add_event(Link(id=id, other=workspace.cache.find(other).id, at=record.created_at))
    for old in map(workspace.cache.find, supersedes):
        batch.add_event(Supersede(id=id, other=old.id, at=record.created_at))
    if pin:
        batch.add_event(Pin(id=id, at=NOW))
    batch.write("Remember")
    return Remembered(memory=workspace.cache.find(id))


def _anchor(workspace: Workspace, id: str, target: str, now: float) -> Filed:
    return placing.anchor_on(id, resolve_target(workspace, target), now)
