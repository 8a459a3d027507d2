"""What `init` and `index` do from one run to the next."""

import pytest

from gitmem.locks import file_lock
from tests.support.code import BASE, PARSE, RETRY, WHY_PARSE, WHY_RETRY, linked, sessions


@pytest.fixture
def project(project):
    project.commit("Start", {"client.py": BASE})
    return project


def test_a_dry_run_counts_and_stores_nothing(project):
    project.agent(WHY_RETRY, files={"retry.py": RETRY})
    project.commit()
    assert project.json("index", "--dry-run")["exchanges"] == 1
    assert project.git("for-each-ref", "refs/notes") == ""
    counts = project.json("index")
    assert [counts[name] for name in ("exchanges", "memories", "links", "commits")] == [1, 1, 1, 1]
    assert project.loci("index").stdout == "Nothing new.\n"


def test_no_import_leaves_the_past_until_it_is_asked_for(project):
    past = project.agent(WHY_RETRY, files={"retry.py": RETRY})
    old = project.commit()
    project.loci("init", "--no-import", "--no-hooks")
    present = project.agent(WHY_PARSE, files={"parse.py": PARSE})
    new = project.commit()
    assert linked(project) == {new: {present}}
    project.loci("index")
    assert linked(project) == {new: {present}, old: {past}}


def test_a_turn_that_goes_on_after_its_commit_stays_one_memory(project):
    session = project.session().turn("Uploads are flaky.", files={"retry.py": RETRY})
    project.commit()
    project.loci("index")
    session.say(
        "They failed because the upstream drops requests during deploys, so I added retries."
    )
    project.loci("index")
    (memory,) = project.json("context", "retry.py:3")["memories"]
    assert "during deploys" in memory["exchange_core"]
    assert project.json("status")["memories"] == 1


def test_a_broken_line_is_counted_and_the_rest_is_read(project):
    session = project.session().turn(WHY_RETRY, files={"retry.py": RETRY})
    with session.path.open("a") as file:
        file.write('{"type": "user", oops\n')
    session.turn(WHY_PARSE, files={"parse.py": PARSE})
    counts = project.json("index")
    assert (counts["exchanges"], counts["skipped_lines"]) == (2, 1)


def test_sessions_that_yield_nothing_give_a_warning(project):
    project.session().record("speech", "in a format of the future")
    for verb in ("index", "status"):
        assert "format may have changed" in project.loci(verb).stderr


def test_without_init_or_after_uninstall_a_query_captures_nothing(project):
    project.agent(WHY_RETRY, files={"retry.py": RETRY})
    project.commit()
    assert "git loci init" in project.loci("context", "retry.py:3").stderr
    project.loci("init")
    project.loci("uninstall")
    project.agent(WHY_PARSE, files={"parse.py": PARSE})
    project.commit()
    assert len(linked(project)) == 1
    assert project.git("status", "--porcelain") == ""


def test_a_query_answers_while_the_first_import_runs(project, tmp_path):
    session = project.agent(WHY_RETRY, files={"retry.py": RETRY})
    project.commit()
    project.loci("index")
    clone = project.clone(tmp_path / "clone")
    clone.git("config", "loci.enabled", "true")
    with file_lock(clone.root / ".git/loci/ingest.lock"):
        assert sessions(clone.json("context", "retry.py:3")) == [session]
        assert "an import is running" in clone.loci("context", "retry.py:3").stderr


def test_a_query_restores_what_stock_git_removed(project):
    session = project.agent(WHY_RETRY, files={"retry.py": RETRY})
    project.commit()
    project.loci("init", "--no-hooks")
    project.git("notes", "--ref=loci", "remove", "HEAD")
    assert sessions(project.json("context", "retry.py:3")) == [session]
