import json

import pytest

from gitmem.operation import operate
from gitmem.share.peer import Peer
from gitmem.share.sync import Transfer, unpushed
from gitmem.store.notes import NOTES_REF
from gitmem.store.records import MemoryRecord, encode
from tests.support.project import Project
from tests.support.secrets import FAKE_SECRETS
from tests.support.team import (
    Team,
    add_lines,
    memories,
    notes,
    notices_of_first_pull,
    objects,
    refuse,
    remember,
    texts,
    tip,
)

CODE = {"retry.py": "def retry(call):\n    return call(attempts=3, backoff_seconds=2)\n"}


def test_a_teammate_gets_the_reason_and_never_the_conversation(team, alice):
    reply = "Added retries because the gateway drops idle connections."
    session = alice.session().turn("Retry the gateway calls", reply, CODE)
    session.tool("Bash", {"command": "ls"}, "zebra output", is_error=False)
    alice.commit("Retry")
    alice.loci("init", "--no-hooks")
    alice.git("push", "-q")
    assert not tip(team.remote)
    assert alice.json("sync")["sent"]["memories"] == 1

    bob = team.join("bob")
    assert "memories pulled from origin: 1" in bob.loci("init", "--no-hooks").stderr
    (found,) = bob.json("context", "retry.py:2")["memories"]
    assert "gateway" in found["exchange_core"]
    assert bob.json("show", found["id"])["exchange"] is None
    assert b"zebra" not in objects(team.remote)
    assert tip(bob) == tip(team.remote) == tip(alice)


def test_both_sides_keep_their_own_and_a_second_sync_does_nothing(team, alice, bob):
    remember(alice, "One.")
    remember(bob, "Two.")
    alice.loci("sync")
    assert "received 1 memory (2 records), sent 1 memory" in bob.loci("sync").stdout
    alice.loci("sync")
    before = tip(team.remote)
    assert "received nothing, sent nothing" in bob.loci("sync").stdout
    assert texts(alice) == texts(bob) == {"One.", "Two."}
    assert tip(alice) == tip(bob) == tip(team.remote) == before


def test_an_unpushed_branch_stays_home_in_every_object(team, alice):
    alice.git("switch", "-qc", "plan")
    alice.commit("Plan", {"takeover.py": "def buy():\n    pass\n"})
    hidden = remember(alice, "We buy zebracorp.", "--at", "takeover.py:buy", "--pin")
    remember(alice, "Zebra again.", "--at", "a.py:a")
    alice.git("switch", "-q", "main")
    remember(alice, "Public.", "--link", hidden)
    remember(alice, "My zebra.", "--private")

    assert alice.json("sync")["withheld"] == 2
    held = objects(team.remote)
    assert not any(word in held.lower() for word in (b"zebra", b"takeover", hidden.encode()))
    assert set(notes(team.remote)) <= {team.first, alice.git("rev-parse", "main:a.py")}
    assert operate(alice.root, unpushed) == Transfer()
    assert tip(team.remote) in alice.git("rev-list", NOTES_REF)

    alice.git("push", "-q", "origin", "plan")
    assert operate(alice.root, unpushed).memories == 2
    assert alice.json("sync")["withheld"] == 0
    assert notes(team.remote) == notes(alice)


def test_plain_push_and_fetch_keep_working(team, alice, bob):
    remember(alice, "One.")
    alice.loci("sync")
    bob.loci("sync")
    alice.commit("Unpushed")
    remember(alice, "Two.")
    alice.loci("sync")
    alice.git("push", "origin", NOTES_REF)
    bob.git("fetch", "origin", f"{NOTES_REF}:{NOTES_REF}")
    assert texts(bob) == {"One.", "Two."}


def test_a_stale_tracking_ref_does_not_vouch_for_a_deleted_branch(team, alice):
    alice.git("switch", "-qc", "topic")
    alice.commit("Topic")
    alice.git("push", "-q", "origin", "topic")
    team.remote.git("branch", "-D", "topic")
    remember(alice, "Withdrawn.")
    assert alice.json("sync")["withheld"] == 1 and not tip(team.remote)


