"""State that this user cannot write: after `sudo`, in a sandbox, or in another user's clone."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from gitmem import permissions, posix
from gitmem.database import connect

NOTE = "The access token is cached because the provider throttles logins."


@pytest.fixture
def loci(project):
    """Run a command as someone whom file modes bind. In a user namespace they bind root too."""
    prefix = ["unshare", "--user"] if os.getuid() == 0 else []
    if prefix and (not shutil.which("unshare") or subprocess.run([*prefix, "true"]).returncode):
        pytest.skip("root can write anything here")
    project.commit("Start", {"a.py": "a = 1\n"})
    project.loci("init")
    project.loci("remember", NOTE)

    def run(*words):
        command = [*prefix, sys.executable, "-m", "gitmem", *words]
        return subprocess.run(command, cwd=project.root, capture_output=True, text=True)

    return run


@pytest.mark.parametrize(
    ("name", "mode", "can_store"),
    [(".", 0o555, False), (".", 0, False), ("journal.db", 0, False), ("cache", 0o555, True)],
)
def test_queries_answer_and_doctor_says_how_to_mend(project, loci, name, mode, can_store):
    path = project.root / ".git/loci" / name
    path.chmod(mode)

    found = loci("search", "access token")
    assert NOTE in found.stdout and "doctor" in found.stderr
    stored = loci("remember", "Logins are slow on Mondays.")
    assert (stored.returncode == 0) == can_store and (can_store or "chown" in stored.stderr)

    checks = json.loads(loci("doctor", "--json").stdout)["checks"]
    [problem] = [check for check in checks if check["status"] == "problem"]
    assert "sudo chown -R" in problem["hint"]
    project.sh(problem["hint"].split("`")[1].replace("sudo ", ""))
    assert loci("doctor").returncode == 0


def found(loci, word):
    return bool(json.loads(loci("search", word, "--json").stdout)["memories"])


@pytest.mark.parametrize("cache", ["fresh", "behind", "missing"])
def test_a_read_only_repository_is_read_as_it_is_and_refuses_writes(project, loci, cache):
    project.agent("Should billing move, as the auditor asked?", "Yes, the ledger is idle then.")
    project.loci("index")
    project.sh("cp -R .git/loci/cache old")
    project.loci("remember", "--private", "Staging is flaky on Mondays.")
    project.loci("forget", project.json("search", "auditor")["memories"][0]["id"])
    if cache != "fresh":
        project.sh("rm -r .git/loci/cache" + "; mv old .git/loci/cache" * (cache == "behind"))
    project.sh("chmod -R a-w .git")

    assert found(loci, "Mondays") and found(loci, "token") and not found(loci, "auditor")
    for query in ("context a.py", "status", "export", "prime", "pack a", "inbox", "code find a"):
        assert (done := loci(*query.split())).returncode == 0, (query, done.stderr)
    for write in (("remember", "--private", "Lost."), ("remember", "Lost."), ("index",), ("gc",)):
        assert (done := loci(*write)).returncode == 1 and "read-only" in done.stderr


def test_a_read_only_journal_is_read_with_the_log_that_a_killed_process_left(project, loci):
    holder = connect(project.root / ".git/loci/journal.db")
    project.loci("remember", "--private", "Staging is flaky on Mondays.")
    project.sh("cp -R .git/loci killed; rm -r killed/cache killed/*-shm")
    holder.close()
    project.sh("rm -r .git/loci; mv killed .git/loci; chmod -R a-w .git")
    assert found(loci, "Mondays")


def test_a_second_user_of_one_clone_gets_a_journal_of_their_own(project, monkeypatch):
    project.commit("Start")
    project.loci("remember", NOTE)
    project.loci("remember", "--private", "The first user's access token.")
    first = project.root / ".git/loci"
    monkeypatch.setattr(permissions, "_ROOT", -1)
    monkeypatch.setattr(posix, "user_id", lambda: first.stat().st_uid + 1)
    monkeypatch.setattr(permissions, "_is_unusable", lambda path: path.is_relative_to(first))

    project.loci("remember", "--private", "The second user's access token.")

    texts = {memory["exchange_core"] for memory in project.json("search", "token")["memories"]}
    assert texts == {NOTE, "The second user's access token."}
    assert not project.json("doctor")["problems"]
