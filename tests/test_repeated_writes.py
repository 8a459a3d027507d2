"""A damaged cache makes no write happen twice."""

import sqlite3

import pytest

from gitmem.cache.cache import Cache
from tests.support.team import memories


def damage():
    error = sqlite3.DatabaseError("database disk image is malformed")
    error.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
    return error


@pytest.mark.parametrize("options", [(), ("--private",)])
def test_remember_succeeds_once_when_its_refresh_meets_damage(project, options):
    project.commit("Start")
    project.loci("remember", "First.")
    cache = project.root / ".git/loci/cache/memories.db"
    db = sqlite3.connect(cache)
    (size,) = db.execute("PRAGMA page_size").fetchone()
    (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'facets'").fetchone()
    db.close()
    with cache.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    project.loci("remember", "Second.", *options)
    assert sorted(m.exchange_core for m in memories(project).values()) == ["First.", "Second."]


def test_damage_after_a_write_is_reported_and_the_write_not_repeated(project, monkeypatch):
    def find(cache, id):
        raise damage()

    project.commit("Start")
    monkeypatch.setattr(Cache, "find", find)
    assert "before you repeat it" in project.loci("remember", "Once.", status=1).stderr
    assert len(memories(project)) == 1
