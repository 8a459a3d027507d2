"""What a small change costs to sync, beside many synthetic memories.

Usage: python tests/bench/sync.py EMPTY_FOLDER [MEMORIES]
Prints the CPU seconds of each whole command, git's and the remote's share included.
"""

import hashlib
import os
import random
import subprocess
import sys
from pathlib import Path

from gitmem.store.records import Anchor, KeyedRecord, MemoryRecord
from gitmem.workspace import Workspace

AT = "2026-01-05T09:00:00Z"
PER_COMMIT = 5


def git(folder, *args, stdin=None):
    return subprocess.check_output(["git", *args], cwd=folder, input=stdin, text=True)


def timed(label, folder, *args):
    before = os.times()
    subprocess.check_output([sys.executable, "-m", "gitmem", *args], cwd=folder)
    after = os.times()
    cpu = sum(after[2:4]) - sum(before[2:4])
    print(f"{label:<34}{cpu:8.2f} s", flush=True)


def records(commits):
    choose = random.Random(1).choices
    words = [f"word{number}" for number in range(20_000)]
    for number in range(len(commits) * PER_COMMIT):
        digest = hashlib.sha1(b"%d" % number).hexdigest()
        id, commit = digest[:16], commits[number // PER_COMMIT]
        text = " ".join(choose(words, k=30))
        yield KeyedRecord(
            commit, MemoryRecord(id=id, exchange_core=text, type="note", created_at=AT)
        )
        place = {"path": f"src/{number % 500}.py", "start_line": 1, "end_line": 9}
        yield KeyedRecord(digest, Anchor(id=id, commit=commit, at=AT, **place))


def main(folder, count):
    (folder / ".gitconfig").write_text("[user]\nname=Test User\nemail=t@example.invalid\n")
    os.environ["HOME"] = str(folder)
    git(folder, "config", "--global", "loci.model", "none")
    git(folder, "init", "-q", "--bare", "-b", "main", "remote.git")
    commit = "commit refs/heads/main\ncommitter T <t> {} +0000\ndata 0\n"
    script = "".join(commit.format(1_700_000_000 + n) for n in range(count // PER_COMMIT))
    git(folder / "remote.git", "fast-import", "--quiet", stdin=script)
    git(folder, "clone", "-q", "remote.git", "clone")
    clone, remote = folder / "clone", folder / "remote.git"
    with Workspace(remote) as workspace:
        workspace.notes.add(records(git(remote, "rev-list", "main").split()), "Many")

    timed("first pull, with indexing", clone, "sync")
    timed("nothing new", clone, "sync")
    timed("(remember)", clone, "remember", "One more.")
    timed("send one memory", clone, "sync")
    with Workspace(remote) as workspace:
        record = MemoryRecord(id="a" * 16, exchange_core="Theirs.", type="note", created_at=AT)
        workspace.notes.add([KeyedRecord(workspace.repo.commit_id("main"), record)], "One")
    timed("receive one memory", clone, "sync")
    timed("forget one", clone, "forget", record.id)
    timed("send its tombstone", clone, "sync")
    timed("purge it", clone, "forget", "--purge", record.id)
    timed("nothing new, after a purge", clone, "sync")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if len(sys.argv) > 2 else 100_000)
