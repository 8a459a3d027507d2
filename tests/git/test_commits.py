from contextlib import closing
from itertools import product

import pytest

from gitmem.git.commits import Commits
from gitmem.git.repo import Repo


@pytest.mark.parametrize("step", [1, 2], ids=["all read", "some read"])
def test_ancestry_is_as_git_has_it(project, step):
    project.commit("Start", {"a.txt": "a\n"})
    project.git("branch", "side")
    project.commit("Main", {"b.txt": "b\n"})
    project.git("switch", "-q", "side")
    project.commit("Side", {"c.txt": "c\n"})
    project.git("merge", "--no-edit", "-")
    project.commit("After", {"d.txt": "d\n"})
    ids = project.git("rev-list", "HEAD").split()
    ancestors = {id: project.git("rev-list", id).split() for id in ids}
    with closing(Repo(project.root)) as repo:
        for earlier, later in product(ids, ids):
            commits = Commits(repo)
            assert all(map(commits.get, ids[::step]))
            assert commits.is_ancestor(earlier, later) == (earlier in ancestors[later])
