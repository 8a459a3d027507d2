"""The shell script skips Python for quiet calls, and for no call that Python would answer."""

import itertools
import json
import os
import subprocess
from pathlib import Path

import pytest

from gitmem.hooks import agent_settings
from tests.support.project import Project
from tests.support.team import files_with

CODE = "def timeout():\n    margin = seconds_of_grace * 2\n    return cold_start_seconds + margin\n"
_sessions = itertools.count()


@pytest.fixture
def project(project, home):
    project.commit("Start", {"docs/plain.md": "Nothing.\n", "docs/old one.md": "Nor here.\n"})
    files = {"src/net.py": CODE, "src/Café au lait.txt": "the milk goes in before the coffee\n"}
    project.agent("Raise the timeout because the gateway is slow to wake.", "Done.", files)
    project.commit()
    project.loci("init", "--no-hooks", "--agent", "claude")
    project.loci("remember", "It is a custom.", "--at", "src/Café au lait.txt")
    project.loci("remember", "The gateway sleeps.", "--at", "src/net.py:timeout")
    gotcha = "`make deploy` and migrate.sh fail with EADDRINUSE while staging runs."
    project.loci("remember", gotcha, "--type", "gotcha")
    project.commit("Wait", {"src/wait.cfg": "60\n"})
    project.loci("remember", "It is in seconds.", "--at", "src/wait.cfg")
    python = (home / agent_settings.SCRIPT).with_name("python")
    counter = home / "counter"
    counter.write_text(f'#!/bin/sh\ntouch ~/started\nexec {python.read_text().strip()} "$@"\n')
    counter.chmod(0o755)
    python.write_text(f"{counter}\n")
    hook(project, command("ls"))
    return project


def command(text, **arguments):
    return {"tool_input": {"command": text, "description": "Look at net.py", **arguments}}


def read(path):
    return {"tool_input": {"file_path": str(path), "limit": 50}}


def hook(project, call, **layout):
    """Return whether Python was started, and what was said."""
    started = Path.home() / "started"
    started.unlink(missing_ok=True)
    done = subprocess.run(
        ["sh", "-c", agent_settings.command("claude", "used")],
        cwd=project.root,
        input=json.dumps({"session_id": str(next(_sessions))} | call, **layout).encode(),
        capture_output=True,
        timeout=60,
    )
    return started.exists(), done.stdout.decode()


def test_quiet_calls_start_no_python(project):
    project.write("docs/net.py", "A namesake.\n")
    os.mkfifo(project.root / "pipe")
    for call in (
        read(project.root / "docs/plain.md"),
        read("docs/old one.md"),
        read("gone.txt"),
        read("docs/net.py"),
        command("git status && git diff src/net.py"),
        command('cd docs && sed -n 1,9p plain.md | grep "a {b"'),
        command("cat pipe; ls docs"),
        command("pytest -q", workdir="docs")
        | {"tool_response": {"stdout": "make net.py\n1 failed"}},
    ):
        for layout in ({}, {"indent": 2}, {"separators": ",:"}):
            assert hook(project, call, **layout) == (False, ""), call


def test_no_message_is_lost(project):
    project.write("moved/the client.py", CODE)
    project.write("moved/client.py", CODE)
    (project.root / "link").symlink_to("src/Café au lait.txt")
    inner = Project.create(project.root / "inner")
    inner.commit("Start", {"deep/a.txt": "a\n"})
    inner.loci("init", "--no-hooks")
    inner.loci("remember", "`tox` needs the network.", "--type", "gotcha", "--at", "deep/a.txt")
    for call in (
        *map(
            read, (project.root / "src/net.py", "moved/the client.py", "link", "inner/deep/a.txt")
        ),
        read("src/Café au lait.txt"),
        command("cd src; cat ../docs/plain.md ./wait.cfg"),
        {"toolInput": {"files": [{"path": "src/net.py"}]}},
        {"tool_input": {"commands": ["ls", "MAKEFLAGS=-j2 make deploy"]}},
        command("ls\n./scripts/migrate.sh up"),
        command("cd moved; cat client.py"),
        command('cd "moved"; cat client.py'),
        command("head -5 client.py", workdir="moved"),
        command("cat 'moved/the client.py'"),
        command("cat moved/the\\ client.py"),
        command("cd inner/deep && tox"),
        command("./serve") | {"error": "Exit code 1\nlisten\tEADDRINUSE"},
        command("./serve") | {"tool_response": {"lines": ['a "b" \\', "EADDRINUSE: refused"]}},
    ):
        assert hook(project, call)[1], call
    assert hook(project, read("src/Café au lait.txt"), ensure_ascii=False)[1]


def test_a_file_is_listed_once_a_read_would_bring_something(project):
    files = {
        "src/tax.py": "def net_price(gross):\n    return gross / (1 + SALES_TAX_RATE)\n\n\nX = 1\n",
        "src/fee.py": "FEE_IN_CENTS = base_fee + surcharge\n",
    }
    for path, code in files.items():
        project.agent(f"Add {path}", "Done.", {path: code})
    project.commit("Add")
    project.loci("index")
    hook(project, command("ls"))
    some_lines = {"tool_input": {"file_path": "src/tax.py", "limit": 2}}
    assert hook(project, some_lines) == hook(project, read("src/fee.py")) == (False, "")

    id = project.json("context", "src/fee.py")["memories"][0]["id"]
    project.loci("edit", id, "The bank sets the surcharge.")
    project.agent("Faster?", "Dropped: memoising net_price, because the rate changes daily")
    project.loci("index")
    hook(project, command("ls"))
    assert "The bank" in hook(project, read("src/fee.py"))[1]
    assert "memoising" in hook(project, some_lines)[1]


def test_a_list_that_is_out_of_date_is_not_trusted(project, tmp_path):
    assert hook(project, command("tox")) == (False, "")
    project.loci("remember", "`tox` needs the network.", "--type", "gotcha", "--private")
    assert "network" in hook(project, command("tox"))[1]

    assert hook(project, command("nox")) == (False, "")
    other = project.clone(tmp_path / "other")
    other.loci("remember", "`nox` needs a compiler.", "--type", "gotcha")
    other.git("push", "-q", "origin", "refs/notes/loci")
    assert "compiler" in hook(project, command("nox"))[1]


def test_a_forgotten_memory_leaves_no_word_in_the_list(project):
    id = project.json("remember", "Feed the wombat.", "--type", "gotcha", "--private")["memory"][
        "id"
    ]
    hook(project, command("ls"))
    assert "triggers" in files_with(project, "wombat")
    project.loci("forget", id)
    assert not files_with(project, "wombat")
