"""`context` of a folder."""

from itertools import permutations

import pytest

from gitmem.tell.weigh import files_by_line
from gitmem.workspace import Workspace
from tests.support.code import BASE, PARSE, RETRY, module
from tests.support.team import remember

GATEWAY = "the gateway drops one request in ten during deploys"
PROXY = "the corporate proxy changes the case of header names"


@pytest.fixture
def worked(project):
    project.commit("Start", {"net/client.py": BASE})
    reply = f"Why net/client.py: {GATEWAY}\nDropped: a circuit breaker, because it hid the outage"
    project.agent("Add retries.", reply, {"net/client.py": module(BASE, RETRY)})
    project.commit("Retry")
    prompt = "Parse headers. Never log request bodies."
    project.agent(prompt, f"Why text/parse.py: {PROXY}", {"text/parse.py": module(PARSE)})
    project.commit("Parse")
    project.loci("init", "--no-hooks")
    return project


def digest(project, *args):
    return " ".join(project.loci("context", *args).stdout.lower().split())


def test_each_item_is_told_once_in_its_part_with_its_id(worked):
    note = remember(worked, "Billing counts on the retries.", "--at", "net/client.py:retry")
    rules, _, rest = digest(worked, ".").partition("decisions")
    decisions, _, dropped = rest.partition("turned down")
    assert "never log request bodies" in rules and "circuit breaker" in dropped
    assert decisions.count(GATEWAY) == decisions.count(PROXY) == 1
    assert decisions.startswith(f" {note[:8]} billing")
    assert len(worked.json("context", ".", "-n1")["digest"]["decisions"]) == 1


def test_a_line_that_files_share_is_always_credited_to_the_same_one(project):
    project.commit("Start", {"a.py": BASE, "b.py": BASE})
    with Workspace(project.root) as workspace:
        one, other = (files_by_line(workspace, "HEAD", p) for p in permutations(["a.py", "b.py"]))
    assert one == other != {}


def test_a_folder_has_only_its_own(worked):
    told = digest(worked, "net")
    assert GATEWAY in told and PROXY not in told and "request bodies" not in told


def test_a_decision_goes_with_its_code_or_its_memory(worked):
    assert GATEWAY in digest(worked, ".") and PROXY in digest(worked, ".")
    worked.commit("Simplify", {"net/client.py": BASE})
    assert GATEWAY not in digest(worked, ".", "--full") and PROXY in digest(worked, ".")
    (decision,) = worked.json("context", ".")["digest"]["decisions"]
    worked.loci("forget", decision["memory"])
    assert PROXY not in digest(worked, ".")
    assert b"corporate" not in (worked.root / ".git/loci/cache/code.db").read_bytes()


def test_an_empty_repository_says_how_to_begin(project):
    (line,) = project.loci("context", ".").stdout.splitlines()
    assert "git loci init" in line
    assert "context" in project.loci("why", status=2).stderr
