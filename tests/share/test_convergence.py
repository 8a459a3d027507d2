from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from gitmem.curate.forget import forget
from gitmem.operation import operate
from gitmem.share.sync import sync
from gitmem.store.merge import is_void, purges, tombstones
from gitmem.store.records import Anchor, Forget, KeyedRecord, MemoryRecord, MoveRoom, Tie, encode
from gitmem.workspace import Workspace
from tests.support.records import BY_KIND, IDS
from tests.support.team import Team, history, memories, notes, tip

# A tie to a memory that is forgotten, or unknown, is held back on purpose.
NEVER_FORGOTTEN = "7" * 16
every_kind = st.tuples(*BY_KIND.values(), *[BY_KIND[MemoryRecord]] * 3)


def write(workspace, record, commit):
    """As in real use, a record about a memory comes after the memory, in the same generation."""
    records, key = [record], commit
    if isinstance(record, Forget | MoveRoom):
        key = workspace.repo.empty_tree
    elif not isinstance(record, MemoryRecord):
        fields = {"exchange_core": "Why.", "type": "note", "created_at": record.at}
        records.append(MemoryRecord(id=record.id, generation=record.generation, **fields))
    if isinstance(record, Tie):
        records[0] = replace(record, other=NEVER_FORGOTTEN)
        records.append(MemoryRecord(id=NEVER_FORGOTTEN, **fields))
    if isinstance(record, Anchor):
        # One by hand would be held back, since the commit lacks the code that it names.
        records[0] = replace(record, commit=commit, basis="edit")
    workspace.notes.add([KeyedRecord(key, r) for r in records], "Write")
    return {(key, encode(r)) for r in records}


@settings(max_examples=4, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(every_kind, st.randoms(use_true_random=True))
def test_three_clones_end_in_the_same_state(tmp_path_factory, records, random):
    team = Team(tmp_path_factory.mktemp("team"))
    commits = [team.first, team.alice.commit("Second")]
    team.alice.git("push", "-q")
    clones = [team.alice, team.join("bob"), team.join("carol")]
    written = set()
    for record in random.sample(records, len(records)):
        with Workspace(random.choice(clones).root) as workspace:
            written |= write(workspace, record, random.choice(commits))
        with Workspace(random.choice(clones).root) as workspace:
            roll, id = random.random(), random.choice(IDS)
            if roll < 0.2 and workspace.cache.get(id):
                forget(workspace, [id], purge=roll < 0.1)
            elif roll > 0.6:
                pull, push = random.choice([(True, True), (True, False), (False, True)])
                sync(workspace, pull=pull, push=push)
    random.shuffle(clones)
    for clone in [*clones, *clones[:2]]:
        operate(clone.root, sync)

    final = notes(team.remote)
    shared = final[operate(team.alice.root, lambda workspace: workspace.repo.empty_tree)]
    held = {(key, line) for key, note in final.items() for line in note}
    forgotten = tombstones(shared)
    assert {(key, line) for key, line in written if not is_void(line, forgotten)} <= held
    assert not any(is_void(line, forgotten) for _, line in held)
    past = [line[1:].encode() for line in history(team.remote).split("\n")]
    assert not any(is_void(line, tombstones(purges(shared))) for line in past)
    for clone in clones:
        assert tip(clone) == tip(team.remote)
        assert memories(clone) == memories(team.remote)
