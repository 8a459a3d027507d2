"""Whole-process times on a real project, beside those of lociaction if it is given.

    python -m tests.bench.speed CORPUS [LOCI]

CORPUS holds `repo`, a clone that git loci has not seen, and `claude`, the CLAUDE_CONFIG_DIR with
its sessions. LOCI is lociaction's executable. Both tools write to CORPUS, and to HOME: use a
scratch one in which their models are already fetched. They take turns, so that they share any load.
"""

import os
import random
import subprocess
import sys
from pathlib import Path

from gitmem.workspace import Workspace
from tests.bench.timing import cost, median

SAMPLES = 20
PEER_INIT = "init --no-hooks --no-local-distiller --min-chars 50 --distill-limit 100000"


def samples(repo):
    """Lines of tracked source files, and commit subjects to search for."""
    dice = random.Random(0)
    with Workspace(repo) as workspace:
        touched = sorted(workspace.cache.facet_values("file"))
        subjects = workspace.repo.lines("log", "--no-merges", "--format=%s")
    files = [repo / path for path in touched if (repo / path).is_file()]
    lines = [
        f"{file.relative_to(repo)}:{dice.randint(1, len(file.read_bytes().splitlines()))}"
        for file in dice.sample([file for file in files if file.stat().st_size], SAMPLES)
    ]
    return lines, dice.sample([s for s in subjects if s[:1].isalpha()], SAMPLES)


def compare(title, repo, peer, runs):
    """Each run is our arguments and the peer's."""
    ours, theirs = [], []
    for our_arguments, their_arguments in runs:
        ours.append(cost(["git", "loci", *our_arguments], repo))
        if peer:
            theirs.append(cost([peer, *their_arguments], repo, stdin=b"1\n1\n1\n"))
    line = f"{title:<18} {median(ours)}"
    if peer:
        us, them = median(ours), median(theirs)
        line += f" | peer {them} | {them.wall / us.wall:.1f}x in time, {them.cpu / us.cpu:.1f}x CPU"
    print(line, flush=True)


def main(corpus, peer=None):
    repo, store = Path(corpus, "repo").resolve(), Path(corpus, "claude").resolve()
    os.environ["CLAUDE_CONFIG_DIR"] = str(store)
    try:
        compare("first import", repo, peer, [(["init", "--no-hooks"], PEER_INIT.split())])
        compare("idle index", repo, peer, [(["index"], ["index"])] * 5)
        lines, queries = samples(repo)
        for title in ("context, first", "context, repeated"):
            compare(title, repo, peer, [(["context", line], ["context", line]) for line in lines])
        # The first search starts the peer's server.
        compare("search, first", repo, peer, [(["search", "hooks"], ["search", "hooks"])])
        compare("search", repo, peer, [(["search", query], ["search", query]) for query in queries])
    finally:
        if peer:
            subprocess.run([peer, "server", "stop"], cwd=repo, capture_output=True)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
