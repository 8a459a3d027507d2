"""Hooks folders other than .git/hooks, and the tools that manage hooks."""

import os
from pathlib import Path

import pytest

from gitmem.hooks.folders import HOOKS
from gitmem.hooks.git import GitHooks
from tests.support.project import Project


@pytest.fixture
def node_modules():
    """Set TEST_NODE_MODULES after `npm install husky lefthook husky8@npm:husky@8`."""
    if not (folder := os.environ.get("TEST_NODE_MODULES")):
        pytest.skip("needs the npm packages of husky and lefthook")
    return Path(folder)


def test_a_tracked_hook_is_left_alone_and_the_advice_works(hooks, project):
    hook = hooks.script("our [hooks]/post-commit", "true")
    project.commit()
    project.git("config", "core.hooksPath", "our [hooks]")
    report = hooks.install()
    assert report.installed == HOOKS[1:]
    assert project.git("status", "--porcelain") == ""

    hooks.script(hook, report.notices[0].partition("this line: ")[2])
    project.commit()
    assert hooks.take() == ["post-commit"]
    assert hooks.install().installed == HOOKS
    hooks.uninstall()
    assert project.git("status", "--porcelain", "--ignored") == ""
    assert "loci" not in project.read(".git/info/exclude")


def test_a_relative_folder_is_served_in_every_worktree(hooks, project, tmp_path):
    hooks.script(".githooks/pre-commit", "true")
    project.commit()
    project.git("config", "core.hooksPath", ".githooks")
    project.git("worktree", "add", "-q", str(tmp_path / "linked"))
    hooks.install()
    Project(tmp_path / "linked").commit()
    assert hooks.take() == ["post-commit"]
    assert Project(tmp_path / "linked").git("show", "--format=", "--name-only") == ""


def test_a_global_folder_is_left_alone_and_the_advice_works(hooks, project, home):
    project.git("config", "--global", "core.hooksPath", "~/hooks")
    report = hooks.install()
    assert report.installed == () and not (home / "hooks").exists()
    hooks.script(home / "hooks/post-commit", report.notices[0].partition("pre-push: ")[2])
    project.commit()
    assert hooks.take() == ["post-commit"]
    assert hooks.inspect().installed == ("post-commit",)


def test_pre_push_comes_with_an_upgrade_and_is_not_put_back_unasked(hooks, project):
    hooks.install()
    (project.root / ".git/hooks/pre-push").unlink()
    hooks.call(GitHooks.renew)
    assert "pre-push" in hooks.inspect().notices[0]
    (hooks.state / "wake.sh").write_text("# An earlier version's\n")
    hooks.call(GitHooks.renew)
    assert hooks.inspect().installed == HOOKS


def test_hooks_that_are_turned_off_give_a_notice(hooks, project):
    project.write(".git/off", "")
    project.git("config", "core.hooksPath", ".git/off")
    report = hooks.install()
    assert report.installed == () and "not a folder" in report.notices[-1]
    hooks.uninstall()


def test_husky(hooks, project, node_modules):
    husky = ("node", str(node_modules / "husky/bin.js"))
    project.write(".husky/post-merge", "echo ran >>.git/seen\n")
    project.commit()
    project.run(*husky)
    assert hooks.install().installed == HOOKS
    project.sh("git checkout -qb topic; git commit -q --allow-empty -m A; git checkout -q main")
    project.git("merge", "topic")
    assert hooks.take() == ["post-checkout", "post-commit", "post-merge"]
    assert project.read(".git/seen") == "ran\n"
    assert project.git("status", "--porcelain") == ""

    project.run(*husky)
    project.commit()
    assert hooks.take() == ["post-commit"]
    assert "post-merge hook is not in effect" in hooks.inspect().notices[0]
    hooks.call(GitHooks.renew)
    assert hooks.inspect().installed == HOOKS
    hooks.uninstall()
    assert sorted(os.listdir(project.root / ".husky")) == ["_", "post-merge"]


def test_husky_8(hooks, project, node_modules):
    husky = ("node", str(node_modules / "husky8/lib/bin.js"))
    project.run(*husky, "install")
    project.run(*husky, "add", ".husky/post-commit", "echo ran >>.git/seen")
    assert hooks.install().installed == HOOKS
    project.git("commit", "--allow-empty", "-m", "Change")
    assert (hooks.take(), project.read(".git/seen")) == (["post-commit"], "ran\n")


@pytest.mark.parametrize("lefthook_first", [True, False])
def test_lefthook(hooks, project, node_modules, lefthook_first):
    lefthook = str(next(node_modules.glob("lefthook-*/bin/lefthook")))
    project.write("lefthook.yml", "post-commit: {commands: {a: {run: echo ran >>.git/seen}}}")
    if lefthook_first:
        project.run(lefthook, "install")
    hooks.install()
    for _ in range(3):
        project.run(lefthook, "install")
        hooks.call(GitHooks.renew)
        project.commit()
        assert hooks.take() == ["post-commit"]
    assert project.read(".git/seen") == "ran\n" * 3
    hooks.uninstall()
    assert [p.name for p in project.root.glob(".git/hooks*/post-[cmr]*")] == ["post-commit"]
