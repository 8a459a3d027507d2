"""Listing, browsing, renaming and merging rooms."""

from collections import defaultdict

from msgspec import Struct

from gitmem.cache.filters import Filters
from gitmem.curate import wording
from gitmem.curate.events import NOW, append
from gitmem.errors import LociError, UsageError
from gitmem.ingest.catch_up import catch_up
from gitmem.model import Memory, Room
from gitmem.store.records import NO_MEMORY, MoveRoom
from gitmem.store.replay import moved
from gitmem.text.words import slug
from gitmem.workspace import Workspace

NO_ROOM = Room("", "", "")
RoomContents = dict[Room, list[Memory]]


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


def by_room(workspace: Workspace, name: str | None) -> tuple[list[Memory], RoomContents]:
    """Return the active memories of one room or of all: in a list, and by room, largest first."""
    catch_up(workspace)
    if name is not None:
        room = wording.existing_room(workspace, name)
        memories = workspace.cache.newest(Filters(room=room.room_key))
        return memories, {room: memories}
    memories = workspace.cache.newest()
    rooms: dict[str, Room] = {}  # A room takes its label from its newest memory.
    inside: RoomContents = defaultdict(list)
    for memory in memories:
        for room in {r.room_key: r for r in memory.rooms or [NO_ROOM]}.values():
            inside[rooms.setdefault(room.room_key, room)].append(memory)
    return memories, dict(sorted(inside.items(), key=lambda i: (-len(i[1]), i[0].room_key)))


def list_rooms(workspace: Workspace) -> Rooms:
    _, rooms = by_room(workspace, None)
    return Rooms(rooms=tuple(_sized(room, rooms[room]) for room in rooms if room != NO_ROOM))


def browse(workspace: Workspace, name: str, *, limit: int | None = None) -> Browsed:
    """Return a room and its memories."""
    inside, (room,) = by_room(workspace, name)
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
