"""Whole-process times on a real project, beside those of lociaction or of another build.

    python -m tests.bench.speed CORPUS [LOCI] [--beside GIT_LOCI ITS_CORPUS]

CORPUS holds `repo`, a clone that git loci has not seen, and `claude`, the CLAUDE_CONFIG_DIR with
its sessions. LOCI is lociaction's executable. GIT_LOCI is that of another build, such as the last
release, and ITS_CORPUS is a second corpus of the same project. The tools write to their corpus, and
to HOME: use a scratch one in which their models are already fetched. They take turns, so that they
share any load. Memory is that of the largest process, and a large import runs two.
"""

import argparse
import os
import random
import subprocess
from pathlib import Path
from typing import NamedTuple

from gitmem.workspace import Workspace
from tests.bench.timing import cost, median

SAMPLES = 20
OUR_INIT = "init --no-hooks"
PEER_INIT = "init --no-hooks --no-local-distiller --min-chars 50 --distill-limit 100000"


class Tool(NamedTuple):
    name: str
    command: tuple[str, ...]
    corpus: Path
    init: str = OUR_INIT
    answers: bytes = b""
    """What to type if it asks."""

    @property
    def repo(self):
        return self.corpus.resolve() / "repo"

    def cost(self, arguments):
        env = os.environ | {"CLAUDE_CONFIG_DIR": str(self.corpus.resolve() / "claude")}
        arguments = self.init.split() if arguments == ["init"] else arguments
        return cost([*self.command, *arguments], self.repo, env, self.answers)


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


def compare(title, tools, runs):
    """Print each tool's median over some lists of arguments. The first tool is ours."""
    costs = [[tool.cost(arguments) for tool in tools] for arguments in runs]
    us, *others = map(median, zip(*costs, strict=True))
    line = f"{title:<18} {us}"
    for tool, them in zip(tools[1:], others, strict=True):
        line += f" | {tool.name} {them}"
        line += f" | {them.wall / us.wall:.2f}x in time, {them.cpu / us.cpu:.2f}x CPU"
    print(line, flush=True)


def main(corpus, loci=None, beside=None):
    tools = [Tool("ours", ("git", "loci"), corpus)]
    if loci:
        tools.append(Tool("peer", (loci,), corpus, PEER_INIT, answers=b"1\n1\n1\n"))
    if beside:
        # Through git, as ours is, which looks for `git-loci` in its exec path first.
        through_git = ("git", f"--exec-path={Path(beside[0]).absolute().parent}", "loci")
        tools.append(Tool("other build", through_git, Path(beside[1])))
    try:
        compare("first import", tools, [["init"]])
        compare("idle index", tools, [["index"]] * 9)
        lines, queries = samples(tools[0].repo)
        for title in ("context, first", "context, repeated"):
            compare(title, tools, [["context", line] for line in lines])
        # The first search starts the peer's server.
        compare("search, first", tools, [["search", "hooks"]])
        compare("search", tools, [["search", query] for query in queries])
    finally:
        if loci:
            subprocess.run([loci, "server", "stop"], cwd=tools[0].repo, capture_output=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("loci", nargs="?")
    parser.add_argument("--beside", nargs=2)
    main(**vars(parser.parse_args()))
