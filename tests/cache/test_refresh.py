import tempfile

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gitmem.cache.cache import EVERY_STATUS
from gitmem.store import records as r
from gitmem.workspace import Workspace
from tests.support import records as some
from tests.support.project import Project

BETWEEN_MEMORIES = st.one_of(some.BY_KIND[kind] for kind in (r.Link, r.Supersede, r.MoveRoom))
BATCHES = st.lists(st.lists(some.records | BETWEEN_MEMORIES, min_size=1), min_size=2, max_size=5)


def contents(cache):
    facets = "SELECT id, kind, value FROM facets JOIN memories USING (number)"
    return cache.newest(EVERY_STATUS), cache.newest(), sorted(cache.db.execute(facets))


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(BATCHES, st.integers(0, 4))
def test_a_cache_that_grew_in_steps_equals_one_built_at_once(tmp_path, batches, place):
    fields = {"exchange_core": "Text", "type": "note", "created_at": "2026-01-01T00:00:00Z"}
    memories = [
        r.MemoryRecord(id=id, rooms=(room,), **fields)
        for id, room in zip(some.IDS, some.ROOMS, strict=True)
    ]
    batches = [*batches[:place], memories, *batches[place:]]
    with Workspace(Project.create(tempfile.mkdtemp(dir=tmp_path)).root) as workspace:
        key = workspace.repo.empty_tree
        for batch in batches:
            workspace.notes.add([r.KeyedRecord(key, record) for record in batch], "Test")
            workspace.refresh()
        grown = contents(workspace.cache)
        workspace.discard_cache()
        assert contents(workspace.cache) == grown
