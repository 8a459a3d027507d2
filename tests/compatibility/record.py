"""Writes a new fixture: `python -m tests.compatibility.record NAME`, when a format changes.

A fixture is a repository with notes, its journal and its settings, and the answers that the
version which wrote them gave. Once committed, it never changes.
"""

import json
import os
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.conftest import GLOBAL_CONFIG
from tests.support.code import BASE, CHECKSUM, PARSE, RETRY, WHY_PARSE, WHY_RETRY, module
from tests.support.project import Project

TARGETS = ["client.py:12", "client.py:connect", "parse.py:2"]
DECISION = (
    "We decided to use SQLite instead of Postgres for the job queue,"
    " because the tool must run without a server."
)


def live(project):
    """Leave every kind of record behind, and every kind of row."""

    def remember(text, *options):
        return project.json("remember", text, *options)["memory"]["id"]

    project.commit("Start", {"client.py": BASE})
    project.loci("init", "--no-hooks")
    project.git("config", "loci.redact", "ACME-[0-9]+")
    session = project.session()
    session.turn("Why do uploads fail?", "The upstream drops requests because its pods restart.")
    session.turn(WHY_RETRY, "Added `retry`. 再試行します。", {"client.py": module(BASE, RETRY)})
    session.bash("git commit -am Retry")
    project.session().turn(WHY_PARSE, DECISION).bash(
        f"cat > parse.py <<'EOF'\n{PARSE}# {'-' * 9}\nEOF"
    )
    project.commit("Parse")
    project.agent(
        "Add a checksum, because ACME-17 saw corrupt uploads.", files={"sum.py": CHECKSUM}
    )
    project.agent(
        "Never log the token.",
        "Gotcha: the proxy silently drops headers over 8 KB, so large cookies cause a 400 error.",
    )
    project.loci("index")

    old = remember(
        "Use port 443.", "--type", "decision", "--at", "client.py:connect", "--room", "net"
    )
    new = remember("Use port 8443.", "--supersedes", old, "--at", "client.py:connect", "--pin")
    gotcha = remember("Mind the proxy.", "--type", "gotcha", "--tag", "proxy", "--link", new)
    remember("Staging is slow on Mondays.", "--private", "--at", "parse.py")
    forgotten, restored = remember("A mistake."), remember("Not a mistake.")
    for command in (
        ["edit", gotcha, "Mind the proxy's limits."],
        ["link", old, gotcha],
        ["unlink", old, gotcha],
        ["pin", gotcha],
        ["unpin", gotcha],
        ["confirm", new],
        ["rooms", "net", "--rename", "network"],
        ["prune", gotcha, "--apply"],
        ["restore", gotcha],
        ["forget", forgotten, restored],
        ["restore", restored],
    ):
        project.loci(*command)
    approved, rejected, *_ = (memory["id"] for memory in project.json("inbox")["memories"])
    project.loci("inbox", "approve", approved)
    project.loci("inbox", "reject", rejected, "--reason", "Known already.")
    project.loci("context", TARGETS[0])
    return forgotten


def answers(project, ids):
    shown = {id: project.json("show", id) for id in ids}
    return {
        "show": {
            id: {key: found[key] for key in ("memory", "exchange")} for id, found in shown.items()
        },
        "context": {
            target: [m["id"] for m in project.json("context", target)["memories"]]
            for target in TARGETS
        },
    }


def main(name):
    folder = Path(__file__).parent / name
    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.clear()
        os.environ.update(HOME=scratch, PATH=os.defpath, GIT_CONFIG_NOSYSTEM="1")
        Path(scratch, ".gitconfig").write_text(GLOBAL_CONFIG)
        project = Project.create(Path(scratch, "project"))
        forgotten = live(project)
        state = project.root / ".git/loci"
        with closing(sqlite3.connect(state / "cache/memories.db")) as cache:
            ids = [id for (id,) in cache.execute("SELECT id FROM memories ORDER BY id")]
        expected = answers(project, ids) | {"forgotten": forgotten}
        (folder / "answers.json").write_text(json.dumps(expected, indent=1) + "\n")
        (folder / "settings").write_text(
            project.git("config", "--local", "--get-regexp", "^loci") + "\n"
        )
        project.git(
            "bundle", "create", str(folder / "repository.bundle"), "main", "refs/notes/loci"
        )
        with closing(sqlite3.connect(state / "journal.db")) as journal:
            # The scratch folder's name is of no use to anyone.
            journal.execute("UPDATE worktrees SET path = CAST('/project' AS BLOB)")
            journal.execute(
                "UPDATE transcripts SET folder = CAST('/project' AS BLOB),"
                " location = CAST('/sessions/' || rowid AS BLOB)"
            )
            journal.commit()
            journal.execute("VACUUM INTO ?", (str(folder / "journal.db"),))


if __name__ == "__main__":
    main(*sys.argv[1:])
