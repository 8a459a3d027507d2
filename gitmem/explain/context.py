"""The `context` operation: the answer, warnings and memories for a place in the code."""

import posixpath
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from msgspec import Struct
from msgspec.structs import asdict, replace

from gitmem.cache.filters import Filters
from gitmem.cache.states import States
from gitmem.errors import UsageError
from gitmem.explain.answer import Answer, Answers, answer_from_memory
from gitmem.explain.quotes import Quote, quotes_behind
from gitmem.explain.rank import MatchLevel, RankedMemory, for_file, for_region
from gitmem.explain.results import SymbolPlace, cut_off_notice, leading_with, symbol_place
from gitmem.explain.unfetched import look_for_notes
from gitmem.ingest.catch_up import catch_up
from gitmem.locate.freshness import Freshness, FreshnessChecker
from gitmem.locate.target import Target, is_directory, locate_symbol, resolve_with_overloads
from gitmem.locate.trail import Trail
from gitmem.model import BY_HAND, Memory, MemoryWarning
from gitmem.search.fading import note_uses
from gitmem.text.words import share, terms
from gitmem.warnings.lookup import for_code
from gitmem.workspace import Workspace

_WIDENED = {
    "file": "nothing is known about this code itself, so these are about its file",
    "directory": "nothing is known about this file, so these are about its directory",
    "semantic": "nothing is known about this directory, so these are only near in meaning",
}
# Some of a directory's memories turn out stale or repeated, so more are read than are wanted.
_CANDIDATES_PER_RESULT = 4
_MAX_OTHER_REASONS = 2
_TOLD_ALREADY = 0.8


class Reason(Memory, frozen=True, kw_only=True):
    match: MatchLevel
    freshness: Freshness


class Context(Struct, frozen=True, kw_only=True):
    path: str
    symbol: SymbolPlace | None = None
    answer: Answer | None = None
    """None only if neither memory nor history says anything."""
    other_reasons: tuple[Answer, ...] = ()
    """Those that were stated for other lines of the symbol or file."""
    warnings: tuple[MemoryWarning, ...] = ()
    """What was turned down or given up for this code. At most two, and usually none."""
    quotes: tuple[Quote, ...] = ()
    """The passages that the answer came from, if they were asked for."""
    memories: tuple[Reason, ...]
    widened: bool = False
    """True if nothing is known about the target itself, and the memories are from near it."""
    truncated: bool = False
    """True if the clone lacks part of the history."""
    notices: tuple[str, ...] = ()


def context(
    workspace: Workspace,
    target: str = "",
    *,
    symbol: str = "",
    branch: str = "",
    revision: str | None = None,
    limit: int = 5,
    full: bool = False,
    brief: bool = False,
    as_of: float | None = None,
) -> Context:
    """Explain a file, some lines, a symbol, a directory or a branch.

    `full` adds quotes, more of the other reasons, and the memories of code that was reverted or
    deleted. `brief` is for a caller that shows, of `memories`, only what people wrote or pinned:
    the rest may be left out. `as_of` gives what was known at that time, about the code of today
    or of `revision`.
    """
    if not (target or symbol or branch):
        raise UsageError("nothing to explain", "give FILE, FILE:LINE or FILE:Symbol")
    if not symbol and is_directory(workspace, target or ".", revision):
        path = workspace.repo.repo_path(target) if target else "."
        pick = _Picker(workspace, branch, revision, limit, as_of)
        memories = pick(pick.under(path), with_gone=True)
        answer = replace(answer_from_memory(memories[0]), stated=False) if memories else None
        return _used(workspace, Context(path=path, answer=answer, memories=memories))

    if target:
        asked = resolve_with_overloads(
            workspace, f"{target}:{symbol}" if symbol else target, revision
        )
    else:
        asked = locate_symbol(workspace, symbol, revision)
    first, last = asked.lines or asked.region
    is_dirty = any(asked.view.committed_line(line) is None for line in range(first, last + 1))
    catch_up(workspace, even_without_commits=is_dirty)
    found = explain(
        workspace,
        asked,
        branch=branch,
        limit=limit,
        full=full,
        widen=not brief,
        brief=brief,
        as_of=as_of,
    )
    answer = found.answer
    if answer and answer.commit and not (answer.memory or answer.stated):
        workspace.notices += filter(None, [look_for_notes(workspace, answer.commit)])
    return _used(workspace, found)


