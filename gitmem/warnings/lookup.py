"""Finding the warnings that still hold: for a task, for a piece of code, and the user's rules.

Hooks call these, so none of them loads a model or imports numpy.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple, cast, get_args

from gitmem.cache import text
from gitmem.cache.filters import Filters
from gitmem.model import MAX_WARNING, Dropped, How, Memory, MemoryWarning
from gitmem.text.topic import code_names, sentences
from gitmem.text.words import indexable, own_name, share
from gitmem.warnings.adoption import is_adopted
from gitmem.warnings.matching import Task, subject_stems
from gitmem.workspace import Workspace

MAX_SHOWN = 2
MAX_RULES = 5

_MAX_CANDIDATES = 20
_MAX_OF_A_MEMORY = 8
_MAX_NAMES = 40
_RUNNER_UP = 2.0
"""A second warning whose margin is this far below the best one's is about something else."""
_REMOVED_WORK_MARGIN = 1.0
"""Nobody said that such work was given up, so the task must match it more closely."""
_SAME_WARNING = 0.7
_SMALL_CHANGE = 3
"""A warning is about all the code of a memory that has no more symbols than this, in one file."""


class _Stored(NamedTuple):
    memory: Memory
    dropped: Dropped


def for_task(
    workspace: Workspace,
    task: str,
    *,
    limit: int = MAX_SHOWN,
    skip: Collection[str] = (),
    sessions: Collection[str] | None = None,
) -> list[MemoryWarning]:
    """Return the warnings about what a task or a prompt proposes.

    `skip` holds memories' ids. With `sessions`, those of the best that are from others are dropped.
    """
    asked = Task(workspace.cache, task, skip)
    memories = (m for m in _warning_of(workspace, asked.words) if m.id not in skip)
    candidates = list(_stored(memories))
    wanted = [s for s in candidates if sessions is None or s.memory.session in sessions]
    margin = cache(asked.margin)
    if not any(margin(*stored) > 0 for stored in wanted):
        return []  # This is the usual case, and the others then need no score.
    margins = {stored: margin(*stored) for stored in candidates}
    bar = max(max(margins.values(), default=0) - _RUNNER_UP, 0)
    ranked = sorted((s for s in margins if margins[s] > bar), key=lambda stored: -margins[stored])
    best = islice(_live(workspace, ranked), limit)
    return [warning for warning in best if sessions is None or warning.session in sessions]


def for_code(
    workspace: Workspace,
    path: str,
    symbols: Sequence[str] = (),
    memories: Sequence[str] = (),
    *,
    limit: int = MAX_SHOWN,
) -> list[MemoryWarning]:
    """Return the warnings about some symbols of a file, or with none about all of it, newest first.

    `memories` are the ids of those that are anchored on that code.
    """
    # A plain word, such as `run`, is in a sentence by chance.
    names = [name for name in map(own_name, symbols) if code_names(name)][:_MAX_NAMES]
    names = names if symbols else [path.rpartition("/")[2]]
    naming = re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, names)) or '(?!)'})(?![\w-])")
    phrases = [indexable(name).replace('"', " ") for name in names]
    found = {
        *workspace.cache.newest(Filters(file=path, warns=True), _MAX_CANDIDATES),
        *_warning_of(workspace, phrases),
    }

    def is_about_it(stored: _Stored) -> bool:
        memory, dropped = stored
        if any(map(naming.search, dropped.approach)):
            return path in memory.files_touched or not memory.files_touched
        is_small = memory.files_touched == (path,) and len(memory.symbols) <= _SMALL_CHANGE
        if not symbols:
            return is_small or dropped.path == path
        # A warning names other code in passing, so its exchange must have changed this.
        return memory.id in memories and (is_small or bool(naming.search(dropped.text)))

    newest = sorted(found, key=lambda memory: (memory.created_at, memory.id), reverse=True)
    return list(islice(_live(workspace, filter(is_about_it, _stored(newest))), limit))


def standing_rules(workspace: Workspace, *, limit: int = MAX_RULES) -> list[MemoryWarning]:
    """Return the rules that users laid down, newest first."""
    memories = workspace.cache.newest(Filters(warns="rule"), _MAX_CANDIDATES)
    rules = (stored for stored in _stored(memories) if stored.dropped.how == "rule")
    return list(islice(_live(workspace, rules), limit))


def of_memories(workspace: Workspace, memories: Iterable[Memory]) -> list[MemoryWarning]:
    """Return all the warnings of these memories that still hold."""
    return list(_live(workspace, _stored(memories)))


def for_removed_work(
    workspace: Workspace, task: str, memories: Iterable[Memory], is_gone: Callable[[Memory], bool]
) -> list[MemoryWarning]:
    """Return a warning if a task asks for what one of these exchanges wrote, and that is gone."""
    asked = Task(workspace.cache, task)
    for memory in memories:
        if memory.type == "exchange" and memory.commits and memory.files_touched:
            core = memory.exchange_core
            work = Dropped(text=core, how="removed", approach=tuple(sentences(core)[:1]))
            if asked.margin(memory, work) > _REMOVED_WORK_MARGIN and is_gone(memory):
                return list(_live(workspace, [_Stored(memory, work)]))
    return []


def was_dropped_later(workspace: Workspace, memory: Memory) -> bool:
    """Return whether a later warning is about the approach that a memory tells of."""
    told = Task(workspace.cache, memory.exchange_core)
    files = set(memory.files_touched) if memory.commits else set()
    later = (
        other
        for other in _warning_of(workspace, told.words)
        # Only a change to its own files can have undone committed work.
        if other.created_at > memory.created_at and (not files or files & {*other.files_touched})
    )
    return not memory.dropped and any(
        told.covers(dropped) and not is_adopted(workspace, other, dropped)
        for other, dropped in _stored(later)
    )


def _warning_of(workspace: Workspace, phrases: Sequence[str]) -> list[Memory]:
    """Return the memories whose warnings match some phrases best."""
    numbers = text.best_in(workspace.cache.db, phrases, "dropped", _MAX_CANDIDATES)
    return list(filter(None, map(workspace.cache.by_number, numbers)))


def _stored(memories: Iterable[Memory]) -> Iterator[_Stored]:
    for memory in memories:
        if memory.status == "active":
            known = (d for d in memory.dropped[:_MAX_OF_A_MEMORY] if d.how in get_args(How))
            yield from (_Stored(memory, dropped) for dropped in known)


def _live(workspace: Workspace, candidates: Iterable[_Stored]) -> Iterator[MemoryWarning]:
    """Yield the warnings that have not ended, and that do not repeat an earlier one."""
    given: list[frozenset[str]] = []
    for memory, dropped in candidates:
        said = subject_stems(workspace.cache.db, dropped.text)
        repeats = (max(share(said, old), share(old, said)) > _SAME_WARNING for old in given)
        if not (any(repeats) or is_adopted(workspace, memory, dropped)):
            given.append(said)
            yield MemoryWarning(
                text=dropped.text[:MAX_WARNING],
                how=cast(How, dropped.how),
                memory=memory.id,
                session=memory.session,
            )
