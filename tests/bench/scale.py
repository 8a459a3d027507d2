"""Many memories over a long history: queries, one more commit, sync, a rebuild and size.

    python -m tests.bench.scale TEXTS HISTORY SCRATCH [COUNT...]

TEXTS is a repository with real memories, whose words are mixed anew. HISTORY is a clone with a
long past, whose diffs the new memories share out. Use a scratch HOME with a fetched model.
"""

import os
import random
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from msgspec.structs import replace

from gitmem.git.diffs import commit_diffs
from gitmem.ingest.linking.anchoring import anchors_for
from gitmem.model import ChangeReason, iso_time
from gitmem.store.records import KeyedRecord, MemoryRecord
from gitmem.workspace import Workspace
from tests.bench.speed import samples
from tests.bench.timing import cost, median
from tests.support import project as support
from tests.support.project import Project

MEMORIES_PER_SESSION = 6
LONGEST_EDIT = 60


def generate(workspace, real, count):
    dice = random.Random(0)
    ids = workspace.repo.lines("rev-list", "--reverse", "--no-merges", "HEAD")
    changes = [
        (workspace.commits.get(id), diff)
        for id, diffs in commit_diffs(workspace.repo, ids)
        for diff in diffs
        if diff.added
    ]
    places = sorted(dice.choices(range(len(changes)), k=count))
    for serial, (commit, diff) in enumerate(changes[place] for place in places):
        id, model, donor = f"{dice.getrandbits(64):016x}", *dice.sample(real, 2)
        spare = donor.exchange_core.split()
        words = [
            w if dice.random() < 0.5 else dice.choice(spare) for w in model.exchange_core.split()
        ]
        record = MemoryRecord(
            id=id,
            type="exchange",
            exchange_core=" ".join(words),
            specific_context=model.specific_context,
            rooms=model.rooms,
            dropped=model.dropped,
            files_touched=(diff.path,),
            session=f"{serial // MEMORIES_PER_SESSION:036}",
            harness="claude",
            author=commit.author,
            created_at=iso_time(commit.authored_at),
        )
        yield KeyedRecord(commit.id, record)
        start = dice.randrange(len(diff.added))
        anchors = anchors_for(
            *(id, commit.id, diff, workspace.tracker.outline(diff.path, diff.blob)),
            added=diff.added[start : start + dice.randint(1, LONGEST_EDIT)],
            removed=(),
            at=commit.authored_at,
            basis="edit",
        )
        why = (ChangeReason(text=record.exchange_core[:300], source="model", confidence=0.9),)
        yield from (KeyedRecord(blob, replace(anchor, reasons=why)) for blob, anchor in anchors)


def fill(root, real, count):
    with Workspace(root) as workspace:
        workspace.notes.add(generate(workspace, real, count), "Generate memories")


def notes_bytes(project):
    return int(project.sh("echo refs/notes/loci | git pack-objects --revs --stdout -q | wc -c"))


def one_more_commit(project, serial):
    """An agent appends to the file with the most history, and a person commits."""
    names = project.git("log", "-300", "--format=", "--name-only").split()
    path = max((name for name in set(names) if (project.root / name).is_file()), key=names.count)
    text = project.read(path) + f"// Limit number {serial} keeps the queue from growing.\n"
    session = project.session().turn(f"Add limit {serial}, because the queue grew.")
    session.write(path, text.encode())
    project.git("commit", "-qam", f"Limit {serial}")
    return cost(["git", "loci", "index"], project.root)


def measure(project):
    def loci(*args):
        return cost(["git", "loci", *args], project.root)

    lines, queries = samples(project.root)
    print("context, first   ", median(loci("context", line) for line in lines))
    print("context, repeated", median(loci("context", line) for line in lines))
    print("digest, first    ", loci("context", "."))
    print("digest, repeated ", median(loci("context", ".") for _ in lines))
    print("search           ", median(loci("search", query) for query in queries))
    print("idle index       ", median(loci("index") for _ in range(5)))
    remote = Project.create(project.root.with_suffix(".git"), "--bare")
    project.git("remote", "add", "bench", str(remote.root))
    project.git("push", "-q", "bench", "HEAD:refs/heads/main")
    print("first sync       ", loci("sync", "bench"))
    indexing, syncing = [], []
    for serial in range(5):
        indexing.append(one_more_commit(project, serial))
        project.git("push", "-q", "bench", "HEAD:refs/heads/main")
        syncing.append(loci("sync", "bench"))
    print("one more commit  ", median(indexing))
    print("sync of it       ", median(syncing), flush=True)


def main(texts, history, scratch, *counts):
    Path(scratch).mkdir(parents=True)
    # New work has to come after the real commits, or they would all be linked again.
    support.START = time.time()
    os.environ["CLAUDE_CONFIG_DIR"] = str(Path(scratch, "claude").resolve())
    with Workspace(Path(texts)) as workspace:
        real = workspace.cache.newest()
    for count in [0, *(map(int, counts) if counts else (10_000, 100_000))]:
        source = Project(Path(history if count else texts).resolve())
        project = source.clone(Path(scratch, str(count)).resolve(), notes=not count)
        project.git("remote", "remove", "origin")
        if count:
            # In a process of its own, since children inherit their parent's peak of memory.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(fill, project.root, real, count).result()
        built = cost(["git", "loci", "init", "--no-hooks"], project.root)
        memories = project.json("status")["memories"]
        print(f"\n{memories:,} memories, {notes_bytes(project) / memories:.0f} packed bytes each")
        print("build from notes ", built)
        measure(project)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
