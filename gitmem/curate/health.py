"""Which memories have faded, gone stale or lost their code."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from gitmem.cache.filters import Filters
from gitmem.curate.wording import existing_room
from gitmem.explain.freshness import Freshness, FreshnessChecker
from gitmem.model import Memory, Room
from gitmem.workspace import Workspace

NO_ROOM = Room("", "", "")


def freshness_here(
    workspace: Workspace, memories: Sequence[Memory], revision: str | None = None
) -> dict[str, Freshness]:
    """By id, but for memories of other branches, whose code is not here to be judged."""
    if not memories:
        return {}
    has_commits = workspace.repo.find_commit("HEAD") is not None
    others = ("rev-list", "--branches", "--remotes", "--not", "HEAD")
    elsewhere = set(workspace.repo.lines(*others) if has_commits else ())
    here = set(workspace.repo.lines("rev-list", "HEAD") if has_commits else ())

    def belongs(memory: Memory) -> bool:
        known = [commit for commit in memory.commits if workspace.commits.get(commit)]
        return not here.isdisjoint(known) or (bool(known) and elsewhere.isdisjoint(known))

    today = FreshnessChecker(workspace, revision)
    with workspace.progress(list(filter(belongs, memories)), "Checking") as judged:
        return {memory.id: today.of(memory) for memory in judged}


def by_room(memories: Iterable[Memory]) -> dict[Room, list[Memory]]:
    """The largest room first. Each takes its type and label from the first memory in it."""
    rooms: dict[str, Room] = {}
    inside: dict[Room, list[Memory]] = defaultdict(list)
    for memory in memories:
        for room in {r.room_key: r for r in memory.rooms or [NO_ROOM]}.values():
            inside[rooms.setdefault(room.room_key, room)].append(memory)
    return dict(sorted(inside.items(), key=lambda item: (-len(item[1]), item[0].room_key)))


def in_scope(workspace: Workspace, name: str) -> tuple[list[Memory], dict[Room, list[Memory]]]:
    """The active memories of the room so named, or else of all rooms; and the same by room."""
    room = existing_room(workspace, name) if name else None
    memories = workspace.cache.newest(Filters(room=room.room_key if room else ""))
    return memories, {room: memories} if room else by_room(memories)


def capacity_of(workspace: Workspace, room: Room) -> int | None:
    if room == NO_ROOM:
        return None
    settings = workspace.settings
    usual = settings.number("loci.roomCapacity", 0)
    return int(settings.number(f"loci.room.{room.room_key}.capacity", int(usual))) or None
