import time

import pytest

from gitmem.admin import worker
from gitmem.explain import unfetched
from gitmem.git.repo import Repo
from gitmem.hooks import failures, queue
from gitmem.hooks.queue import Queue
from gitmem.workspace import Workspace
from tests.support.team import refuse, remember, texts, tip


@pytest.fixture(autouse=True)
def hooked(alice):
    remember(alice, "Ours.")
    alice.commit("Second")
    alice.git("config", "loci.autoSync", "true")
    alice.loci("hook", "install")
    yield
    assert Queue(Repo(alice.root)).wait(60)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


def has_started_a_worker(project):
    time.sleep(0.6)
    return (queue.state_folder(Repo(project.root)) / "worker.stderr").exists()


def test_a_push_is_followed_without_being_waited_for(team, alice):
    refuse(team.remote, "! grep -q refs/notes || until [ -e go ]; do sleep 0.1; done")
    alice.git("push")
    assert not tip(team.remote)
    team.remote.write("go", "")
    eventually(lambda: tip(team.remote))
    assert texts(team.remote) == {"Ours."}


def test_a_push_through_a_hook_manager_is_followed(team, alice):
    wrap = "mv pre-push inner; printf '#!/bin/sh\\nsh .git/hooks/inner; :' >pre-push"
    alice.sh(f"cd .git/hooks; {wrap}; chmod +x pre-push")
    refuse(team.remote, "sleep 0.5")
    alice.git("push")
    eventually(lambda: tip(team.remote))


@pytest.mark.parametrize(
    "push",
    [
        "git push --dry-run",
        "git config remote.origin.receivepack 'git -c receive.hideRefs=refs receive-pack'"
        "; git push",
    ],
)
def test_only_a_real_push_is_followed(team, alice, push):
    alice.run("sh", "-c", push, check=False)
    assert not has_started_a_worker(alice) and not tip(team.remote)


def test_without_auto_sync_a_push_wakes_the_worker_and_shares_nothing(team, alice):
    alice.git("config", "loci.autoSync", "false")
    alice.git("push")
    eventually(lambda: has_started_a_worker(alice))
    assert Queue(Repo(alice.root)).wait(60) and not tip(team.remote)


def test_a_push_is_followed_where_ps_gives_a_path_with_spaces(team, alice):
    wake = queue.state_folder(Repo(alice.root)) / "wake.sh"
    as_macos = "ps() { command ps \"$@\" | sed 's, git$, /Applications/A Client.app/git,'; }\n"
    script = wake.read_text().replace("/proc/", "/none/").replace("command -p ps", "ps")
    wake.write_text(as_macos + script)
    alice.git("push")
    eventually(lambda: tip(team.remote))


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
def test_a_pull_brings_memories_and_sends_none(team, alice, bob, how):
    bob.commit("Theirs", {"b.py": "b\n"})
    remember(bob, "Theirs.")
    bob.git("push", "-q")
    bob.loci("sync")
    alice.git("pull", how)
    assert Queue(Repo(alice.root)).wait(60)
    assert texts(alice) == {"Ours.", "Theirs."} and texts(team.remote) == {"Theirs."}


def test_a_failure_is_logged_and_a_later_commit_does_not_hide_it(team, alice):
    refuse(team.remote, "! grep -q refs/notes")
    alice.git("push")
    repo = Repo(alice.root)
    assert "refused" in eventually(lambda: failures.last_failure(repo)).message
    alice.commit("Third")
    assert Queue(repo).wait(60) and failures.last_failure(repo).job == "sync"


def test_the_users_own_pre_push_hook_still_decides(team, alice):
    alice.loci("hook", "uninstall")
    alice.sh("cd .git/hooks; printf '#!/bin/sh\\ncat >seen; exit 1' >pre-push; chmod +x pre-push")
    alice.loci("hook", "install")
    alice.git("push", check=False)
    assert "refs/heads/main" in alice.read("seen") and tip(team.remote, "main") == team.first
    assert not has_started_a_worker(alice)


@pytest.fixture
def pulled_early(alice, bob):
    """Alice has pulled Bob's commit, whose memory he has not yet shared. Her worker has not run."""
    bob.git("config", "user.email", "bob@example.invalid")
    bob.commit("Theirs", {"b.py": "timeout = 47\n"})
    remember(bob, "Theirs.", "--at", "b.py:1")
    bob.git("push", "-q")
    alice.sh("LOCI_DISABLE=1 git pull -q --no-rebase")


def test_notes_that_come_after_their_commit_are_fetched(alice, bob, pulled_early, monkeypatch):
    monkeypatch.setattr(unfetched, "_RETRY_SECONDS", (2, 10))
    with Workspace(alice.root) as workspace:
        worker.JOBS["sync"](workspace, frozenset({worker.PULLED}))
    assert "Theirs." not in texts(alice)
    bob.loci("sync")
    eventually(lambda: "Theirs." in texts(alice))


def test_a_query_starts_a_fetch_and_does_not_wait_for_it(team, alice, bob, pulled_early):
    bob.loci("sync")
    gate = team.folder / "go"
    slow = f"until [ -e {gate} ]; do sleep 0.1; done; git upload-pack"
    alice.git("config", "remote.origin.uploadpack", slow)
    assert "try again in a moment" in alice.loci("context", "b.py:1").stderr
    gate.touch()
    assert Queue(Repo(alice.root)).wait(60)
    assert alice.json("context", "b.py:1")["answer"]["text"] == "Theirs."
    assert texts(team.remote) == {"Theirs."}
