"""A large import uses a second process, and comes to the same result as with one."""

import os
import shutil
import sys

import pytest

from gitmem.ingest import second_process, transcripts, write_memories
from gitmem.ingest.pipeline import ingest
from gitmem.workspace import Workspace
from tests.support.code import BASE, PARSE, RETRY, WHY_PARSE, WHY_RETRY


@pytest.fixture
def project(project):
    project.commit("Start", {"client.py": BASE})
    project.agent(WHY_RETRY, files={"retry.py": RETRY})
    project.commit()
    project.agent(WHY_PARSE, files={"parse.py": PARSE})
    project.commit()
    return project


@pytest.fixture
def one_process_notes(project, monkeypatch):
    """Import once and undo it. From then on, even this project counts as large."""
    notes = imported(project)
    shutil.rmtree(project.root / ".git/loci")
    for ref in ("refs/notes/loci", "refs/loci/kept"):
        project.git("update-ref", "-d", ref)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    monkeypatch.setattr(transcripts, "_MIN_TRANSCRIPTS_AHEAD", 1)
    monkeypatch.setattr(transcripts, "_MIN_BYTES_AHEAD", 1)
    monkeypatch.setattr(write_memories, "_GROUP_SIZE", 1)
    monkeypatch.setattr(write_memories, "_MIN_GROUPS_TO_SHARE", 1)
    return notes


def imported(project):
    with Workspace(project.root) as workspace:
        assert ingest(workspace, embed=False).memories == 2
    return project.git("rev-parse", "refs/notes/loci^{tree}")


def test_two_processes_write_the_same_notes(project, one_process_notes, monkeypatch):
    drafted_here = []
    changes = write_memories._Drafter.changes

    def counted(self, group):
        drafted_here.extend(group)
        return changes(self, group)

    monkeypatch.setattr(write_memories._Drafter, "changes", counted)
    monkeypatch.setattr(transcripts.Transcript, "chunks", None)  # Only the other process can read.
    assert imported(project) == one_process_notes
    assert len(drafted_here) == 1


@pytest.mark.parametrize("python", ["/no/such/python", shutil.which("false")])
def test_the_import_is_whole_without_the_second_process(
    project, one_process_notes, monkeypatch, python
):
    monkeypatch.setattr(sys, "executable", python)
    assert imported(project) == one_process_notes


def die_midway(workspace, items):
    for parent, number in items:
        if number == 2 and os.getpid() != parent:
            os._exit(1)
        yield number, os.getpid() == parent


def test_a_job_goes_on_here_from_where_the_second_process_died(project, monkeypatch, request):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath))
    items = [(os.getpid(), number) for number in range(4)]
    with (
        Workspace(project.root) as workspace,
        second_process.in_second_process(workspace, die_midway, items) as results,
    ):
        assert list(results) == [(0, False), (1, False), (2, True), (3, True)]
