"""What any released version stored opens whole, and what a newer one stored is kept."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.compatibility.record import answers

FIXTURES = sorted(file.parent for file in Path(__file__).parent.glob("*/answers.json"))


def restore(project, fixture):
    bundle = str(fixture / "repository.bundle")
    project.git("pull", "-q", bundle, "main")
    project.git("fetch", "-q", bundle, "refs/notes/loci:refs/notes/loci")
    for line in (fixture / "settings").read_text().splitlines():
        project.git("config", "--add", *line.split(" ", 1))
    (project.root / ".git/loci").mkdir()
    shutil.copy(fixture / "journal.db", project.root / ".git/loci")


def assert_holds(now, then):
    """A later version may add fields."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value)
    else:
        assert now == then


def test_there_is_a_fixture():
    assert FIXTURES


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda folder: folder.name)
def test_it_opens_whole(project, fixture):
    restore(project, fixture)
    expected = json.loads((fixture / "answers.json").read_text())
    forgotten = expected.pop("forgotten")
    assert_holds(answers(project, expected["show"]), expected)
    assert "was forgotten" in project.loci("show", forgotten, status=1).stderr
    assert project.loci("status").stderr.count("record") == 0
    assert project.json("search", "corrupt uploads")["memories"][0]["files_touched"] == ["sum.py"]


def test_a_newer_record_is_kept_with_a_hint(project):
    restore(project, FIXTURES[-1])
    future = '{"v":99,"kind":"memory","id":"0123456789abcdef"}'
    project.git("notes", "--ref=loci", "append", "-m", future, "HEAD")
    project.loci("remember", "Written beside it.")
    assert future in project.git("notes", "--ref=loci", "show", "HEAD")
    assert "upgrade git-loci" in project.loci("status").stderr


def test_a_newer_journal_is_kept_with_a_hint(project):
    restore(project, FIXTURES[-1])
    path = project.root / ".git/loci/journal.db"
    with closing(sqlite3.connect(path)) as journal:
        journal.execute("PRAGMA user_version = 99")
        before = list(journal.iterdump())
    assert "upgrade git-loci" in project.loci("index", status=1).stderr
    with closing(sqlite3.connect(path)) as journal:
        assert list(journal.iterdump()) == before
