"""Work that a later commit undid, with or without a conversation."""

import pytest

from gitmem.warnings.removed import Removals
from gitmem.workspace import Workspace

SPOOL = """\
def push(pack):
    spool = tempfile.NamedTemporaryFile()
    spool.write(pack.encode_all_objects())
    return post_request(body=spool)
"""
STREAM = "def push(pack):\n    return post_request(body=stream_of(pack))\n"


@pytest.fixture
def project(project):
    project.commit("Start", {"README": "A tool.\n"})
    request = "Spool the pack to a temp file, because the proxy drops a stalled upload."
    project.agent(request, files={"push.py": SPOOL})
    project.commit("Spool the pack")
    return project


def removal(project):
    project.loci("index")
    with Workspace(project.root) as workspace:
        (memory,) = workspace.cache.newest()
        return Removals(workspace, project.git("rev-parse", "HEAD")).of(memory)


def test_a_revert_gives_its_own_reason_until_it_is_reverted(project):
    assert removal(project) is None
    project.git("revert", "--no-edit", "HEAD")
    message = project.git("log", "-1", "--format=%B")
    project.git("commit", "--amend", "-m", message, "-m", "Small disks filled up.")
    commit, dropped = removal(project)
    assert commit == project.git("rev-parse", "HEAD")
    assert (dropped.text, dropped.source) == (
        "Spool the pack: reverted. Small disks filled up.",
        "commit",
    )
    project.git("revert", "--no-edit", "HEAD")
    assert removal(project) is None


def test_a_commit_that_replaces_the_code_gives_the_cause(project):
    message = "Stream the pack\n\nReplaces the temp-file spool with a pipe, since disks filled up."
    commit = project.commit(message, {"push.py": STREAM})
    found = removal(project)
    assert (found.commit, found.dropped.approach[0]) == (commit, "the temp-file spool")
    assert found.dropped.text == (
        "The temp-file spool: Replaces the temp-file spool with a pipe, since disks filled up."
    )
    project.git("switch", "-qc", "before", "HEAD~")
    assert removal(project) is None


def test_words_alone_remove_nothing(project):
    project.commit("Remove the temp-file spool from the README", {"README": "The tool.\n"})
    assert removal(project) is None
