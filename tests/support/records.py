"""Hypothesis strategies for every kind of record, over so few values that they often collide."""

from typing import get_args

from hypothesis import strategies as st

from gitmem.model import Room
from gitmem.store import records as r

IDS = [digit * 16 for digit in "123"]
OBJECTS = [digit * 40 for digit in "abc"]
ROOMS = [Room("concept", key, key.title()) for key in ("auth", "login", "cache")]

ids = st.sampled_from(IDS)
objects = st.sampled_from(OBJECTS)
times = st.sampled_from([f"2026-01-0{day}T12:00:00Z" for day in (1, 2, 3)])
texts = st.sampled_from(["Retry three times.", "Never retry.", "Zwölf Versuche."])
rooms = st.lists(st.sampled_from(ROOMS), max_size=2, unique=True).map(tuple)
tags = st.sampled_from([(), ("ops",), ("ops", "db")])
clocks = st.integers(0, 3)


def _record(kind, **fields):
    return st.builds(kind, **{"id": ids, "generation": st.sampled_from([0, 0, 0, 1]), **fields})


def _event(kind, **fields):
    return _record(kind, clock=clocks, at=times, author=st.sampled_from(["alice", "bob"]), **fields)


BY_KIND = {
    r.MemoryRecord: _record(
        r.MemoryRecord,
        exchange_core=texts,
        type=st.sampled_from(["exchange", "decision"]),
        rooms=rooms,
        tags=tags,
        proposed=st.sampled_from([False, False, True]),
        created_at=times,
        clock=clocks,
    ),
    r.Anchor: _record(
        r.Anchor,
        commit=objects,
        path=st.sampled_from(["a.py", "b/c.go"]),
        symbol=st.sampled_from(["", "retry"]),
        start_line=st.just(1),
        end_line=st.integers(1, 2),
        at=times,
        basis=st.sampled_from(get_args(r.Basis)),
    ),
    r.Forget: _record(r.Forget, at=times),
    r.Revise: _event(
        r.Revise, exchange_core=st.none() | texts, rooms=st.none() | rooms, tags=st.none() | tags
    ),
    r.Reject: _event(r.Reject, reason=texts),
    **{k: _event(k) for k in (r.Approve, r.Pin, r.Unpin, r.Archive, r.Unarchive, r.Confirm)},
    **{k: _event(k, other=ids) for k in (r.Link, r.Unlink)},
    r.Supersede: _event(r.Supersede, other=ids, reverse=st.booleans()),
    r.MoveRoom: _event(
        r.MoveRoom,
        id=st.just(r.NO_MEMORY),
        generation=st.just(0),
        room_key=st.sampled_from([room.room_key for room in ROOMS]),
        into=st.sampled_from(ROOMS),
    ),
}
assert set(BY_KIND) == set(get_args(r.AnyRecord)), "a kind of record has no strategy"

records = st.one_of(*BY_KIND.values())
"""Any record. A Forget and a MoveRoom belong in the note of the empty tree."""


def filed(shared_key, keys=OBJECTS):
    """Any record, under one of `keys` or, if it is about no commit, under `shared_key`."""

    def file(key, record):
        return r.KeyedRecord(
            shared_key if isinstance(record, r.Forget | r.MoveRoom) else key, record
        )

    return st.builds(file, st.sampled_from(keys), records)
