import os
import pty
import shutil
import subprocess

import pytest

from gitmem.curate import findings
from gitmem.model import CommitCall, Edit, Exchange

DECISION = (
    "Store the retry budget in RetryPolicy instead of a module global, so that parallel"
    " uploads cannot drain each other's attempts."
)
REWORDED = (
    "Keep the retry budget in RetryPolicy rather than in a global, because parallel uploads"
    " drain each other's attempts."
)
GOTCHA = "SQLite doesn't support dropping a constraint with ALTER TABLE, so migrate_v2 copies rows."
ASIDE = "Our biggest customer hit that on Tuesday."
CODE = (
    "class RetryPolicy:\n    budget = compute_budget(uploads)\n\n\ndef other():\n    return 12345\n"
)


def found(reply="", *, edited=True, **fields):
    edits = (Edit(path="a.py", at=0, added=("RetryPolicy", "index.tmp")),) if edited else ()
    exchange = Exchange(
        id="0", harness="", session="", started_at=0, ended_at=0, replies=(reply,), edits=edits,
        **fields,
    )  # fmt: skip
    return [(f.type, f.statement) for f in findings.findings(exchange)]


@pytest.mark.parametrize(
    ("reply", "type", "statement"),
    [
        (f"Done! {DECISION}", "decision", DECISION),
        (f"- {GOTCHA}", "gotcha", GOTCHA),
        (
            "Write the manifest to `index.tmp` first. This prevents reads of half a file.",
            "decision",
            "Write the manifest to index.tmp first. This prevents reads of half a file.",
        ),
        (
            "To regenerate the API client, run:\n```sh\n# once\n$ make schema\nmake client\n```",
            "runbook",
            "To regenerate the API client: `make schema`, then `make client`.",
        ),
    ],
)
def test_statements_are_found(reply, type, statement):
    assert found(reply) == [(type, statement)]


@pytest.mark.parametrize(
    "reply",
    [
        "Store the retry budget in RetryPolicy instead of a module global.",
        f"Maybe we could {DECISION.lower()}",
        f"## Option B\n{DECISION}",
        f"Should we {DECISION[:-1].lower()}?",
        "This uses RetryPolicy instead of a global, so that parallel uploads keep their attempts.",
        "Let me use RetryPolicy instead of a global, so that parallel uploads keep their attempts.",
        "Removed the unused RetryPolicy import from upload.py because the linter complains of it.",
        DECISION.replace("RetryPolicy", "NeverEdited"),
        f"```\n{DECISION}\n```",
        "To fix it, run:\n```sh\nrm state.json\n```",
    ],
)
def test_talk_is_not_proposed(reply):
    assert found(reply) == []


def test_a_choice_counts_only_once_it_is_carried_out():
    assert found(f"{DECISION}\n\n{GOTCHA}", edited=False) == [("gotcha", GOTCHA)]
    call = CommitCall(at=0, message="Scope it\n\n" + DECISION.replace("so that ", "so\nthat "))
    assert found(edited=False, commit_calls=(call,)) == [("decision", DECISION)]


@pytest.fixture
def worked(project):
    project.commit("Start", {"README": "x\n"})
    project.agent("Uploads starve each other", f"{ASIDE} {DECISION}", {"retry.py": CODE})
    project.commit("Scope the retry budget")
    project.loci("init", "--no-hooks")
    return project


def waiting(project, *options):
    return project.json("inbox", *options)["memories"]


def judge(project, verdict, *args, **options):
    return project.loci("inbox", verdict, *args, **options)


def reasons(project, target):
    found = project.json("context", target)["memories"]
    return {memory["id"]: memory["match"] for memory in found}


def test_a_proposal_is_quoted_and_offered_nowhere(worked):
    notes = worked.git("rev-parse", "refs/notes/loci")
    (proposal,) = waiting(worked)
    assert (proposal["exchange_core"], proposal["status"]) == (DECISION, "proposed")
    assert proposal["evidence"] == f"Agent: {ASIDE} {DECISION}"
    assert list(reasons(worked, "retry.py:RetryPolicy")) == [proposal["source"]]
    assert [m["id"] for m in worked.json("search", "budget")["memories"]] == [proposal["source"]]
    assert worked.git("rev-parse", "refs/notes/loci") == notes
    assert f"> Agent: {ASIDE}" in worked.loci("inbox").stdout


def test_only_new_exchanges_are_read(worked, monkeypatch):
    waiting(worked)
    read, real = [], findings.findings
    monkeypatch.setattr(findings, "findings", lambda e, m: read.append(e.prompt) or real(e, m))
    worked.agent("Why copy the table?", GOTCHA)
    assert [proposal["type"] for proposal in waiting(worked)] == ["gotcha", "decision"]
    assert len(waiting(worked)) == 2
    assert read == ["Why copy the table?"]


