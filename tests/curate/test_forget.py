import pytest

from gitmem.curate import edit as curate
from gitmem.errors import LociError
from gitmem.operation import operate
from gitmem.store.notes import NOTES_REF
from gitmem.store.records import KeyedRecord, MemoryRecord
from tests.support.project import Project
from tests.support.team import (
    files_with,
    history,
    memories,
    notes,
    objects,
    refuse,
    remember,
    texts,
    tip,
)

CODE = {"retry.py": "def retry(call):\n    return call(attempts=3, backoff_seconds=2)\n"}


def captured(project, commit=True):
    project.agent("Retry the zebra calls", "Added retries since zebra drops them.", CODE)
    if commit:
        project.commit("Retry")
        project.git("push", "-q")
    project.loci("index")
    return next(id for id, memory in memories(project).items() if memory.session)


def restore(project, id):
    return operate(project.root, lambda workspace: curate.restore(workspace, [id]).memories[0])


def in_notes(project):
    return b"".join(line for note in notes(project).values() for line in note)


@pytest.mark.parametrize("commit", [True, False])
def test_the_text_leaves_every_store_and_survives_a_new_import(alice, commit):
    id = captured(alice, commit)
    alice.loci("gc")
    assert files_with(alice, "zebra").count("journal.db") == 2
    assert alice.json("forget", id[:6])["ids"] == [id]
    assert b"zebra" not in in_notes(alice) and not files_with(alice, "zebra")
    assert id.encode() in in_notes(alice)

    operate(alice.root, lambda workspace: workspace.journal.db.execute("DELETE FROM transcripts"))
    alice.commit("Later")
    alice.loci("index", "--rebuild")
    assert not memories(alice) and not files_with(alice, "zebra")


def test_a_private_memory_leaves_no_trace_in_the_notes(alice):
    alice.loci("forget", "--purge", remember(alice, "My zebra.", "--private"))
    assert not tip(alice) and not files_with(alice, "zebra")


@pytest.mark.parametrize(
    "arrival",
    [
        "git loci sync",
        "git fetch -f origin refs/notes/loci:refs/notes/loci; git loci index",
        "git fetch origin refs/notes/loci:refs/notes/theirs;"
        " git notes --ref loci merge -s cat_sort_uniq theirs; git loci index",
    ],
)
def test_a_tombstone_sweeps_every_key_however_it_arrives(alice, bob, arrival):
    id = captured(alice)
    alice.loci("sync")
    alice.git("commit", "-q", "--amend", "-m", "Not pushed")
    alice.loci("index")
    assert len(memories(alice)[id].commits) == 2
    bob.loci("sync")
    bob.loci("forget", id)
    bob.loci("sync")
    alice.sh(arrival)
    assert b"zebra" not in in_notes(alice) and b"retry.py" not in in_notes(alice)
    assert id not in memories(alice) and "journal.db" in files_with(alice, "zebra")
    assert len(restore(alice, id).commits) == 2


def test_deletions_are_reported_and_can_be_undone(team, alice, bob):
    id = remember(alice, "Keep me.", "--at", "a.py:a", "--pin")
    alice.loci("sync")
    bob.loci("sync")
    before = memories(bob)[id]
    for _ in range(2):
        alice.loci("forget", id)
        alice.loci("sync")
        assert f"git loci restore {id[:8]}" in bob.loci("sync").stdout
        assert restore(bob, id[:4]) == before
        bob.loci("sync")
        assert alice.json("sync")["deletions"] == []
        assert memories(alice) == {id: before}
    assert "nothing to undo" in alice.loci("restore", id).stderr


def test_restore_brings_back_all_or_none(alice):
    plain, private = remember(alice, "One."), remember(alice, "Two.", "--private")
    alice.loci("forget", plain, private)
    alice.loci("restore", plain, private, status=1)
    assert not texts(alice)
    assert alice.loci("restore", plain, plain[:6]).stderr == ""
    assert texts(alice) == {"One."}


def test_forget_says_what_it_would_do_and_what_is_done_already(alice):
    id = remember(alice, "One.")
    assert "Would purge 1 memory" in alice.loci("forget", "--purge", "--dry-run", id).stdout
    assert alice.loci("forget", id).stderr == ""
    assert f"forgotten already: {id}" in alice.loci("forget", id).stderr


def test_a_room_is_forgotten_by_the_name_it_was_given_but_not_by_a_former_one(alice):
    id = remember(alice, "One.", "--room", "Pay Roll")
    remember(alice, "Two.", "--room", "staff")
    assert alice.json("forget", "--dry-run", "--room", "Pay Roll")["ids"] == [id]
    alice.loci("rooms", "Pay Roll", "--merge-into", "staff")
    assert alice.json("forget", "--dry-run", "--room", "Pay Roll")["ids"] == []


def test_what_was_forgotten_before_a_sync_never_leaves_and_can_still_be_undone(team, alice):
    id = remember(alice, "A zebra.")
    alice.loci("forget", id)
    alice.loci("sync")
    assert tip(alice) == tip(team.remote) and b"zebra" not in objects(team.remote)
    assert restore(alice, id).exchange_core == "A zebra."


def test_by_session_and_by_filter(alice):
    session = alice.session().turn("Retry the zebra calls", "Added retries.", CODE)
    session.turn("thanks zebra")
    alice.commit("Retry")
    alice.loci("index")
    kept, filed = remember(alice, "Kept."), remember(alice, "About a.", "--at", "a.py")
    assert "About a." in alice.loci("forget", "--file", "a.py", "--dry-run").stdout
    assert alice.json("forget", "--file", "a.py")["ids"] == [filed]
    alice.loci("forget", "--session", session.id[:8])
    assert set(memories(alice)) == {kept} and not files_with(alice, "zebra")
    assert "No memory matches" in alice.loci("forget", "--branch", "other").stdout


