"""From a memory's records to its state, which is the same in every clone."""

from collections.abc import Iterable

from msgspec.structs import replace

from gitmem.model import Memory
from gitmem.store.records import Anchor, Event, Filed, Forget, MemoryRecord, Record, Revise, encode


def surviving(records: Iterable[Filed]) -> list[Filed]:
    """One memory's records, less every `forget` and all that they void."""
    records = list(records)
    voided = max((r.generation for _, r in records if isinstance(r, Forget)), default=-1)
    return [filed for filed in records if filed.record.generation > voided]


def latest_version(records: Iterable[Filed]) -> MemoryRecord | None:
    """An exchange that was still running when it was first noted has several."""
    versions = (record for _, record in records if isinstance(record, MemoryRecord))
    return max(versions, key=_order, default=None)


def next_clock(records: Iterable[Filed]) -> int:
    clocks = (r.clock for _, r in records if isinstance(r, MemoryRecord | Event))
    return max(clocks, default=0) + 1


def replay(records: Iterable[Filed], *, local: bool) -> Memory | None:
    """None if the memory is forgotten, or only records about it have arrived."""
    records = surviving(records)
    base = latest_version(records)
    if base is None:
        return None
    anchors = [r for _, r in records if isinstance(r, Anchor) and r.basis != "carrier"]
    memory = Memory(
        id=base.id,
        type=base.type,
        exchange_core=base.exchange_core,
        specific_context=base.specific_context,
        rooms=base.rooms,
        files_touched=tuple(sorted({*base.files_touched, *(a.path for a in anchors)})),
        symbols=tuple(sorted({anchor.symbol for anchor in anchors if anchor.symbol})),
        commits=tuple(sorted({key for key, r in records if key and isinstance(r, MemoryRecord)})),
        session=base.session,
        harness=base.harness,
        branch=base.branch,
        author=base.author,
        created_at=base.created_at,
        distiller=base.distiller,
        local=local,
    )
    for event in sorted({r for _, r in records if isinstance(r, Event)}, key=_order):
        memory = _apply(event, memory)
    return memory


def _apply(event: Record, memory: Memory) -> Memory:
    if isinstance(event, Revise):
        fields = ("exchange_core", "specific_context", "type", "rooms", "distiller")
        given = {name: value for name in fields if (value := getattr(event, name)) is not None}
        return replace(memory, **given)
    return memory


def _order(record: MemoryRecord | Event) -> tuple[int, int, bytes]:
    return record.generation, record.clock, encode(record)
