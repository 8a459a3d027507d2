"""Choosing a reader at `init`. A script stands in for Claude Code."""

import os
import pty
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from gitmem.errors import LociError
from gitmem.git.repo import Repo
from gitmem.hooks import failures
from tests.support.reading import PROMPT, WHY

CLAUDE = f"""#!{sys.executable}
import json, os, signal, sys, time
sys.path.insert(0, {str(Path(__file__).parents[2])!r})
from tests.support.reading import answer_to
request = sys.stdin.read()
with open(os.path.expanduser("~/asked"), "a") as log:
    print(os.getpid(), file=log)
if "Ctrl-C" in request and os.environ.get("INTERRUPT"):
    os.kill(os.getppid(), signal.SIGINT)
    time.sleep(600)
print(json.dumps({{"result": answer_to(request)}}))
"""


@pytest.fixture
def asked(project, home, monkeypatch):
    """Returns the process ids of the agent's runs. No other agent is on PATH."""
    (home / "bin").mkdir()
    for program in ("git", "sh"):
        (home / "bin" / program).symlink_to(shutil.which(program))
    (home / "bin/claude").write_text(CLAUDE)
    (home / "bin/claude").chmod(0o755)
    (home / "asked").touch()
    monkeypatch.setenv("PATH", str(home / "bin"))
    project.agent(PROMPT, "Raised.", {"net.py": "WAIT_SECONDS = 60\n"})
    project.commit("Raise the timeout")
    return lambda: [int(pid) for pid in (home / "asked").read_text().split()]


def init_on_a_terminal(project, typed):
    ours, theirs = pty.openpty()
    os.write(ours, typed)
    command = [sys.executable, "-m", "gitmem", "init", "--no-hooks"]
    subprocess.run(
        command, cwd=project.root, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE, check=True
    )
    os.write(theirs, b"END")
    shown = b""
    while not shown.endswith(b"END"):
        shown += os.read(ours, 10_000)
    os.close(ours)
    os.close(theirs)
    return shown.decode()


def test_the_offer_tells_its_cost_and_enter_accepts_it(project, asked):
    shown = init_on_a_terminal(project, b"\n")
    assert "claude would read 1 session, for about 1,000 tokens" in shown
    assert project.json("context", "net.py:1")["answer"]["text"] == WHY
    assert "auto; " in project.loci("status").stdout
    assert project.json("status")["reader"]["tokens_today"] > 500


def test_a_no_is_not_asked_again(project, asked):
    assert "would read" in init_on_a_terminal(project, b"n\n")
    assert "would read" not in init_on_a_terminal(project, b"\n")
    assert asked() == [] and project.json("status")["reader"] is None


def test_without_a_terminal_only_the_flag_sends_anything(project, asked):
    project.loci("init", "--no-hooks")
    assert asked() == []
    assert "must be one of" in project.loci("init", "--distiller", "gpt", status=1).stderr
    assert project.json("init", "--no-hooks", "--distiller", "auto")["total_memories"] == 1
    assert len(asked()) == 1


def test_auto_sends_no_session_to_another_agent(project, asked, home):
    (home / "bin/claude").rename(home / "bin/codex")
    done = project.loci("init", "--no-hooks", "--distiller", "auto")
    assert "cannot read them here: 1" in done.stderr and asked() == []


@pytest.mark.parametrize("words", [["init", "--no-hooks", "--distiller", "claude"], ["distill"]])
def test_an_interrupted_reading_ends_its_agent_and_is_resumed(project, asked, words):
    project.agent(f"{PROMPT} Ctrl-C", "It is slow because of its cold start.")
    if words == ["distill"]:
        project.loci("init", "--no-hooks")
        project.git("config", "loci.distiller", "claude")
    stopped = subprocess.run(
        [sys.executable, "-m", "gitmem", *words],
        cwd=project.root,
        env=os.environ | {"INTERRUPT": "1"},
        capture_output=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert stopped.returncode and b"Traceback" not in stopped.stderr
    assert b"`git loci distill` goes on from there" in stopped.stderr
    with pytest.raises(ProcessLookupError):
        os.kill(asked()[-1], 0)
    assert project.json("context", "net.py:1")["answer"]["text"] == WHY
    assert project.json("distill")["sessions"] == 1 and len(asked()) == 3


def test_with_no_reader_init_gives_a_hint_and_a_dry_run_works(project, asked):
    assert "distill --setup" in project.loci("init", "--no-hooks").stdout
    done = project.loci("distill", "--dry-run")
    assert PROMPT in done.stdout and "Nothing was sent; 1 to go." in done.stdout
    assert done.stderr == "" and asked() == []
    project.git("config", "loci.distiller", "heuristic")
    assert "distill --setup" not in project.loci("init", "--no-hooks").stdout


def test_requests_in_the_working_tree_get_a_warning(project, asked, home):
    assert "do not commit" in project.loci("distill", "--requests", "asks").stderr
    assert "do not commit" not in project.loci("distill", "--requests", str(home / "asks")).stderr


def test_status_tells_of_a_failed_background_reading(project):
    failures.record_failure(Repo(project.root), "distill", LociError("no answer"))
    assert "`distill` failed; run `git loci doctor`" in project.loci("status").stderr
    failures.record_success(Repo(project.root), "distill")
    assert "doctor" not in project.loci("status").stderr
