"""What other projects' transcripts cost: `init` and an idle `index`, beside 20,000 of them.

Run `python -m tests.bench.discovery [LOCI...]`. Each LOCI is a `git-loci` program, such as an
older release's, and the default is the one on PATH. It works with a scratch HOME, and no model.
"""

import os
import shutil
import sys
import tempfile
import uuid
from pathlib import Path

from tests.bench.timing import cost, median
from tests.support.code import BASE, PARSE, RETRY, WHY_PARSE, WHY_RETRY
from tests.support.project import Project

TRANSCRIPTS = 20_000
ROUNDS = 3
# The number of other projects, and whether they are still on disk.
LAYOUTS = ((200, True), (200, False), (TRANSCRIPTS, False))
CONFIG = "[user]\nname = Ada\nemail = ada@example.com\n[loci]\nmodel = none\n"


def other_transcripts(scratch, projects, on_disk):
    """Copy one session of 20 KB, which edits a file that we have too, to every other project."""
    model = Project.create(scratch / "model")
    session = model.session().turn(WHY_PARSE, "It is done. " * 1400, files={"client.py": PARSE})
    text, store = session.path.read_text(), session.path.parent.parent
    shutil.rmtree(session.path.parent)
    for number in range(projects):
        folder = scratch / "code" / f"other-{number}"
        if on_disk:
            Project.create(folder).commit("Start", {"client.py": f"NUMBER = {number}\n"})
        (store / folder.name).mkdir()
        moved = text.replace(str(model.root), str(folder))
        for id in (str(uuid.uuid4()) for _ in range(TRANSCRIPTS // projects)):
            (store / folder.name / f"{id}.jsonl").write_text(moved.replace(session.id, id))


def measure(project, program):
    """Return the costs of a first `init`, and of the `index` after it."""
    shutil.rmtree(project.root / ".git/loci", ignore_errors=True)
    project.git("update-ref", "-d", "refs/notes/loci")
    init = cost([program, "init", "--no-hooks"], project.root)
    assert project.git("notes", "--ref=loci", "list"), "our own session was not found"
    return init, cost([program, "index"], project.root)


def main(programs):
    for projects, on_disk in LAYOUTS:
        with tempfile.TemporaryDirectory() as folder:
            scratch, path = Path(folder).resolve(), os.environ["PATH"]
            os.environ.clear()
            os.environ.update(HOME=str(scratch), PATH=path)
            (scratch / ".gitconfig").write_text(CONFIG)
            project = Project.create(scratch / "code" / "shop")
            project.commit("Start", {"client.py": BASE})
            project.agent(WHY_RETRY, files={"retry.py": RETRY})
            project.commit()
            other_transcripts(scratch, projects, on_disk)
            print(f"{projects:,} other projects, {'on disk' if on_disk else 'gone'}")
            # In turn, so that other load falls on all alike.
            rounds = [[measure(project, program) for program in programs] for _ in range(ROUNDS)]
            for program, costs in zip(programs, zip(*rounds, strict=True), strict=True):
                init, idle = map(median, zip(*costs, strict=True))
                print(f"  {program}\n    init:       {init}\n    idle index: {idle}")


if __name__ == "__main__":
    main(sys.argv[1:] or ["git-loci"])
