import re
from pathlib import Path
from typing import get_args

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import fields

from gitmem.fingerprint import code_hash, line_hash
from gitmem.model import Room
from gitmem.store import records as r
from gitmem.store.relations import relate
from gitmem.store.replay import in_order, replay, surviving
from tests.support import records as some

A, B, C, D = (letter * 16 for letter in "abcd")
AT = "2026-01-01T00:00:00Z"
FORMAT = (Path(__file__).parents[2] / "docs/format.md").read_text(encoding="utf-8")


def memory(id, **fields):
    return r.MemoryRecord(id=id, exchange_core=id, type="note", created_at=AT, **fields)


def replaces(new, old):
    return r.Supersede(id=new, other=old, at=AT)


def state(*records):
    moves = in_order(record for record in records if isinstance(record, r.MoveRoom))
    ids = {record.id for record in records}
    own = {id: surviving(r.KeyedRecord("c", x) for x in records if x.id == id) for id in ids}
    alone = {id: found for id in ids if (found := replay(own[id], local=False, moves=moves))}
    return relate(alone, (x for each in own.values() for _, x in each if isinstance(x, r.Tie)))


@given(some.records)
def test_every_record_survives_encoding(record):
    assert r.decode(r.encode(record)) == record


@settings(max_examples=150)
@given(st.lists(some.records, max_size=15), st.randoms())
def test_order_and_repeats_change_nothing(records, random):
    records += map(memory, some.IDS)
    shuffled = records + records[::2]
    random.shuffle(shuffled)
    assert state(*shuffled) == state(*records)


@given(st.lists(some.BY_KIND[r.Supersede], max_size=6))
def test_succession_always_leaves_something_to_offer(ties):
    found = state(*map(memory, some.IDS), *ties)
    assert any(each.status == "active" for each in found.values())
    assert all(id in found[rival].conflict for id in found for rival in found[id].conflict)


@settings(max_examples=200)
@given(st.lists(st.tuples(st.sampled_from("abcdef"), st.sampled_from("abcdef")), max_size=9))
def test_a_memory_is_superseded_if_a_successor_does_not_lead_back(pairs):
    found = state(
        *(memory(x * 16) for x in "abcdef"), *(replaces(a * 16, b * 16) for a, b in pairs)
    )
    later = set(pairs)
    for _ in range(3):
        later |= {(a, d) for a, b in later for c, d in later if b == c}
    expected = {old for new, old in later if (old, new) not in later}
    assert {id[0] for id in found if found[id].status == "superseded"} == expected


def test_the_later_clock_wins_whatever_the_time():
    pin = r.Pin(id=A, clock=1, at="2030-01-01T00:00:00Z")
    assert state(memory(A), pin)[A].pinned
    assert not state(memory(A), pin, r.Unpin(id=A, clock=2, at=AT))[A].pinned


def test_a_proposal_counts_only_once_approved():
    records = [memory(A), memory(B, proposed=True), replaces(B, A)]
    assert [state(*records)[id].status for id in (A, B)] == ["active", "proposed"]
    records.append(r.Reject(id=B, clock=1, at=AT))
    assert [state(*records)[id].status for id in (A, B)] == ["active", "rejected"]
    records.append(r.Approve(id=B, clock=2, at=AT))
    assert [state(*records)[id].status for id in (A, B)] == ["superseded", "active"]


def test_a_conflict_lasts_until_the_lines_of_succession_meet():
    records = [*map(memory, (A, B, C, D)), replaces(B, A), replaces(C, A), replaces(D, C)]
    assert [state(*records)[id].conflict for id in (A, B, C, D)] == [(), (D,), (), (B,)]
    assert not any(each.conflict for each in state(*records, replaces(D, B)).values())


def test_in_a_circle_both_stay_and_are_flagged():
    found = state(memory(A), memory(B), replaces(A, B), replaces(B, A))
    assert (found[A].status, found[A].conflict, found[B].conflict) == ("active", (B,), (A,))


def test_no_distiller_overrules_a_person():
    by_hand = r.Revise(id=A, clock=1, at=AT, exchange_core="right", distiller="hand")
    by_model = r.Revise(id=A, clock=2, at=AT, exchange_core="wrong", distiller="model:any")
    assert state(memory(A), by_hand, by_model)[A].exchange_core == "right"


def test_a_room_can_be_renamed_back():
    old, new = Room("concept", "old", "Old"), Room("concept", "new", "New")
    there = r.MoveRoom(id=r.NO_MEMORY, clock=1, at=AT, room_key="old", into=new)
    back = r.MoveRoom(id=r.NO_MEMORY, clock=2, at=AT, room_key="new", into=old)
    assert state(memory(A, rooms=(old, new)), there)[A].rooms == (new,)
    assert state(memory(A, rooms=(old, new)), there, back)[A].rooms == (old,)


def test_the_specification_names_every_kind_and_field():
    for kind in get_args(r.AnyRecord):
        names = [kind.__struct_config__.tag, *(field.name for field in fields(kind))]
        assert [name for name in names if f"`{name}`" not in FORMAT] == []


def test_the_examples_in_the_specification_are_right():
    lines = [line.encode() for line in re.findall(r'^    (\{"v".*)', FORMAT, re.MULTILINE)]
    assert lines
    assert [r.encode(r.decode(line)) for line in lines] == lines
    code = b"return retry(3);"
    assert f"| `{code.decode()}` | `{line_hash(code):08x}` | `{code_hash(code)}` |" in FORMAT
