import subprocess
import sys

from gitmem.admin import worker
from gitmem.errors import LociError
from gitmem.git.repo import Repo
from gitmem.hooks import failures, queue
from tests.support.secrets import FAKE_SECRETS


def drain(project, monkeypatch, **jobs):
    monkeypatch.setattr(worker, "JOBS", jobs)
    repo = Repo(project.root)
    project.write(queue.state_folder(repo) / "queue" / "post-merge", "")
    worker.drain(project.root)
    return failures.last_failure(repo)


def raising(error):
    def job(workspace, events):
        raise error

    return job


def test_a_failure_is_logged_until_the_job_succeeds(project, monkeypatch):
    seen = []
    refuse = raising(LociError("no luck", "try again"))
    failure = drain(project, monkeypatch, a=refuse, b=lambda _, events: seen.append(events))
    assert (failure.job, failure.message, failure.hint) == ("a", "no luck", "try again")
    assert seen == [{"post-merge"}]
    assert drain(project, monkeypatch, a=lambda *_: None) is None


def test_the_log_is_capped_and_holds_no_secret(project, monkeypatch):
    repo, secret = Repo(project.root), FAKE_SECRETS[0].secret
    error = ValueError(f"{'long ' * 2000} \ud800 {secret}")
    assert "ValueError" in drain(project, monkeypatch, a=raising(error)).message
    for _ in range(50):
        failures.record_failure(repo, "a", error)
    log = failures.log_path(repo).read_text()
    assert len(log) < 200_000 and secret not in log


def test_the_worker_forgets_the_git_command_that_woke_it(project, monkeypatch):
    show = "import os; from gitmem.admin import worker; worker.forget_hook(); print(*os.environ)"
    names = project.run("env", "GIT_DIR=.git", "GIT_INDEX_FILE=x", sys.executable, "-c", show)
    assert not {"GIT_DIR", "GIT_INDEX_FILE", "GIT_AUTHOR_DATE"} & set(names.split())
    assert "LOCI_DISABLE" in names.split()


def test_the_entry_point_exits_0_outside_a_repository(tmp_path):
    command = [sys.executable, "-m", "gitmem", "hook", "run"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "error: not inside a git repository\n")


def test_install_and_uninstall_commands(project):
    assert "in effect: post-commit" in project.loci("hook", "install").stdout
    assert '"installed":[]' in project.loci("hook", "uninstall", "--json").stdout
    assert not (project.root / ".git/hooks/post-commit").exists()
