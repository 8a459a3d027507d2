"""Asking all of a user's repositories one question, without changing any but the current one."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from pathlib import Path

from gitmem import registry
from gitmem.errors import LociError, UsageError
from gitmem.git.repo import NotARepositoryError, Repo
from gitmem.model import Progress, valid_utf8
from gitmem.operation import Notify, Operation, Result, operate
from gitmem.search.passages import Found
from gitmem.search.personal import global_folder, labelled, operate_globally
from gitmem.search.search import SearchResult
from gitmem.tell.warnings import MAX_SHOWN
from gitmem.workspace import Workspace


def search_everywhere(
    search: Operation[SearchResult],
    query: str,
    limit: int,
    directory: Path,
    progress: Progress,
    notify: Notify,
) -> SearchResult:
    """Run a search in every repository and in the global memories, and merge the results."""
    results = list(in_each(directory, search, progress, notify))
    if global_folder().exists():
        results.append(operate_globally(search, progress, notify))
    knowing = [result for result in results if not result.abstained]
    memories = merged((result.memories for result in knowing or results), lambda m: m.confidence)
    if not query.strip():
        memories.sort(key=lambda memory: memory.created_at, reverse=True)
    once: dict[str, Found] = {}
    for memory in memories:  # Several clones of one project may hold it.
        once.setdefault(memory.id, memory)
    warnings = dict.fromkeys(warning for result in results for warning in result.warnings)
    return SearchResult(
        memories=tuple(once.values())[:limit],
        warnings=tuple(warnings)[:MAX_SHOWN],
        abstained=bool(query.strip()) and not knowing,
    )


def merged(
    rankings: Iterable[Sequence[Result]], confidence: Callable[[Result], float]
) -> list[Result]:
    """Merge rankings by confidence, the one score that means the same in every repository.

    Each keeps its own order: a match is worth as much as any that its repository puts after it.
    """
    entries = []
    for ranking in rankings:
        worths = list(accumulate(map(confidence, reversed(ranking)), max))[::-1]
        entries += [(-worths[place], place, match) for place, match in enumerate(ranking)]
    return [match for _, _, match in sorted(entries, key=lambda entry: entry[:2])]


def in_each(
    directory: Path, operation: Operation[Result], progress: Progress, notify: Notify
) -> Iterator[Result]:
    """Yield an operation's result here, if this is a repository, and in each other listed one.

    Each result is labelled with its repository. One that cannot be read is passed over.
    """

    def run(workspace: Workspace) -> Result:
        return labelled(operation(workspace), _name_of(workspace.repo.common_dir))

    own = None
    with suppress(NotARepositoryError):
        own = Repo(directory).common_dir.resolve()
    if own:
        yield operate(directory, run, progress, notify)
    for git_dir in registry.git_dirs():
        name = _name_of(git_dir)
        if not git_dir.exists():
            registry.remove(git_dir)
            notify(f"skipped {name}: it was moved or deleted. Any command in it lists it again")
        elif git_dir.resolve() != own:
            try:
                with Workspace(_top(git_dir), progress, isolated=True, read_only=True) as workspace:
                    is_on = workspace.settings.flag("loci.enabled")
                    results = [run(workspace)] if is_on and workspace.cache.has_memories() else []
            except UsageError:
                raise
            except (LociError, OSError, sqlite3.Error) as error:
                notify(f"skipped {name}: {error}")
                continue
            for notice in dict.fromkeys(workspace.notices):
                notify(f"in {name}: {notice}")
            yield from results


def _name_of(git_dir: Path) -> str:
    """Return the path by which results name a repository. `git -C` takes it."""
    return valid_utf8(str(_top(git_dir)))


def _top(git_dir: Path) -> Path:
    return git_dir.parent if git_dir.name == ".git" else git_dir
