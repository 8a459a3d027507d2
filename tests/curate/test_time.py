"""Succession, conflicts, `--as-of` and `diff`."""

import time

import pytest

from gitmem.curate.events import NOW, append
from gitmem.store.records import Approve, KeyedRecord, MemoryRecord
from gitmem.workspace import Workspace
from tests.support.curating import CLIENT, captured, ids, reasons, remember, shown


@pytest.fixture
def old(project):
    return captured(project)


def behind_commits(project, *args):
    return {m["id"] for commit in project.json(*args)["commits"] for m in commit["memories"]}


def test_the_latest_successor_takes_the_place_in_every_query(project, old):
    project.commit("Something else")
    middle = remember(project, "Once is enough.", "--supersedes", old)
    new = remember(project, "Never twice.", "--supersedes", middle)
    assert reasons(project, "client.py:2") == {new: "current"}
    assert ids(project, "context", "client.py") == ids(project, "context", ".") == [new]
    assert ids(project, "search", "gateway") == [new]
    assert ids(project, "search", "gateway", "--file", "client.py") == [new]
    assert ids(project, "search", "gateway", "--until", "2026-02-01") == []
    runs = project.json("blame", "client.py")["runs"]
    assert {run["answer"]["memory"] for run in runs} == {new}
    assert behind_commits(project, "log") == {new}
    assert behind_commits(project, "history", "client.py:send") == {new}
    text = project.loci("show", old).stdout
    assert f"superseded by {middle[:8]}" in text
    assert "gateway" in text
    assert middle in project.loci("remember", "Again.", "--supersedes", old, status=1).stderr


def test_a_successor_without_a_target_goes_stale_and_outlasts_the_old_one(project, old):
    new = remember(project, "Once is enough.", "--supersedes", old)
    project.loci("forget", old)
    assert reasons(project, "client.py:2") == {new: "current"}
    project.commit("Rewrite", {"client.py": "def send(request):\n    return post(request)\n"})
    assert ids(project, "walk") == [new]


def test_a_shared_successor_takes_no_place_from_a_private_memory(project, old):
    private = remember(project, "Mine.", "--private", "--at", "client.py:send")
    new = remember(project, "Ours.", "--supersedes", private)
    assert not shown(project, new)["files_touched"]


def test_a_successor_keeps_what_it_is_not_given_anew(project, old):
    first = remember(project, "A.", "--type", "gotcha", "--room", "net", "--tag", "ops", "--pin")
    memory = shown(project, remember(project, "B.", "--supersedes", first, "--tag", "dev"))
    assert (memory["type"], memory["pinned"], memory["tags"]) == ("gotcha", True, ["dev"])
    assert [room["room_key"] for room in memory["rooms"]] == ["net"]


def test_forgetting_the_successor_brings_the_old_one_back(project, old):
    new = remember(project, "Once is enough.", "--supersedes", old)
    project.loci("forget", new)
    assert list(reasons(project, "client.py:send")) == [old]
    project.loci("restore", new[:8])
    assert list(reasons(project, "client.py:send")) == [new]


def test_two_clones_keep_both_successors_until_it_is_settled(project, old, tmp_path):
    clone = project.clone(tmp_path / "clone")
    ours = remember(project, "Twice.", "--supersedes", old)
    theirs = remember(clone, "Four times.", "--supersedes", old)
    clone.loci("sync")
    for each in (project, clone):
        found = each.json("context", "client.py:send")["memories"]
        assert {m["id"]: m["conflict"] for m in found} == {ours: [theirs], theirs: [ours]}
    assert f"in conflict with {ours[:8]}" in clone.loci("search", "gateway").stdout
    clone.loci("edit", theirs, "--supersedes", ours)
    assert ids(clone, "search", "gateway") == [theirs]
    assert shown(clone, theirs)["conflict"] == []


def test_as_of_undoes_what_came_later(project, old, monkeypatch):
    def on(day, *args):
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda: time.mktime((2026, 3, day, 12, 0, 0, 0, 0, -1)))
            return project.json(*args)

    new = on(1, "remember", "The gateway is fixed.", "--supersedes", old)["memory"]["id"]
    on(3, "edit", new, "The gateway is gone.")
    on(5, "prune", new, "--apply")
    for query in (["context", "client.py:send"], ["search", "gateway"], ["search", ""]):
        texts = [
            [m["exchange_core"] for m in project.json(*query, "--as-of", day)["memories"]]
            for day in ("2025-01-01", "2026-03-01", "March 4 2026", "2026-03-05")
        ]
        assert texts == [[], ["The gateway is fixed."], ["The gateway is gone."], []]
        assert ids(project, *query, "--as-of", "2026-02-28") == [old]
    assert behind_commits(project, "log", "--as-of", "2026-02-28") == {old}
    assert ids(project, "search", "gateway", "--as-of", "9999-12-31") == []
    assert "not a date" in project.loci("search", "x", "--as-of", "soonish", status=2).stderr


def test_diff_tells_what_changed_since_a_commit_or_a_date(project, old):
    def changes(since):
        found = project.json("diff", "--since", since)
        return {k: [m["id"] for m in v] for k, v in found.items() if v and k != "since"}

    assert changes("HEAD") == {}
    project.commit("Try harder", {"client.py": CLIENT.replace("= 3", "= 9")})
    assert changes("HEAD~") == {"stale": [old]}
    assert changes("HEAD") == {}
    new = remember(project, "Nine times.", "--supersedes", old)
    assert changes("HEAD") == changes("1 hour ago") == {"added": [new], "superseded": [old]}
    assert "Superseded (1)" in project.loci("diff", "--since", "2020-01-01").stdout
    assert "neither" in project.loci("diff", "--since", "nonsense", status=2).stderr


def test_diff_tells_an_approval_from_an_addition(project, old):
    fields = {"exchange_core": "Retry.", "type": "decision", "created_at": "2026-01-01T00:00:00Z"}
    proposal = MemoryRecord(id="a" * 16, proposed=True, **fields)
    with Workspace(project.root) as workspace:
        workspace.notes.add([KeyedRecord(project.git("rev-parse", "HEAD"), proposal)], "Propose")
        assert ids(project, "search", "", "--type", "decision") == []
        append(workspace, [Approve(id=proposal.id, at=NOW)])
    found = project.json("diff", "--since", "2025-01-01")
    assert [[m["id"] for m in found[k]] for k in ("added", "approved")] == [[old], [proposal.id]]


def test_the_graph_as_of_a_date_has_the_memories_of_then(project, old):
    new = remember(project, "Never twice.", "--supersedes", old)

    def shown_memories(*options):
        nodes = project.json("graph", "client.py", *options)["nodes"]
        return [node["id"].removeprefix("memory:") for node in nodes if node["kind"] == "memory"]

    assert shown_memories() == [new, old]
    assert shown_memories("--as-of", "2026-03-01") == [old]
    assert shown_memories("--as-of", "2025-01-01") == []
