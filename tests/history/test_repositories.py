"""The same history, in every kind of repository and state of the cache."""

import shutil
import subprocess
import sys

import pytest

from gitmem.git.repo import Repo
from gitmem.history import walk
from tests.history.functions import LOAD, TOTAL, module
from tests.support.project import Project

STORY = "edit:modified move:moved write:added"
EDITED = TOTAL.replace("* rate", "/ rate")


def build(project, path="b.py", newline="\n"):
    for subject, files in [
        ("write", {"a.py": module(LOAD, TOTAL)}),
        ("move", {"a.py": LOAD, path: TOTAL}),
        ("edit", {path: EDITED}),
    ]:
        project.commit(subject, {p: t.replace("\n", newline).encode() for p, t in files.items()})
    return project


def check(ask, path="b.py"):
    assert ask.story(path, "total") == STORY
    assert ask.lines(path, 4, 4) == "edit:modified move:added"
    assert ask.blame(path, 3, 4) == [("write", "a.py", 9), ("edit", path, 4)]


@pytest.mark.parametrize("path", ["größe/价格.py", 'a "b"\t*.py', "-n.py", ":(top)x.py"])
def test_unusual_paths(project, ask, path):
    build(project, path)
    check(ask, path)


def test_crlf(project, ask):
    build(project, newline="\r\n")
    check(ask)


def test_sha256(tmp_path, ask_in):
    check(ask_in(build(Project.create(tmp_path / "new", "--object-format=sha256"))))


@pytest.mark.parametrize("option", ["--bare", "--sparse", "--filter=blob:none", "--filter=tree:0"])
def test_clones(project, tmp_path, ask_in, option):
    build(project).git("config", "uploadpack.allowFilter", "true")
    check(ask_in(project.clone(tmp_path / "clone", option, notes=False)))


def test_git_settings_change_nothing(project, ask):
    build(project).write(".git/info/attributes", "* diff=upper\n")
    for setting in [
        *("diff.noprefix=true", "color.ui=always", "log.showSignature=true", "log.follow=true"),
        *("core.quotepath=false", "diff.upper.textconv=tac", "diff.renames=false"),
        *("diff.external=false", "blame.blankBoundary=true", "core.abbrev=5"),
    ]:
        project.git("config", *setting.split("="))
    check(ask)


def test_shallow_clone_is_truncated_until_deepened(project, tmp_path, ask_in):
    clone = build(project).clone(tmp_path / "clone", "--depth=2", notes=False)
    assert ask_in(clone).story("b.py", "total") == "edit:modified move:added ..."
    assert ask_in(clone).blame("b.py", 3, 4) == [("move", "b.py", 3), ("edit", "b.py", 4)]
    clone.git("fetch", "-q", "--unshallow")
    check(ask_in(clone))


def test_partial_clone_is_truncated_while_offline(project, tmp_path, ask_in):
    build(project).git("config", "uploadpack.allowFilter", "true")
    clone = project.clone(tmp_path / "clone", "--filter=blob:none", notes=False)
    treeless = project.clone(tmp_path / "treeless", "--filter=tree:0", notes=False)
    away = project.root.rename(tmp_path / "away")
    assert ask_in(treeless).story("b.py", "total") == "..."
    assert ask_in(clone).story("b.py", "total") == "edit:added ..."
    assert ask_in(clone).blame("b.py", 3, 4) == [("edit", "b.py", 3), ("edit", "b.py", 4)]
    away.rename(project.root)
    check(ask_in(clone))


def test_cache_that_is_damaged_or_cannot_be_written(project, ask):
    cache = build(project).root / ".git/cache"
    check(ask)
    (cache / "code.db").write_bytes(b"not a database" * 1000)
    check(ask)
    shutil.rmtree(cache)
    cache.write_text("A file is in the way.")
    check(ask)


def test_repeated_calls_start_no_process(project, ask, monkeypatch):
    head = build(project).git("rev-parse", "HEAD")
    blob = project.git("rev-parse", "HEAD:b.py")
    with ask.open() as (repo, tracker):

        def answers():
            (symbol,) = tracker.outline("b.py", blob)
            history = tracker.history(head, "b.py", symbol)
            return history, tracker.history(head, "b.py", (1, 2)), tracker.blame(head, "b.py", 1, 2)

        first = answers()
        repo.close()
        monkeypatch.setattr(Repo, "spawn", None)
        assert answers() == first


def test_new_commit_costs_one_link(project, ask, monkeypatch):
    build(project)
    check(ask)
    again = project.commit("again", {"b.py": EDITED.replace("/", "//")})
    linked, link = [], walk.Walk._edge
    monkeypatch.setattr(walk.Walk, "_edge", lambda w, v: linked.append(v.commit) or link(w, v))
    assert ask.story("b.py", "total") == "again:modified " + STORY
    assert linked == [again]


def test_cache_hit_imports_no_parser_and_no_differ(project):
    script = """
import sys
from pathlib import Path
from gitmem.config import Settings
from gitmem.git.repo import Repo
from gitmem.history.tracker import Tracker
repo = Repo(Path())
tracker = Tracker(repo, Settings(repo), repo.git_dir)
(symbol,) = tracker.outline("b.py", repo.objects.info("HEAD:b.py").id)
tracker.history(repo.commit_id("HEAD"), "b.py", symbol)
tracker.history(repo.commit_id("HEAD"), "b.py", (4, 4))
print(*sorted({"pygit2", "tree_sitter"} & sys.modules.keys()))
"""
    command, root = [sys.executable, "-c", script], build(project).root
    runs = [subprocess.check_output(command, cwd=root, text=True) for _ in range(2)]
    assert runs == ["pygit2 tree_sitter\n", "\n"]


def test_outline_of_text_that_git_lacks(ask):
    with ask.open() as (_, tracker):
        assert tracker.outline("a.py", "1" * 40) == ()
        assert [s.name for s in tracker.outline("a.py", "1" * 40, TOTAL.encode())] == ["total"]
