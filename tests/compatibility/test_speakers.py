"""Version 0.2 took programs' words for the user's. An upgrade withdraws what came of that.

The fixture is what that version stored of the sessions below. With its `git-loci` on PATH,
`python -m tests.compatibility.test_speakers` wrote it.
"""

import json
import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from gitmem.harnesses.base import load_harness
from tests.compatibility.test_stored_data import restore
from tests.conftest import GLOBAL_CONFIG
from tests.harnesses.agents import specimen
from tests.support.code import CHECKSUM, RETRY
from tests.support.project import Project

FIXTURE = Path(__file__).parent / "speakers"
FALSE_RULES = ("Never change the public client API", "Never modify the test files")
TRUE_RULE = "Never log the request body"
CORRECTION = "The checksum catches uploads that the proxy cuts short."
FORGOTTEN = "The staging password is kept in the blue folder."


def write_sessions(home, root):
    def turn(minute, prompt, reply, files=()):
        changes = {str(root / path): {"type": "add", "content": text} for path, text in files}
        events = [
            {"type": "user_message", "message": prompt},
            {"type": "patch_apply_end", "success": True, "changes": changes},
            {"type": "agent_message", "message": reply},
        ]
        at = f"2026-01-05T08:{minute}:00Z"
        return [{"timestamp": at, "type": "event_msg", "payload": event} for event in events]

    plan = "PLEASE IMPLEMENT THIS PLAN:\n# Retries\n\nRetry, because the upstream drops requests."
    records = [
        {"type": "session_meta", "payload": {"id": "s1", "cwd": str(root)}},
        *turn(10, f"Plan retries for the client. {TRUE_RULE}.", "Here is the plan."),
        *turn(11, f"{plan}\n\n- {FALSE_RULES[0]}.", "Done.", [("retry.py", RETRY)]),
        *turn(12, "continue", "I added a checksum.", [("sum.py", CHECKSUM)]),
        *turn(13, "continue", FORGOTTEN, [("stage.py", "STAGE = 1\n")]),
    ]
    specimen("codex", home, root).store(records)
    task = {"type": 1, "text": f"Find where the client retries.\n\n{FALSE_RULES[1]}."}
    chat = [task, {"type": 2, "text": "It retries nowhere."}]
    fields = {"subagentInfo": {"parentComposerId": "parent"}, "createdAt": 1767604200000}
    specimen("cursor-database", home, root).store(chat, **fields)


@pytest.fixture
def upgraded(project, home):
    restore(project, FIXTURE)
    write_sessions(home, project.root)
    # That version had read them to their ends.
    with closing(sqlite3.connect(project.root / ".git/loci/journal.db")) as journal, journal:
        for name in ("codex", "cursor"):
            (session,) = load_harness(name).sessions()
            journal.execute(
                "UPDATE transcripts SET location = ?, folder = ?, stamp = ? WHERE harness = ?",
                (os.fsencode(session.location), bytes(project.root), session.stamp, name),
            )
    project.loci("index")
    return project


def test_false_rules_go_and_the_users_stay(upgraded):
    before = (FIXTURE / "briefing.txt").read_text()
    assert all(rule in before for rule in (*FALSE_RULES, TRUE_RULE))
    told = upgraded.loci("prime").stdout + json.dumps(
        [memory["dropped"] for memory in upgraded.json("search", "never")["memories"]]
    )
    assert [rule for rule in (*FALSE_RULES, TRUE_RULE) if rule in told] == [TRUE_RULE]
    assert "drops requests" in upgraded.json("context", "retry.py:2")["answer"]["text"]


def test_a_correction_and_a_forget_stay_with_a_turn_that_would_now_be_joined(upgraded):
    assert upgraded.json("context", "sum.py:2")["answer"]["text"] == CORRECTION
    with closing(sqlite3.connect(upgraded.root / ".git/loci/journal.db")) as journal:
        bodies = b"".join(body for (body,) in journal.execute("SELECT body FROM exchanges"))
    assert TRUE_RULE.encode() in bodies and b"blue folder" not in bodies
    assert upgraded.loci("index").stdout == "Nothing new.\n"


def record(home):
    project = Project.create(home / "project")
    project.commit("Start", {"README": "A client.\n"})
    write_sessions(home, project.root)
    project.commit("Add retries", {"retry.py": RETRY, "sum.py": CHECKSUM})
    project.git("loci", "init", "--no-hooks")
    for words, command, *text in [("checksum", "edit", CORRECTION), ("stage.py", "forget")]:
        found = json.loads(project.git("loci", "search", "--json", words))["memories"]
        project.git("loci", command, found[0]["id"], *text)
    FIXTURE.mkdir(exist_ok=True)
    (FIXTURE / "briefing.txt").write_text(project.git("loci", "prime") + "\n")
    (FIXTURE / "settings").write_text("loci.enabled true\n")
    project.git("bundle", "create", str(FIXTURE / "repository.bundle"), "main", "refs/notes/loci")
    with closing(sqlite3.connect(project.root / ".git/loci/journal.db")) as journal:
        journal.executescript(
            "DELETE FROM worktrees; UPDATE transcripts SET folder = x'', location = rowid"
        )
        journal.execute("VACUUM INTO ?", (str(FIXTURE / "journal.db"),))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        kept = {name: os.environ[name] for name in ("PATH", "XDG_CACHE_HOME")}
        os.environ.clear()
        os.environ.update(kept, HOME=scratch, GIT_CONFIG_NOSYSTEM="1")
        Path(scratch, ".gitconfig").write_text(GLOBAL_CONFIG)
        record(Path(scratch))
