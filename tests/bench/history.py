"""How long `git loci history` takes, first and again, beside `git log -L`. Whole processes.

Run `python -m tests.bench.history CLONES CASES`. Each line of CASES is a JSON object with `repo`
(OWNER/NAME, found in CLONES as OWNER+NAME), `commit`, `path`, and a function's `start` and `end`.
The clones are only read: every case gets a scratch repository that borrows their objects.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 3
LONG_HISTORY = 20
LOCI = str(Path(sys.executable).with_name("git-loci"))


def timed(command, directory):
    start = time.perf_counter()
    done = subprocess.run(command, cwd=directory, check=True, capture_output=True)
    return time.perf_counter() - start, done.stdout


def measure(clones, case, scratch):
    source = clones / case["repo"].replace("/", "+")
    source = source / "repo" if (source / "repo").is_dir() else source
    subprocess.run(["git", "clone", "-q", "--bare", "--shared", source, scratch], check=True)
    path, start, commit = case["path"], case["start"], case["commit"]
    ours = [LOCI, "history", f"{path}:{start}", "--rev", commit, "--json"]
    theirs = ["git", "log", "-s", f"-L{start},{case['end']}:{path}", commit]
    first, answer = timed(ours, scratch)
    # In turn, so that other load falls on both alike.
    rounds = [(timed(ours, scratch)[0], timed(theirs, scratch)[0]) for _ in range(ROUNDS)]
    again, log = map(statistics.median, zip(*rounds, strict=True))
    return len(json.loads(answer)["commits"]), first, again, log


def report(label, rows):
    _, first, again, log = map(statistics.median, zip(*rows, strict=True))
    wins = sum(again < log for *_, again, log in rows)
    print(
        f"{label}, median of {len(rows)}: first {first:.3f} s, repeated {again:.3f} s,"
        f" git log -L {log:.3f} s; repeated is faster in {wins}"
    )


def main(clones, cases):
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HOME=home, CLAUDE_CONFIG_DIR=home)
        rows = [
            measure(clones.resolve(), json.loads(line), Path(home, str(number)))
            for number, line in enumerate(cases.read_text().splitlines())
        ]
    report("all histories", rows)
    if long := [row for row in rows if row[0] >= LONG_HISTORY]:
        report(f"{LONG_HISTORY} commits or more", long)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
