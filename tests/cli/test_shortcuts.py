import os
import subprocess
import sys

import pytest

from tests.cli.test_main import imported
from tests.support.code import RETRY, WHY_RETRY

THROUGH_CLICK = "from gitmem.cli.group import cli; cli(prog_name='git loci')"
PLAIN_CALLS = [
    "context retry.py:3",
    "context retry.py --json",
    "context --json .",
    "search retry the uploads",
    "search --json uploads",
    "index",
    "index --json",
]
FAILING_CALLS = [
    "context absent.py",
    "context retry.py:999 --json",
    "context retry.py retry.py",
    "search",
    "search --json",
    "search -x",
    "--json index",
    "index now",
]


@pytest.fixture
def explained(project):
    for serial in range(12):  # More than any default limit.
        code = f"{RETRY}\nLIMIT_{serial} = 'the limit number {serial}'\n"
        project.agent(f"{WHY_RETRY[:-1]} in 東京, zone {serial}.", files={"retry.py": code})
        project.commit()
    project.loci("init", "--no-hooks")
    return project


def outcome(project, *command, **env):
    done = subprocess.run(
        [sys.executable, *command], cwd=project.root, capture_output=True, env=os.environ | env
    )
    return done.returncode, done.stdout, done.stderr


def test_a_shortcut_answers_as_the_command_does(explained):
    for call in PLAIN_CALLS + FAILING_CALLS:
        short = outcome(explained, "-m", "gitmem", *call.split())
        assert short == outcome(explained, "-c", THROUGH_CLICK, *call.split()), call
        assert (short[0] == 0) == (call in PLAIN_CALLS), call


def test_plain_calls_do_without_click(explained):
    for call in PLAIN_CALLS:
        assert "click" not in imported(explained, *call.split()), call
    assert "click" in imported(explained, "context", "retry.py", "--full")


@pytest.mark.parametrize("encoding", ["ascii", "latin-1"])
def test_a_narrow_encoding_stops_no_answer_and_json_stays_utf8(explained, encoding):
    call = ("-m", "gitmem", "context", "retry.py:3")
    status, text, _ = outcome(explained, *call, PYTHONIOENCODING=encoding)
    assert status == 0
    assert b"wrote this" in text
    as_json = outcome(explained, *call, "--json", PYTHONIOENCODING=encoding)
    assert as_json == outcome(explained, *call, "--json")
    assert not as_json[1].isascii()
