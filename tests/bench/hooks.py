"""The time that our hooks add to a commit, and the workers that a long rebase starts.

Run `python -m tests.bench.hooks`. It works in a scratch repository, with a scratch HOME.
"""

import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gitmem.config import Settings
from gitmem.git.repo import Repo
from gitmem.hooks import queue
from gitmem.hooks.git import GitHooks
from gitmem.hooks.queue import Queue
from tests.support.project import Project

ROUNDS = 40
REBASED = 100
COMMIT = ("git", "commit", "-q", "--allow-empty", "-m", "Change")


def milliseconds(command, directory):
    start = time.perf_counter()
    subprocess.run(command, cwd=directory, check=True, capture_output=True)
    return 1000 * (time.perf_counter() - start)


def commit_cost(plain, hooked, repo):
    """The three are measured in turn, so that other load falls on all alike."""
    rounds = []
    for _ in range(ROUNDS):
        python = milliseconds([sys.executable, "-c", ""], plain.root)
        rounds.append((python, milliseconds(COMMIT, plain.root), milliseconds(COMMIT, hooked.root)))
        # Each commit then starts a worker, which is the hook's dearest path.
        assert Queue(repo).wait(600)
    python, without, with_hooks = map(statistics.median, zip(*rounds, strict=True))
    added = with_hooks - without
    print(f"median of {ROUNDS}: bare Python {python:.1f} ms, commit {without:.1f} ms")
    print(f"the hook adds {added:.1f} ms, or {added / python:.2f} starts of Python")


def rebase_workers(project, repo):
    state = queue.state_folder(repo)
    starts, counter = state / "starts", state / "counting-python"
    python, log = shlex.quote(sys.executable), shlex.quote(str(starts))
    counter.write_text(f'#!/bin/sh\necho >>{log}\nexec {python} "$@"\n')
    counter.chmod(0o755)
    for number in range(REBASED):
        project.commit(files={"count.txt": f"{number}\n"})
    assert Queue(repo).wait(600)
    (state / "python").write_text(f"{counter}\n")
    project.git("rebase", "--force-rebase", f"HEAD~{REBASED}")
    assert Queue(repo).wait(600)
    print(f"workers started by a rebase of {REBASED} commits: {len(starts.read_text())}")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(PATH=path, HOME=scratch, GIT_CONFIG_NOSYSTEM="1")
        (home / ".gitconfig").write_text(
            "[user]\nname = Test User\nemail = test@example.invalid\n[loci]\nmodel = none\n"
        )
        plain, hooked = Project.create(home / "plain"), Project.create(home / "hooked")
        repo = Repo(hooked.root)
        GitHooks(repo, Settings(repo)).install()
        commit_cost(plain, hooked, repo)
        rebase_workers(hooked, repo)


if __name__ == "__main__":
    main()
