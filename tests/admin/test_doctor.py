import os
import sqlite3
from contextlib import closing

import pytest

from gitmem.errors import LociError
from gitmem.git.repo import Repo
from gitmem.hooks import failures
from tests.support.team import Team, refuse, remember


@pytest.fixture
def healthy(project):
    project.agent("Wait longer, the gateway is slow.", "Done.", {"net.py": "WAIT = 60_000\n"})
    project.commit("Wait longer")
    project.loci("init", "--no-hooks")
    return project


def findings(project, status="problem", *, fix=False):
    """The names of the checks with this status, and their messages."""
    exit_status = 1 if status == "problem" else 0
    checks = project.json("doctor", *["--fix"] * fix, status=exit_status)["checks"]
    return {check["name"]: check["message"] for check in checks if check["status"] == status}


def is_found_and_fixed(project, name):
    assert list(findings(project)) == [name]
    assert name in findings(project, "fixed", fix=True)
    return "No problems." in project.loci("doctor").stdout


def test_a_repository_that_was_never_set_up_has_no_problem(project):
    assert "capture is off" in findings(project, "note")["hooks"]


def test_hooks_are_tried_without_running_the_users_own(healthy):
    healthy.write(".git/hooks/post-commit", "#!/bin/sh\ntouch ran\n")
    (healthy.root / ".git/hooks/post-commit").chmod(0o755)
    healthy.loci("init")
    assert "hooks" in findings(healthy, "ok")
    assert not (healthy.root / "ran").exists()


@pytest.mark.parametrize(
    "script",
    [
        "chmod -x .git/hooks/post-merge",
        "echo 'exit 0' >.git/loci/hooks/wake.sh",
        "which false >.git/loci/hooks/python",
    ],
)
def test_hooks_that_do_not_get_work_done(healthy, script):
    healthy.loci("init")
    healthy.sh(script)
    assert list(findings(healthy)) == ["hooks"]
    assert "hooks" in findings(healthy, "fixed", fix=True)


@pytest.mark.parametrize(
    ("key", "spec"),
    [
        ("fetch", "+refs/notes/*:refs/notes/*"),
        ("fetch", "+refs/notes/loci:refs/notes/loci"),
        ("push", "+refs/notes/*:refs/notes/*"),
        ("push", "refs/notes/loci"),
    ],
)
def test_a_dangerous_refspec_is_made_harmless(healthy, tmp_path, key, spec):
    healthy.git("clone", "-q", "--mirror", ".", str(tmp_path / "remote"))
    healthy.git("remote", "add", "origin", str(tmp_path / "remote"))
    healthy.git("config", "--add", f"remote.origin.{key}", spec)
    healthy.loci("remember", "Not pushed yet.")

    def tips():
        return [healthy.git("-C", d, "rev-parse", "refs/notes/loci") for d in (".", "../remote")]

    before = tips()
    assert is_found_and_fixed(healthy, "refspecs")
    healthy.git(key, "origin", check=False)
    assert tips() == before


def test_unshared_memories_and_safe_refspecs_are_no_problem(healthy, tmp_path):
    healthy.git("clone", "-q", "--bare", ".", str(tmp_path / "remote"))
    healthy.git("remote", "add", "-f", "origin", str(tmp_path / "remote"))
    healthy.git("config", "--add", "remote.origin.fetch", "+refs/notes/*:refs/notes/origin/*")
    assert set(findings(healthy, "note")) == {"hooks", "sharing"}
    healthy.loci("sync")
    assert "sharing" in findings(healthy, "ok")


def test_a_purge_that_the_remote_refused_is_told_until_it_is_done(tmp_path):
    team = Team(tmp_path)
    id = remember(team.alice, "A zebra.")
    team.alice.loci("sync")
    refuse(team.remote, "read old new ref; git merge-base --is-ancestor $old $new")
    team.alice.loci("forget", "--purge", id)
    assert "purge" in findings(team.alice, "note")["sharing"]
    refuse(team.remote, "true")
    team.alice.loci("sync")
    assert "sharing" in findings(team.alice, "ok")


