"""What stays home although its commit is pushed, and what leaves although it is out of sight."""

import pytest

from tests.support.team import memories, objects, remember, texts

BUYING = "def buy_zebra():\n    return 1\n"


@pytest.mark.parametrize("path", ["zebra.py", "a.py"])
def test_a_memory_of_uncommitted_code_waits_for_that_code(team, alice, bob, path):
    alice.write(path, BUYING)
    remember(alice, "We buy zebracorp.", "--at", f"{path}:buy_zebra", "--pin")
    assert alice.json("sync")["withheld"] == 1
    alice.git("switch", "-qc", "plan")
    alice.commit("Plan", {path: BUYING.replace("1", "2")})
    assert alice.json("sync")["withheld"] == 1
    assert b"zebra" not in objects(team.remote)

    alice.git("push", "-q", "origin", "plan:main")
    assert alice.json("sync")["withheld"] == 0
    bob.git("pull", "-q")
    bob.loci("sync")
    (found,) = bob.json("context", f"{path}:buy_zebra")["memories"]
    assert found["symbols"] == ["buy_zebra"] and found["pinned"]


def test_only_the_uncommitted_one_of_several_targets_stays_home(team, alice):
    alice.write("zebra.py", BUYING)
    alice.write("a.py", "def a():\n    return 2\n")
    remember(alice, "Both.", "--at", "zebra.py", "--at", "a.py:a")
    alice.loci("sync")
    assert texts(team.remote) == {"Both."} and b"zebra" not in objects(team.remote)


def test_the_name_of_a_room_on_an_unpushed_branch_stays_home(team, alice):
    remember(alice, "Public.", "--room", "net")
    alice.git("switch", "-qc", "plan")
    alice.commit("Plan")
    id = remember(alice, "Hidden.", "--room", "zebra")
    alice.loci("rooms", "zebra", "--rename", "zebra crossing")
    alice.loci("rooms", "zebra crossing", "--merge-into", "net")
    alice.loci("rooms", "net", "--rename", "http")
    alice.loci("sync")
    assert b"zebra" not in objects(team.remote)
    assert [room["room_key"] for room in team.remote.json("rooms")["rooms"]] == ["http"]

    alice.git("push", "-q", "origin", "plan")
    alice.loci("sync")
    assert [room.room_key for room in memories(team.remote)[id].rooms] == ["http"]


def test_a_confirmation_waits_for_the_code_that_it_vouches_for(team, alice):
    id = remember(alice, "One.", "--at", "a.py:a")
    alice.loci("sync")
    alice.commit("Two", {"a.py": "def a():\n    return 2\n"})
    alice.loci("confirm", id)
    assert alice.json("sync")["sent"]["records"] == 0
    alice.git("push", "-q")
    alice.loci("sync")
    assert memories(team.remote)[id].confirmed_at


@pytest.mark.parametrize("cause", ["shallow", "deleted branch"])
def test_a_correction_leaves_though_the_commit_of_its_memory_is_out_of_sight(team, alice, cause):
    alice.commit("Topic")
    alice.git("push", "-q", "origin", "main:topic")
    id = remember(alice, "Wrong.")
    alice.loci("sync")
    if cause == "shallow":
        alice.commit("Later")
        alice.git("push", "-q")
    team.remote.git("branch", "-D", "topic")
    bob = team.join("bob", *(["--depth=1"] if cause == "shallow" else []))
    bob.loci("sync")
    bob.loci("edit", id, "Right.")
    bob.loci("sync")
    assert texts(team.remote) == {"Right."}