def test_a_remote_that_has_moved_on_still_has_our_code(team, alice, bob):
    bob.commit("Later")
    bob.git("push", "-q")
    remember(alice, "One.")
    assert alice.json("sync")["sent"]["memories"] == 1


def test_an_event_from_before_a_rebase_follows_its_memory(team, alice, bob):
    alice.agent("Retry the gateway calls", "Added retries.", CODE)
    old = alice.commit("Retry")
    alice.loci("init", "--no-hooks")
    (id,) = memories(alice)
    alice.loci("pin", id)
    alice.git("commit", "-q", "--amend", "-m", "Retry calls")
    alice.git("push", "-q")
    alice.loci("sync")
    bob.loci("sync")
    assert memories(bob)[id].pinned and old.encode() not in objects(team.remote)
    assert alice.json("sync")["sent"]["records"] == 0


def test_a_dry_run_shows_the_very_lines_and_changes_nothing(team, alice, bob):
    remember(bob, "Theirs.")
    bob.loci("sync")
    theirs = notes(team.remote)
    remember(alice, "Ours.", "--at", "a.py:a")
    before = tip(alice), tip(team.remote)
    assert "Ours." in alice.loci("sync", "--dry-run").stdout
    shown = {(o["key"], o["text"].encode()) for o in alice.json("sync", "--dry-run")["outgoing"]}
    assert (tip(alice), tip(team.remote)) == before
    alice.loci("sync")
    after = notes(team.remote).items()
    assert shown == {(k, line) for k, note in after for line in note - theirs.get(k, set())}


def test_one_direction_only(team, alice, bob):
    remember(alice, "One.")
    remember(bob, "Two.")
    alice.loci("sync", "--pull-only")
    assert not tip(team.remote)
    alice.loci("sync", "--push-only")
    bob.loci("sync", "--push-only")
    assert texts(bob) == {"Two."} and texts(team.remote) == {"One.", "Two."}
    bob.loci("sync", "--pull-only", "--push-only", status=2)


def test_outgoing_text_is_scanned_again(team, alice, bob):
    secret = FAKE_SECRETS[0].secret
    remember(alice, "The project is called zebra.")
    theirs = MemoryRecord(
        id="1" * 16, type="note", exchange_core="A zebra.", created_at="2026-01-05T09:00:00Z"
    )
    alice.git("config", "loci.redact", "zebra|[0-9a-f]{16}")
    future = [json.dumps({"v": 2, "kind": "idea", "text": t}).encode() for t in (secret, "fine")]
    add_lines(alice, {team.first: [*future, encode(theirs)]})
    told = alice.loci("sync").stderr
    assert "secrets are cut" in told and "may hold secrets: 1" in told
    assert b"zebra" not in objects(team.remote) and secret.encode() not in objects(team.remote)
    assert "newer git loci" in bob.loci("sync").stderr
    assert texts(bob) == {"The project is called [REDACTED].", "A [REDACTED]."}
    assert alice.json("sync")["sent"]["records"] == 0


def test_unknown_lines_are_passed_on_with_their_code(team, alice):
    private = alice.commit("Unpushed", {"b.py": "b\n"})
    old_blob, new_blob = (alice.git("rev-parse", f"HEAD:{name}") for name in ("a.py", "b.py"))
    line = b'{"v":7, "kind":"idea"}'
    add_lines(alice, {key: [line] for key in (team.first, private, old_blob, new_blob)})
    alice.loci("sync")
    assert notes(team.remote) == {team.first: {line}, old_blob: {line}}


def test_a_separate_remote_for_notes_has_no_fall_back(team, alice):
    remember(alice, "One.")
    alice.commit("Unpushed")
    remember(alice, "Two.")
    alice.git("config", "loci.remote", "vault")
    assert "cannot reach vault" in alice.loci("sync", status=1).stderr
    vault = Project.create(team.folder / "vault.git", "--bare")
    alice.git("remote", "add", "vault", str(vault.root))
    alice.loci("sync")
    assert texts(vault) == {"One."} and not tip(team.remote)


