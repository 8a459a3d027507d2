"""Search at scale: its time, the cost of one more memory, and how much usearch misses.

    python tests/bench/search.py CLONE QUESTIONS SCRATCH [COUNT...]

CLONE is a repository with memories, and QUESTIONS a file as `git loci eval` reads. For each COUNT,
a clone in SCRATCH gets that many memories in its cache, made of the real ones' lines in new mixes.
"""

import os
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path

from msgspec.structs import replace

from gitmem.agent.evaluate import QueryCase, read_cases
from gitmem.cache import text
from gitmem.cache.filters import Filters
from gitmem.cache.refresh import _insert_memory
from gitmem.database import transaction
from gitmem.embedders.models import load_embedder
from gitmem.model import epoch_time
from gitmem.workspace import Workspace

TIMED_QUERIES = 20
MEMORIES_PER_SESSION = 6


def real_memories(clone):
    with Workspace(clone) as workspace:
        return [(m, workspace.journal.exchange(m.id)) for m in workspace.cache.newest()]


def mixed(real, count, seed):
    """Memories as long as the real ones. Half of the words of each come from another memory."""
    rng = random.Random(seed)
    words = [" ".join([m.exchange_core, *(e.replies if e else ())]).split() for m, e in real]

    def blend(prose, donor):
        lines = (line.split() for line in prose.split("\n"))
        swapped = ([w if rng.random() < 0.5 else rng.choice(donor) for w in line] for line in lines)
        return "\n".join(map(" ".join, swapped))

    for serial in range(count):
        (memory, exchange), donor = rng.choice(real), rng.choice(words)
        memory = replace(
            memory,
            id=f"{rng.getrandbits(64):016x}",
            session=f"{seed}-{serial // MEMORIES_PER_SESSION}",
            exchange_core=blend(memory.exchange_core, donor),
        )
        yield (
            memory,
            exchange
            and replace(
                exchange,
                prompt=blend(exchange.prompt, donor),
                plan=blend(exchange.plan, donor),
                replies=tuple(blend(reply, donor) for reply in exchange.replies),
            ),
        )


def add(workspace, embedder, memories):
    """Returns the CPU time that indexing took, without that of making the memories up."""
    cache, spent = workspace.cache, 0.0
    with transaction(cache.db):
        for memory, exchange in memories:
            start = time.process_time()
            cache.index(_insert_memory(cache, memory), text.document_of(memory, exchange, []))
            spent += time.process_time() - start
        start = time.process_time()
    cache.vectors.update(embedder)
    return spent + time.process_time() - start


def whole_process(clone, queries, *options):
    runs = []
    for query in queries[:: max(1, len(queries) // TIMED_QUERIES)]:
        command = ["git", "loci", "search", *options, "--", query]
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=clone, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, command
        runs.append((time.perf_counter() - start, usage.ru_utime + usage.ru_stime))
    wall, cpu = map(statistics.median, zip(*runs, strict=True))
    return f"{wall:.3f} s wall, {cpu:.3f} s CPU"


def recall(cache, embedder, queries, filters):
    """The share of the exact ten nearest that search finds."""
    condition, values = filters.where()
    passing = [
        n for (n,) in cache.db.execute(f"SELECT number FROM memories WHERE {condition}", values)
    ]
    shares = []
    for query in embedder.embed(queries[:: max(1, len(queries) // TIMED_QUERIES)]):
        exact = cache.vectors.cosines(query, passing)
        best = sorted(exact, key=exact.get, reverse=True)[:10]
        found = cache.vectors.nearest(query, 100, filters)
        shares.append(statistics.mean(number in found for number in best))
    return f"{statistics.mean(shares):.3f} among {len(passing):,}"


def measure(clone, real, queries, count):
    with Workspace(clone) as workspace:
        cache, embedder = workspace.cache, load_embedder(workspace.settings)
        if cache.count() < count:
            print(f"build: {add(workspace, embedder, mixed(real, count, 0)):.1f} s CPU")
        (passages,) = cache.db.execute("SELECT count(*) FROM vectors").fetchone()
        print(f"{cache.count():,} memories, {passages:,} vectors")
        costs = [add(workspace, embedder, [one]) for one in mixed(real, 21, cache.count())]
        print(f"one more memory: {1000 * statistics.median(costs):.1f} ms CPU")
        times = sorted(epoch_time(memory.created_at) for memory, _ in real)
        author = statistics.mode(memory.author for memory, _ in real)
        for name, filters in {
            "no filter": Filters(),
            "one author": Filters(author=author),
            "newest tenth": Filters(since=times[-len(times) // 10]),
            "newest hundredth": Filters(since=times[-len(times) // 100]),
        }.items():
            print(f"top ten found, {name}:", recall(cache, embedder, queries, filters))
    print("search:", whole_process(clone, queries))
    print("search --author:", whole_process(clone, queries, "--author", author))


def main(clone, questions, scratch, *counts):
    real = real_memories(Path(clone).resolve())
    queries = [case.query for case in read_cases(Path(questions)) if isinstance(case, QueryCase)]
    print("search in the clone itself:", whole_process(clone, queries))
    for count in [*map(int, counts)] or [len(real), 10_000, 100_000]:
        copy = Path(scratch, str(count)).resolve()
        if not copy.exists():
            subprocess.run(["git", "clone", "-q", "--shared", "-n", clone, copy], check=True)
        print()
        measure(copy, real, queries, count)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