def test_only_an_old_lock_is_stale(healthy):
    lock = healthy.root / ".git/refs/notes/loci.lock"
    lock.touch()
    assert "locks" in findings(healthy, "ok", fix=True) and lock.exists()
    os.utime(lock, (0, 0))
    assert is_found_and_fixed(healthy, "locks")


def test_notes_that_stock_git_removed_come_back(healthy):
    healthy.git("notes", "--ref=loci", "remove", "HEAD")
    assert is_found_and_fixed(healthy, "notes")
    assert "gateway" in healthy.git("notes", "--ref=loci", "show")


def test_a_cache_that_reads_well_but_lies(healthy):
    cache = healthy.root / ".git/loci/cache/memories.db"
    with closing(sqlite3.connect(cache)) as db, db:
        db.execute("UPDATE memories SET body = CAST(replace(body, 'slow', 'fast') AS BLOB)")
    assert is_found_and_fixed(healthy, "cache")
    assert "gateway is slow" in healthy.loci("context", "net.py").stdout


def test_failed_background_work_is_shown_and_run_again(healthy):
    healthy.loci("init")
    failures.record_failure(Repo(healthy.root), "index", LociError("the disk was full"))
    assert "background" in findings(healthy, "fixed", fix=True)
    failures.record_failure(Repo(healthy.root), "other", LociError("the server said no"))
    assert "the server said no" in findings(healthy, fix=True)["background"]


def test_a_ruined_journal_is_rebuilt_from_its_backup(healthy):
    id = healthy.json("remember", "--private", "Only mine.")["memory"]["id"]
    healthy.loci("gc")
    journal = healthy.root / ".git/loci/journal.db"
    journal.write_bytes(bytes(journal.stat().st_size))
    healthy.loci("gc", status=1)
    assert is_found_and_fixed(healthy, "journal")
    assert "Only mine." in healthy.loci("show", id).stdout


@pytest.mark.parametrize("loss", [": >journal.db", "rm journal.db", "mv older.db journal.db"])
def test_a_backup_is_not_replaced_by_a_journal_that_lost_its_contents(healthy, loss):
    healthy.sh("cd .git/loci; cp journal.db older.db")
    id = healthy.json("remember", "--private", "Only mine.")["memory"]["id"]
    healthy.loci("gc")
    healthy.sh(f"cd .git/loci; {loss}")
    healthy.loci("index")
    assert "doctor --fix" in healthy.loci("gc", status=1).stderr
    assert is_found_and_fixed(healthy, "journal")
    assert "Only mine." in healthy.loci("show", id).stdout
    healthy.loci("forget", id)
    healthy.loci("gc")


def test_what_is_readable_of_a_journal_survives_without_a_backup(healthy):
    id = healthy.json("remember", "--private", "Only mine.")["memory"]["id"]
    journal = healthy.root / ".git/loci/journal.db"
    with closing(sqlite3.connect(journal)) as db:
        (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'edits'").fetchone()
    with journal.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    assert is_found_and_fixed(healthy, "journal")
    assert "Only mine." in healthy.loci("show", id).stdout
    assert healthy.json("context", "net.py:1")["memories"][0]["match"] == "line"


@pytest.mark.parametrize(
    ("where", "named"), [("--file=.gitloci", ".gitloci"), ("--local", "loci.redact")]
)
def test_a_bad_pattern_that_stops_sharing_is_a_problem(healthy, where, named):
    healthy.git("config", where, "loci.redact", "(?=x")
    assert named in findings(healthy)["sharing"]


def test_status_goes_on_without_a_damaged_journal(healthy):
    with open(healthy.root / ".git/loci/journal.db", "r+b") as journal:
        journal.write(b"no database" * 500)
    assert "only the notes were read" in healthy.loci("status").stderr
