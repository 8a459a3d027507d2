"""Giving less weight to memories that go unused. Uses are local, and never make a commit."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from gitmem.model import Memory, epoch_time
from gitmem.workspace import Workspace

Item = TypeVar("Item")

FADING = 0.25
"""A memory that weighs less has gone unused for two half-lives."""

_HALF_LIFE_DAYS = 90


def weights(workspace: Workspace, memories: Iterable[Memory]) -> dict[str, float]:
    """Return each memory's weight: 1 if pinned, new or just used, halved for each half-life."""
    half_life = workspace.settings.number("loci.halfLife", _HALF_LIFE_DAYS) * 24 * 3600
    now = time.time()

    def weight(memory: Memory) -> float:
        if memory.pinned or not half_life:
            return 1.0
        idle = now - max(workspace.journal.last_used(memory.id), epoch_time(memory.created_at))
        return float(0.5 ** (max(idle, 0) / half_life))

    return {memory.id: weight(memory) for memory in memories}


def break_ties_by_use(
    workspace: Workspace,
    ranked: Sequence[Item],
    memory_of: Callable[[Item], Memory],
    are_equal: Callable[[Item, Item], bool],
) -> list[Item]:
    """Return the ranking with near-ties broken in favour of the more recently used."""
    runs: list[list[Item]] = []
    for item in ranked:
        if runs and are_equal(runs[-1][0], item):
            runs[-1].append(item)
        else:
            runs.append([item])
    if len(runs) == len(ranked):
        return list(ranked)
    weight = weights(workspace, map(memory_of, ranked))
    return [
        item
        for run in runs
        for item in sorted(run, key=lambda item: -round(weight[memory_of(item).id], 2))
    ]


def note_uses(workspace: Workspace, ids: Iterable[str]) -> None:
    """Count a use of each memory, unless that would mean waiting. It never fails."""
    if used := list(ids):
        workspace.journal.count_uses(used)
