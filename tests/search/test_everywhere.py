"""`--all-repos`, and global memories."""

import shutil

import pytest

from gitmem import operation, registry
from gitmem.git.repo import Repo
from gitmem.hooks.queue import Queue
from tests.support.project import Project


def initialised(folder, prompt, file):
    project = Project.create(folder)
    project.commit("Start")
    project.agent(prompt, "Done.", {file: f"def run():\n    return {file!r} * 3\n"})
    project.commit("Work")
    project.loci("init", "--no-hooks")
    return project


@pytest.fixture
def shop(tmp_path):
    return initialised(
        tmp_path / "shop", "Round invoices up, because banks reject cents.", "pay.py"
    )


@pytest.fixture
def blog(tmp_path):
    return initialised(tmp_path / "blog", "Cache the feed, because crawlers poll it.", "feed.py")


@pytest.fixture
def nowhere(tmp_path):
    (tmp_path / "nowhere").mkdir()
    return Project(tmp_path / "nowhere")


def places(project, *args):
    return [m["repository"] for m in project.json("search", "--all-repos", *args)["memories"]]


def files_of(project):
    return {path: path.read_bytes() for path in project.root.rglob("*") if path.is_file()}


def test_results_say_which_repository(shop, blog, nowhere):
    for asking in (shop, nowhere):
        assert places(asking, "crawlers poll") == [str(blog.root)]
        assert places(asking, "") == [str(blog.root), str(shop.root)]
    assert places(shop, "--file", "pay.py", "") == [str(shop.root)]
    assert str(blog.root) in shop.loci("search", "--all-repos", "crawlers").stdout
    assert shop.json("search", "--all-repos", "zebra")["abstained"]
    assert not shop.json("search", "crawlers")["memories"]


def test_sessions_are_recalled_with_the_way_back(shop, blog):
    (found,) = shop.json("recall", "--all-repos", "crawlers poll")["sessions"]
    assert found["repository"] == str(blog.root)
    assert found["resume"].startswith(f"cd {blog.root} && ")
    (again,) = shop.json("recall", "--all-repos", "--session", found["id"][:8])["sessions"]
    assert again["handoff"]["goal"] and again | {"handoff": None} == found | {"confidence": 0}
    newest = shop.json("recall", "--all-repos")["sessions"]
    assert [session["repository"] for session in newest] == [str(blog.root), str(shop.root)]
    assert "no session" in shop.loci("recall", "--all-repos", "--session", "zz", status=1).stderr


@pytest.mark.parametrize("has_cache", [True, False])
def test_the_others_are_neither_written_nor_caught_up(with_model, shop, blog, has_cache):
    blog.agent("Escape titles, because readers broke.", "Done.", {"title.py": "ESCAPE = True\n"})
    blog.commit("Escape")
    if not has_cache:
        shutil.rmtree(blog.root / ".git/loci/cache")
    before = files_of(blog)
    result = shop.json("search", "--all-repos", "crawlers poll")
    assert result["memories"][0]["repository"] == str(blog.root)
    assert ("keywords only" in str(result.get("notices"))) != has_cache
    assert len(shop.json("recall", "--all-repos")["sessions"]) == 2
    assert files_of(blog) == before


def test_a_moved_repository_is_skipped_until_its_next_command(shop, blog, tmp_path):
    moved = Project(blog.root.rename(tmp_path / "moved"))
    result = shop.json("search", "--all-repos", "crawlers")
    assert not result["memories"]
    assert f"skipped {blog.root}: it was moved or deleted" in str(result["notices"])
    moved.loci("search", "feed")
    assert places(shop, "crawlers") == [str(moved.root)]


def test_a_damaged_repository_does_not_stop_the_rest(shop, blog, nowhere):
    (blog.root / ".git/loci/journal.db").write_bytes(b"no database" * 100)
    result = nowhere.json("search", "--all-repos", "invoices")
    assert result["memories"]
    assert f"in {blog.root}: only the notes were read" in str(result["notices"])


