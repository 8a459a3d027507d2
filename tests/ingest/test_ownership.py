"""A session belongs to the repository whose history holds its work, wherever it ran."""

import json
import os
import shutil

import pytest

from gitmem.ingest import capture
from gitmem.ingest.scope import posix_path
from tests.support import project as clock
from tests.support.code import BASE, PARSE, RETRY, WHY_PARSE, WHY_RETRY, linked
from tests.support.feed import feed
from tests.support.project import Project

ZEBRA = "Plan the zebra merger, because the board asked."
MERGER = "def merge_ledgers(first, second):\n    return reconcile(first.entries + second.entries)\n"
IGNORE = "node_modules/\n.env\ndist/\n"


@pytest.fixture
def project(project):
    project.commit("Start", {"src/client.py": BASE})
    return project


def wait_days(days):
    for _ in range(days * 24 * 60):
        next(clock._minutes)


def finds(project, word):
    return bool(project.json("search", "--mode", "text", word)["memories"])


def relocate(session, root, folder, slash="/"):
    """Make a transcript say that the repository was at another folder."""
    text = session.path.read_text()
    for old, new in [(f"{root}/", folder + slash), (str(root), folder)]:
        text = text.replace(old, json.dumps(new)[1:-1])
    session.path.write_text(text)


def moved(project, root):
    return Project(project.root.rename(root))


def test_a_renamed_folder_keeps_its_work_and_its_talk(project, tmp_path):
    project.agent("Is a pelican cache worth it?", "No: it would go stale within a minute.")
    session = project.agent(f"{WHY_RETRY} See {project.root}/src/a.py.", files={"retry.py": RETRY})
    commit, old = project.commit(), project.root
    project = moved(project, tmp_path / "renamed")
    output = project.loci("init", "--no-hooks").stdout
    assert f"Found 2 sessions of this project elsewhere: {old} (2)." in output
    assert session in linked(project)[commit]
    assert finds(project, "pelican")
    assert str(old) not in project.git("log", "-p", "refs/notes/loci")


@pytest.mark.parametrize(
    ("folder", "slash"),
    [("/workspace", "/"), ("C:\\Users\\pat\\shop", "\\"), ("\\\\wsl$\\Debian\\srv\\shop", "\\")],
)
def test_only_our_session_is_taken_from_a_shared_mount(project, tmp_path, folder, slash):
    other = Project.create(tmp_path / "other")
    theirs = other.session().turn(ZEBRA, files={"retry.py": MERGER})
    talk = other.session().turn("Is the giraffe deal still on?", "It closes on Friday.")
    ours = project.session().turn(WHY_RETRY, files={"retry.py": RETRY})
    for session in (theirs, talk, ours):
        relocate(session, session.cwd, folder, slash)
    commit = project.commit()
    project.loci("index")
    assert linked(project) == {commit: {ours.id}}
    assert not finds(project, "zebra") and not finds(project, "giraffe")


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("C:\\Users\\pat", "/mnt/c/Users/pat"),
        ("d:/shop/", "/mnt/d/shop"),
        ("\\\\?\\C:\\shop", "/mnt/c/shop"),
        ("\\\\wsl.localhost\\Ubuntu\\home\\pat", "/home/pat"),
        ("/home/pat/a\\b", "/home/pat/a\\b"),
    ],
)
def test_windows_paths_are_read_as_wsl_sees_them(path, expected):
    assert posix_path(path) == expected


def test_a_session_that_is_found_goes_on_being_read(project):
    session = project.session().turn("Is a pelican cache worth it?", "No, it would go stale.")
    relocate(session, project.root, "/workspace")
    assert project.json("index")["exchanges"] == 0
    session.turn(WHY_RETRY, files={"retry.py": RETRY})
    relocate(session, project.root, "/workspace")
    assert project.json("index")["exchanges"] == 2
    session.turn("And a walrus cache?", "That would go stale too.")
    relocate(session, project.root, "/workspace")
    assert project.json("index")["elsewhere"] == {}
    assert finds(project, "walrus")


def test_work_in_another_clone_is_taken_once_it_arrives(project, tmp_path):
    clone = project.clone(tmp_path / "second", notes=False)
    session = clone.agent(WHY_RETRY, files={"retry.py": RETRY})
    commit = clone.commit()
    assert project.json("index")["exchanges"] == 0
    project.git("pull", "-q", str(clone.root))
    project.loci("index")
    assert linked(project) == {commit: {session}}


def test_a_clone_with_its_own_journal_keeps_its_sessions(project, tmp_path):
    project.git("config", "loci.excludePath", "retry.py")
    project.agent(WHY_RETRY, files={"retry.py": RETRY})
    project.commit()
    project.loci("index")
    assert project.clone(tmp_path / "second", notes=False).json("index")["exchanges"] == 0


