"""Lay out a public project with its Claude Code transcripts, and import them.

    python -m tests.bench.corpora NAME CLONE FOLDER

CLONE is a full clone of the project that `CORPORA` names, with its branch entire/checkpoints/v1.
This makes FOLDER/NAME/repo. FOLDER then holds other people's code and words, so commit none of it.

The cases for each corpus are in `cases/NAME`. They are model-labelled:

why.jsonl      A `line` of a `file`, the `commit` that wrote it, and the `reason` that someone gave.
dropped.jsonl  A `task`, and the approach that `sessions` had `dropped`, if the task proposes one.

A text tells the reason, or warns, if it holds a word of each group in `keys`. With no groups,
nobody gave a reason, or the task deserves no warning.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple


class Corpus(NamedTuple):
    project: str
    head: str
    checkpoints: str
    """The commit of the branch that holds the transcripts."""


CASES = Path(__file__).with_name("cases")
CORPORA = {
    "cli": Corpus(
        "entireio/cli",
        "f446dcfc09fda981a5c373a5f47c54363761fa6e",
        "394f81fab87f71aa8938d91ff7a067c524ff344b",
    ),
    "chkit": Corpus(
        "obsessiondb/chkit",
        "2eaaa5ac54c3f76e6d97dc255f302bb4732421ef",
        "8ae9093f4c23a92cc74a774bef7166e96a67a238",
    ),
    "brain": Corpus(
        "marcus-sa/brain",
        "0b3bfe4570d9eb374847c91c603ccfdeeea2b9fe",
        "736359fdbc7d9a7f468d51d2b6f1771e58245ac8",
    ),
}


def git(folder, *args, check=True):
    done = subprocess.run(["git", *args], cwd=folder, capture_output=True, check=check)
    return done.stdout.decode(errors="replace")


def first_turn(transcript):
    """Return a transcript's first record that names its session and folder, or else None."""
    for line in transcript.split("\n"):
        try:
            record = json.loads(line)
        except ValueError:
            return None
        if isinstance(record, dict) and {"sessionId", "cwd", "parentUuid"} <= record.keys():
            return record
    return None


def checkout_of(cwd, repository):
    """Return the author's checkout, given a folder in which they started a session."""
    path = Path(cwd)
    holders = (up for up in reversed(path.parents) if (repository / path.relative_to(up)).is_dir())
    return str(next(holders, path))


def copy_transcripts(clone, checkpoints, repository, store):
    """Copy each session as if it had run in this repository, from its longest checkpoint."""
    folder = store / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(repository))
    folder.mkdir(parents=True)
    entries = (entry.split() for entry in git(clone, "ls-tree", "-r", checkpoints).splitlines())
    sizes = {}
    for blob in sorted({entry[2] for entry in entries if entry[-1].endswith("/full.jsonl")}):
        transcript = git(clone, "cat-file", "blob", blob, check=False)
        turn = first_turn(transcript)
        session = turn["sessionId"] if turn else ""
        if re.fullmatch(r"[\w-]+", session) and len(transcript) > sizes.get(session, 0):
            sizes[session] = len(transcript)
            here = transcript.replace(checkout_of(turn["cwd"], repository), str(repository))
            (folder / f"{session}.jsonl").write_text(here, encoding="utf-8")
    return len(sizes)


def main(name, clone, folder):
    corpus, clone, home = CORPORA[name], Path(clone).resolve(), Path(folder).resolve() / name
    repository = home / "repo"
    repository.mkdir(parents=True)
    git(repository, "init", "--initial-branch=main")
    objects = git(clone, "rev-parse", "--path-format=absolute", "--git-path", "objects")
    (repository / ".git/objects/info/alternates").write_text(objects)
    git(repository, "reset", "--hard", corpus.head)
    settings = {"user.name": "Bench", "user.email": "bench@example.invalid", "loci.author": "*"}
    for key, value in settings.items():
        git(repository, "config", key, value)
    count = copy_transcripts(clone, corpus.checkpoints, repository, home / ".claude")
    print(f"{count} sessions of {corpus.project}")

    # With a home of its own, the import sees none of this machine's sessions.
    kept = {key: os.environ[key] for key in ("PATH", "XDG_CACHE_HOME") if key in os.environ}
    command = ["git", "loci", "init", "--no-hooks"]
    environment = kept | {"HOME": str(home)}
    subprocess.run(command, cwd=repository, env=environment, stdin=subprocess.DEVNULL, check=True)


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[1] not in CORPORA:
        sys.exit(__doc__)
    main(*sys.argv[1:])