def test_a_clone_joins_at_its_next_command_and_leaves_at_uninstall(shop, blog):
    shutil.rmtree(registry.data_folder() / "repositories")  # The release kept no list.
    assert not places(shop, "crawlers")
    blog.loci("context", "feed.py:2")
    assert places(shop, "crawlers")
    blog.loci("uninstall")
    blog.loci("status")
    assert registry.git_dirs() == [shop.root / ".git"]


def test_a_clone_joins_when_a_hook_runs(shop):
    shop.loci("hook", "install")
    shutil.rmtree(registry.data_folder() / "repositories")
    shop.commit("More")
    Queue(Repo(shop.root)).wait(120)
    assert registry.git_dirs() == [shop.root / ".git"]


def test_two_clones_give_a_memory_once_and_git_dir_misleads_none(shop, blog, tmp_path, monkeypatch):
    blog.clone(tmp_path / "copy").loci("init", "--no-hooks", "--no-import")
    monkeypatch.setenv("GIT_DIR", str(shop.root / ".git"))
    assert len(places(shop, "crawlers")) == 1
    shop.loci("remember", "--global", "Answer briefly.")
    assert not shop.json("search", "briefly")["memories"]


def test_a_global_memory_is_given_everywhere_and_never_shared(shop, project, nowhere):
    assert "global" in nowhere.loci("remember", "--global", "I prefer tabs.").stdout
    project.commit("Start")
    for repository in (shop, project):
        assert "I prefer tabs." in repository.loci("prime").stdout
        packed = repository.json("pack", "upgrade the compiler")
        assert "I prefer tabs." in packed["text"]
        assert packed["abstained"]
    assert places(shop, "tabs") == ["global"]
    assert "tabs" not in shop.git("log", "-p", "refs/notes/loci")
    assert "tabs" not in shop.loci("export", "--private").stdout
    assert not Project(registry.data_folder() / "global").git("for-each-ref", "refs/notes")
    assert "--at" in shop.loci("remember", "--global", "x", "--at", "pay.py", status=2).stderr


@pytest.mark.parametrize("place", ["shop", "nowhere"])
def test_a_global_memory_is_shown_edited_and_forgotten(place, request):
    here = request.getfixturevalue(place)
    id = here.json("remember", "--global", "I prefer tabs.")["memory"]["id"][:8]
    assert here.json("show", id)["memory"]["commits"] == []
    here.loci("edit", id, "I prefer spaces.")
    (found,) = here.json("search", "--global", "spaces")["memories"]
    assert (found["exchange_core"], found["repository"]) == ("I prefer spaces.", "global")
    for command in (["confirm", id], ["link", id, "0123abcd"], ["unlink", "0123abcd", id]):
        assert f"{id} is a global memory" in here.loci(*command, status=1).stderr
    here.loci("prune", id, "--apply")
    assert not here.json("search", "--global", "")["memories"]
    here.loci("restore", id)
    assert here.json("search", "--global", "")["memories"]
    here.loci("forget", id)
    assert not here.json("search", "--global", "")["memories"]
    assert not any(
        b"I prefer" in data for data in files_of(Project(registry.data_folder())).values()
    )


def test_an_unreadable_repository_does_not_make_an_id_global(shop, monkeypatch):
    id = shop.json("remember", "--global", "I prefer tabs.")["memory"]["id"]

    def register(workspace):
        if workspace.repo.root == shop.root.resolve():
            raise OSError("input/output error")

    monkeypatch.setattr(operation, "register", register)
    assert "input/output error" in shop.loci("forget", id, status=1).stderr
    monkeypatch.setattr(operation, "register", lambda workspace: None)
    assert places(shop, "tabs") == ["global"]


def test_many_global_memories_leave_room_for_the_repository(shop):
    for number in range(14):
        shop.loci("remember", "--global", f"Wish {number}: " + f"say word{number} often, " * 14)
    shop.loci("remember", "--pin", "Deploy on Mondays.")
    briefing = shop.json("prime")["text"]
    assert "Deploy on Mondays." in briefing
    assert len(briefing.encode()) <= 4000
    assert "banks reject" in shop.json("pack", "round invoices")["text"]
