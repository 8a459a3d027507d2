"""Finding the warnings that hold: for a task, for a piece of code, and the user's rules."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from posixpath import basename

from msgspec.structs import replace

from gitmem.cache.filters import Filters
from gitmem.locate.target import definitions
from gitmem.model import Dropped, Memory, iso_time
from gitmem.tell.item import Item, holds
from gitmem.tell.matching import Task
from gitmem.tell.resolve import Resolver, stored_warnings
from gitmem.tell.select import WARNINGS, Selector
from gitmem.text.topic import code_names, sentences
from gitmem.text.words import indexable, own_name

MAX_SHOWN = 2
MAX_RULES = 5

_MAX_CANDIDATES = 20
_MAX_NAMES = 40
_RUNNER_UP = 0.15
"""A second warning whose margin is this far below the best one's is about something else."""
_SMALL_CHANGE = 3
"""A warning is about all the code of a memory that has no more symbols than this, in one file."""

_Stored = tuple[Memory, Dropped]


def for_task(resolver: Resolver, task: str, *, skip: Collection[str] = ()) -> list[Item]:
    """Return the warnings about what a task or a prompt proposes. `skip` holds memories' ids."""
    asked = Task(resolver.workspace, task)
    candidates = _stored(m for m in _matching(resolver, asked.words) if m.id not in skip)
    margins = {stored: asked.margin(stored[1]) for stored in candidates}
    bar = max(max(margins.values(), default=0) - _RUNNER_UP, 0)
    ranked = sorted((s for s in margins if margins[s] > bar), key=lambda stored: -margins[stored])
    return _first(resolver, ranked, MAX_SHOWN)


def for_removed(resolver: Resolver, task: str, memories: Iterable[Memory]) -> list[Item]:
    """Return a warning if a task asks for what one of these exchanges wrote, since undone."""
    asked = Task(resolver.workspace, task)
    for memory in memories:
        anchors = [anchor for _, anchor in resolver.anchors(memory)]
        # Undoing work that mostly deleted code brings an approach back, and drops none.
        is_deletion = sum(len(anchor.removed) - len(anchor.added) for anchor in anchors) > 0
        if not memory.is_captured or is_deletion or not anchors:
            continue
        if removal := resolver.removals.of(memory):
            # The commit names code, and a task is more likely to have the conversation's words.
            asks = tuple(sentences(memory.exchange_core)[:1])
            commit, work = removal.commit, replace(removal.dropped, asks=asks)
        else:
            commit, headline = "", "".join(sentences(memory.exchange_core)[:1]).rstrip(".")
            text = f"{headline}: this code has since been removed."
            work = Dropped(text=text, how="removed", approach=(headline,))
        if asked.margin(work) > 0 and (removal or resolver.freshness.of(memory) == "gone"):
            warning = replace(resolver.warning(memory, work), caveats=())
            if by := resolver.commit(commit):
                date = iso_time(by.authored_at)
                warning = replace(warning, commit=by.id, author=by.author, date=date)
            return [warning]
    return []


def for_code(
    resolver: Resolver, path: str, symbols: Sequence[str] = (), memories: Collection[str] = ()
) -> list[Item]:
    """Return the warnings about some symbols of a file, or with none about all of it, newest first.

    `memories` are the ids of those that are anchored on that code.
    """
    # A plain word, such as `run`, is in a sentence by chance.
    names = [name for name in map(own_name, symbols) if code_names(name)][:_MAX_NAMES]
    names = names if symbols else [basename(path)]
    in_file = Filters(file=path, warns=True).with_former()
    found = {
        *resolver.workspace.cache.newest(in_file, _MAX_CANDIDATES),
        *_matching(resolver, [indexable(name).replace('"', " ") for name in names]),
    }

    def is_about_it(stored: _Stored) -> bool:
        memory, dropped = stored
        if named := [name for name in names if _has_name(" ".join(dropped.approach), name)]:
            return any(path in _files_meant(resolver, stored, path, name) for name in named)
        is_small = memory.files_touched == (path,) and len(memory.symbols) <= _SMALL_CHANGE
        if not symbols:
            return is_small or dropped.path == path
        # A warning names other code in passing, so its exchange must have changed this.
        is_named = any(_has_name(dropped.text, name) for name in names)
        return memory.id in memories and (is_small or is_named)

    newest = sorted(found, key=lambda memory: (memory.created_at, memory.id), reverse=True)
    return _first(resolver, filter(is_about_it, _stored(newest)), MAX_SHOWN)


def _files_meant(resolver: Resolver, stored: _Stored, path: str, name: str) -> set[str]:
    """Return the files that a warning means by a name, that of `path` or of a symbol in it.

    Where several files bear or define the name and nothing tells them apart, it means none.
    """
    (memory, dropped), workspace = stored, resolver.workspace
    if memory.files_touched and path not in memory.files_touched:
        return set()
    changed = {a.path for _, a in resolver.anchors(memory) if name in a.symbol.split(".")}
    if name == basename(path):
        files = {path, *(other for other in resolver.files() if basename(other) == name)}
    else:
        files = changed or {path, *(p for p, _ in definitions(workspace, name, resolver.revision))}
    session = workspace.cache.newest(Filters(session=memory.session)) if memory.session else []
    for clue in (
        {file for file in files if _has_name(dropped.text, "/".join(file.split("/")[-2:]))},
        {file for file in files if _has_name(dropped.text, basename(file))},
        {dropped.path},
        memory.files_touched,
        [file for other in session for file in other.files_touched],
    ):
        files = files.intersection(clue) or files
    return files if changed or len(files) == 1 else set()


def _has_name(text: str, name: str) -> bool:
    return name in text and bool(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text))


def standing_rules(resolver: Resolver) -> list[Item]:
    """Return the rules that users laid down, newest first."""
    memories = resolver.holding(Filters(warns="rule"))
    return _first(resolver, (s for s in _stored(memories) if s[1].how == "rule"), MAX_RULES)


def was_dropped_later(resolver: Resolver, memory: Memory) -> bool:
    """Return whether a later warning is about the approach that a memory tells of."""
    told = Task(resolver.workspace, memory.exchange_core)
    files = set(memory.files_touched) if memory.commits else set()
    later = (
        other
        for other in _matching(resolver, told.words)
        # Only a change to its own files can have undone committed work.
        if other.created_at > memory.created_at and (not files or files & {*other.files_touched})
    )
    about_it = (stored for stored in _stored(later) if told.covers(stored[1]))
    return not memory.dropped and bool(_first(resolver, about_it, 1))


def _matching(resolver: Resolver, phrases: Sequence[str]) -> list[Memory]:
    """Return the memories whose warnings match some phrases best."""
    cache = resolver.workspace.cache
    numbers = cache.words.best_in(phrases, "dropped", limit=_MAX_CANDIDATES)
    return list(filter(None, map(cache.by_number, numbers)))


def _stored(memories: Iterable[Memory]) -> Iterator[_Stored]:
    return ((memory, dropped) for memory in memories for dropped in stored_warnings(memory))


def _first(resolver: Resolver, candidates: Iterable[_Stored], limit: int) -> list[Item]:
    """Return the first of the warnings that hold, and that do not repeat an earlier one."""
    items = (
        resolver.warning(memory, dropped)
        for stored, dropped in candidates
        if (memory := resolver.get(stored.id))
    )
    return list(islice(Selector(WARNINGS).taking(filter(holds, items)), limit))
