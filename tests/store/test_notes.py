import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from gitmem.git.notes import NotesTree
from gitmem.store.notes import NOTES_REF
from tests.support.team import add_lines, notes, tip


@pytest.fixture
def head(project):
    return project.commit("First", {"a.txt": "a\n"})


def stock(project, *args):
    return project.git("notes", "--ref", "loci", *args)


def test_stock_git_reads_sorted_lines(project, head):
    add_lines(project, {head: [b"b", b"a"]})
    before = tip(project)
    add_lines(project, {head: [b"a"]})
    assert stock(project, "show") == "a\nb" and tip(project) == before
    assert "scratch" not in project.git("for-each-ref")


def test_parallel_writers_lose_nothing(project, head):
    lines = [b"line %d" % number for number in range(16)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda line: add_lines(project, {head: [line]}), lines))
    assert notes(project) == {head: set(lines)}


def test_a_write_by_stock_git_in_the_middle_of_ours_is_kept(project, head, monkeypatch):
    commit, rivals = NotesTree.commit, ["theirs"]

    def commit_late(*args):
        if rivals:
            stock(project, "append", "-m", rivals.pop())
        return commit(*args)

    monkeypatch.setattr(NotesTree, "commit", commit_late)
    add_lines(project, {head: [b"ours"]})
    assert notes(project) == {head: {b"ours", b"theirs"}}


@pytest.mark.parametrize(
    "harm",
    [
        "git notes --ref loci remove",
        "git notes --ref loci prune",
        "git update-ref refs/notes/loci refs/notes/loci^",
        "git update-ref -d refs/notes/loci",
        "git update-ref refs/notes/loci HEAD:a.txt",
        "git tag -am Tag t refs/notes/loci^; git update-ref refs/notes/loci t",
    ],
)
def test_lost_lines_come_back(project, head, harm):
    add_lines(project, {head: [b"a"]})
    add_lines(project, {"e" * 40: [b"of a commit that is not here"]})
    before = notes(project)
    project.sh(harm)
    assert notes(project) != before
    project.loci("index")
    assert notes(project) == before


def test_any_fan_out_is_read_and_one_path_is_written(project, head):
    paths = {head: "flat\r\n", f"{head[:2]}/{head[2:4]}/{head[4:]}": "\ufeffdeep\n\n"}
    script = f"commit {NOTES_REF}\ncommitter T <t> 1 +0000\ndata 0\n"
    for path, text in paths.items():
        script += f"M 100644 inline {path}\ndata {len(text.encode())}\n{text}"
    project.git("fast-import", "--quiet", stdin=script)
    assert notes(project) == {head: {b"flat", b"deep"}}
    add_lines(project, {head: [b"new"]})
    assert project.git("ls-tree", "-r", "--name-only", NOTES_REF) == f"{head[:2]}/{head[2:]}"
    assert stock(project, "show") == "deep\nflat\nnew"


def test_a_lock_left_by_a_killed_process_is_cleared(project, head):
    project.write(f".git/{NOTES_REF}.lock", "")
    os.utime(project.root / f".git/{NOTES_REF}.lock", (0, 0))
    add_lines(project, {head: [b"a"]})
    assert notes(project) == {head: {b"a"}}


def test_a_write_needs_no_identity(project, head, home):
    (home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    add_lines(project, {head: [b"a"]})
    assert notes(project) == {head: {b"a"}}