@pytest.mark.parametrize("begins_in_it", [True, False])
def test_a_worktree_that_was_removed_before_we_saw_it(project, tmp_path, begins_in_it):
    project.git("worktree", "add", "-qb", "topic", "../linked")
    worktree = Project(tmp_path / "linked")
    session = worktree.session(None if begins_in_it else project.root)
    session.turn(WHY_RETRY, files={"retry.py": RETRY})
    commit = worktree.commit()
    project.git("worktree", "remove", "../linked")
    project.loci("index")
    assert linked(project, "topic") == {commit: {session.id}}


def test_a_session_that_only_committed(project, tmp_path):
    session = project.session().turn(WHY_RETRY)
    project.write("retry.py", RETRY)
    session.bash("git add -A && git commit -m 'Add retries'")
    project = moved(project, tmp_path / "renamed")
    project.loci("index")
    assert linked(project) == {project.git("rev-parse", "HEAD"): {session.id}}


def test_a_sibling_gives_only_the_turns_that_edit_us(project, tmp_path):
    sibling = Project.create(tmp_path / "sibling")
    sibling.loci("index")
    session = sibling.session().turn(ZEBRA, files={"merge.py": MERGER})
    session.turn(WHY_RETRY, files={"../project/retry.py": RETRY})
    commit = project.commit()
    project.loci("index")
    assert linked(project) == {commit: {session.id}}
    assert not finds(project, "zebra")


def test_a_session_above_a_folder_that_was_then_renamed(project, tmp_path):
    session = project.session(tmp_path).turn(ZEBRA, "It is secret.")
    session.turn(WHY_RETRY, files={"retry.py": RETRY})
    commit = project.commit()
    project = moved(project, tmp_path / "renamed")
    project.loci("index")
    assert linked(project) == {commit: {session.id}}
    assert not finds(project, "zebra")


def test_a_file_copied_from_another_project_brings_no_session(project, tmp_path):
    other = Project.create(tmp_path / "other")
    other.agent(ZEBRA, files={"retry.py": RETRY})
    other.commit()
    project.commit("Copy", {"retry.py": RETRY})
    assert project.json("index")["exchanges"] == 0


def test_code_that_we_had_first_proves_nothing(project, tmp_path):
    project.commit("Retry", {"retry.py": RETRY})
    other = Project.create(tmp_path / "other")
    other.agent(ZEBRA, files={"retry.py": RETRY})
    shutil.rmtree(other.root)
    assert project.json("index")["exchanges"] == 0


@pytest.mark.parametrize("files", [{".gitignore": IGNORE}, {"merge.py": MERGER}])
@pytest.mark.parametrize("is_cloned", [False, True])
def test_an_earlier_project_at_the_same_path_stays_out(project, tmp_path, files, is_cloned):
    old = Project.create(tmp_path / "place")
    old.agent(ZEBRA, files=files)
    talk = old.session().turn("Is the giraffe deal still on?", "It closes on Friday.")
    old.commit()
    shutil.rmtree(old.root)
    wait_days(2)
    new = project.clone(old.root, notes=False) if is_cloned else Project.create(old.root)
    new.commit("Ignore", {".gitignore": IGNORE})
    session = new.agent(WHY_RETRY, files={"retry.py": RETRY})
    commit = new.commit()
    assert "another project at this path: 2" in new.loci("init", "--no-hooks").stderr
    assert linked(new) == {commit: {session}}

    talk.turn("Is a pelican cache worth it?", "No, it would go stale.")
    new.loci("index", "--everywhere")
    assert [finds(new, word) for word in ("zebra", "giraffe", "pelican")] == [False, False, True]


def test_two_projects_that_shared_a_path_each_get_their_own(project, tmp_path):
    first = project.agent(WHY_RETRY, files={"retry.py": RETRY})
    retry, place = project.commit(), project.root
    project = moved(project, tmp_path / "renamed")
    new = Project.create(place)
    new.commit("Start", {"README": "New\n"})
    new.agent(ZEBRA, "It is secret.")
    second = new.agent(WHY_PARSE, files={"parse.py": PARSE})
    parse = new.commit()
    for each in (new, project):
        each.loci("index")
    assert (linked(project), linked(new)) == ({retry: {first}}, {parse: {second}})
    assert not finds(project, "zebra") and not finds(new, "retry")