@pytest.mark.parametrize(
    "args", [(), ("--session", ""), ("--file", "."), ("abcd", "--room", "x"), ("ab",)]
)
def test_misuse_forgets_nothing(alice, args):
    remember(alice, "Kept.")
    alice.loci("forget", *args, status=2)
    assert texts(alice) == {"Kept."}


def test_one_wrong_id_forgets_nothing(alice):
    alice.loci("forget", remember(alice, "Kept."), "zzzz", status=1)
    assert texts(alice) == {"Kept."}


def test_proposals_go_along_and_repeats_are_named(team, alice):
    session = alice.session()
    session.turn(
        "The zebra gateway drops every idle connection after a minute. What now?",
        "I suggest we retry each call three times, since the gateway drops idle connections.",
    )
    session.turn("yes, do it", "Done.", CODE)
    alice.commit("Retry")
    alice.loci("index")
    first, second = sorted(memories(alice).values(), key=lambda memory: memory.created_at)
    proposal = MemoryRecord(
        id="a" * 16,
        type="gotcha",
        exchange_core="Idle connections drop.",
        created_at=first.created_at,
        proposed=True,
        source=first.id,
    )
    operate(
        alice.root,
        lambda workspace: workspace.notes.add([KeyedRecord(team.first, proposal)], "Add"),
    )
    result = alice.json("forget", first.id)
    assert set(result["ids"]) == {first.id, proposal.id}
    assert f"these memories repeat some of the words: {second.id}" in result["notices"]


@pytest.mark.parametrize("packed", [False, True])
def test_a_purge_leaves_no_copy_here_and_spares_the_users_lost_work(team, alice, packed):
    alice.git("config", "core.logAllRefUpdates", "always")
    id = captured(alice)
    remember(alice, "Kept.")
    alice.loci("sync")
    remember(alice, "Not shared yet.")
    alice.loci("gc")
    alice.write(".git/loci/backups/other.db", "zebra")
    if packed:
        alice.git("repack", "-adbq", "--write-midx")
    dangling = alice.git("hash-object", "-w", "--stdin", stdin="lost work")

    assert "hosting service" in alice.loci("forget", "--purge", id).stderr
    assert b"zebra" not in objects(alice) and not files_with(alice, "zebra")
    assert "zebra" not in history(team.remote) and texts(team.remote) == {"Kept."}
    assert texts(alice) == {"Kept.", "Not shared yet."}
    assert alice.git("cat-file", "-p", dangling) == "lost work"
    alice.sh("git fsck --full && git gc -q && git push -q origin refs/notes/loci")
    with pytest.raises(LociError, match="purged"):
        restore(alice, id)


def test_a_stale_clone_neither_brings_the_text_back_nor_loses_its_own(team, alice, bob):
    id = remember(alice, "A zebra.")
    alice.loci("sync")
    bob.loci("sync")
    remember(bob, "Shared later.")
    bob.commit("Unpushed")
    remember(bob, "Home.")
    alice.loci("forget", id)
    alice.loci("forget", "--purge", id)

    assert bob.json("sync")["deletions"] == [{"id": id, "purged": True, "author": "Test User"}]
    assert texts(bob) == {"Shared later.", "Home."}
    assert b"zebra" not in objects(bob) and not files_with(bob, "zebra")
    bob.git("push", "origin", NOTES_REF)
    assert "zebra" not in history(team.remote)


def test_history_that_plain_git_brings_back_is_dropped_again(team, alice, bob):
    id = remember(alice, "A zebra.")
    alice.loci("sync")
    bob.loci("sync")
    remember(bob, "Two.")
    alice.loci("forget", "--purge", id)
    bob.git("fetch", "origin", f"{NOTES_REF}:refs/notes/loci-theirs")
    bob.git("notes", "--ref", "loci", "merge", "-s", "cat_sort_uniq", "loci-theirs")
    bob.git("push", "origin", NOTES_REF)
    assert "zebra" in history(team.remote)
    alice.loci("sync")
    assert "zebra" not in history(team.remote) and b"zebra" not in objects(alice)
    assert texts(alice) == {"Two."}


def test_a_purge_while_offline_ends_at_the_next_sync_with_each_remote(team, alice):
    mirror = Project(team.folder / "mirror.git")
    alice.git("clone", "-q", "--bare", str(team.remote.root), str(mirror.root))
    id = remember(alice, "A zebra.")
    alice.loci("sync")
    alice.loci("sync", str(mirror.root))
    alice.git("remote", "set-url", "origin", str(team.folder / "missing"))
    assert "purged here, but not" in alice.loci("forget", "--purge", id, status=1).stderr
    assert b"zebra" not in objects(alice)
    for remote in (team.remote, mirror):
        alice.loci("sync", str(remote.root))
        assert "zebra" not in history(remote) and b"zebra" not in objects(alice)


def test_a_remote_that_forbids_rewriting_still_gets_the_tombstone(team, alice):
    id = remember(alice, "A zebra.")
    alice.loci("sync")
    refuse(team.remote, "read old new ref; git merge-base --is-ancestor $old $new")
    assert "still has purged text" in alice.loci("forget", "--purge", id).stderr
    assert b"zebra" not in in_notes(team.remote) and b"zebra" not in objects(alice)


def test_a_ref_of_the_users_that_holds_purged_text_is_named(alice):
    id = remember(alice, "A zebra.")
    alice.git("update-ref", "refs/notes/loci-old", NOTES_REF)
    assert "refs/notes/loci-old" in alice.loci("forget", "--purge", id).stderr
    alice.git("update-ref", "-d", "refs/notes/loci-old")
    alice.loci("forget", "--purge", id)
    assert b"zebra" not in objects(alice)
