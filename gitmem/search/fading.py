"""Giving less weight to memories that go unused. Uses are local, and never make a commit."""

import time
from collections.abc import Iterable

from gitmem.model import DAY, Memory, epoch_time
from gitmem.workspace import Workspace

FADING = 0.25
"""A memory that weighs less has gone unused for two half-lives."""

_HALF_LIFE_DAYS = 90


def weights(workspace: Workspace, memories: Iterable[Memory]) -> dict[str, float]:
    """Return each memory's weight: 1 if pinned, new or just used, halved for each half-life."""
    half_life = workspace.settings.number("loci.halfLife", _HALF_LIFE_DAYS) * DAY
    now = time.time()

    def weight(memory: Memory) -> float:
        if memory.pinned or not half_life:
            return 1.0
        idle = now - max(workspace.journal.last_used(memory.id), epoch_time(memory.created_at))
        return float(0.5 ** (max(idle, 0) / half_life))

    return {memory.id: weight(memory) for memory in memories}
