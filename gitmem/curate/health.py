"""Finding memories that have faded, gone stale or lost their code, and archiving them."""

import os
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict

from gitmem.curate.edit import require_active
from gitmem.curate.events import NOW, append, find_all
from gitmem.curate.rooms import NO_ROOM, RoomSize, by_room
from gitmem.errors import UsageError
from gitmem.locate.freshness import Freshness, FreshnessChecker
from gitmem.model import Memory, Room
from gitmem.search.fading import FADING, weights
from gitmem.store.records import Archive
from gitmem.workspace import Workspace

PruneCause = Literal["orphaned", "faded", "over capacity", "named"]


class RoomHealth(RoomSize, frozen=True):
    capacity: int | None
    fading: int
    stale: int
    orphaned: int


class UnhealthyMemory(Memory, frozen=True, kw_only=True):
    freshness: Freshness


class HealthReport(Struct, frozen=True, kw_only=True):
    rooms: tuple[RoomHealth, ...]
    """Largest first. Memories that have no room are counted under an empty key."""
    memories: tuple[UnhealthyMemory, ...]
    """Those that are fading, stale, orphaned or in conflict."""


def walk(workspace: Workspace, room: str = "") -> HealthReport:
    """Report on the health of one room, or of all."""
    memories, rooms = by_room(workspace, room or None)
    freshness, weight = freshness_here(workspace, memories), weights(workspace, memories)
    checked = (
        UnhealthyMemory(**asdict(m), freshness=freshness.get(m.id, "current")) for m in memories
    )
    return HealthReport(
        rooms=tuple(
            RoomHealth(
                **asdict(each),
                size=len(inside),
                capacity=_capacity(workspace, each),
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


class Prunable(Memory, frozen=True, kw_only=True):
    cause: PruneCause


class Pruned(Struct, frozen=True, kw_only=True):
    memories: tuple[Prunable, ...]
    archived: bool


def prune(
    workspace: Workspace,
    ids: Sequence[str] = (),
    *,
    room: str = "",
    threshold: float = 0,
    apply: bool = False,
) -> Pruned:
    """List the memories that are fit to archive, or those of `ids`. `apply` archives them.

    Any memory whose weight has fallen below `threshold` is fit to archive.
    """
    if not 0 <= threshold <= 1:  # Also true of "nan", which passes for a number in any range.
        raise UsageError(f"the threshold is {threshold}, but must be from 0 to 1")
    if ids and (room or threshold):
        raise UsageError(f"give ids or a {'room' if room else 'threshold'}, but not both")
    require_active(named := find_all(workspace, ids))
    causes: dict[str, PruneCause] = {memory.id: "named" for memory in named}
    causes = causes or _prunable(workspace, room, threshold)
    if apply:
        append(workspace, [Archive(id=id, at=NOW) for id in causes])
    found = (Prunable(**asdict(workspace.cache.find(id)), cause=causes[id]) for id in causes)
    return Pruned(memories=tuple(found), archived=apply)


def _prunable(workspace: Workspace, room: str, threshold: float) -> dict[str, PruneCause]:
    """Return faded memories whose code is gone, and the weakest of each overfull room."""
    memories, rooms = by_room(workspace, room or None)
    weight = weights(workspace, memories)
    faded = [memory for memory in memories if weight[memory.id] < FADING]
    freshness = freshness_here(workspace, faded)
    causes: dict[str, PruneCause] = {id: "faded" for id in weight if weight[id] < threshold}
    causes.update({id: "orphaned" for id in freshness if freshness[id] == "gone"})
    for each, inside in rooms.items():
        left = [memory for memory in inside if memory.id not in causes]
        excess = len(left) - (_capacity(workspace, each) or len(left))
        # What people wrote or approved goes last.
        spare = sorted(
            (memory for memory in reversed(left) if not memory.pinned),
            key=lambda memory: (memory.type != "exchange", weight[memory.id]),
        )
        causes.update({memory.id: "over capacity" for memory in spare[: max(excess, 0)]})
    return causes


def freshness_here(
    workspace: Workspace, memories: Sequence[Memory], revision: str | None = None
) -> dict[str, Freshness]:
    """Return each memory's freshness by id, leaving out those of other branches."""
    if not memories:
        return {}
    here = set(workspace.repo.answer("rev-list", "HEAD", "--").split())
    others = workspace.repo.answer("rev-list", "--branches", "--remotes", "--not", "HEAD", "--")
    elsewhere = set(others.split())

    def belongs(memory: Memory) -> bool:
        if not here.isdisjoint(memory.commits):
            return True
        known = [commit.id for commit in workspace.commits.each(memory.commits)]
        return bool(known) and elsewhere.isdisjoint(known)

    return _judged(workspace, list(filter(belongs, memories)), revision)


def _judged(
    workspace: Workspace, memories: Sequence[Memory], revision: str | None
) -> dict[str, Freshness]:
    """Return each memory's freshness. Verdicts are cached until the code or a memory changes."""
    state = f"{workspace.cache.version()} {revision or _working_tree_state(workspace)}"
    key = "freshness at a revision" if revision else "freshness now"
    results = workspace.tracker.results
    verdicts = results.get(key, dict[str, Freshness], state) or {}
    if unjudged := [memory for memory in memories if memory.id not in verdicts]:
        checker = FreshnessChecker(workspace, revision)
        verdicts |= {m.id: checker.of(m) for m in workspace.progress(unjudged, "Checking")}
        results.put(key, verdicts, state)
    return {memory.id: verdicts[memory.id] for memory in memories}


def _working_tree_state(workspace: Workspace) -> str:
    """Return a hash that changes whenever HEAD or an uncommitted file does."""
    repo = workspace.repo
    state = sha256((repo.find_commit("HEAD") or "").encode())
    for path in repo.uncommitted_files():
        state.update(os.fsencode(path))
        with suppress(OSError):
            stat = Path(repo.root or "", path).stat()
            state.update(b"%d %d" % (stat.st_ctime_ns, stat.st_size))
    return state.hexdigest()


def _capacity(workspace: Workspace, room: Room) -> int | None:
    if room == NO_ROOM:
        return None
    settings = workspace.settings
    usual = settings.number("loci.roomCapacity", 0)
    return int(settings.number(f"loci.room.{room.room_key}.capacity", int(usual))) or None
