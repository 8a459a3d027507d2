from contextlib import closing

import pytest

from gitmem.config import Settings
from gitmem.git.repo import Repo
from gitmem.hooks import queue
from gitmem.hooks.git import GitHooks


class Hooks:
    """A project's hooks, with a stand-in for Python that only counts its starts."""

    def __init__(self, project):
        self.project = project
        self.state = queue.state_folder(Repo(project.root))

    def call(self, function):
        with closing(Repo(self.project.root)) as repo:
            return function(GitHooks(repo, Settings(repo)))

    def install(self, worker="exit"):
        report = self.call(GitHooks.install)
        stand_in = self.script(self.state / "stand-in", worker)
        (self.state / "python").write_text(f"{stand_in}\n")
        return report

    def uninstall(self):
        return self.call(GitHooks.uninstall)

    def inspect(self):
        return self.call(GitHooks.inspect)

    def script(self, path, body, first_line="#!/bin/sh"):
        self.project.write(path, f"{first_line}\n{body}\n".encode(errors="surrogateescape"))
        (self.project.root / path).chmod(0o755)
        return self.project.root / path

    def take(self):
        """Empty the queue, and return what it held."""
        events = sorted((self.state / "queue").iterdir())
        for event in events:
            event.unlink()
        return [event.name for event in events]


@pytest.fixture
def hooks_of():
    return Hooks


@pytest.fixture
def hooks(project):
    project.commit("First", {"a.txt": "a\n"})
    return Hooks(project)
