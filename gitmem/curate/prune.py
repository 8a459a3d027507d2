"""Archiving what is no longer of use."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict

from gitmem.curate.events import NOW, append
from gitmem.curate.health import capacity_of, freshness_here, in_scope
from gitmem.errors import LociError, UsageError
from gitmem.ingest.catch_up import catch_up
from gitmem.model import Memory
from gitmem.search.fading import FADING, weights
from gitmem.store.records import Archive
from gitmem.workspace import Workspace

Cause = Literal["orphaned", "over capacity", "named"]


class Prunable(Memory, frozen=True, kw_only=True):
    cause: Cause


class Pruned(Struct, frozen=True, kw_only=True):
    memories: tuple[Prunable, ...]
    archived: bool


def prune(
    workspace: Workspace, ids: Sequence[str] = (), *, room: str = "", apply: bool = False
) -> Pruned:
    """Find the candidates, or take those of `ids`. Only `apply` archives them."""
    if ids and room:
        raise UsageError("give ids or a room, but not both")
    workspace.refresh()
    causes = _named(workspace, ids) if ids else _candidates(workspace, room)
    if apply:
        append(workspace, [Archive(id=id, at=NOW) for id in causes])
    found = (Prunable(**asdict(workspace.cache.find(id)), cause=causes[id]) for id in causes)
    return Pruned(memories=tuple(found), archived=apply)


def _named(workspace: Workspace, ids: Sequence[str]) -> dict[str, Cause]:
    memories = list(map(workspace.cache.find, ids))
    for memory in memories:
        if memory.status != "active":
            raise LociError(f"{memory.id} is {memory.status}, so it is not offered anyway")
    return {memory.id: "named" for memory in memories}


def _candidates(workspace: Workspace, room: str) -> dict[str, Cause]:
    catch_up(workspace)
    memories, rooms = in_scope(workspace, room)
    weight = weights(workspace, memories)
    faded = [memory for memory in memories if weight[memory.id] < FADING]
    freshness = freshness_here(workspace, faded)
    causes: dict[str, Cause] = {id: "orphaned" for id in freshness if freshness[id] == "gone"}
    for each, inside in rooms.items():
        left = [memory for memory in inside if memory.id not in causes]
        excess = len(left) - (capacity_of(workspace, each) or len(left))
        # What people wrote or approved goes last.
        spare = sorted(
            (memory for memory in reversed(left) if not memory.pinned),
            key=lambda memory: (memory.type != "exchange", weight[memory.id]),
        )
        causes.update({memory.id: "over capacity" for memory in spare[: max(excess, 0)]})
    return causes
