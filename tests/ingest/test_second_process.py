"""A large import uses a second process, and comes to the same result as with one."""

import os
import shutil
import signal
import sys
from concurrent.futures import wait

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
    project.agent(f"{WHY_PARSE} Never log request bodies.", files={"parse.py": PARSE})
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
    monkeypatch.setattr(write_memories, "_MIN_EXCHANGES_TO_SHARE", 1)
    offer = second_process.SharedJob.offer

    def offer_and_wait(self, item):
        """Let the second process win every race."""
        offered = offer(self, item)
        wait([offered] if offered else [])
        return offered

    monkeypatch.setattr(second_process.SharedJob, "offer", offer_and_wait)
    return notes


def imported(project):
    """Import, and return the notes' tree and the journal's lines."""
    with Workspace(project.root) as workspace:
        assert ingest(workspace, embed=False).memories == 2
        lines = set(workspace.journal.db.execute("SELECT key, line FROM records"))
    return project.git("rev-parse", "refs/notes/loci^{tree}"), lines


@pytest.mark.parametrize("settled_after", [1e9, -1e9], ids=["when linked", "too early"])
@pytest.mark.parametrize("batch", [1, 1000], ids=["published meanwhile", "published at the end"])
def test_two_processes_write_the_same_notes(
    project, one_process_notes, monkeypatch, settled_after, batch
):
    monkeypatch.setattr(write_memories, "_MIN_RECORDS_IN_BATCH", batch)
    monkeypatch.setattr(write_memories, "_SETTLED_AFTER", settled_after)
    # Only the other process can read and distil.
    monkeypatch.setattr(transcripts.Transcript, "chunks", None)
    monkeypatch.setattr(write_memories, "_records_of", None)
    assert imported(project) == one_process_notes


@pytest.mark.parametrize("python", ["/no/such/python", shutil.which("false")])
def test_the_import_is_whole_without_the_second_process(
    project, one_process_notes, monkeypatch, python
):
    monkeypatch.setattr(sys, "executable", python)
    assert imported(project) == one_process_notes


def fail_at_two(workspace, item):
    parent, number, how = item
    if number == 2 and os.getpid() != parent:
        if how == "stops":
            os.kill(os.getpid(), signal.SIGSTOP)
        os._exit(1) if how == "dies" else os.write(1, b"\xff")
    return number, os.getpid() == parent


@pytest.mark.parametrize("how", ["dies", "prints", "stops"])
def test_a_job_goes_on_here_from_where_the_second_process_failed(
    project, monkeypatch, request, how
):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath))
    items = [(os.getpid(), number, how) for number in range(4)]
    with (
        Workspace(project.root) as workspace,
        second_process.SharedJob(workspace, fail_at_two, is_large=True) as job,
    ):
        offered = [job.offer(item) for item in items]
        wait(offered[:2] if how == "stops" else offered)
        monkeypatch.setattr(second_process, "_PATIENCE_SECONDS", 0.2)
        results = list(map(job.result, items, offered))
    assert results == [(0, False), (1, False), (2, True), (3, True)]