def test_inside_a_container_other_projects_come_and_go_at_our_path(project, tmp_path, monkeypatch):
    monkeypatch.setattr(os.path, "ismount", lambda path: path == str(project.root))
    project.agent(WHY_PARSE, files={"parse.py": PARSE})
    project.commit()
    project.loci("index")
    other = Project.create(tmp_path / "other")
    theirs = other.session().turn(ZEBRA, files={"merge.py": MERGER})
    talk = other.session().turn("Is the giraffe deal still on?", "It closes on Friday.")
    for session in (theirs, talk):
        relocate(session, other.root, str(project.root))
    wait_days(1)
    project.agent("Is a pelican cache worth it?", "No, it would go stale.")
    project.agent(WHY_RETRY, files={"retry.py": RETRY})
    project.loci("index")
    found = [finds(project, word) for word in ("zebra", "giraffe", "pelican", "retry")]
    assert found == [False, False, True, True]


def test_a_mount_point_that_we_once_ran_in_is_not_ours_for_good(project, tmp_path):
    (tmp_path / "container").mkdir()
    project = moved(project, tmp_path / "container" / "workspace")
    project.agent(WHY_PARSE, files={"parse.py": PARSE})
    project.loci("index")
    mount, project = project.root, moved(project, tmp_path / "host")
    Project.create(mount).agent(ZEBRA, files={"merge.py": MERGER})
    shutil.rmtree(mount)
    assert project.json("index")["exchanges"] == 0


def test_an_earlier_clone_at_the_same_path_is_this_project(project, tmp_path):
    project.agent("Is a pelican cache worth it?", "No, it would go stale.")
    session = project.agent(WHY_RETRY, files={"retry.py": RETRY})
    commit = project.commit()
    project.agent("Try a walrus parser.", files={"dropped.py": PARSE})
    server = project.clone(tmp_path / "server", notes=False)
    shutil.rmtree(project.root)
    project = server.clone(project.root, notes=False)
    assert project.json("index")["exchanges"] == 3
    assert linked(project) == {commit: {session}}


def test_planning_before_the_first_commit_is_kept(tmp_path):
    project = Project.create(tmp_path / "new")
    project.agent("Is a pelican cache worth it?", "No, it would go stale.")
    project.agent("Start with the settings.", files={"settings.py": "DEBUG = True\n"})
    project.commit()
    assert project.json("index")["exchanges"] == 2


def test_the_folders_that_init_saw_are_remembered(project, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "work"))
    project.loci("init", "--no-hooks")
    at_work = project.agent(WHY_RETRY, files={"retry.py": RETRY})
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    at_home = project.agent(WHY_PARSE, files={"parse.py": PARSE})
    commit = project.commit()
    project.loci("index")
    assert linked(project) == {commit: {at_work, at_home}}
    project.loci("uninstall")
    assert "agentfolder" not in project.git("config", "--local", "--list")


def test_init_says_where_it_looked_and_what_it_passed_over(project, tmp_path, home):
    other = Project.create(tmp_path / "other")
    other.agent(ZEBRA, files={"merge.py": MERGER})
    output = project.loci("init", "--no-hooks").stdout
    assert f"Looked in {home}/.claude/projects." in output
    assert f"Passed over 1 session of other folders: {other.root} (1)." in output


def test_with_no_agent_installed_init_names_the_usual_folders(project):
    searched = project.json("init", "--no-hooks")["searched"]
    assert any(folder.endswith("/.codex/sessions") for folder in searched)
    assert not [folder for folder in searched if "archive" in folder or "profiles" in folder]


def test_another_projects_feed_is_not_called_a_session_of_the_root(project, tmp_path, home):
    feed(home, {"cwd": str(tmp_path / "other"), "prompt": ZEBRA})
    assert project.json("init", "--no-hooks")["passed_over"] == {}


def test_what_there_was_no_time_for_is_said_and_can_be_asked_for(project, tmp_path, monkeypatch):
    monkeypatch.setattr(capture, "budget_for", lambda own, others: 0)
    session = project.agent(WHY_RETRY, files={"retry.py": RETRY})
    commit = project.commit()
    project = moved(project, tmp_path / "renamed")
    assert "not looked into: 1" in project.loci("index").stderr
    assert not project.loci("index").stderr
    project.loci("index", "--everywhere")
    assert linked(project) == {commit: {session}}


def test_a_small_shell_edit_in_a_renamed_folder_is_kept(project, tmp_path):
    project.agent(WHY_RETRY, files={"retry.py": RETRY})
    project.commit()
    session = project.session().turn("Allow five tries, because a deploy takes longer.")
    session.bash("sed -i 's/attempts=3/attempts=5/' retry.py")
    commit = project.commit()
    project = moved(project, tmp_path / "renamed")
    project.loci("init", "--no-hooks")
    assert linked(project)[commit] == {session.id}
