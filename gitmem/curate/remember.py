"""Writing a memory by hand."""

import os
import time
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from gitmem.curate import placing, wording
from gitmem.curate.events import NOW, append, find_all, replaceable
from gitmem.errors import UsageError
from gitmem.locate.target import is_directory, resolve_target
from gitmem.model import BY_HAND, HAND_TYPES, Memory, iso_time
from gitmem.privacy.publish import RULES, wait_for_new_branch
from gitmem.store.records import Event, KeyedRecord, Link, MemoryRecord, Pin, Supersede
from gitmem.workspace import Workspace


class Remembered(Struct, frozen=True, kw_only=True):
    memory: Memory


def remember(
    workspace: Workspace,
    text: str,
    *,
    at: Sequence[str] = (),
    type: str | None = None,
    rooms: Sequence[str] = (),
    tags: Sequence[str] = (),
    links: Sequence[str] = (),
    supersedes: Sequence[str] = (),
    pin: bool = False,
    private: bool = False,
) -> Remembered:
    """File a memory under HEAD. It reaches the notes with that code, unless it is private.

    `at` holds targets; `links` and `supersedes` hold ids, or their starts. What is not given of
    type, targets, rooms and tags comes from what it supersedes. The type is otherwise "note".
    """
    if type and type not in HAND_TYPES:
        raise UsageError(f"no such type: {type}", f"choose from {', '.join(HAND_TYPES)}")
    core, detail = wording.split_text(workspace, text)
    head = workspace.repo.commit_id("HEAD")
    workspace.refresh()
    id, now = os.urandom(8).hex(), time.time()
    folders = [target for target in at if target and is_directory(workspace, target)]
    targets = [resolve_target(workspace, target) for target in at if target not in folders]
    anchors = [anchor for target in targets for anchor in placing.anchors_on(id, target, now)]
    replaced = [replaceable(workspace, prefix) for prefix in dict.fromkeys(supersedes)]
    # A private memory's rooms, tags and places are private too.
    predecessors = [old for old in replaced if private or not workspace.journal.is_private(old.id)]
    former = next(iter(predecessors), None)
    if not at:
        places = (keyed for old in predecessors for keyed in placing.renewed(workspace, old, now))
        anchors = list({KeyedRecord(key, replace(anchor, id=id)) for key, anchor in places})
    usual_type = former.type if former and former.type in HAND_TYPES else "note"
    record = MemoryRecord(
        id=id,
        type=type or usual_type,
        exchange_core=core,
        specific_context=detail,
        rooms=wording.rooms_named(workspace, rooms) or (former.rooms if former else ()),
        tags=wording.tags_named(workspace, tags) or (former.tags if former else ()),
        files_touched=tuple(sorted(set(map(workspace.repo.repo_path, folders)) - {"."})),
        branch=workspace.redactor.text(workspace.repo.branch()),
        author=workspace.redactor.text(workspace.author),
        created_at=iso_time(now),
        distiller=BY_HAND,
        rules=RULES,
    )
    events: list[Event] = [
        *(Link(id=id, other=other.id, at=NOW) for other in find_all(workspace, links)),
        *(Supersede(id=id, other=old.id, at=NOW) for old in replaced),
    ]
    if pin or any(old.pinned for old in replaced):
        events.append(Pin(id=id, at=NOW))
    anchors += placing.carriers(workspace, id, head)
    with workspace.writing():
        if not private:
            wait_for_new_branch(workspace, id, head)
        append(workspace, [KeyedRecord(head, record), *anchors, *events], private=private)
    return Remembered(memory=workspace.cache.find(id))
