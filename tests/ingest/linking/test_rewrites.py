"""Memories survive every way of rewriting history, whether or not a hook saw it."""

import pytest

from tests.support.code import (
    BASE,
    CHECKSUM,
    PARSE,
    RETRY,
    RETRY_FORMATTED,
    WHY_PARSE,
    WHY_RETRY,
    linked,
    module,
    sessions,
)

MAIN_MOVES = """
git checkout -q main
sed -i.bak 's/1.0/2.0/' client.py && rm client.py.bak
git commit -qam 'Release 2.0'
git checkout -q topic
"""


def interactive(edit):
    return f"GIT_SEQUENCE_EDITOR=\"sed -i.bak '{edit}'\" git rebase -qi main"


REWRITES = {
    "amend": "echo '# end' >> parse.py && git commit -qa --amend -m Amended",
    "rebase": MAIN_MOVES + "git rebase -q main",
    "squash": MAIN_MOVES + interactive("2s/^pick/squash/"),
    "fixup": interactive("2s/^pick/fixup/"),
    "reorder": interactive("1{h;d;};2G"),
    "skip": """
        echo ours > clash.txt && git add clash.txt && git commit -qm Ours
        git checkout -q main
        echo theirs > clash.txt && git add clash.txt && git commit -qm Theirs
        git checkout -q topic
        git rebase -q main || git rebase --skip
    """,
    "abort": MAIN_MOVES + "git rebase -q --exec false main || git rebase --abort",
    "pull --rebase": MAIN_MOVES + "git pull -q --rebase . main",
    "cherry-pick": f"""{MAIN_MOVES}
        git checkout -q main && git cherry-pick main..topic && git branch -D topic
    """,
    "merge --squash": f"""{MAIN_MOVES}
        git checkout -q main && git merge -q --squash topic && git commit -qm Squashed
        git branch -D topic
    """,
    "reset --soft": "git reset -q --soft main && git commit -qm Together",
    "stash": f"""
        git reset -q main && git stash -qu {MAIN_MOVES}
        git merge -q main && git stash pop -q && git add -A && git commit -qm Unstashed
    """,
    "whole history": """
        license='for f in *.py; do (echo "# MIT"; cat $f) > t && mv t $f; done'
        FILTER_BRANCH_SQUELCH_WARNING=1 git filter-branch --tree-filter "$license" -- --branches
        git for-each-ref --format='delete %(refname)' refs/original | git update-ref --stdin
    """,
}


def work_on_topic(project, *init_options):
    project.commit("Start", {"client.py": BASE})
    project.loci("init", *init_options)
    project.git("checkout", "-qb", "topic")
    talk = project.session()
    talk.turn("Why do uploads fail?", "The upstream drops requests because its pods restart.")
    talk.turn(WHY_RETRY, files={"client.py": module(BASE, RETRY)})
    project.commit("Retry")
    parse = project.agent(WHY_PARSE, files={"parse.py": PARSE})
    project.commit("Parse")
    project.loci("index")
    return {"client.py:retry": talk.id, "parse.py:parse_header": parse}


def assert_explained(project, authors):
    for target, session in authors.items():
        answer = project.json("context", target)
        assert sessions(answer) == [session]
        (reason,) = answer["memories"]
        assert (reason["match"], reason["freshness"]) == ("symbol", "current")
        assert reason["commits"][0] in project.git("rev-list", "HEAD")


def assert_noted(project, authors):
    assert set().union(*linked(project).values()) == set(authors.values())
    stock = project.git("log", "--notes=loci")
    assert all(words in stock for words in ("one request in ten", "proxy changes"))


@pytest.mark.parametrize("hooks", [True, False], ids=["hooks", "no hooks"])
@pytest.mark.parametrize("rewrite", REWRITES)
def test_a_local_rewrite(project, rewrite, hooks):
    authors = work_on_topic(project, *([] if hooks else ["--no-hooks"]))
    project.sh(REWRITES[rewrite])
    assert_explained(project, authors)
    project.loci("index")
    assert_noted(project, authors)


@pytest.mark.parametrize("rewrite", REWRITES)
def test_a_rewrite_that_we_never_saw_in_a_clone_without_the_originals(
    project, rewrite, tmp_path, home
):
    authors = work_on_topic(project, "--no-hooks")
    project.sh(REWRITES[rewrite])
    (home / ".claude").rename(home / "deleted")
    clone = project.clone(tmp_path / "clone", "--single-branch")
    fetched = clone.git("rev-parse", "refs/notes/loci")

    assert_explained(clone, authors)
    assert clone.git("rev-parse", "refs/notes/loci") == fetched
    clone.loci("index")
    assert_noted(clone, authors)
    assert_explained(clone, authors)


