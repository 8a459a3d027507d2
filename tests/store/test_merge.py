from collections import defaultdict
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from gitmem.store import merge
from gitmem.store.records import Forget, KeyedRecord, MemoryRecord, Purge, decode, encode
from gitmem.store.replay import replay
from tests.support.records import IDS, OBJECTS, filed

SHARED = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
REPO = SimpleNamespace(empty_tree=SHARED)
AT = "2026-01-01T00:00:00Z"


class Tree(dict):
    """The part of a notes tree that `union` reads, so that many cases run quickly."""

    repo = REPO

    def read(self, key):
        return self.get(key, frozenset())


def tree_of(lines):
    notes = defaultdict(frozenset)
    for key, line in lines:
        notes[key] |= {line}
    return Tree(notes)


def join(a, b):
    return Tree({key: note for key, note in (a | merge.union(a, b, whole=True)).items() if note})


known = filed(SHARED).map(lambda f: (f.key, encode(f.record)))
unknown = st.tuples(st.sampled_from([*OBJECTS, SHARED]), st.sampled_from([b'{"v":2}', b"\xff["]))
trees = st.lists(known | known | known | unknown, max_size=15).map(tree_of)


@given(trees, trees, trees)
def test_the_merge_is_commutative_associative_and_idempotent(a, b, c):
    assert join(a, b) == join(b, a)
    assert join(join(a, b), c) == join(a, join(b, c))
    assert join(join(a, b), b) == join(join(a, b), join(a, b)) == join(a, b)


@given(trees, trees)
def test_sweeping_changes_no_memory_and_drops_no_unknown_line(a, b):
    everything = {(key, line) for tree in (a, b) for key in tree for line in tree[key]}
    merged = {(key, line) for key, note in join(a, b).items() for line in note}

    def state(lines, id):
        records = (KeyedRecord(key, decode(line)) for key, line in lines)
        return replay([f for f in records if getattr(f.record, "id", "") == id], local=False)

    assert merged <= everything
    assert all(hasattr(decode(line), "id") for _, line in everything - merged)
    assert all(state(merged, id) == state(everything, id) for id in IDS)


def memory(generation=0):
    fields = {"exchange_core": "Why.", "type": "note", "created_at": AT}
    return encode(MemoryRecord(id=IDS[0], generation=generation, **fields))


def test_a_tombstone_voids_its_generation_and_no_later_one():
    stone = tree_of([(SHARED, encode(Forget(id=IDS[0], at=AT)))])
    both = tree_of([(OBJECTS[0], memory()), (OBJECTS[0], memory(1))])
    assert join(both, stone)[OBJECTS[0]] == {memory(1)}


def test_a_purge_is_a_forget_with_one_more_field():
    purge, plain = Purge(id=IDS[0], at=AT, purge=True), Forget(id=IDS[0], at=AT)
    assert decode(encode(purge)) == plain
    decoy = Forget(id=IDS[0], at=AT, author="purge")
    assert merge.purges(map(encode, [purge, plain, decoy])) == {encode(purge)}


def test_no_note_is_written_that_could_not_be_read(monkeypatch):
    monkeypatch.setattr(merge, "MAX_NOTE_BYTES", 200)
    key = OBJECTS[0]
    assert join(tree_of([(key, b"x" * 190)]), tree_of([(key, memory())])) == {key: {memory()}}
    full = tree_of([(key, memory(1))])
    other = tree_of([(key, memory()), (OBJECTS[1], memory())])
    assert join(full, other) == {key: {memory(1)}, OBJECTS[1]: {memory()}}
