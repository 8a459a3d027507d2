import os
import shutil
import subprocess
import sys

import pytest

from gitmem.hooks.folders import HOOKS
from tests.support.project import Project


def snapshot(root):
    """Every hook and helper file, with its content or target."""
    paths = [*root.glob(".git/hooks*/**/*"), *root.glob(".git/hooks*"), root / ".git/info/exclude"]
    return {p: p.readlink() if p.is_symlink() else p.is_dir() or p.read_bytes() for p in paths}


def test_each_kind_of_change_queues_its_event(hooks, project):
    report = hooks.install()
    assert (report.installed, report.notices) == (HOOKS, ())
    project.git("checkout", "-qb", "topic")
    assert hooks.take() == ["post-checkout"]
    project.commit()
    assert hooks.take() == ["post-commit"]
    project.git("commit", "--amend", "--allow-empty", "-m", "Better")
    assert hooks.take() == ["post-commit", "post-rewrite"]
    project.sh("git checkout -q main && git merge -q topic")
    assert hooks.take() == ["post-checkout", "post-merge"]
    project.git("checkout", "--", "a.txt")
    assert hooks.take() == []


def test_the_variable_turns_off_our_part_only(hooks, project, monkeypatch):
    hooks.script(".git/hooks/post-commit", "echo ran >.git/seen")
    hooks.install()
    monkeypatch.setenv("LOCI_DISABLE", "1")
    project.commit()
    assert (hooks.take(), project.read(".git/seen")) == ([], "ran\n")


def test_an_earlier_hook_keeps_its_input_arguments_and_status(hooks, project):
    body = "import sys\nprint(sys.argv[1], len(sys.stdin.read().split()), file=open('seen', 'w'))"
    hooks.script(".git/hooks/post-rewrite", body, f"#!{sys.executable}")
    hooks.script(".git/hooks/post-checkout", "exit 3 # \udcff", first_line="")
    hooks.install()
    project.git("commit", "--amend", "-m", "Better")
    assert project.read("seen") == "amend 2\n"
    assert project.sh(".git/hooks/post-checkout a b 1 || echo $?") == "3"


def test_a_dispatcher_keeps_its_name_and_its_neighbours(hooks, project):
    hooks.script("tools/dispatch", '"$(dirname "$0")/$(basename "$0").d/job"')
    (project.root / ".git/hooks/post-commit").symlink_to("../../tools/dispatch")
    hooks.install()
    hooks.script(".git/hooks/post-commit.d/job", "echo ran >>.git/seen")
    project.commit()
    assert (hooks.take(), project.read(".git/seen")) == (["post-commit"], "ran\n")


def test_uninstall_restores_everything_after_two_installs(hooks, project):
    hooks.script(".git/hooks/post-commit", "echo ran >>.git/seen")
    hooks.script(".git/hooks/post-checkout", "echo off >>.git/seen").chmod(0o644)
    (project.root / ".git/hooks/post-merge").symlink_to("nowhere")
    before = snapshot(project.root)
    for _ in range(2):
        assert hooks.install().installed == HOOKS
        project.commit()
    project.git("checkout", "-qb", "topic")
    assert project.read(".git/seen") == "ran\nran\n"
    hooks.uninstall()
    assert snapshot(project.root) == before
    assert hooks.inspect().installed == ()


def test_no_hook_is_lost_when_another_tool_writes_over_ours(hooks, project):
    hooks.script(".git/hooks/post-commit", "LEFTHOOK=0 echo first")
    hooks.install()
    hooks.script(".git/hooks/post-commit", "echo second")
    assert "post-commit hook is not in effect" in hooks.inspect().notices[0]
    hooks.install()
    assert project.sh(".git/hooks/post-commit") == "second"
    hooks.uninstall()
    assert (
        project.sh(".git/hooks/post-commit.replaced-1; .git/hooks/post-commit") == "first\nsecond"
    )


@pytest.mark.parametrize("earlier", ["", "earlier\n"])
def test_lines_added_to_our_script_outlast_install_and_uninstall(hooks, project, earlier):
    if earlier:
        hooks.script(".git/hooks/post-commit", "echo earlier")
    hooks.install()
    project.sh("echo 'echo added' >>.git/hooks/post-commit")
    for step in (hooks.install, hooks.uninstall):
        step()
        hooks.take()
        assert project.sh(".git/hooks/post-commit") == f"{earlier}added"
    assert hooks.take() == []


def test_a_hook_that_others_link_to_is_left_alone(hooks, project):
    hooks.script(".git/hooks/post-commit", 'basename "$0"')
    (project.root / ".git/hooks/pre-commit").symlink_to("post-commit")
    assert "left alone" in hooks.install().notices[0]
    assert project.sh(".git/hooks/pre-commit") == "pre-commit"


@pytest.mark.parametrize("loss", ["stand-in", "."])
def test_git_is_quiet_with_no_path_and_no_package(hooks, project, loss):
    hooks.script(".git/hooks/post-commit", "echo ran >.git/seen")
    hooks.install()
    project.run("rm", "-r", os.path.normpath(hooks.state / loss))
    command = [shutil.which("git"), "commit", "-q", "--allow-empty", "-m", "Change"]
    done = subprocess.run(
        command, cwd=project.root, env=os.environ | {"PATH": "/none"}, capture_output=True
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert project.read(".git/seen") == "ran\n"
    assert hooks.inspect().installed == ()


def test_linked_worktrees_share_one_queue(hooks, project, tmp_path):
    hooks.install()
    project.git("worktree", "add", "-qb", "topic", str(tmp_path / "a b"))
    Project(tmp_path / "a b").commit()
    assert hooks.take() == ["post-checkout", "post-commit"]


def test_a_submodule_has_its_own_queue(hooks, hooks_of, project, tmp_path):
    Project.create(tmp_path / "library").commit()
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "../library")
    inner = hooks_of(Project(project.root / "library"))
    hooks.install()
    inner.install()
    inner.project.commit()
    assert (inner.take(), hooks.take()) == (["post-commit"], [])


def test_a_moved_repository_keeps_working(hooks, hooks_of, project, tmp_path):
    hooks.install()
    moved = hooks_of(Project(project.root.rename(tmp_path / "moved")))
    moved.project.commit()
    assert moved.take() == ["post-commit"]