def test_an_aborted_rebase_leaves_no_notes(project):
    work_on_topic(project, "--no-hooks")
    before = project.git("rev-parse", "refs/notes/loci")
    project.sh(MAIN_MOVES + "git rebase -q --exec false main || true")
    assert project.json("context", "client.py:retry")["memories"]
    project.loci("index")
    project.git("rebase", "--abort")
    project.loci("index")
    assert project.git("rev-parse", "refs/notes/loci") == before


def test_a_skipped_commit_takes_its_memory_with_it(project):
    authors = work_on_topic(project, "--no-hooks")
    project.sh("git checkout -q main")
    project.commit("By hand", {"parse.py": CHECKSUM})
    project.sh("git checkout -q topic; git rebase -q main || git rebase --skip")
    assert set().union(*linked(project).values()) == {authors["client.py:retry"]}


def squash_on_the_server(project, tmp_path, while_on_main):
    project.git("checkout", "-q", "main")
    project.sh(while_on_main)
    project.sh(
        "git merge -q --squash topic && git commit -qm 'Squashed (#1)' && git branch -D topic"
    )
    return project.clone(tmp_path / "clone")


def test_a_squash_after_a_formatter_ran_on_the_branch(project, tmp_path):
    authors = work_on_topic(project, "--no-hooks")
    project.commit("Format", {"client.py": module(BASE, RETRY_FORMATTED)})
    clone = squash_on_the_server(project, tmp_path, MAIN_MOVES + "git checkout -q main")
    assert_explained(clone, authors)
    clone.loci("index")
    assert_noted(clone, authors)


def test_a_squash_while_main_renamed_the_file(project, tmp_path):
    authors = work_on_topic(project, "--no-hooks")
    clone = squash_on_the_server(
        project, tmp_path, "git mv client.py http.py && git commit -qm Rename"
    )
    authors["http.py:retry"] = authors.pop("client.py:retry")
    assert_explained(clone, authors)


def test_a_squash_keeps_each_line_with_the_session_that_wrote_it(project, tmp_path):
    authors = work_on_topic(project, "--no-hooks")
    capped = RETRY.replace("2 ** attempt", "min(2 ** attempt, 30)")
    cap = project.agent(
        "Cap the wait, because the gateway hangs up at 30 s.",
        files={"client.py": module(BASE, capped)},
    )
    project.commit("Cap")
    project.loci("index")
    clone = squash_on_the_server(project, tmp_path, MAIN_MOVES + "git checkout -q main")
    origin = authors["client.py:retry"]
    assert sessions(clone.json("context", "client.py:12")) == [cap, origin]
    assert sessions(clone.json("context", "client.py:14")) == [origin, cap]


@pytest.mark.parametrize("rewrite", ["amend", "merge --squash"])
def test_a_memory_written_by_hand_follows_an_agents_commit(project, rewrite):
    work_on_topic(project, "--no-hooks")
    id = project.json("remember", "The proxy is to be replaced in May.")["memory"]["id"]
    project.sh(REWRITES[rewrite])
    assert id in [memory["id"] for memory in project.json("log")["commits"][0]["memories"]]


def test_a_memory_is_not_carried_back_to_an_ancestor_with_the_same_lines(project, tmp_path):
    project.commit("Base", {"client.py": BASE})
    by_hand = module(BASE, RETRY)
    project.commit("By hand", {"client.py": by_hand})
    copy = RETRY.replace("def retry", "def retry_upload") + "\n\n" + CHECKSUM
    session = project.session().turn(WHY_RETRY)
    project.write("client.py", module(by_hand, copy))
    session.bash("git commit -am 'Generate a second retry'")
    # The rebase gives the older commit a committer date after the conversation.
    project.git("rebase", "-q", "--force-rebase", "HEAD~2")
    project.loci("index")
    clone = project.clone(tmp_path / "clone")
    notes = clone.git("rev-parse", "refs/notes/loci")
    clone.loci("index")
    assert clone.git("rev-parse", "refs/notes/loci") == notes
    assert {commit: s for commit, s in linked(clone).items() if s} == {
        clone.git("rev-parse", "HEAD"): {session.id}
    }
