"""Long text goes through the pager that git would use."""

import os
import pty
import subprocess
from contextlib import suppress

import pytest

LONG, SHORT = "docs sharing", "docs"


@pytest.fixture(autouse=True)
def pager(project, monkeypatch):
    for name in ("PAGER", "LESS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("LINES", "40")
    project.git("config", "core.pager", 'sed "s/^/paged $LESS: /"')


def on_terminal(project, command):
    ours, theirs = pty.openpty()
    child = subprocess.Popen(command, shell=True, cwd=project.root, stdout=theirs, stderr=theirs)
    os.close(theirs)
    output = b""
    with suppress(OSError):  # Linux reports the end of a terminal as an error.
        while piece := os.read(ours, 65536):
            output += piece
    os.close(ours)
    assert child.wait() == 0
    return output.decode()


@pytest.mark.parametrize("git", ["git", "git -p"])
def test_long_text_is_paged_once(project, git):
    assert on_terminal(project, f"{git} loci {LONG}").startswith("paged FRX: # Sharing")


@pytest.mark.parametrize(
    "command",
    [
        f"git loci {SHORT}",
        f"git loci {LONG} --json",
        f"git loci {LONG} | cat",
        f"git --no-pager loci {LONG}",
        f"git -c pager.loci=false loci {LONG}",
        f"GIT_PAGER= git loci {LONG}",
        f"GIT_PAGER=no-such-pager git loci {LONG}",
    ],
)
def test_otherwise_it_is_printed(project, command):
    output = on_terminal(project, command)
    assert "Sharing" in output and "paged FRX" not in output


def test_a_pager_may_leave_early(project):
    assert on_terminal(project, f"GIT_PAGER=true git loci {LONG}") == ""
