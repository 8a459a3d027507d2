"""Replaying the cached records of several memories together, for today or for an earlier time."""

from collections.abc import Iterable

from gitmem.index.cache import Cache
from gitmem.model import Memory
from gitmem.store.records import Anchor, Event, Filed, MemoryRecord, Record, Tie
from gitmem.store.replay import replay, surviving


def states(cache: Cache, ids: Iterable[str], until: str | None = None) -> dict[str, Memory]:
    """These memories and all that have ties, less what was recorded after the time `until`.

    What is forgotten stays forgotten, however early the time.
    """
    from gitmem.store.ties import relate

    moves = [move for move in cache.room_moves() if _is_by(move, until)]
    memories: dict[str, Memory] = {}
    ties: list[Tie] = []
    for id in {*ids, *cache.tied()}:
        today = cache.get(id)
        records = [Filed(k, r) for k, r in surviving(cache.records(id)) if _is_by(r, until)]
        if today and (memory := replay(records, local=today.local, moves=moves)):
            memories[id] = memory
            ties += [record for _, record in records if isinstance(record, Tie)]
    return relate(memories, ties)


def _is_by(record: Record, until: str | None) -> bool:
    if until is None:
        return True
    if isinstance(record, MemoryRecord):
        return record.created_at <= until
    return not isinstance(record, Event | Anchor) or record.at <= until