def test_a_strange_remote_gets_nothing(team, alice):
    remember(alice, "One.")
    other = Project.create(team.folder / "other.git", "--bare")
    assert alice.json("sync", str(other.root))["withheld"] == 1 and not tip(other)
    alice.loci("sync", "--", "--upload-pack=false", status=2)


def test_without_a_remote(project):
    assert notices_of_first_pull(project) == []
    assert operate(project.root, unpushed) is None
    assert "no remote" in project.loci("sync", status=1).stderr


def test_the_users_refspecs_and_hooks_do_no_harm(team, alice, bob):
    remember(bob, "Theirs.")
    bob.loci("sync")
    alice.git("config", "--add", "remote.origin.fetch", "+refs/notes/*:refs/notes/*")
    alice.git("config", "remote.origin.mirror", "true")
    alice.git("config", "push.followTags", "true")
    alice.git("tag", "-am", "Private", "v1")
    alice.sh("printf '#!/bin/sh\\nexit 1' >.git/hooks/pre-push; chmod +x .git/hooks/pre-push")
    remember(alice, "Ours.")
    alice.commit("Unpushed")
    remember(alice, "Home.")
    alice.loci("sync")
    assert texts(alice) == {"Theirs.", "Ours.", "Home."}
    assert texts(team.remote) == {"Theirs.", "Ours."} and not team.remote.git("tag")


def test_a_pushed_prune_empties_no_clone(team, alice, bob):
    remember(alice, "One.")
    alice.loci("sync")
    bob.loci("sync")
    team.remote.git("notes", "--ref", "loci", "remove", team.first)
    bob.loci("sync")
    assert texts(bob) == texts(team.remote) == {"One."}


def test_a_lost_race_is_retried(team, alice, bob, monkeypatch):
    remember(alice, "One.")
    send, rivals = Peer.send, ["Two.", "Three.", "Four."]

    def send_second(peer, offer, **options):
        if rivals:
            remember(bob, rivals.pop())
            bob.git("loci", "sync")
        return send(peer, offer, **options)

    monkeypatch.setattr(Peer, "send", send_second)
    assert alice.json("sync")["received"]["memories"] == 3
    assert len(texts(team.remote)) == 4 and tip(alice) == tip(team.remote)


def test_any_rejection_is_retried_but_not_for_ever(team, alice):
    remember(alice, "One.")
    refuse(team.remote, "echo >>tries; echo 'no notes here'; exit 1")
    assert "no notes here" in alice.loci("sync", status=1).stderr
    assert team.remote.read("tries") == "\n\n"
    refuse(team.remote, "! rm tries 2>/dev/null")
    alice.loci("sync")
    assert texts(team.remote) == {"One."}


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_shallow_and_partial_clones(team, alice, option):
    remember(alice, "One.")
    alice.commit("Second")
    alice.git("push", "-q")
    alice.loci("sync")
    team.remote.git("config", "uploadpack.allowFilter", "true")
    bob = team.join("bob", option)
    two = remember(bob, "Two.")
    bob.loci("sync")
    assert texts(bob) == texts(team.remote) == {"One.", "Two."}
    bob.loci("forget", "--purge", two)
    assert b"Two." not in objects(bob)
    bob.git("fsck", "--full")


def test_sha256(tmp_path):
    team = Team(tmp_path, "--object-format=sha256")
    remember(team.alice, "One.")
    two = remember(team.alice, "Two.")
    team.alice.loci("sync")
    team.alice.loci("forget", "--purge", two)
    assert texts(team.remote) == {"One."} and b"Two." not in objects(team.alice)


@pytest.mark.parametrize("setting", ["loci.excludePath", "loci.excludeSession"])
def test_what_is_excluded_is_never_captured(alice, setting):
    session = alice.agent("Set the zebra salary", "Done.", {"hr/pay/rates.py": "RATE = 1234\n"})
    alice.agent("Retry the gateway calls", "Added retries.", CODE)
    alice.commit("Both")
    alice.git("config", setting, "hr/pay" if setting.endswith("Path") else session[:8])
    assert alice.json("index")["exchanges"] == 1
    assert [m.files_touched for m in memories(alice).values()] == [("retry.py",)]
    assert b"zebra" not in objects(alice)
