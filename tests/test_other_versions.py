"""Older and newer releases of git and SQLite than the one that runs the tests."""

import os
import re
import shutil
from contextlib import closing
from pathlib import Path

import pytest

import gitmem
from gitmem.git.pruning import delete_objects
from gitmem.git.repo import Repo
from gitmem.reader.models.ledger import Ledger


def test_deleting_objects_leaves_no_stale_incremental_multi_pack_index(project):
    project.commit("First", {"a.txt": "a\n"})
    project.git("repack", "-dq")
    doomed = project.git("hash-object", "-w", "--stdin", stdin="secret\n")
    project.git("pack-objects", "-q", ".git/objects/pack/pack", stdin=f"{doomed}\n")
    project.git("multi-pack-index", "write", "--incremental", check=False)
    chain = project.root / ".git/objects/pack/multi-pack-index.d"
    if not chain.exists():
        # Git before 2.47 writes none, and reads none.
        project.write(chain / "multi-pack-index-chain", "")
    with closing(Repo(project.root)) as repo:
        delete_objects(repo, {doomed})
    assert not chain.exists()
    assert doomed not in project.git("fsck", "--full")


@pytest.mark.parametrize("config", [".gitconfig", ".config/git/config"])
def test_the_demo_ignores_the_users_settings_on_git_2_31(project, home, monkeypatch, config):
    git = home / "bin/git"
    project.write(git, f'#!/bin/sh\nunset GIT_CONFIG_GLOBAL\nexec "{shutil.which("git")}" "$@"\n')
    git.chmod(0o755)
    monkeypatch.setenv("PATH", f"{git.parent}{os.pathsep}{os.environ['PATH']}")
    project.write(home / config, "[commit]\ngpgSign = true\n[gpg]\nprogram = false\n")
    assert "all 200 workers" in project.loci("demo").stdout


def test_no_statement_needs_sqlite_3_35():
    newer = re.compile(r"ON CONFLICT\s+DO UPDATE|\bRETURNING\b|DROP COLUMN|\bMATERIALIZED\b")
    sources = Path(gitmem.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if newer.search(path.read_text())] == []


def test_failures_add_up_for_each_provider(tmp_path):
    with closing(Ledger(tmp_path)) as ledger:
        for provider in ("a", "b", "a"):
            ledger.note_failure("id", provider)
        assert (ledger.failures("a"), ledger.failures("b")) == ({"id": 2}, {"id": 1})
