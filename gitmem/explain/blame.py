"""A file's lines, in runs that share a reason."""

from itertools import groupby

from msgspec import Struct

from gitmem.cache.states import States
from gitmem.errors import LociError
from gitmem.explain.answer import Answer, Answers
from gitmem.explain.rank import uncommitted_writers
from gitmem.explain.results import cut_off_notice, leading_with
from gitmem.fingerprint import has_words
from gitmem.ingest.catch_up import catch_up
from gitmem.locate.target import resolve_target
from gitmem.locate.trail import Trail
from gitmem.model import Memory
from gitmem.workspace import Workspace


class Run(Struct, frozen=True, kw_only=True):
    start_line: int
    end_line: int
    memory: str | None
    """The id of the memory that accounts for these lines."""
    answer: Answer | None
    lines: tuple[str, ...]


class Blame(Struct, frozen=True, kw_only=True):
    path: str
    runs: tuple[Run, ...]
    memories: tuple[Memory, ...]
    truncated: bool
    notices: tuple[str, ...] = ()


def blame(workspace: Workspace, target: str, *, revision: str | None = None) -> Blame:
    asked = resolve_target(workspace, target, revision)
    seen = asked.view.seen
    if seen.is_binary:
        raise LociError(f"{asked.path} is binary", "`git loci context` takes any file")
    catch_up(workspace, even_without_commits=seen is not asked.view.committed)
    trail = Trail(workspace, asked)
    ids = {line: hit.placed.anchor.id for line, hit in trail.writers.items()}
    ids |= uncommitted_writers(workspace, asked)
    commits = {hit.placed.anchor.id: hit.commit for hit in trail.writers.values()}

    first, last = asked.lines or asked.region
    states = States(workspace.cache)
    offered = {id: found[0] for id in set(ids.values()) if (found := states.standing_for(id))}
    memories: dict[str, Memory] = {}
    answers = Answers(workspace, asked, trail).by_line()
    owners: list[tuple[str | None, Answer | None]] = []
    for line in range(first, last + 1):
        if owners and not has_words(seen.lines[line - 1]):
            owners.append(owners[-1])  # Braces and empty lines would only chop runs up.
            continue
        memory = offered.get(ids.get(line, ""))
        if memory and memory.id not in memories:
            memories[memory.id] = leading_with(memory, commits.get(memory.id, ""))
        owners.append((memory.id if memory else None, answers.get(line)))

    runs = []
    for _, group in groupby(owners, key=_run_key):
        (id, answer), *rest = group
        end = first + len(rest)
        lines = tuple(seen.text_lines[first - 1 : end])
        runs.append(Run(start_line=first, end_line=end, memory=id, answer=answer, lines=lines))
        first = end + 1
    return Blame(
        path=asked.path,
        runs=tuple(runs),
        memories=tuple(memories.values()),
        truncated=trail.history.truncated,
        notices=(cut_off_notice(workspace),) if trail.history.truncated else (),
    )


def _run_key(owner: tuple[str | None, Answer | None]) -> tuple[object, ...]:
    """Return what the lines of a run share. The same reason may go on through several symbols."""
    memory, answer = owner
    return (memory, answer.text, answer.stated, answer.commit) if answer else (memory,)
