"""Sharing is not forgotten, and what would be shared can be checked."""

import json
import re

from tests.support.code import RETRY
from tests.support.team import add_lines, remember, texts, tip


def test_status_and_init_count_what_a_sync_would_share(team, alice):
    remember(alice, "Pushed.")
    remember(alice, "Private.", "--private")
    alice.commit("Not pushed")
    remember(alice, "Waiting for its commit.")
    for call in (["status"], ["init", "--no-hooks"]):
        assert "1 memory not shared; `git loci sync --auto`" in alice.loci(*call).stdout
    assert alice.json("sync")["sent"]["memories"] == 1
    assert alice.json("status")["sharing"] == {"unshared": 0, "held": 0, "automatic": False}


def test_without_a_remote_nothing_is_unshared(project):
    project.commit()
    remember(project, "Ours.")
    assert project.json("status")["sharing"] is None


def test_one_command_shares_now_and_from_then_on(team, alice):
    remember(alice, "Ours.")
    assert "git loci init" in alice.loci("sync", "--auto", status=1).stderr
    alice.loci("init", "--no-hooks")
    alice.loci("sync", "--auto", "--dry-run", status=2)
    alice.loci("sync", "--auto", str(team.folder / "nowhere"), status=1)
    assert not alice.json("status")["sharing"]["automatic"] and not tip(team.remote)
    alice.loci("sync", "--auto")
    status = alice.json("status")
    assert status["sharing"]["automatic"] and "pre-push" in status["hooks"]
    assert texts(team.remote) == {"Ours."}


def words_of(text):
    return set(re.findall(r"\w+", text.casefold()))


def strings(value, name=""):
    if isinstance(value, dict):
        return [found for key, item in value.items() for found in strings(item, key)]
    if isinstance(value, list):
        return [found for item in value for found in strings(item, name)]
    return [(name, value)] if isinstance(value, str) else []


def test_a_dry_run_shows_every_word_under_its_commit(alice):
    session = alice.session()
    session.turn(
        "Retry the calls, because the gateway drops one in ten.",
        "Added `retry`.\n\nWhy retry.py: the gateway restarts nightly\n"
        "Dropped: a circuit breaker, because it hid the outage",
        {"retry.py": RETRY},
    )
    commit = alice.commit("Add retries")
    alice.git("push", "-q")
    alice.loci("index")
    id = remember(
        alice, "Ask Ops first.\n\nThey own it.", "--tag", "ops", "--room", "Pay Roll", "--pin"
    )
    newer = {"v": 1, "kind": "unpin", "id": id, "at": "2026-01-05T09:00:00Z", "mood": "wistful"}
    add_lines(alice, {commit: [json.dumps(newer).encode(), b"a stray line"]})

    shown = " ".join(alice.loci("sync", "--dry-run").stdout.split())
    overview, _, full = shown.partition(" All that would leave ")
    assert "1 written or approved by a person 2 written for the notes by a model" in overview
    assert full.startswith(f"{commit[:7]} Add retries") and '"kind"' not in shown
    assert "a stray line" in shown and shown.count("Ask Ops first.") == 1
    lines = [line["text"] for line in alice.json("sync", "--dry-run")["outgoing"]]
    words = {pair for line in lines if line[0] == "{" for pair in strings(json.loads(line))}
    digests = {"id", "commit", "fingerprint", "added", "removed", "at", "created_at"}
    ours = {"kind", "type", "basis", "distiller", "room_type", "source", "how"}
    assert ("mood", "wistful") in words
    leaving = " ".join(text for name, text in words if name not in digests | ours)
    assert {"nightly", "outage"} <= words_of(leaving) <= words_of(shown)


def test_an_empty_answer_on_a_teammates_new_commit_hints_at_sync(alice, bob):
    def hints(file):
        return "`git loci sync`" in alice.loci("context", f"{file}:1").stderr

    alice.loci("init", "--no-hooks")
    bob.git("config", "user.email", "bob@example.invalid")
    bob.commit("Theirs", {"b.py": "timeout = 47\n"})
    bob.git("push", "-q")
    alice.git("pull", "-q")
    alice.commit("Ours", {"c.py": "retries = 3\n"})
    assert hints("b.py") and not hints("c.py")
    alice.loci("sync")
    assert not hints("b.py")


def test_a_clone_that_was_never_set_up_is_pointed_at_init_alone(bob):
    bob.git("config", "user.email", "bob@example.invalid")
    notices = bob.loci("context", "a.py:2").stderr
    assert "git loci init" in notices and "git loci sync" not in notices
