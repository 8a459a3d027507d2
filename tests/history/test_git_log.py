"""Our history of lines outside any symbol, beside that of `git log -L`.

They list the same commits, but for the differences that have a test each here.
"""

import itertools
import random

import pytest

from tests.history.conftest import Asker


def ours(project, path, first, last):
    steps = Asker(project).lines(path, first, last).split()
    return dict(step.split(":") for step in steps)


def gits(project, path, first, last):
    # Some versions of git print the patch in spite of --no-patch.
    log = project.git("log", "--no-patch", "--format=subject %s", f"-L{first},{last}:{path}")
    return [line.split()[1] for line in log.splitlines() if line.startswith("subject ")]


class Editor:
    """Makes commits that insert, replace and delete lines. No two lines are alike."""

    def __init__(self, project, seed):
        self.project, self.random, self.numbers = project, random.Random(seed), itertools.count()
        self.path = "settings.ini"
        self.commit(self.new_lines(24))

    def new_lines(self, count):
        return [f"key{next(self.numbers)} = on\n" for _ in range(count)]

    def lines(self):
        return self.project.read(self.path).splitlines(keepends=True)

    def commit(self, lines):
        self.project.commit(f"c{next(self.numbers)}", {self.path: "".join(lines)})

    def edit(self, within=None):
        lines = self.lines()
        start = self.random.choice(within or range(len(lines)))
        removed, added = self.random.choice([(0, 1), (0, 2), (1, 1), (1, 2), (2, 1), (1, 0)])
        lines[start : start + removed] = self.new_lines(added)
        self.commit(lines)

    def merge(self):
        """Edit the top on a branch and the bottom on main, and merge the two."""
        self.project.git("switch", "-qC", "topic")
        self.edit(range(4))
        self.project.git("switch", "-q", "main")
        self.edit(range(len(self.lines()) - 4, len(self.lines())))
        self.project.git("merge", "-q", "-m", f"m{next(self.numbers)}", "topic")


@pytest.mark.parametrize("seed", [1, 2])
def test_edits_and_merges_give_the_commits_of_git_log(project, seed):
    editor = Editor(project, seed)
    for _ in range(3):
        for _ in range(4):
            editor.edit()
        editor.merge()
    count = len(editor.lines())
    ranges = [(first, min(first + more, count)) for first in range(1, count, 2) for more in (0, 3)]
    expected = {span: set(gits(project, editor.path, *span)) for span in ranges}
    assert {span: set(ours(project, editor.path, *span)) for span in ranges} == expected
    assert max(map(len, expected.values())) > 3


def test_only_we_list_the_rename_of_the_file(project):
    project.commit("write", {"a.py": "import os\nimport re\n"})
    project.git("mv", "a.py", "b.py")
    project.commit("rename")
    assert gits(project, "b.py", 1, 1) == ["write"]
    assert ours(project, "b.py", 1, 1) == {"rename": "moved", "write": "added"}


def test_new_line_ends_make_only_git_list_the_commits_of_other_lines(project):
    project.commit("write", {"a.ini": b"one\r\ntwo\r\n"})
    project.commit("other", {"a.ini": b"one\r\n2\r\n"})
    project.commit("convert", {"a.ini": b"one\n2\n"})
    assert gits(project, "a.ini", 1, 1) == ["convert", "other", "write"]
    assert list(ours(project, "a.ini", 1, 1)) == ["convert", "write"]


def test_only_git_takes_a_new_line_for_an_edit_of_its_respaced_neighbour(project):
    project.commit("write", {"a.ini": "a=1\n"})
    project.commit("add", {"a.ini": "a = 1\nb = 2\n"})
    assert gits(project, "a.ini", 2, 2) == ["add", "write"]
    assert ours(project, "a.ini", 2, 2) == {"add": "added"}