def _used(workspace: Workspace, found: Context) -> Context:
    answered = [found.answer.memory] if found.answer and found.answer.memory else []
    note_uses(workspace, dict.fromkeys([*answered, *(reason.id for reason in found.memories)]))
    return found


def explain(
    workspace: Workspace,
    target: Target,
    *,
    branch: str = "",
    limit: int = 5,
    full: bool = False,
    widen: bool = True,
    brief: bool = False,
    with_others: bool = True,
    as_of: float | None = None,
) -> Context:
    pick = _Picker(workspace, branch, target.view.revision, limit, as_of)
    trail = Trail(workspace, target)
    rank = for_file if target.is_whole_file else for_region
    others = (Target(target.view, symbol) for symbol in target.overloads)
    candidates = chain(
        rank(workspace, target, trail),
        chain.from_iterable(rank(workspace, other, Trail(workspace, other)) for other in others),
    )
    is_wanted = not brief or _has_notes_or_warnings(workspace, target, trail, as_of)
    reasons = pick(candidates, with_gone=full or target.is_whole_file) if is_wanted else ()
    notices = [cut_off_notice(workspace)] if trail.history.truncated else []
    widened = not reasons and widen and workspace.cache.has_memories()
    if widened:
        reasons = next(filter(None, map(pick, _wider(workspace, target, trail, pick))), ())
        notices += [_WIDENED[reason.match] for reason in reasons[:1]]
    if not workspace.cache.has_memories() and not workspace.settings.flag("loci.enabled"):
        notices.append("this clone has no memories; `git loci init` imports and fetches them")
    answers = Answers(workspace, target, trail, branch=branch, as_of=as_of)
    answer = answers.best()
    room = limit - 1 if full or target.is_whole_file else min(limit - 1, _MAX_OTHER_REASONS)
    return Context(
        path=target.path,
        symbol=symbol_place(target),
        answer=answer,
        other_reasons=tuple(answers.others(answer, room)) if with_others else (),
        warnings=() if branch or as_of else _warnings(workspace, target, reasons, answer),
        quotes=quotes_behind(workspace, answer) if answer and full else (),
        memories=reasons,
        widened=widened and bool(reasons),
        truncated=trail.history.truncated,
        notices=tuple(notices),
    )


def _has_notes_or_warnings(
    workspace: Workspace, target: Target, trail: Trail, as_of: float | None
) -> bool:
    """Return whether ranking a target's memories could add anything to a brief answer."""
    anchors = [*trail.written_by_hand(), *(hit.placed for hit in trail.hits)]
    if target.is_whole_file:
        anchors += (placed for path in trail.paths for placed in workspace.cache.anchors_in(path))
    states = States(workspace.cache, as_of)
    memories = (m for id in {anchor.id for _, anchor in anchors} for m in states.standing_for(id))
    return bool(target.overloads) or any(m.is_by_hand or m.pinned or m.dropped for m in memories)


def _warnings(
    workspace: Workspace, target: Target, reasons: Iterable[Reason], answer: Answer | None
) -> tuple[MemoryWarning, ...]:
    """Return the warnings about a target, but for one that the answer has told already."""
    symbols = [] if target.is_whole_file else [target.symbol.name if target.symbol else ""]
    anchored = [reason.id for reason in reasons if reason.match in ("line", "symbol")]
    found = for_code(workspace, target.path, symbols, anchored)
    told = terms(answer.text if answer and found else "")
    return tuple(warning for warning in found if share(terms(warning.text), told) < _TOLD_ALREADY)


