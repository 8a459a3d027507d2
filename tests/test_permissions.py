"""State that this user cannot write, as `sudo` leaves it."""

import json
import os
import shutil
import subprocess
import sys

import pytest

NOTE = "The access token is cached because the provider throttles logins."


@pytest.fixture
def loci(project):
    """Run a command as someone whom file modes bind. In a user namespace they bind root too."""
    prefix = ["unshare", "--user"] if os.getuid() == 0 else []
    if prefix and (not shutil.which("unshare") or subprocess.run([*prefix, "true"]).returncode):
        pytest.skip("root can write anything here")
    project.commit("Start", {"a.py": "a = 1\n"})
    project.loci("init")
    project.loci("remember", NOTE)

    def run(*words):
        command = [*prefix, sys.executable, "-m", "gitmem", *words]
        return subprocess.run(command, cwd=project.root, capture_output=True, text=True)

    return run


@pytest.mark.parametrize(
    ("name", "mode", "can_store"),
    [(".", 0o555, False), (".", 0, False), ("journal.db", 0, False), ("cache", 0o555, True)],
)
def test_queries_answer_and_doctor_says_how_to_mend(project, loci, name, mode, can_store):
    path = project.root / ".git/loci" / name
    path.chmod(mode)

    found = loci("search", "access token")
    assert NOTE in found.stdout and "doctor" in found.stderr
    stored = loci("remember", "Logins are slow on Mondays.")
    assert (stored.returncode == 0) == can_store and (can_store or "chown" in stored.stderr)

    checks = json.loads(loci("doctor", "--json").stdout)["checks"]
    [problem] = [check for check in checks if check["status"] == "problem"]
    assert "sudo chown -R" in problem["hint"]
    project.sh(problem["hint"].split("`")[1].replace("sudo ", ""))
    assert loci("doctor").returncode == 0
