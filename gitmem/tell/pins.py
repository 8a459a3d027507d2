"""Announcing what teammates pinned, since every agent in this clone will be told it."""

from gitmem.cache.filters import Filters
from gitmem.model import SHORT_ID
from gitmem.store.records import Pin
from gitmem.store.replay import in_order
from gitmem.tell.render import inert
from gitmem.workspace import Workspace

_ANNOUNCED_FILE = "announced-pins"
_MAX_TEXT = 200
_MAX_NAMED = 10


def announce_pins(workspace: Workspace) -> None:
    """Add a notice for each memory that someone else has pinned since the last announcement."""
    file = workspace.state_dir / _ANNOUNCED_FILE
    known = set(file.read_text().split()) if file.exists() else set()
    pinned = workspace.cache.newest(Filters(pinned=True).with_former())
    notices = []
    for memory in (memory for memory in pinned if memory.id not in known):
        pins = in_order(r for _, r in workspace.cache.records(memory.id) if isinstance(r, Pin))
        if pins and pins[-1].author != workspace.author:
            who, id = inert(pins[-1].author or "someone", _MAX_TEXT), memory.id[:SHORT_ID]
            notices.append(
                f'{who} pinned "{inert(memory.exchange_core, _MAX_TEXT)}", so your agents are told'
                f" it; `git loci unpin {id}` stops that"
            )
    if rest := notices[_MAX_NAMED:]:
        notices[_MAX_NAMED:] = [f"others pinned {len(rest):,} more; `git loci prime` shows pins"]
    workspace.notices += notices
    if notices and not workspace.is_read_only:
        file.write_text("\n".join(memory.id for memory in pinned))
