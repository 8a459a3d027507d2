"""A bare remote with clones, and ways to see what they really hold."""

import subprocess

import pytest

from gitmem.admin.setup import pull_at_init
from gitmem.cache.cache import EVERY_STATUS
from gitmem.operation import operate
from gitmem.store.notes import NOTES_REF
from gitmem.workspace import Workspace
from tests.support.project import Project


class Team:
    def __init__(self, folder, *options):
        self.folder = folder
        self.remote = Project.create(folder / "remote.git", "--bare", *options)
        self.alice = Project.create(folder / "alice", *options)
        self.alice.git("remote", "add", "origin", str(self.remote.root))
        self.first = self.alice.commit("First", {"a.py": "def a():\n    return 1\n"})
        self.alice.git("push", "-qu", "origin", "main")

    def join(self, name, *options):
        return self.remote.clone(self.folder / name, *options, notes=False)


def notices_of_first_pull(project):
    notices = []
    operate(project.root, pull_at_init, notify=notices.append)
    return notices


def remember(project, text, *options):
    return project.json("remember", text, *options)["memory"]["id"]


def tip(project, ref=NOTES_REF):
    return project.git("rev-parse", "-q", "--verify", ref, check=False)


def notes(project, ref=NOTES_REF):
    with Workspace(project.root) as workspace:
        tree = workspace.notes.tree(ref)
        return {key: note for key in tree.keys() if (note := tree.read(key))}  # noqa: SIM118


def memories(project):
    with Workspace(project.root) as workspace:
        return {memory.id: memory for memory in workspace.cache.newest(EVERY_STATUS)}


def texts(project):
    return {memory.exchange_core for memory in memories(project).values()}


def add_lines(project, lines):
    with Workspace(project.root) as workspace:
        workspace.notes.add_lines({key: frozenset(new) for key, new in lines.items()}, "Test")


def history(project):
    return project.git("log", "-p", "-m", "--text", NOTES_REF)


def objects(project):
    """The content of every object, reachable or not."""
    command = ["git", "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(command, cwd=project.root, capture_output=True, check=True).stdout


def reached(project):
    """The content of every object that a ref of ours leads to."""
    listing = project.git("rev-list", "--objects", "--glob=refs/notes", "--glob=refs/loci")
    ids = "".join(f"{row.split()[0]}\n" for row in listing.splitlines()).encode()
    command = ["git", "cat-file", "--batch"]
    done = subprocess.run(command, cwd=project.root, input=ids, capture_output=True, check=True)
    return done.stdout.decode(errors="replace")


def files_with(project, word):
    """The names of our own files that hold a word."""
    files = (path for path in (project.root / ".git/loci").rglob("*") if path.is_file())
    return [path.name for path in files if word.encode() in path.read_bytes().lower()]


def refuse(remote, script):
    remote.write("hooks/pre-receive", f"#!/bin/sh\n{script}\n")
    (remote.root / "hooks/pre-receive").chmod(0o755)


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path)


@pytest.fixture
def alice(team):
    return team.alice


@pytest.fixture
def bob(team):
    return team.join("bob")