class _Picker:
    """Takes the first few memories that qualify. Judging freshness is slow, so it is lazy."""

    def __init__(
        self,
        workspace: Workspace,
        branch: str,
        revision: str | None,
        limit: int,
        as_of: float | None,
    ) -> None:
        self._workspace = workspace
        self._branch = branch
        self._limit = limit
        self._as_of = as_of
        self._freshness = FreshnessChecker(workspace, revision)
        self._states = States(workspace.cache, as_of)

    def __call__(
        self, candidates: Iterable[RankedMemory], *, with_gone: bool = False
    ) -> tuple[Reason, ...]:
        reasons = islice(self._reasons(candidates, with_gone), self._limit)
        return tuple(sorted(reasons, key=lambda reason: reason.freshness == "gone"))

    def under(self, path: str, *, about_files: bool = False) -> Iterator[RankedMemory]:
        """Yield a directory's newest memories; with `about_files`, only those that touch a file."""
        filters = Filters(file=path, branch=self._branch).with_former(self._as_of)
        newest = self._workspace.cache.newest(filters, self._limit * _CANDIDATES_PER_RESULT)
        return self.judged((m for m in newest if m.files_touched or not about_files), "directory")

    def like(self, words: str) -> Iterator[RankedMemory]:
        from gitmem.search.search import Searcher

        filters = Filters(branch=self._branch).with_former(self._as_of)
        hits = Searcher(self._workspace).hits(words, self._limit, filters)
        return self.judged((hit.memory for hit in hits), "semantic")

    def judged(self, memories: Iterable[Memory], match: MatchLevel) -> Iterator[RankedMemory]:
        """Yield memories with their freshness, except edits that were never committed."""
        kept = (m for m in memories if m.commits or not m.files_touched or m.type != "exchange")
        return (RankedMemory(memory.id, match, self._freshness.of(memory)) for memory in kept)

    def _reasons(self, candidates: Iterable[RankedMemory], with_gone: bool) -> Iterator[Reason]:
        seen = set()
        for memory, match, freshness in self._offers(candidates):
            if memory.id in seen or (freshness == "gone" and not with_gone):
                continue
            seen.add(memory.id)
            # Two exchanges of one session can come to the same words.
            words = f"{memory.session} {memory.exchange_core}"
            if self._branch in ("", memory.branch) and words not in seen:
                seen.add(words)
                yield Reason(**asdict(memory), match=match, freshness=freshness)

    def _offers(
        self, candidates: Iterable[RankedMemory]
    ) -> Iterator[tuple[Memory, MatchLevel, Freshness]]:
        """Yield each active candidate, and the successors of each superseded one."""
        for id, match, freshness, commit in candidates:
            for memory in self._states.standing_for(id):
                if memory.id != id:
                    yield memory, match, self._freshness.of(memory)
                    continue
                # The anchor that led here may be older than the one that a person last gave it.
                is_vouched_for = memory.confirmed_at or memory.distiller == BY_HAND
                if (
                    freshness != "current"
                    and is_vouched_for
                    and self._freshness.of(memory) == "current"
                ):
                    freshness = "current"
                yield leading_with(memory, commit), match, freshness


def _wider(
    workspace: Workspace, target: Target, trail: Trail, pick: _Picker
) -> Iterator[Iterable[RankedMemory]]:
    """Yield the memories of the target's file, then its directory, then those near in meaning."""
    # The memory of a reverted change must not return as one that is merely nearby.
    tried = {hit.placed.anchor.id for hit in trail.hits}
    if not target.is_whole_file:
        yield (c for c in _from_file(workspace, target, trail, pick) if c.id not in tried)
    folder = posixpath.dirname(target.path) or "."
    yield (c for c in pick.under(folder, about_files=True) if c.id not in tried)
    stem = posixpath.splitext(posixpath.basename(target.path))[0]
    words = f"{target.symbol.name} {stem}" if target.symbol else stem
    yield (c for c in pick.like(words) if c.id not in tried)


def _from_file(
    workspace: Workspace, target: Target, trail: Trail, pick: _Picker
) -> Iterator[RankedMemory]:
    """Yield what else these lines' commits did in the file, then the file's other memories."""
    first, last = target.lines or target.region
    origins = (trail.origins.get(line) for line in range(first, last + 1))
    for commit, path in dict.fromkeys((o.commit, o.path) for o in origins if o):
        ids = dict.fromkeys(placed.anchor.id for placed in trail.finder.at(commit, path))
        for candidate in pick.judged(filter(None, map(workspace.cache.get, ids)), "file"):
            yield candidate._replace(commit=commit)
    whole = Target(target.view)
    yield from for_file(workspace, whole, Trail(workspace, whole))
