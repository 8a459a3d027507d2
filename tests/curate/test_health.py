"""Fading, `walk`, `confirm`, `prune` and rooms."""

import sqlite3
import time
from contextlib import closing

import pytest

from gitmem.search.fading import weights
from gitmem.workspace import Workspace
from tests.support.curating import CLIENT, captured, ids, reasons, remember, shown

DAY = 24 * 3600


@pytest.fixture
def client(project):
    project.commit("Add a client", {"client.py": CLIENT})


@pytest.fixture
def wait(monkeypatch):
    def wait(days):
        later = time.time() + days * DAY
        monkeypatch.setattr(time, "time", lambda: later)

    return wait


def weight(project, id):
    with Workspace(project.root) as workspace:
        return round(weights(workspace, [workspace.cache.get(id)])[id], 2)


def rooms(project):
    return {room["room_key"]: room["size"] for room in project.json("rooms")["rooms"]}


def test_weight_halves_until_a_use_which_makes_no_commit(project, client, wait):
    id, pinned = (
        remember(project, "Used.", "--at", "client.py:2"),
        remember(project, "Pin.", "--pin"),
    )
    project.git("config", "loci.halfLife", "10")
    refs = project.git("for-each-ref")
    wait(20)
    assert (weight(project, id), weight(project, pinned)) == (0.25, 1)
    project.loci("context", "client.py:2")
    assert weight(project, id) == 1
    assert project.git("for-each-ref") == refs


