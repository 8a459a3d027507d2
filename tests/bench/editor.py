"""The language server's speed and memory, as a client sees them. It needs Linux's /proc.

    python -m tests.bench.editor REPO

REPO is a clone in which `git loci init` has run. Its cache of histories is emptied first.
"""

import os
import random
import statistics
import sys
import time
from pathlib import Path

from gitmem.workspace import Workspace
from tests.bench.timing import cost
from tests.support.editor import open_editor

FILES = 50
LINES_IN_FILE = 10  # Each is asked twice, which makes 1,000 hovers.


def sample_lines(repo):
    """Return random lines that are not empty, by file, from files that have memories."""
    dice = random.Random(0)
    with Workspace(repo) as workspace:
        paths = sorted(workspace.cache.facet_values("file"))
        workspace.discard_cache()
        workspace.refresh()
    lines = {
        file: [n for n, text in enumerate(file.read_bytes().split(b"\n"), 1) if text.strip()]
        for path in paths
        if (file := repo / path).is_file()
    }
    files = dice.sample([file for file in lines if len(lines[file]) >= LINES_IN_FILE], FILES)
    return {file: dice.sample(lines[file], LINES_IN_FILE) for file in files}


def cpu_seconds(pid):
    """Return the CPU time of a process, with that of the children that it has waited for.

    It moves in steps of 10 ms, so for a quick request read the mean.
    """
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def measure(title, editor, request, calls):
    times, cpu, answered = [], [], 0
    for arguments in calls:
        start, cpu_before = time.perf_counter(), cpu_seconds(editor.process.pid)
        answered += bool(request(*arguments))
        times.append(1000 * (time.perf_counter() - start))
        cpu.append(1000 * (cpu_seconds(editor.process.pid) - cpu_before))
    print(
        f"{title:<28} median {statistics.median(times):.0f} ms,"
        f" 90% {statistics.quantiles(times, n=10)[-1]:.0f} ms;"
        f" CPU median {statistics.median(cpu):.0f} ms, mean {statistics.mean(cpu):.0f} ms;"
        f" {answered} of {len(calls)} answered, peak {peak_megabytes(editor.process.pid):.0f} MB",
        flush=True,
    )


def main(repo):
    repo = Path(repo).resolve()
    lines = sample_lines(repo)
    # The cache was emptied, and the first query would spend its time on linking.
    cost(["git", "loci", "index"], repo)
    firsts = [(file, numbers[0]) for file, numbers in lines.items()]
    others = [(file, number) for file, numbers in lines.items() for number in numbers[1:]]
    with open_editor() as editor:
        for file in lines:
            editor.open(file)
        measure("hover, first in its file", editor, editor.hover, firsts)
        measure("hover, first on its line", editor, editor.hover, others)
        measure("hover, again", editor, editor.hover, firsts + others)
        for title in ("lenses, first", "lenses, again"):
            measure(title, editor, editor.lenses, [(file,) for file in lines])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
