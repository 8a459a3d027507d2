from contextlib import closing

import pytest

from gitmem.git.objects import ObjectReader
from gitmem.git.repo import Repo


@pytest.mark.parametrize("command_mode", ["--batch-command", "--unknown-to-this-git"])
def test_objects_are_read_by_new_git_and_by_old(project, command_mode):
    project.commit("Start", {"a b.txt": "text\n"})
    repo = Repo(project.root)

    def start(mode):
        return repo.spawn("cat-file", mode.replace("--batch-command", command_mode))

    with closing(ObjectReader(start)) as objects:
        assert objects.read("HEAD:a b.txt") == b"text\n"
        assert objects.read("HEAD:a b.txt", limit=1) is None
        assert objects.info("HEAD:absent") is None and objects.info("") is None
        assert objects.info("HEAD:a b.txt").size == 5
