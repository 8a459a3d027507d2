"""What any released version stored opens whole, and what a newer one stored is kept."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from gitmem.store.notes import NOTES_REF
from tests.compatibility.record import answers
from tests.support.project import Project
from tests.support.team import memories, reached

FIXTURES = sorted(file.parent for file in Path(__file__).parent.glob("*/answers.json"))
BEFORE_THE_RULE = [Path(__file__).with_name(name) for name in ("v1", "v2")]
DISTILLED = ("exchange_core", "specific_context", "rooms", "dropped")


def restore(project, fixture):
    bundle = str(fixture / "repository.bundle")
    project.git("pull", "-q", bundle, "main")
    project.git("fetch", "-q", bundle, "refs/notes/loci:refs/notes/loci")
    for line in (fixture / "settings").read_text().splitlines():
        project.git("config", "--add", *line.split(" ", 1))
    (project.root / ".git/loci").mkdir()
    shutil.copy(fixture / "journal.db", project.root / ".git/loci")


def assert_holds(now, then, place=""):
    """A later version may add fields."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value, f"{place}/{key}")
    else:
        assert now == then, place


def test_there_is_a_fixture():
    assert FIXTURES


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda folder: folder.name)
def test_it_opens_whole(project, fixture):
    restore(project, fixture)
    expected = json.loads((fixture / "answers.json").read_text())
    forgotten = expected.pop("forgotten")
    for shown in expected["show"].values():
        memory = shown["memory"]
        del memory["local"]  # What is not cleared moves from the notes to the journal.
        # An upgrade distils the conversations again. What a person wrote stays word for word.
        for name in DISTILLED if memory["type"] == "exchange" else ():
            memory.pop(name, None)
    assert_holds(answers(project, expected["show"]), expected)
    assert "was forgotten" in project.loci("show", forgotten, status=1).stderr
    assert project.loci("status").stderr.count("record") == 0
    assert project.json("search", "corrupt uploads")["memories"][0]["files_touched"] == ["sum.py"]


@pytest.mark.parametrize("fixture", BEFORE_THE_RULE, ids=lambda folder: folder.name)
@pytest.mark.parametrize("was_sent", [False, True])
def test_what_no_remote_has_comes_under_the_rule_of_today(project, fixture, tmp_path, was_sent):
    restore(project, fixture)
    expected = json.loads((fixture / "answers.json").read_text())
    remote = Project.create(tmp_path / "remote.git", "--bare")
    project.git("remote", "add", "origin", str(remote.root))
    project.git("push", "-qu", "origin", "main")
    project.git("update-ref", "refs/loci/kept", NOTES_REF)
    project.git("update-ref", "refs/loci/past", f"{NOTES_REF}~")
    if was_sent:
        project.git("push", "-q", "origin", NOTES_REF)
        project.git("update-ref", "refs/loci/remotes/origin", NOTES_REF)
    older = ("Why do uploads fail?", "A mistake.", "Mind the proxy.")
    assert all(text in reached(project) for text in older)

    project.loci("index")
    assert [text in reached(project) for text in older] == [was_sent] * 3
    assert not was_sent or not project.json("inbox")["held"]
    assert "Use port 8443." in reached(project) and "Mondays" not in reached(project)
    assert memories(project).keys() >= expected["show"].keys()
    project.git("push", "-q", "origin", NOTES_REF)
    assert project.json("restore", expected["forgotten"])["memories"][0]["status"] == "active"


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
