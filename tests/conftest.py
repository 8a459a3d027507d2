import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from gitmem.harnesses.base import harness_names
from tests.support.project import Project, reset_clock

pytest_plugins = ["tests.support.model", "tests.support.team"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

AGENT_VARIABLES = ("CLAUDECODE", *(f"{name.upper()}_" for name in harness_names()))
OTHER_VARIABLES = ("WSL_", "ANTHROPIC", "OPENAI", "LOCI_", "XDG_", "NO_COLOR", "EDITOR", "VISUAL")

GLOBAL_CONFIG = """\
[user]
name = Test User
email = test@example.invalid
[init]
defaultBranch = main
[gc]
auto = 0
[loci]
model = none
"""


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """A scratch HOME, so that no test sees this machine's git settings or agents."""
    home = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        is_git_setting = name.startswith("GIT_") and not name.startswith("GIT_SSL")
        if is_git_setting or name.startswith(AGENT_VARIABLES + OTHER_VARIABLES):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    (home / ".gitconfig").write_text(GLOBAL_CONFIG)
    return home


@pytest.fixture(autouse=True)
def fresh_clock():
    reset_clock()


@pytest.fixture
def project(tmp_path):
    """An empty repository."""
    return Project.create(tmp_path / "project")
