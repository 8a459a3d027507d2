"""The default distiller's size and cost, and its answers for a reader to judge.

Run `python -m tests.bench.distilling REPOSITORY [LINES]` where sessions have been imported. It
distils the journal afresh and writes no memory. LINES is a JSON Lines file of `file` and `line`:
the answer that `context` gives for each is printed.
"""

import json
import sys
import time
from pathlib import Path

from gitmem.distil.summary import distil
from gitmem.explain.answer import Answers
from gitmem.ingest.reasons import source_of
from gitmem.locate.target import resolve_target
from gitmem.tell.resolve import Resolver
from gitmem.workspace import Workspace


def sources(workspace):
    for (id,) in workspace.journal.db.execute("SELECT id FROM exchanges").fetchall():
        memory = workspace.cache.get(id)
        commits = filter(None, map(workspace.commits.get, memory.commits if memory else ()))
        yield source_of(workspace, workspace.journal.exchange(id), list(commits))


def spoken(exchange):
    return sum(map(len, (exchange.prompt, *exchange.steering, exchange.plan, *exchange.replies)))


def main(repository, lines=None):
    with Workspace(Path(repository).resolve()) as workspace:
        given = list(sources(workspace))
        start = time.process_time()
        kept = list(filter(None, map(distil, given)))
        seconds = time.process_time() - start
        size = sum(len(draft.exchange_core) + len(draft.specific_context) for draft in kept)
        ratio = sum(spoken(source.exchange) for source in given) / size
        print(f"{len(given)} exchanges, {len(kept)} memories, {seconds:.2f} s CPU")
        print(f"The memories are {ratio:.2f} times smaller than the conversations")
        for row in map(json.loads, Path(lines).read_text().splitlines() if lines else ()):
            place = f"{row['file']}:{row['line']}"
            target = resolve_target(workspace, f"{workspace.repo.root}/{place}")
            answer = Answers(Resolver(workspace), target).best()
            verdict = "stated" if answer and answer.stated else "not stated"
            print(f"\n{place} ({verdict})\n   {answer and answer.text}")


if __name__ == "__main__":
    main(*sys.argv[1:])
