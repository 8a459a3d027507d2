import os
import time

import pytest

from gitmem.git.repo import Repo
from gitmem.hooks import failures, queue
from gitmem.hooks.git import GitHooks
from gitmem.hooks.queue import Queue


@pytest.fixture
def repo(project):
    return Repo(project.root)


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_burst_starts_one_worker_and_git_does_not_wait_for_it(hooks, project):
    # The worker cannot end before the test lets it, which is after git has returned.
    project.run("mkfifo", ".git/gate")
    hooks.install(worker="echo $$ >>.git/starts; read -r _ <.git/gate")
    for _ in range(5):
        project.commit()
    project.sh("echo >.git/gate")
    assert project.read(".git/starts") == (hooks.state / "worker.pid").read_text()


def test_a_rebase_starts_one_worker_at_its_end(hooks, project):
    project.git("branch", "base")
    for number in range(5):
        project.commit(files={"a.txt": f"{number}\n"})
    hooks.install()
    project.git("rebase", "-f", "--exec", "test ! -e .git/loci/hooks/worker.pid", "base")
    assert (hooks.state / "worker.pid").exists()
    assert hooks.take() == ["post-checkout", "post-commit", "post-rewrite"]


def test_an_old_claim_by_a_reused_process_id_is_overruled(hooks, project):
    hooks.install(worker="echo >.git/started")
    (hooks.state / "worker.pid").write_text(f"{os.getpid()}\n")
    os.utime(hooks.state / "worker.pid", (0, 0))
    project.commit()
    eventually((project.root / ".git/started").exists)


def test_an_event_during_a_run_gets_a_run_of_its_own(hooks, project, repo):
    hooks.install(worker="echo >.git/started")
    (hooks.state / "queue/turn-end").touch()
    seen = []
    for events in Queue(repo).batches():
        assert Queue(repo).has_worker() and Queue(repo).is_pending()
        assert not Queue(repo).wait(seconds=0)
        if not seen:
            project.commit()
            project.commit()
        seen.append(events)
    assert seen == [{"turn-end"}, {"post-commit"}]
    assert not Queue(repo).is_pending() and not (project.root / ".git/started").exists()


def test_an_event_as_the_worker_leaves_is_not_lost(hooks, project, repo, monkeypatch):
    hooks.install()
    (hooks.state / "queue/turn-end").touch()
    look, late = Queue.events, [project.commit]

    def look_then_commit(queue):
        events = look(queue)
        if not events and late:
            late.pop()()
        return events

    monkeypatch.setattr(Queue, "events", look_then_commit)
    assert list(Queue(repo).batches()) == [{"turn-end"}, {"post-commit"}]


def test_a_worker_that_cannot_start_is_reported(hooks, project, repo, monkeypatch):
    hooks.install(worker="echo 'No module named gitmem' >&2")
    monkeypatch.setattr(queue, "_MAX_START_SECONDS", 0)
    project.commit()
    eventually(lambda: "No module" in failures.last_failure(repo).message)
    hooks.install()
    assert failures.last_failure(repo) is None and not Queue(repo).is_pending()


def test_a_commit_is_noted_by_the_real_worker(hooks, project, repo, monkeypatch):
    hooks.call(GitHooks.install)
    project.write("gitmem/__init__.py", "raise SystemExit('the wrong package')")
    monkeypatch.setenv("PYTHONPATH", ".")
    code = "def retry_delay(attempt):\n    return min(60, 2 ** attempt)\n"
    project.agent("Cap the retry delay, because clients time out", "Capped.", {"retry.py": code})
    project.git("add", "retry.py")
    project.git("commit", "-m", "Cap the delay", "retry.py")
    assert Queue(repo).wait(seconds=60)
    assert failures.last_failure(repo) is None
    assert "clients time out" in project.git("notes", "--ref=loci", "show")


def test_python_can_queue_without_installed_hooks(hooks, repo):
    Queue(repo).add("turn-end")
    assert Queue(repo).is_pending()
    assert Queue(repo).wait(seconds=60)
    assert failures.last_failure(repo) is None
