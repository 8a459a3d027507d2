"""The heuristic distiller's size and cost, and a sample of its text for a reader to judge.

Run `python -m tests.bench.distilling REPOSITORY [SEED]` where sessions have been imported. It
distils the journal afresh and writes no memory. With a seed, it draws functions until 30 have a
line or symbol match, and prints the reasons that `context` would give for each.
"""

import random
import sys
import textwrap
import time
from pathlib import Path

from gitmem.codemap.map import CodeMap
from gitmem.distillers.heuristic import distil
from gitmem.explain.context import context
from gitmem.ingest.linking.drafting import source_of
from gitmem.workspace import Workspace

FUNCTIONS = 30


def sources(workspace):
    for (id,) in workspace.journal.db.execute("SELECT id FROM exchanges").fetchall():
        memory = workspace.cache.get(id)
        commits = filter(None, map(workspace.commits.get, memory.commits if memory else ()))
        yield source_of(workspace, workspace.journal.exchange(id), list(commits))


def spoken(exchange):
    return sum(map(len, (exchange.prompt, *exchange.steering, exchange.plan, *exchange.replies)))


def sample(workspace, seed):
    """Each function with its memories' ids, after the number drawn so far."""
    code = CodeMap(workspace)
    functions = [
        f"{path}:{definition.name}"
        for path in code.files
        for definition in code.outline(path)
        if definition.kind in ("function", "method")
    ]
    random.Random(seed).shuffle(functions)
    for drawn, target in enumerate(functions, 1):
        found = context(workspace, str(workspace.repo.root / target)).memories
        if ids := [memory.id for memory in found if memory.match in ("line", "symbol")]:
            yield drawn, target, ids


def main(repository, seed=None):
    with Workspace(Path(repository)) as workspace:
        given = list(sources(workspace))
        start = time.process_time()
        drafts = {source.exchange.id: distil(source) for source in given}
        seconds = time.process_time() - start
        kept = [draft for draft in drafts.values() if draft]
        size = sum(len(draft.exchange_core) + len(draft.specific_context) for draft in kept)
        ratio = sum(spoken(source.exchange) for source in given) / size
        print(f"{len(given)} exchanges, {len(kept)} memories, {seconds:.2f} s CPU")
        print(f"The memories are {ratio:.2f} times smaller than the conversations")
        chosen = (
            zip(range(1, FUNCTIONS + 1), sample(workspace, int(seed)), strict=False) if seed else ()
        )
        for number, (drawn, target, ids) in chosen:
            print(f"\n{number}. {target} (draw {drawn})")
            for id in ids:
                print(textwrap.indent(f"{id[:8]} {drafts[id].exchange_core}", "   "))


if __name__ == "__main__":
    main(*sys.argv[1:])