def test_a_busy_journal_does_not_stop_a_query(project, client):
    id = remember(project, "Found.", "--at", "client.py:2")
    with closing(sqlite3.connect(project.root / ".git/loci/journal.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        assert ids(project, "context", "client.py:2") == [id]
        assert other.execute("SELECT * FROM uses").fetchall() == []


def test_fading_orders_only_near_equals(project, client, wait):
    exact = remember(project, "Gateway timeout.")
    used = remember(project, "The gateway is red.")
    wait(1)
    newer = remember(project, "The gateway is tan.")
    wait(900)
    project.loci("show", used)
    assert ids(project, "search", "gateway timeout") == [exact, used, newer]


@pytest.mark.parametrize("target", ["client.py:send", "client.py:2-3"])
def test_a_stale_memory_can_be_confirmed_again_and_again(project, client, target):
    id = remember(project, "Retry.", "--at", target, "--room", "net")
    for attempts in ("= 5", "= 7"):
        project.commit(
            "Try harder",
            {"client.py": CLIENT.replace("= 3", attempts).replace("call(", f"call{attempts[-1]}(")},
        )
        assert reasons(project, target) == {id: "changed"}
        assert project.json("walk")["rooms"][0]["stale"] == 1
        project.loci("confirm", id)
        assert reasons(project, target) == {id: "current"}
        assert ids(project, "walk") == []


def test_a_captured_memory_is_confirmed_through_a_rename(project):
    id = captured(project)
    project.git("mv", "client.py", "net.py")
    project.commit("Rename", {"net.py": CLIENT.replace("def send", "def deliver")})
    assert project.json("show", id)["freshness"] == "changed"
    project.loci("confirm", id)
    assert project.json("show", id)["freshness"] == "current"
    assert reasons(project, "net.py:deliver") == {id: "current"}


def test_an_orphan_needs_a_new_place(project, client):
    id = remember(project, "Retry.", "--at", "client.py:send")
    project.commit("Start over", {"client.py": "def other():\n    pass\n"})
    assert project.json("walk")["rooms"][0]["orphaned"] == 1
    assert "--at" in project.loci("confirm", id, status=1).stderr
    project.loci("confirm", id, "--at", "client.py:other")
    assert reasons(project, "client.py:other") == {id: "current"}
    assert ids(project, "walk") == []


def test_prune_archives_only_when_told_and_restore_undoes_it(project, client, wait):
    orphan = remember(project, "Orphan.", "--at", "client.py:send")
    remember(project, "Pinned.", "--at", "client.py:send", "--pin")
    remember(project, "Merely old.")
    project.commit("Start over", {"client.py": "x = 1\n"})
    project.git("switch", "-qc", "topic")
    project.commit("Elsewhere", {"topic.py": CLIENT.replace("send", "post")})
    remember(project, "Of another branch.", "--at", "topic.py:post")
    project.git("switch", "-q", "main")
    assert ids(project, "prune") == []
    wait(200)
    assert "--apply" in project.loci("prune").stdout
    assert ids(project, "prune", "--apply") == [orphan]
    assert ids(project, "search", "orphan") == []
    assert shown(project, orphan)["status"] == "archived"
    project.loci("restore", orphan)
    assert ids(project, "search", "orphan") == [orphan]


def test_a_room_over_capacity_offers_its_most_faded(project, client, wait):
    used, unused = (remember(project, text, "--room", "net") for text in ("Used.", "Unused."))
    project.git("config", "loci.room.net.capacity", "1")
    wait(30)
    project.loci("show", used)
    assert "over its capacity 1" in project.loci("walk").stdout
    assert ids(project, "prune") == [unused]


def test_later_memories_follow_renames_and_merges_in_every_clone(project, client, tmp_path):
    first = remember(project, "First.", "--room", "net", "--room", "http")
    remember(project, "Second.", "--room", "http")
    assert "--merge-into" in project.loci("rooms", "net", "--rename", "http", status=1).stderr
    project.loci("rooms", "net", "--rename", "The Wire")
    project.loci("rooms", "http", "--merge-into", "the-wire")
    remember(project, "Later.", "--room", "net")
    assert rooms(project) == rooms(project.clone(tmp_path / "clone")) == {"the-wire": 3}
    assert first in ids(project, "rooms", "net")
    assert first in ids(project, "search", "first", "--room", "The Wire")
    project.loci("rooms", "the-wire", "--rename", "net")
    assert rooms(project) == {"net": 3}
    assert "did you mean net" in project.loci("rooms", "nett", status=1).stderr


@pytest.mark.parametrize("verb", ["rooms", "walk", "prune"])
def test_an_empty_repository_is_no_failure(project, verb):
    assert project.loci(verb).stdout.startswith("There ")


def test_walk_sees_each_uncommitted_change(project, client):
    remember(project, "Three tries, as the gateway drops one.", "--at", "client.py:send")
    original = project.read("client.py")
    for text, stale in [(original, 0), ("x = 1\n", 1), (original, 0)]:
        project.write("client.py", text)
        assert len(ids(project, "walk")) == stale


def test_prune_takes_what_has_faded_below_a_threshold(project, client, wait):
    old = remember(project, "Old.")
    remember(project, "Pinned.", "--pin")
    wait(100)
    assert ids(project, "prune", "--threshold", "0.4") == []
    assert "from 0 to 1" in project.loci("prune", "--threshold", "nan", status=2).stderr
    assert ids(project, "prune", "--threshold", "0.5") == [old]


def retry_named(name):
    return (
        f"def {name}(call):\n    time.sleep(random.uniform(0, LONGEST_WAIT))\n    return call()\n"
    )


@pytest.mark.parametrize(
    ("before", "after", "freshness"),
    [
        ({}, {"backoff.py": retry_named("with_retries")}, "changed"),
        ({}, {"NOTES.md": retry_named("with_retries")}, "gone"),
        ({"other.py": retry_named("again")}, {}, "gone"),
    ],
    ids=["moved", "quoted in docs", "a twin was there before"],
)
def test_a_symbol_that_was_renamed_and_moved_is_not_gone(project, before, after, freshness):
    project.commit("Start", {"net.py": "HOST = 1\n", **before})
    written = "HOST = 1\n\n\n" + retry_named("retry")
    project.agent("Wait at random, because workers collide.", files={"net.py": written})
    project.commit()
    project.loci("index")
    (id,) = ids(project, "context", "net.py:retry")
    project.commit("Tidy up", {"net.py": "HOST = 1\n", **after})
    assert project.json("show", id)["freshness"] == freshness
