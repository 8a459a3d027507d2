"""Replaying a memory's records to find its state, which is then the same in every clone."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from msgspec.structs import replace

from gitmem.model import BY_HAND, Memory, Room, Status, grouped
from gitmem.store.records import (
    MAX_COUNT,
    NO_MEMORY,
    Anchor,
    Approve,
    Archive,
    Confirm,
    Event,
    Forget,
    KeyedRecord,
    MemoryRecord,
    MoveRoom,
    Pin,
    Reject,
    Revise,
    Tie,
    Unarchive,
    Unpin,
    encode,
)

AnEvent = TypeVar("AnEvent", bound=Event)

# The fields that a memory has from its record as they are.
_AS_RECORDED = {*Memory.__struct_fields__} & {*MemoryRecord.__struct_fields__} - {"files_touched"}
REVISED = (
    *("exchange_core", "specific_context", "type", "rooms", "distiller", "tags"),
    *("facts", "entities"),
)


def surviving(records: Iterable[KeyedRecord]) -> list[KeyedRecord]:
    """Return one memory's records, less every `forget` and all that those cancel."""
    records = list(records)
    voided = max((r.generation for _, r in records if isinstance(r, Forget)), default=-1)
    return [keyed for keyed in records if keyed.record.generation > voided]


def latest_version(records: Iterable[KeyedRecord]) -> MemoryRecord | None:
    """Return the newest whole record. An exchange that grew after it was noted has several."""
    versions = (record for _, record in records if isinstance(record, MemoryRecord))
    return max(versions, key=_order, default=None)


def latest_anchors(records: Iterable[KeyedRecord]) -> list[tuple[str, Anchor]]:
    """Return the key and the latest version of each anchor. Versions differ only in reasons."""
    versions: dict[tuple[str, Anchor], list[Anchor]] = {}
    for key, record in records:
        if isinstance(record, Anchor):
            bare = replace(record, reasons=(), clock=0, cut=0)
            versions.setdefault((key, bare), []).append(record)
    return [(key, max(same, key=_order)) for (key, _), same in versions.items()]


def next_clock(records: Iterable[KeyedRecord]) -> int:
    """Return a clock above those of the records, or else the highest that is valid."""
    clocks = (r.clock for _, r in records if isinstance(r, MemoryRecord | Event))
    return min(max(clocks, default=0) + 1, MAX_COUNT)


def placed_last(event: AnEvent, records: Sequence[KeyedRecord]) -> AnEvent:
    """Return the event, stamped so that replay puts it after these records.

    Once the clock is at its maximum, the event names the one that it follows instead.
    """
    clock = next_clock(records)
    rivals = in_order(
        r
        for _, r in records
        if isinstance(r, Event)
        and r.clock == clock
        and isinstance(r, Tie) == isinstance(event, Tie)
    )
    return replace(event, clock=clock, follows=_digest(rivals[-1]) if rivals else "")


def in_order(events: Iterable[AnEvent]) -> list[AnEvent]:
    """Sort events by clock, without repeats. Generations are ignored, as memories may differ."""
    distinct = set(events)
    depths = _depths(distinct)
    return sorted(distinct, key=lambda e: (e.clock, depths.get(e, 0), -e.cut, encode(e)))


def _depths(events: Iterable[Event]) -> dict[Event, int]:
    """Return the place in its chain, from 1, of each event that follows another."""
    digests = {event: _digest(event) for event in events if event.follows}
    followers = grouped((event.follows, event) for event in digests)
    depths = {}
    waiting = [(digest, 1) for digest in followers.keys() - digests.values()]
    for digest, depth in waiting:
        for event in followers.pop(digest, ()):
            depths[event] = depth
            waiting.append((digests[event], depth + 1))
    return depths


def _digest(event: Event) -> str:
    """Return a hash of an event, less its id and generation, which `restore` may change."""
    from hashlib import sha256

    return sha256(encode(replace(event, id=NO_MEMORY, generation=0))).hexdigest()[:16]


def replay(
    records: Iterable[KeyedRecord], *, local: bool, moves: Sequence[MoveRoom] = ()
) -> Memory | None:
    """Return a memory's state, without its relations to others, which `relations.relate` adds.

    Return None if it is forgotten, or if events about it have arrived but not the memory.
    """
    records = surviving(records)
    base = latest_version(records)
    if base is None:
        return None
    anchors = [r for _, r in records if isinstance(r, Anchor) and r.basis != "carrier"]
    memory = Memory(
        **{name: getattr(base, name) for name in _AS_RECORDED},
        files_touched=tuple(sorted({*base.files_touched, *(a.path for a in anchors)})),
        symbols=tuple(sorted({anchor.symbol for anchor in anchors if anchor.symbol})),
        commits=tuple(sorted({key for key, r in records if key and isinstance(r, MemoryRecord)})),
        local=local,
    )
    events = in_order(r for _, r in records if isinstance(r, Event))
    events.sort(key=lambda event: event.generation)
    revisions = [event for event in events if isinstance(event, Revise)]
    for revise, given in effects(base, revisions):
        if revise.distiller == BY_HAND:
            given["corrected_by"] = revise.author if revise.author != base.author else ""
        memory = replace(memory, **given)
    endings = {digest: later for revise in revisions for digest, later in revise.ends}
    return replace(
        memory,
        dropped=tuple(replace(d, ended_by=endings.get(d.digest, "")) for d in memory.dropped),
        confidential=any(revise.confidential for revise in revisions),
        rooms=moved(memory.rooms, moves),
        status=_status(base, events),
        pinned=_is_last(events, Pin, Unpin),
        confirmed_at=max((e.at for e in events if isinstance(e, Confirm)), default=""),
    )


def effects(
    base: MemoryRecord, revisions: Iterable[Revise]
) -> Iterator[tuple[Revise, dict[str, object]]]:
    """Yield each of a memory's revisions, which come in order, with the fields that it sets."""
    is_by_hand = base.distiller == BY_HAND
    for revise in revisions:
        given = {name: value for name in REVISED if (value := getattr(revise, name)) is not None}
        if revise.exchange_core is not None:
            # These belong to the text that they came with.
            given = {"facts": (), "entities": ()} | given
        if revise.distiller == BY_HAND:
            is_by_hand = True
            given["dropped"] = revise.dropped or ()  # The others quote the replaced words.
        elif is_by_hand and revise.distiller is not None:
            given = {}  # No distiller overrules a person.
        elif revise.dropped is not None:
            given["dropped"] = (*(d for d in base.dropped if d.declared), *revise.dropped)
        yield revise, given


def moved(rooms: tuple[Room, ...], moves: Sequence[MoveRoom]) -> tuple[Room, ...]:
    """Return the rooms after the renames and merges, which must be in order."""
    for move in moves:
        if any(room.room_key == move.room_key for room in rooms):
            after = (move.into if room.room_key == move.room_key else room for room in rooms)
            rooms = tuple({room.room_key: room for room in after}.values())
    return rooms


def _status(base: MemoryRecord, events: Sequence[Event]) -> Status:
    if base.proposed and not _is_last(events, Approve, Reject):
        return "rejected" if _is_last(events, Reject, Approve) else "proposed"
    return "archived" if _is_last(events, Archive, Unarchive) else "active"


def _is_last(events: Sequence[Event], kind: type[Event], opposite: type[Event]) -> bool:
    last = next((e for e in reversed(events) if isinstance(e, kind | opposite)), None)
    return isinstance(last, kind)


def _order(record: MemoryRecord | Anchor) -> tuple[int, int, int, bytes]:
    return record.generation, record.clock, -record.cut, encode(record)