def test_approval_shares_the_statement_and_not_the_quote(worked, tmp_path):
    source_commit = worked.git("rev-parse", "HEAD")
    worked.commit("Later")
    (proposal,) = waiting(worked)
    for _ in range(2):
        assert source_commit[:7] in judge(worked, "approve", proposal["id"][:6]).stdout
    assert waiting(worked) == []
    lines = worked.git("grep", "-h", proposal["id"], "refs/notes/loci")
    assert "customer" not in lines
    assert lines.count('"kind":"approve"') == 1

    clone = worked.clone(tmp_path / "clone")
    assert reasons(clone, "retry.py:RetryPolicy")[proposal["id"]] == "symbol"
    assert proposal["id"] not in reasons(clone, "retry.py:other")
    refusal = judge(worked, "reject", proposal["id"], "--reason=no", status=1)
    assert "approved already" in refusal.stderr


def test_an_approved_memory_follows_an_amend(worked):
    (proposal,) = waiting(worked)
    judge(worked, "approve", proposal["id"])
    worked.git("commit", "--amend", "-qm", "Reworded")
    (entry,) = worked.json("log", "HEAD~..HEAD")["commits"]
    assert {m["id"]: m["status"] for m in entry["memories"]}[proposal["id"]] == "active"


def test_a_corrected_proposal_leaves_only_as_corrected(worked):
    (proposal,) = waiting(worked)
    worked.loci("edit", proposal["id"], "Each RetryPolicy has its own budget.")
    judge(worked, "approve", proposal["id"])
    lines = worked.git("grep", "-h", proposal["id"], "refs/notes/loci")
    assert "its own budget" in lines
    assert "drain" not in lines


def test_a_proposal_from_uncommitted_talk_goes_on_head(worked):
    worked.agent("Why copy the table?", GOTCHA)
    id = waiting(worked)[0]["id"]
    judge(worked, "approve", id)
    assert worked.json("show", id)["memory"]["commits"] == [worked.git("rev-parse", "HEAD")]


def test_a_rejected_proposal_does_not_return(worked):
    (proposal,) = waiting(worked)
    judge(worked, "reject", proposal["id"], "--reason", "Plain from the code")
    worked.agent("Tidy the policy", REWORDED, {"retry.py": CODE + "DEFAULT = RetryPolicy()\n"})
    assert found(REWORDED)
    assert waiting(worked) == []
    shutil.rmtree(worked.root / ".git/loci/cache")
    worked.loci("index", "--rebuild")
    assert waiting(worked) == []
    assert [p["reason"] for p in waiting(worked, "--rejected")] == ["Plain from the code"]
    assert "Approved" in judge(worked, "approve", proposal["id"]).stdout
    assert "Plain from" not in worked.git("log", "-p", "refs/notes/loci")


def test_near_duplicates_are_left_out(worked):
    worked.agent("Tidy the policy", REWORDED, {"retry.py": CODE + "DEFAULT = RetryPolicy()\n"})
    assert [proposal["exchange_core"] for proposal in waiting(worked)] == [REWORDED]
    worked.loci(
        "remember", "The retry budget lives in RetryPolicy: parallel uploads drain a global"
    )
    assert waiting(worked) == []


@pytest.mark.parametrize("which", ["id", "source"])
def test_what_is_forgotten_is_not_proposed_again(worked, which):
    (proposal,) = waiting(worked)
    worked.loci("forget", proposal[which])
    worked.loci("index", "--rebuild")
    assert waiting(worked) == []


def test_a_bad_request_changes_nothing(worked):
    (proposal,) = waiting(worked)
    refusal = judge(worked, "approve", proposal["id"], proposal["source"], status=1)
    assert "not a proposal" in refusal.stderr
    assert "reason" in judge(worked, "reject", proposal["id"], "--reason= ", status=2).stderr
    assert "terminal" in judge(worked, "review", status=2).stderr
    assert waiting(worked) == [proposal]


def test_an_empty_repository_has_an_empty_inbox(project):
    assert project.loci("inbox").stdout == "The inbox is empty.\n"


def test_review_on_a_terminal(worked):
    worked.agent("Why copy the table?", GOTCHA)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"x\nr\nWell known\na\ne\nThe first call is slow.\nq\n")
    command = ["git-loci", "inbox", "review"]
    options = {"stdin": terminal, "capture_output": True, "text": True, "timeout": 120}
    done = subprocess.run(command, cwd=worked.root, **options)
    os.close(keyboard)
    os.close(terminal)
    assert done.stdout.endswith("2 approved, 1 rejected, 0 left.\n"), done.stdout
    assert "The first call is slow." in worked.git("log", "-p", "refs/notes/loci")
    assert [p["exchange_core"] for p in waiting(worked, "--rejected")] == [GOTCHA]
    assert len(reasons(worked, "retry.py:RetryPolicy")) == 2
