"""A damaged journal, a full disk or a lesser file system stops no query."""

import resource
import shutil
import sqlite3
import subprocess
import sys
import threading

import pytest

from gitmem import locks

REASON = "the gateway drops sockets"
CODE = "def delay(attempt):\n    return min(2**attempt, 47) + jitter_for(attempt)\n"

NO_SHARED_MEMORY = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <sys/mman.h>
typedef void *Map(void *, size_t, int, int, int, off_t);
void *mmap(void *at, size_t size, int use, int flags, int file, off_t start) {
    if (file < 0 || !(flags & MAP_SHARED) || !(use & PROT_WRITE))
        return ((Map *)dlsym(RTLD_NEXT, "mmap"))(at, size, use, flags, file, start);
    errno = ENODEV;
    return MAP_FAILED;
}
Map mmap64 __attribute__((alias("mmap")));
"""


@pytest.fixture
def project(project):
    project.agent(f"Cap the delay because {REASON}.", "Done.", {"a.py": CODE})
    project.commit(f"Cap the delay\n\nIt is capped because {REASON}.")
    project.loci("init", "--no-hooks")
    return project


def run(project, *words, **options):
    command = [sys.executable, "-m", "gitmem", *words]
    return subprocess.run(command, cwd=project.root, capture_output=True, text=True, **options)


@pytest.mark.parametrize("damage", ["cut", "overwritten", "one table", "one row"])
def test_the_notes_answer_when_the_journal_is_damaged(project, damage):
    path = project.root / ".git/loci/journal.db"
    db = sqlite3.connect(path, isolation_level=None)
    (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'exchanges'").fetchone()
    if damage == "one row":
        db.execute("UPDATE exchanges SET body = x'7b22'")
    db.close()
    content = bytearray(path.read_bytes())
    if damage == "one table":
        content[(page - 1) * 4096 : page * 4096] = b"\xff" * 4096
    path.write_bytes({"cut": content[:20_000], "overwritten": b"junk" * 999}.get(damage, content))
    shutil.rmtree(path.with_name("cache"))

    asked = project.loci("context", "a.py:2")
    assert REASON in asked.stdout and "doctor --fix" in asked.stderr
    assert "journal is damaged" in project.loci("remember", "--private", "Lost.", status=1).stderr
    project.loci("doctor", "--fix")
    project.loci("remember", "--private", "Kept.")


@pytest.mark.parametrize("room", [0, 40_000])
@pytest.mark.parametrize("has_cache", [True, False])
def test_a_full_disk_stops_no_query(project, room, has_cache):
    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    if not has_cache:
        shutil.rmtree(project.root / ".git/loci/cache")
    project.commit("Go on")
    asked = run(project, "context", "a.py:2", preexec_fn=fill)
    assert REASON in asked.stdout, asked.stderr
    if not room:
        assert run(project, "remember", "--private", "Lost.", preexec_fn=fill).returncode == 1


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="needs cc and Linux")
def test_a_file_system_without_shared_memory(project, tmp_path, monkeypatch):
    library = tmp_path / "mount.so"
    project.run("cc", "-shared", "-fPIC", "-xc", "-o", str(library), "-", stdin=NO_SHARED_MEMORY)
    shutil.rmtree(project.root / ".git/loci/cache")
    monkeypatch.setenv("LD_PRELOAD", str(library))
    assert run(project, "remember", "--private", "Mounts are slow.").returncode == 0
    assert "Mounts are slow." in run(project, "search", "mounts").stdout
    assert (project.root / ".git/loci/journal.db").read_bytes()[18] == 1  # WAL mode has 2 here.


def test_a_long_wait_for_a_lock_is_announced(tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "_SILENT_SECONDS", 0)
    told = threading.Event()

    def wait():
        locks.on_long_wait.set(lambda line: "waiting for" in line and told.set())
        with locks.file_lock(tmp_path / "a.lock"):
            pass

    with locks.file_lock(tmp_path / "a.lock"):
        (waiter := threading.Thread(target=wait)).start()
        assert told.wait(30)
    waiter.join()
