"""The summary of a branch, for a pull request."""

import pytest

from tests.support.code import BASE, PARSE, RETRY, module
from tests.support.team import remember

GATEWAY = "the gateway drops one request in ten during deploys"
PROXY = "the corporate proxy changes the case of header names"


@pytest.fixture(autouse=True)
def started(project):
    project.commit("Start", {"client.py": BASE})
    project.loci("init", "--no-hooks")


def summary(project, revisions="main..topic"):
    return project.loci("log", revisions, "--format", "markdown").stdout


def add_retry(project, message="Retry", reply=""):
    session = project.session()
    session.turn(
        "Add retries.", f"Why client.py: {GATEWAY}\n{reply}", {"client.py": module(BASE, RETRY)}
    )
    project.commit(message)
    return session


def test_one_sessions_commits_are_one_piece_and_a_clone_says_the_same(project, tmp_path):
    project.git("checkout", "-qb", "topic")
    session = add_retry(project, reply="Dropped: a circuit breaker, because it hid the outage")
    session.turn("Parse too.", f"Why client.py: {PROXY}", {"client.py": module(BASE, RETRY, PARSE)})
    project.commit("Parse")
    project.commit("By hand", {"README": "Hello\n"})
    remember(project, "Between us, the vendor is hopeless.", "--private")
    page = summary(project)
    reasons, dropped = page.lower().split("### tried and dropped")
    assert reasons.count("###") == reasons.count(GATEWAY) == reasons.count(PROXY) == 1
    assert "circuit breaker" in dropped and "circuit breaker" not in reasons
    assert "vendor" not in page and page.endswith("1 of 3 commits has no conversation.\n")
    assert summary(project.clone(tmp_path / "clone"), "origin/main..origin/topic") == page


def test_what_a_commit_message_says_is_not_repeated(project):
    project.git("checkout", "-qb", "topic")
    add_retry(project, f"Retry\n\nDuring deploys {GATEWAY}.")
    page = summary(project)
    assert "gateway" not in page and "No reasons are recorded beyond the commit messages." in page


def test_talk_between_the_two_is_left_out(project):
    project.git("checkout", "-qb", "topic")
    chat = "I think you should add the retry attempts now, because my deploy keeps failing."
    project.agent(chat, "Added `retry`.", {"client.py": module(BASE, RETRY)})
    project.commit("Retry")
    assert "deploy" not in summary(project)


@pytest.mark.parametrize(
    ("code", "is_listed"),
    [(module(BASE), True), (module(BASE, RETRY, PARSE), False), (module(RETRY, BASE), False)],
)
def test_earlier_decisions_are_listed_only_if_their_code_changes(project, code, is_listed):
    add_retry(project)
    remember(project, "Keep it, since billing counts on it.", "--at", "client.py:retry")
    project.git("checkout", "-qb", "topic")
    project.commit("Change", {"client.py": code})
    earlier = summary(project).lower().partition("### earlier decisions")[2]
    assert ("billing" in earlier, GATEWAY in earlier) == (is_listed, is_listed)


def test_a_line_added_to_a_function_with_a_decision_counts(project):
    project.commit("Retry", {"client.py": module(BASE, RETRY)})
    remember(project, "Never log here.", "--at", "client.py:retry", "--type", "decision")
    project.git("checkout", "-qb", "topic")
    project.commit("Log", {"client.py": module(BASE, RETRY.replace(":\n", ":\n    print(1)\n", 1))})
    assert "Never log here." in summary(project).partition("### Earlier decisions")[2]


def test_an_empty_range_says_so(project):
    assert summary(project, "main..main").endswith("There are no commits.\n")
