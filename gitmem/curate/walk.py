"""The health of each room."""

from msgspec import Struct
from msgspec.structs import asdict

from gitmem.curate.health import capacity_of, freshness_here, in_scope
from gitmem.explain.freshness import Freshness
from gitmem.ingest.catch_up import catch_up
from gitmem.model import Memory, Room
from gitmem.search.fading import FADING, weights
from gitmem.workspace import Workspace


class RoomHealth(Room, frozen=True):
    size: int
    capacity: int | None
    fading: int
    stale: int
    orphaned: int


class Ailing(Memory, frozen=True, kw_only=True):
    freshness: Freshness
    weight: float


class Walk(Struct, frozen=True, kw_only=True):
    rooms: tuple[RoomHealth, ...]
    """Largest first. Memories that have no room are counted under an empty key."""
    memories: tuple[Ailing, ...]
    """Those that are fading, stale, orphaned or in conflict."""


def walk(workspace: Workspace, room: str = "") -> Walk:
    catch_up(workspace)
    memories, rooms = in_scope(workspace, room)
    freshness, weight = freshness_here(workspace, memories), weights(workspace, memories)
    checked = (
        Ailing(**asdict(m), freshness=freshness.get(m.id, "current"), weight=round(weight[m.id], 3))
        for m in memories
    )
    return Walk(
        rooms=tuple(
            RoomHealth(
                **asdict(each),
                size=len(inside),
                capacity=capacity_of(workspace, each),
                fading=sum(weight[memory.id] < FADING for memory in inside),
                stale=sum(freshness.get(memory.id) == "changed" for memory in inside),
                orphaned=sum(freshness.get(memory.id) == "gone" for memory in inside),
            )
            for each, inside in rooms.items()
        ),
        memories=tuple(
            m for m in checked if m.conflict or m.freshness != "current" or weight[m.id] < FADING
        ),
    )
