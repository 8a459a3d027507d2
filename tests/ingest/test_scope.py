"""Which sessions are this repository's."""

import os

import pytest

from gitmem.ingest.scope import Scope
from tests.support.code import BASE, PARSE, RETRY, WHY_PARSE, WHY_RETRY, linked, sessions
from tests.support.project import Project


@pytest.fixture
def project(project):
    project.commit("Start", {"src/client.py": BASE})
    return project


def stored_text(project):
    files = (path for path in (project.root / ".git/loci").rglob("*") if path.is_file())
    return b"".join(path.read_bytes() for path in files)


def test_a_session_begun_in_a_subdirectory(project):
    session = project.session(project.root / "src").turn(WHY_RETRY, files={"retry.py": RETRY})
    commit = project.commit()
    project.loci("index", cwd="src")
    assert linked(project) == {commit: {session.id}}


def test_a_session_begun_through_a_symbolic_link(project, tmp_path):
    (tmp_path / "shortcut").symlink_to(project.root)
    session = Project(tmp_path / "shortcut").agent(WHY_RETRY, files={"retry.py": RETRY})
    commit = project.commit()
    project.loci("index")
    assert linked(project) == {commit: {session}}


@pytest.mark.parametrize("place", ["../linked", ".claude/worktrees/fix"])
def test_a_session_in_a_linked_worktree_even_once_it_is_removed(project, place):
    project.git("worktree", "add", "-qb", "topic", place)
    worktree = Project((project.root / place).resolve())
    first = worktree.agent(WHY_RETRY, files={"retry.py": RETRY})
    retry = worktree.commit()
    worktree.loci("init", "--no-hooks")
    assert sessions(worktree.json("context", "retry.py:3")) == [first]

    second = worktree.agent(WHY_PARSE, files={"parse.py": PARSE})
    parse = worktree.commit()
    project.git("worktree", "remove", place)
    assert linked(project, "topic") == {retry: {first}, parse: {second}}


def test_a_session_above_two_repositories_keeps_their_talk_apart(project, tmp_path):
    other = Project.create(tmp_path / "other")
    above = Project(tmp_path)
    above.git = project.git
    session = above.session()
    session.turn(
        "Let us plan the zebra merger, because the board asked.", "The zebra plan is secret."
    )
    session.turn(
        "Parse zebra headers, because the merger needs them.", files={"other/parse.py": PARSE}
    )
    session.turn(WHY_RETRY, files={"project/retry.py": RETRY})
    other.commit()
    commit = project.commit()
    project.loci("index")
    assert linked(project) == {commit: {session.id}}
    assert b"zebra" not in stored_text(project)


def test_a_folder_with_the_same_slug_is_another_repository(tmp_path):
    ours, theirs = Project.create(tmp_path / "a-b"), Project.create(tmp_path / "a" / "b")
    theirs.agent("Parse zebra headers, because the merger needs them.", files={"parse.py": PARSE})
    assert ours.json("index")["exchanges"] == 0
    assert theirs.json("index")["exchanges"] == 1


def test_a_submodule_has_its_own_memory(project, tmp_path):
    library = Project.create(tmp_path / "library")
    library.commit("Start", {"base.py": BASE})
    project.git(
        "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "lib"
    )
    project.commit("Add the library")
    session = project.agent(WHY_RETRY, files={"lib/retry.py": RETRY})
    inner = Project(project.root / "lib")
    inner.commit()
    project.commit("Update the library")
    assert project.json("init", "--no-hooks")["exchanges"] == 0
    assert (
        "run the command inside lib" in project.loci("context", "lib/retry.py:3", status=1).stderr
    )
    inner.loci("init", "--no-hooks")
    assert sessions(inner.json("context", "retry.py:3")) == [session]


def test_claude_config_dir_is_honoured(project, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "elsewhere"))
    project.agent(WHY_RETRY, files={"retry.py": RETRY})
    assert project.json("index", "--dry-run")["exchanges"] == 1
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    assert project.json("index")["exchanges"] == 0


def test_no_path_of_this_machine_reaches_a_note(project):
    prompt = (
        f"{WHY_RETRY[:-1]}, see {project.root}/src/client.py and {os.environ['HOME']}/notes.txt."
    )
    project.agent(prompt, files={"retry.py": RETRY + 'LOG = "/home/alice/retry.log"\n'})
    project.commit()
    project.loci("index")
    project.loci("inbox", "approve", "--all")
    notes = project.git("log", "-p", "refs/notes/loci")
    assert "src/client.py" in notes
    assert not any(
        path in notes for path in (str(project.root.parent), os.environ["HOME"], "alice")
    )


def test_a_folder_typed_in_another_case_is_ours_if_it_is_the_same_folder(tmp_path, monkeypatch):
    for name in ("shop", "Shop"):
        (tmp_path / name / ".git").mkdir(parents=True, exist_ok=True)
    ours, typed = tmp_path / "shop", str(tmp_path / "Shop/a.py")
    if not ours.samefile(tmp_path / "Shop"):
        assert Scope([ours]).relative(typed) is None
        monkeypatch.setattr(os.path, "samefile", lambda a, b: a.lower() == b.lower())  # As macOS.
    assert Scope([ours]).relative(typed) == "a.py"
