"""The real Git LFS keeps working beside our hooks, whichever came first."""

import hashlib
import os
import shutil

import pytest

from gitmem.hooks import git, shim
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
    for name in (*git.HOOKS, git.PUSH_HOOK):
        hooks.script(f".git/hooks/{name}", "").write_text(
            FIRST_RELEASES_HOOK.replace("@HOOK@", name)
        )


def lfs_checks(project, *options, status=0):
    checks = project.json("doctor", *options, status=status)["checks"]
    return [check for check in checks if check["name"] == "lfs"]


@pytest.mark.parametrize("auto_sync", ["true", "false"])
@pytest.mark.parametrize("lfs_first", [True, False])
def test_large_files_reach_the_remote(hooks, project, remote, lfs_first, auto_sync):
    project.git("config", "loci.autoSync", auto_sync)
    if lfs_first:
        project.git("lfs", "install")
    hooks.install()
    commit_large_file(project)
    assert hooks.take() == ["post-commit"]
    assert push_uploads(project, remote)
    assert shim.is_shim(project.root / ".git/hooks/pre-push") == (auto_sync == "true")


def test_lfs_still_protects_lockable_files(hooks, project, remote):
    hooks.install()
    commit_large_file(project, "--lockable")
    project.commit("Add another", {"b.bin": "other\n"})
    assert not (project.root / "b.bin").stat().st_mode & 0o200


@pytest.mark.parametrize("step", [git.renew, git.uninstall])
def test_lfs_is_not_left_without_a_hook_when_we_need_none(hooks, project, remote, step):
    project.git("config", "loci.autoSync", "true")
    hooks.install()
    commit_large_file(project)
    project.git("config", "loci.autoSync", "false")
    hooks.call(step)
    assert push_uploads(project, remote)


def test_a_push_stops_if_git_lfs_cannot_be_found(hooks, project, remote, home):
    project.git("config", "loci.autoSync", "true")
    hooks.install()
    commit_large_file(project)
    (home / "git").symlink_to(shutil.which("git"))
    said = project.sh(f"PATH={home} .git/hooks/pre-push origin url 2>&1 || echo $?")
    assert said.endswith("git-lfs is not on PATH.\n2")


def test_we_get_back_in_after_a_forced_update(hooks, project, remote):
    hooks.install()
    project.git("lfs", "update", "--force")
    hooks.call(git.renew)
    commit_large_file(project)
    assert hooks.take() == ["post-commit"] and push_uploads(project, remote)


@pytest.mark.parametrize("auto_sync", ["true", "false"])
@pytest.mark.parametrize("command", ["hook install", "hook run", "log"])
def test_an_upgrade_mends_the_first_releases_hooks(hooks, project, remote, command, auto_sync):
    project.git("config", "loci.autoSync", auto_sync)
    install_as_the_first_release(hooks)
    commit_large_file(project)
    project.git("loci", *command.split())
    assert push_uploads(project, remote)


def test_an_upgrade_takes_out_the_hook_that_is_not_needed(hooks, project):
    install_as_the_first_release(hooks)
    hooks.call(git.renew)
    assert hooks.inspect().installed == git.HOOKS
    assert not os.path.lexists(project.root / ".git/hooks/pre-push")


def test_doctor_notices_and_its_advice_uploads_what_was_missed(hooks, project, remote):
    install_as_the_first_release(hooks)
    commit_large_file(project)
    assert not push_uploads(project, remote)
    assert [check["status"] for check in lfs_checks(project, status=1)] == ["problem"]
    fixed, reminder = lfs_checks(project, "--fix")
    assert fixed["status"] == "fixed" and "git lfs push --all" in reminder["hint"]
    project.git("lfs", "push", "--all", "origin")
    assert push_uploads(project, remote)


@pytest.mark.parametrize("auto_sync", ["true", "false"])
@pytest.mark.parametrize(
    ("script", "status"), [("# git lfs pre-push", "note"), ('git-lfs pre-push "$@"', "ok")]
)
def test_doctor_reads_the_users_own_hook(hooks, project, remote, auto_sync, script, status):
    project.write(".git/hooks/pre-push", f"#!/bin/sh\n{script}\n")
    project.sh("chmod +x .git/hooks/pre-push")
    project.git("config", "loci.autoSync", auto_sync)
    commit_large_file(project)
    hooks.install()
    assert [check["status"] for check in lfs_checks(project)] == [status]
    assert push_uploads(project, remote) == (status == "ok")
