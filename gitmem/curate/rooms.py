"""Listing, browsing, renaming and merging rooms."""

from msgspec import Struct

from gitmem.cache.filters import Filters
from gitmem.curate import wording
from gitmem.curate.events import NOW, append
from gitmem.curate.health import NO_ROOM, by_room
from gitmem.errors import LociError, UsageError
from gitmem.ingest.catch_up import catch_up
from gitmem.model import Memory, Room
from gitmem.store.records import NO_MEMORY, MoveRoom
from gitmem.store.replay import moved
from gitmem.text.words import slug
from gitmem.workspace import Workspace


class RoomSize(Room, frozen=True):
    size: int
    """Its active memories."""


class Rooms(Struct, frozen=True, kw_only=True):
    rooms: tuple[RoomSize, ...]
    """Largest first."""


class Browsed(Struct, frozen=True, kw_only=True):
    room: RoomSize
    memories: tuple[Memory, ...]
    """The pinned ones, then the others that people wrote or approved, then the newest."""


def list_rooms(workspace: Workspace) -> Rooms:
    catch_up(workspace)
    found = by_room(workspace.cache.newest()).items()
    return Rooms(rooms=tuple(_sized(room, inside) for room, inside in found if room != NO_ROOM))


def browse(workspace: Workspace, name: str, *, limit: int | None = None) -> Browsed:
    """Return a room and its memories."""
    catch_up(workspace)
    room = wording.existing_room(workspace, name)
    inside = workspace.cache.newest(Filters(room=room.room_key))
    inside.sort(key=lambda memory: (not memory.pinned, memory.type == "exchange"))
    return Browsed(room=_sized(room, inside), memories=tuple(inside[:limit]))


def rename(workspace: Workspace, name: str, new_name: str) -> Browsed:
    workspace.refresh()
    room = wording.existing_room(workspace, name)
    (label,) = wording.checked_names(workspace, [new_name], "room")
    key = slug(label)
    if key != room.room_key and key in workspace.cache.facet_values("room"):
        raise LociError(f"the room {key} exists", "use --merge-into to join the two")
    return _move(workspace, room, Room(room.room_type, key, label))


def merge(workspace: Workspace, name: str, into: str) -> Browsed:
    workspace.refresh()
    room, other = (wording.existing_room(workspace, each) for each in (name, into))
    if room.room_key == other.room_key:
        raise UsageError("a room cannot be merged into itself")
    return _move(workspace, room, other)


def _move(workspace: Workspace, room: Room, into: Room) -> Browsed:
    move = MoveRoom(id=NO_MEMORY, at=NOW, room_key=room.room_key, into=into)
    (later,) = moved((into,), [*workspace.cache.room_moves(), move])
    if later.room_key != into.room_key:
        raise LociError(f"{into.room_key} is a former name of {later.room_key}", "choose another")
    append(workspace, [move])
    return browse(workspace, into.room_key, limit=0)


def _sized(room: Room, inside: list[Memory]) -> RoomSize:
    return RoomSize(room.room_type, room.room_key, room.room_label, len(inside))
