"""Kills, races, long imports and damaged caches lose nothing and block no reader."""

import random
import shutil
from contextlib import ExitStack

import pytest

from gitmem import database, workspace
from gitmem.ingest import catch_up
from gitmem.locks import file_lock
from gitmem.store.notes import Notes
from tests.support import stress

QUERIES = (("context", "net.py:2"), ("search", "gateway"), ("log",), ("history", "net.py:wait"))


@pytest.fixture
def remembering(project):
    for number in range(4):
        prompt = f"Wait {number} seconds, because the gateway is slow. " + "It is so. " * 300
        project.agent(prompt, "Done.", {"net.py": f"def wait():\n    return {number}_000_000\n"})
        project.commit(f"Wait {number}")
    project.loci("init", "--no-hooks")
    return project


def test_no_acknowledged_write_is_lost(project, tmp_path, monkeypatch):
    monkeypatch.setattr("gitmem.git.refs.STALE_LOCK_SECONDS", 1)
    scene = stress.run(project, tmp_path, writers=3, kills=6, pause=0.3, least_writes=10)
    outcome = stress.audit(*scene)
    assert outcome.acknowledged >= 10
    assert (outcome.lost, outcome.leaked, outcome.crashes) == ([], [], [])


def test_a_write_is_reported_even_if_stock_git_undoes_it_at_once(project, monkeypatch):
    project.commit("Start")
    add = Notes.add

    def add_and_lose(*arguments):
        add(*arguments)
        project.git("notes", "--ref=loci", "remove", "HEAD")

    monkeypatch.setattr(Notes, "add", add_and_lose)
    assert project.json("remember", "It stands.")["memory"]["exchange_core"] == "It stands."


def test_an_import_blocks_no_reader(remembering, monkeypatch):
    project, state = remembering, remembering.root / ".git/loci"
    id = project.json("search", "gateway")["memories"][0]["id"]
    project.commit("Not yet linked")
    project.git("notes", "--ref=loci", "add", "-m", "Not yet in the cache")
    monkeypatch.setattr(workspace, "_READER_TIMEOUT_SECONDS", 0)
    monkeypatch.setattr(catch_up, "_TIMEOUT_SECONDS", 0)
    # A reader that waited for a database would fail at once.
    monkeypatch.setattr(database, "_BUSY_SECONDS", 0)
    with ExitStack() as held:
        for name in ("ingest", "refresh", "notes"):
            held.enter_context(file_lock(state / f"{name}.lock"))
        for name in ("journal.db", "cache/memories.db"):
            db = database.connect(state / name)
            held.callback(db.close)
            db.execute("BEGIN IMMEDIATE")
        for query in (("context", "net.py:2"), ("search", "gateway"), ("log",), ("show", id)):
            answer = project.loci(*query)
            assert "gateway" in answer.stdout and "an import is running" in answer.stderr


def _overwritten(content, start, length):
    return content[:start] + random.Random(start).randbytes(length) + content[start + length :]


DAMAGE = {
    "emptied": lambda content: b"",
    "truncated": lambda content: content[: len(content) // 2 + 100],
    "zeroed": lambda content: bytes(len(content)),
    "zeroed tail": lambda content: content[: len(content) // 2].ljust(len(content), b"\0"),
    "overwritten": lambda content: _overwritten(content, len(content) // 3, len(content) // 3),
    "bad header": lambda content: _overwritten(content, 44, 4),
    "bad schema": lambda content: content.replace(b"CREATE TABLE", b"CREATE \xff\xffBLE"),
    "bad values": lambda content: content.replace(b'"exchange_core":', b"\xff" * 16),
}


def test_every_damaged_cache_file_heals_at_the_next_query(remembering, tmp_path):
    project, cache = remembering, remembering.root / ".git/loci/cache"

    def answers():
        return [project.json(*query) for query in QUERIES]

    expected = answers()
    sound = shutil.copytree(cache, tmp_path / "sound")
    files = [path.name for path in sound.iterdir() if path.stat().st_size]
    assert {"memories.db", "code.db"} <= set(files)
    for name in files:
        for kind, spoil in DAMAGE.items():
            shutil.rmtree(cache)
            shutil.copytree(sound, cache)
            (cache / name).write_bytes(spoil((sound / name).read_bytes()))
            assert answers() == expected, f"{name}, {kind}"
