"""Asking all of a user's repositories one question, without changing any but the current one."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import TypeVar

from gitmem import registry
from gitmem.cache.filters import Filters
from gitmem.errors import LociError, UsageError, require_positive
from gitmem.git.repo import NotARepositoryError, Repo
from gitmem.ingest.catch_up import catch_up
from gitmem.model import Memory, Progress, no_progress, valid_utf8
from gitmem.operation import operate
from gitmem.search.confidence import DECIDING_HITS, ENOUGH
from gitmem.search.passages import with_passages
from gitmem.search.personal import global_folder, labelled, operate_globally
from gitmem.search.search import Mode, Searcher, SearchResult, search
from gitmem.tell.resolve import Resolver
from gitmem.tell.warnings import MAX_SHOWN
from gitmem.workspace import Workspace

Result = TypeVar("Result")
Item = TypeVar("Item")
Notify = Callable[[str], object]


def search_everywhere(
    directory: Path,
    query: str,
    filters_for: Callable[[Workspace], Filters],
    *,
    limit: int = 10,
    mode: Mode = "both",
    as_of_for: Callable[[Workspace], float | None] = lambda workspace: None,
    progress: Progress = no_progress,
    notify: Notify = lambda notice: None,
) -> SearchResult:
    """Search every repository and the global memories. Paths and rooms are each one's own."""
    require_positive("limit", limit)

    def ask(workspace: Workspace) -> tuple[SearchResult, list[float]]:
        filters, as_of = filters_for(workspace), as_of_for(workspace)
        if not query.strip():
            return search(workspace, query, limit=limit, filters=filters, as_of=as_of), []
        return scored(workspace, query, limit, filters, mode, as_of, passages=True)

    answers = list(in_each(directory, ask, progress, notify))
    if global_folder().exists():
        answers.append(operate_globally(ask, progress, notify))
    if not query.strip():
        found = (memory for result, _ in answers for memory in result.memories)
        newest = sorted(found, key=lambda memory: memory.created_at, reverse=True)
        return SearchResult(memories=_distinct(newest)[:limit])
    best = merged([(result.memories, confidences) for result, confidences in answers])
    warnings = tuple(dict.fromkeys(w for result, _ in answers for w in result.warnings))
    return SearchResult(
        memories=_distinct(best)[:limit],
        warnings=warnings[:MAX_SHOWN],
        abstained=not (warnings or any(knows(confidences) for _, confidences in answers)),
    )


def scored(
    workspace: Workspace,
    query: str,
    limit: int,
    filters: Filters,
    mode: Mode = "both",
    as_of: float | None = None,
    passages: bool = False,
) -> tuple[SearchResult, list[float]]:
    """Return one repository's matches, best first, and how strongly each bears on the query."""
    catch_up(workspace)
    if not workspace.cache.has_memories():
        return SearchResult(memories=()), []
    resolver = Resolver(workspace, as_of=as_of)
    searcher = Searcher(resolver, mode)
    hits = searcher.hits(query, max(limit, DECIDING_HITS), filters)
    memories = [hit.memory for hit in hits]
    found = SearchResult(
        memories=with_passages(resolver, query, memories) if passages else tuple(memories),
        warnings=tuple(searcher.warnings(query, filters)),
    )
    return found, searcher.confidences(query, hits)


def merged(rankings: Sequence[tuple[Sequence[Item], Sequence[float]]]) -> list[Item]:
    """Merge rankings by confidence, the one score that means the same in every repository.

    Each keeps its own order. Those that know nothing are left out, unless none knows anything.
    """
    knowing = [ranking for ranking in rankings if knows(ranking[1])] or rankings
    entries = [
        (-confidence, place, item)
        for items, confidences in knowing
        # An item is worth at least as much as any that its own repository puts after it.
        for place, (item, confidence) in enumerate(
            zip(items, list(accumulate(reversed(confidences), max))[::-1], strict=True)
        )
    ]
    return [item for _, _, item in sorted(entries, key=lambda entry: entry[:2])]


def in_each(
    directory: Path, operation: Callable[[Workspace], Result], progress: Progress, notify: Notify
) -> Iterator[Result]:
    """Yield an operation's result here, if this is a repository, and in each other listed one.

    Its memories are labelled with their repository. One that cannot be read is passed over.
    """

    def run(workspace: Workspace) -> Result:
        return labelled(operation(workspace), name_of(workspace.repo.common_dir))

    own = _git_dir(directory)
    if own:
        yield operate(directory, run, progress, notify)
    for git_dir in registry.git_dirs():
        name = name_of(git_dir)
        if not git_dir.exists():
            registry.remove(git_dir)
            notify(f"skipped {name}: it was moved or deleted. Any command in it lists it again")
        elif git_dir.resolve() != own:
            try:
                with Workspace(_top(git_dir), progress, isolated=True, read_only=True) as workspace:
                    results = [run(workspace)] if workspace.settings.flag("loci.enabled") else []
            except UsageError:
                raise
            except (LociError, OSError, sqlite3.Error) as error:
                notify(f"skipped {name}: {error}")
                continue
            for notice in dict.fromkeys(workspace.notices):
                notify(f"in {name}: {notice}")
            yield from results


def name_of(git_dir: Path) -> str:
    """Return the path by which results name a repository. `git -C` takes it."""
    return valid_utf8(str(_top(git_dir)))


def _top(git_dir: Path) -> Path:
    return git_dir.parent if git_dir.name == ".git" else git_dir


def _git_dir(directory: Path) -> Path | None:
    try:
        return Repo(directory).common_dir.resolve()
    except NotARepositoryError:
        return None


def knows(confidences: Sequence[float]) -> bool:
    """Return whether one of a repository's first matches fits the query well."""
    return max(confidences[:DECIDING_HITS], default=0) >= ENOUGH


def _distinct(memories: Sequence[Memory]) -> tuple[Memory, ...]:
    """Return each memory once, though several clones of one project hold it."""
    first: dict[str, Memory] = {}
    for memory in memories:
        first.setdefault(memory.id, memory)
    return tuple(first.values())
