"""Measure how cost grows: `python -m tests.bench.growth SCRATCH_FOLDER`.

Each row is run at one size and at ten times that size. Ten times the input should cost at most
twelve times the CPU time and memory.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path


def run(folder, script):
    """Run a shell script, and return its CPU seconds and peak megabytes."""
    process = subprocess.Popen(["sh", "-ec", script], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, script
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def function(number, factor=2):
    return f"def step_{number}(value):\n    return scale(value, {factor}) + offset_{number}\n\n\n"


def work(folder, turns):
    """Make each turn's edits, given as (path, before, after), and write the feed that tells so."""
    feed = folder.with_suffix(".feed")
    feed.mkdir(exist_ok=True)
    os.environ["LOCI_SESSIONS_DIR"] = str(feed)
    start = time.time() - len(turns) - 5
    with (feed / "work.jsonl").open("a") as file:
        for number, edits in enumerate(turns):
            for path, _, after in edits:
                with (folder / path).open("a") as code:
                    code.write(after)
            exchange = {
                "session": number // 10,
                "cwd": str(folder),
                "started_at": start + number,
                "prompt": f"Add step {number}, because stage {number} needs its own offset.",
                "edits": [dict(zip(("path", "before", "after"), e, strict=True)) for e in edits],
            }
            print(json.dumps(exchange), file=file)


def lines_in_blame(folder, size):
    work(folder, [[("a.py", "", "".join(map(function, range(size // 4))))]])
    run(folder, "git add -A; git commit -qm Add; git loci init --no-hooks")
    return run(folder, "git loci blame a.py")


def unmerged_memories_in_a_pull(folder, size):
    run(folder, "git checkout -qb topic")
    work(folder, [[(f"topic{n}.py", "", function(n))] for n in range(size)])
    run(folder, "git add -A; git commit -qm Add; git loci init --no-hooks; git checkout -q main")
    for commit in range(100):
        numbers = range(1000 + 20 * commit, 1020 + 20 * commit)
        (folder / f"main{commit}.py").write_text("".join(function(n, 3) for n in numbers))
        run(folder, "git add -A; git commit -qm More")
    return run(folder, "git loci index")


def files_in_an_amended_commit(folder, size):
    work(folder, [[(f"f{n}.py", "", function(n)) for n in range(size)]])
    run(folder, "git add -A; git commit -qm Add; git loci init --no-hooks")
    return run(folder, "git commit -q --amend -m Reworded; git loci index")


def edits_to_one_file(folder, size):
    work(folder, [[("a.py", "", function(n))] for n in range(size)])
    run(folder, "git add -A; git commit -qm Add")
    return run(folder, "git loci init --no-hooks")


ROWS = {
    lines_in_blame: 2000,
    unmerged_memories_in_a_pull: 30,
    files_in_an_amended_commit: 200,
    edits_to_one_file: 100,
}


def main(scratch):
    for row, size in ROWS.items():
        costs = []
        for scaled in (size, 10 * size):
            folder = scratch / f"{row.__name__}-{scaled}"
            folder.mkdir(parents=True)
            run(folder, "git init -qb main; git config loci.model none")
            run(folder, "git commit -q --allow-empty -m Start")
            costs.append(row(folder, scaled))
        (small, small_memory), (large, large_memory) = costs
        print(
            f"{row.__name__}, {size} to {10 * size}: {small:.2f} to {large:.2f} s "
            f"({large / small:.1f} times), {small_memory:.0f} to {large_memory:.0f} MB"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
