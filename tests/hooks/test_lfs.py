"""The real Git LFS keeps working beside our hooks, whichever came first."""

import hashlib
import shutil

import pytest

from gitmem.hooks import shim
from gitmem.hooks.folders import HOOKS
from gitmem.hooks.git import GitHooks
from tests.support.project import Project

pytestmark = pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")

FIRST_RELEASES_HOOK = """\
#!/bin/sh
# >>> git loci: `git loci uninstall` removes this block. Add lines of your own below it.
(
	script=${GIT_DIR:-.git}/loci/hooks/wake.sh
	[ -f "$script" ] || script=$(git rev-parse --git-common-dir)/loci/hooks/wake.sh
	set -- @HOOK@ "$@"
	. "$script"
) </dev/null >/dev/null 2>&1 || :
# <<< git loci
"""


@pytest.fixture
def remote(hooks, project, tmp_path):
    remote = Project.create(tmp_path / "remote.git", "--bare")
    project.git("remote", "add", "origin", remote.root.as_uri())
    project.git("lfs", "install", "--skip-repo")
    shutil.rmtree(project.root / ".git/lfs", ignore_errors=True)
    return remote


def commit_large_file(project, *options):
    project.git("lfs", "track", *options, "*.bin")
    project.commit("Add a large file", {"a.bin": "large\n"})


def push_uploads(project, remote):
    project.git("push", "-q", "origin", "main")
    name = hashlib.sha256(b"large\n").hexdigest()
    return any(remote.root.glob(f"lfs/objects/*/*/{name}"))


def install_as_the_first_release(hooks):
    hooks.install()
    (hooks.state / "wake.sh").write_bytes(shim.script("wake.sh"))
    for name in HOOKS:
        hooks.script(f".git/hooks/{name}", "").write_text(
            FIRST_RELEASES_HOOK.replace("@HOOK@", name)
        )


def lfs_checks(project, *options, status=0):
    checks = project.json("doctor", *options, status=status)["checks"]
    return [check for check in checks if check["name"] == "lfs"]


@pytest.mark.parametrize("lfs_first", [True, False])
def test_large_files_reach_the_remote(hooks, project, remote, lfs_first):
    if lfs_first:
        project.git("lfs", "install")
    hooks.install()
    commit_large_file(project)
    assert hooks.take() == ["post-commit"]
    assert push_uploads(project, remote)
    hooks.call(GitHooks.renew)
    project.git("lfs", "install")
    assert hooks.inspect().installed == HOOKS
    hooks.uninstall()
    assert "loci" not in project.read(".git/hooks/pre-push")
    project.git("lfs", "install")


def test_a_failure_of_lfs_still_stops_a_push(hooks, project, remote, home):
    project.git("lfs", "install")
    hooks.install()
    hooks.script(home / "git-lfs", "exit 7")
    assert project.sh(f"PATH={home}:$PATH .git/hooks/pre-push origin url || echo $?") == "7"


def test_lfs_still_protects_lockable_files(hooks, project, remote):
    hooks.install()
    commit_large_file(project, "--lockable")
    project.commit("Add another", {"b.bin": "other\n"})
    assert not (project.root / "b.bin").stat().st_mode & 0o200


@pytest.mark.parametrize("step", [GitHooks.renew, GitHooks.uninstall])
def test_lfs_is_not_left_without_a_hook_when_we_need_none(hooks, project, remote, step):
    hooks.install()
    commit_large_file(project)
    hooks.call(step)
    assert push_uploads(project, remote)


def test_a_push_stops_if_git_lfs_cannot_be_found(hooks, project, remote, home):
    hooks.install()
    commit_large_file(project)
    (home / "git").symlink_to(shutil.which("git"))
    said = project.sh(f"PATH={home} .git/hooks/pre-push origin url 2>&1 || echo $?")
    assert said.endswith("git-lfs is not on PATH.\n2")


def test_we_get_back_in_after_a_forced_update(hooks, project, remote):
    hooks.install()
    project.git("lfs", "update", "--force")
    hooks.call(GitHooks.renew)
    commit_large_file(project)
    assert hooks.take() == ["post-commit"] and push_uploads(project, remote)


@pytest.mark.parametrize("command", ["hook install", "hook run", "log"])
def test_an_upgrade_mends_the_first_releases_hooks(hooks, project, remote, command):
    install_as_the_first_release(hooks)
    commit_large_file(project)
    project.git("loci", *command.split())
    assert push_uploads(project, remote)


@pytest.mark.parametrize(
    ("script", "status"), [("# git lfs pre-push", "note"), ('git-lfs pre-push "$@"', "ok")]
)
def test_doctor_reads_the_users_own_hook(hooks, project, remote, script, status):
    project.write(".git/hooks/pre-push", f"#!/bin/sh\n{script}\n")
    project.sh("chmod +x .git/hooks/pre-push")
    commit_large_file(project)
    hooks.install()
    assert [check["status"] for check in lfs_checks(project)] == [status]
    assert push_uploads(project, remote) == (status == "ok")
