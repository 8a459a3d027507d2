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


def test_each_reason_is_given_once_and_a_clone_says_the_same(project, tmp_path):
    project.git("checkout", "-qb", "topic")
    session = add_retry(project, reply="Dropped: a circuit breaker, because it hid the outage")
    session.turn("Parse too.", f"Why client.py: {PROXY}", {"client.py": module(BASE, RETRY, PARSE)})
    project.commit("Parse")
    project.commit("By hand", {"README": "Hello\n"})
    remember(project, "Between us, the vendor is hopeless.", "--private")
    page = summary(project)
    reasons, dropped = page.lower().split("### tried and dropped")
    assert reasons.count(GATEWAY) == reasons.count(PROXY) == 1
    assert "circuit breaker" in dropped and "circuit breaker" not in reasons
    assert "vendor" not in page and page.endswith("1 of 3 commits has no shared conversation.\n")
    assert summary(project.clone(tmp_path / "clone"), "origin/main..origin/topic") == page


def test_what_a_commit_message_says_is_not_repeated(project):
    project.git("checkout", "-qb", "topic")
    add_retry(project, f"Retry\n\nDuring deploys {GATEWAY}.")
    page = summary(project)
    assert page.count("gateway") == 1


def test_the_main_change_heads_it_and_what_its_own_commits_undid_is_told(project):
    project.git("checkout", "-qb", "topic")
    project.commit("Parse headers on each request", {"client.py": module(BASE, PARSE)})
    message = f"Retry failed requests\n\nRemove the header parser. It failed because {GATEWAY}."
    project.commit(message, {"client.py": module(BASE, RETRY)})
    project.commit("Fix lint", {"client.py": module(BASE, RETRY, "LIMIT = 3\n")})
    reasons, dropped = summary(project).split("### Tried and dropped")
    assert reasons.startswith("## Retry failed requests\n") and GATEWAY in reasons
    assert "Parse headers" in dropped and "Parse headers" not in reasons and "lint" not in reasons


def test_a_branch_that_is_not_pushed_has_its_messages_and_says_what_is_missing(project, tmp_path):
    project.git("init", "-q", "--bare", str(tmp_path / "remote"))
    project.git("remote", "add", "origin", str(tmp_path / "remote"))
    project.git("push", "-qu", "origin", "main")
    project.git("checkout", "-qb", "topic")
    add_retry(project, f"Retry\n\nRequests failed because {PROXY}.")
    before = project.loci("log", "main..topic", "--format", "markdown")
    assert PROXY in before.stdout and "gateway" not in before.stdout and "pushing" in before.stderr
    project.git("push", "-qu", "origin", "topic")
    after = project.loci("log", "main..topic", "--format", "markdown")
    assert "gateway" in after.stdout and "pushing" not in after.stderr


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


@pytest.mark.parametrize(
    ("subject", "is_told"),
    [
        ("Parse headers without regard to case", True),
        ("Trace the headers of each request", False),
        ("Address review of the headers", False),
    ],
)
def test_side_work_and_answers_to_a_review_give_no_reason(project, subject, is_told):
    project.git("checkout", "-qb", "topic")
    project.commit(f"Retry\n\nCalls failed because {GATEWAY}.", {"client.py": module(BASE, RETRY)})
    project.commit(f"{subject}\n\nLookups failed because {PROXY}.", {"parse.py": module(PARSE)})
    gateway, proxy = map(summary(project).find, (GATEWAY, PROXY))
    assert gateway > 0 and (proxy > gateway if is_told else proxy == -1)
