"""The `context` operation: the answer, warnings and memories for a place in the code."""

import posixpath
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from msgspec import Struct
from msgspec.structs import asdict, replace

from gitmem.cache.filters import Filters
from gitmem.errors import UsageError
from gitmem.explain.answer import Answers
from gitmem.explain.digest import Digest, digest
from gitmem.explain.quotes import Quote, quotes_behind
from gitmem.explain.rank import MatchLevel, RankedMemory, ranked
from gitmem.explain.unfetched import look_for_notes
from gitmem.ingest.catch_up import catch_up
from gitmem.locate.authorship import Authorship
from gitmem.locate.freshness import Freshness
from gitmem.locate.target import (
    SymbolPlace,
    Target,
    is_directory,
    locate_symbol,
    resolve_with_overloads,
)
from gitmem.locate.trail import Trail, cut_off_notices
from gitmem.model import BY_HAND, Memory
from gitmem.tell.item import Item, holds, item_of
from gitmem.tell.resolve import Resolver
from gitmem.tell.select import WARNINGS, Selector
from gitmem.tell.warnings import for_code
from gitmem.workspace import Workspace

_WIDENED = {
    "file": "nothing is known about this code itself, so these are about its file",
    "directory": "nothing is known about this file, so these are about its directory",
    "semantic": "nothing is known about this directory, so these are only near in meaning",
}
# Some of a directory's memories turn out stale or repeated, so more are read than are wanted.
_CANDIDATES_PER_RESULT = 4
_MAX_OTHER_REASONS = 2
_LIMIT = 5


class Matched(Memory, frozen=True, kw_only=True):
    """A memory, and how it bears on the target."""

    match: MatchLevel
    freshness: Freshness


class Context(Struct, frozen=True, kw_only=True):
    path: str
    symbol: SymbolPlace | None = None
    answer: Item | None = None
    """None only if neither memory nor history says anything."""
    other_reasons: tuple[Item, ...] = ()
    """Those that were stated for other lines of the symbol or file."""
    warnings: tuple[Item, ...] = ()
    """What was turned down or given up for this code. At most two, and usually none."""
    quotes: tuple[Quote, ...] = ()
    """The passages that the answer came from, if they were asked for."""
    digest: Digest | None = None
    """For a directory, what holds there."""
    memories: tuple[Matched, ...]
    widened: bool = False
    """True if nothing is known about the target itself, and the memories are from near it."""
    notices: tuple[str, ...] = ()


def context(
    workspace: Workspace,
    target: str = "",
    *,
    symbol: str = "",
    branch: str = "",
    revision: str | None = None,
    limit: int = 0,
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
    is_top = target in ("", ".") and not revision  # It is a directory before the first commit too.
    if not symbol and (is_top or is_directory(workspace, target or ".", revision)):
        path = workspace.repo.repo_path(target) if target else "."
        catch_up(workspace)
        resolver = Resolver(workspace, revision, as_of=as_of)
        held = Digest() if branch else digest(resolver, path, limit=limit, full=full)
        pick = _Picker(resolver, branch, limit or _LIMIT)
        memories = () if brief and held.parts() else pick(pick.under(path), with_history=True)
        answer = replace(item_of(memories[0]), stated=False) if memories else None
        return _used(workspace, Context(path=path, answer=answer, digest=held, memories=memories))

    if target:
        text = f"{target}:{symbol}" if symbol else target
        code = resolve_with_overloads(workspace, text, revision)
    else:
        code = locate_symbol(workspace, symbol, revision)
    is_dirty = any(code.view.committed_line(line) is None for line in code.asked)
    catch_up(workspace, even_without_commits=is_dirty)
    resolver, limit = Resolver(workspace, revision, as_of=as_of), limit or _LIMIT
    found = explain(resolver, code, branch=branch, limit=limit, full=full, brief=brief)
    answer = found.answer
    if answer and answer.commit and not (answer.memory or answer.stated):
        workspace.notices += filter(None, [look_for_notes(workspace, answer.commit)])
    return _used(workspace, found)


def _used(workspace: Workspace, found: Context) -> Context:
    answered = [found.answer.memory] if found.answer and found.answer.memory else []
    listed = [memory.id for memory in found.memories]
    workspace.journal.count_uses(dict.fromkeys(answered + listed))
    return found


def explain(
    resolver: Resolver,
    target: Target,
    *,
    branch: str = "",
    limit: int = _LIMIT,
    full: bool = False,
    brief: bool = False,
    with_others: bool = True,
) -> Context:
    workspace, pick = resolver.workspace, _Picker(resolver, branch, limit)
    answers = Answers(resolver, target, branch=branch)
    trail = answers.authorship.trail
    overloads = (Authorship(workspace, Target(target.view, each)) for each in target.overloads)
    candidates = chain.from_iterable(map(ranked, chain([answers.authorship], overloads)))
    is_wanted = not brief or _has_notes_or_warnings(trail)
    reasons = pick(candidates, with_history=full or target.is_whole_file) if is_wanted else ()
    notices = cut_off_notices(workspace, trail.history)
    widened = not (reasons or brief) and workspace.cache.has_memories()
    if widened:
        reasons = pick.near(target, trail)
        notices += [_WIDENED[reason.match] for reason in reasons[:1]]
    if not workspace.cache.has_memories() and not workspace.settings.flag("loci.enabled"):
        notices.append("this clone has no memories; `git loci init` imports and fetches them")
    answer = answers.best()
    room = limit - 1 if full or target.is_whole_file else min(limit - 1, _MAX_OTHER_REASONS)
    return Context(
        path=target.path,
        symbol=target.symbol_place,
        answer=answer,
        other_reasons=tuple(answers.others(answer, room)) if with_others else (),
        warnings=() if branch or resolver.as_of else _warnings(resolver, target, reasons, answer),
        quotes=quotes_behind(workspace, answer) if answer and full else (),
        memories=reasons,
        widened=widened and bool(reasons),
        notices=tuple(notices),
    )


def _has_notes_or_warnings(trail: Trail) -> bool:
    """Return whether ranking a target's memories could add anything to a brief answer."""
    anchors = [*trail.hand_anchors, *(hit.placed for hit in trail.hits), *trail.file_anchors]
    stored = filter(None, map(trail.workspace.cache.get, {anchor.id for _, anchor in anchors}))
    return bool(trail.target.overloads) or any(
        m.is_by_hand or m.pinned or m.dropped or m.superseded_by for m in stored
    )


def _warnings(
    resolver: Resolver, target: Target, reasons: Iterable[Matched], answer: Item | None
) -> tuple[Item, ...]:
    """Return the warnings about a target, but for one that the answer has told already."""
    symbols = [] if target.is_whole_file else [target.symbol.name if target.symbol else ""]
    anchored = [reason.id for reason in reasons if reason.match in ("line", "symbol")]
    found = for_code(resolver, target.path, symbols, anchored)
    return tuple(Selector(WARNINGS, said=[answer.text] if answer else ()).taking(found))


class _Picker:
    """Takes the first few memories that qualify. Judging freshness is slow, so it is lazy."""

    def __init__(self, resolver: Resolver, branch: str, limit: int) -> None:
        self._resolver, self._branch, self._limit = resolver, branch, limit

    def __call__(
        self, candidates: Iterable[RankedMemory], *, with_history: bool = False
    ) -> tuple[Matched, ...]:
        offers = (m for m in self._distinct(candidates) if with_history or holds(m))
        return tuple(sorted(islice(offers, self._limit), key=holds, reverse=True))

    def near(self, target: Target, trail: Trail) -> tuple[Matched, ...]:
        """Take from the target's file, or else its directory, or else what is near in meaning."""
        # The memory of a reverted change must not return as one that is merely nearby.
        tried = {hit.placed.anchor.id for hit in trail.hits}
        sources = (
            () if target.is_whole_file else self._in_file(trail),
            self.under(posixpath.dirname(target.path) or ".", about_files=True),
            self._like(target),
        )
        picks = (self(each for each in source if each.id not in tried) for source in sources)
        return next(filter(None, picks), ())

    def under(self, path: str, *, about_files: bool = False) -> Iterator[RankedMemory]:
        """Yield a directory's newest memories; with `about_files`, only those that touch a file."""
        filters = Filters(file=path, branch=self._branch).with_former(self._resolver.as_of)
        cache = self._resolver.workspace.cache
        newest = cache.newest(filters, self._limit * _CANDIDATES_PER_RESULT)
        wanted = (memory for memory in newest if memory.files_touched or not about_files)
        yield from self._judged(wanted, "directory")

    def _in_file(self, trail: Trail) -> Iterator[RankedMemory]:
        """Yield what else these lines' commits did in the file, then the file's other memories."""
        workspace, target = trail.workspace, trail.target
        touches = trail.last_touches.values() if target.lines else ()
        origins = (*touches, *(trail.blamed[n] for n in target.asked if n in trail.blamed))
        for commit, path in dict.fromkeys((origin.commit, origin.path) for origin in origins):
            ids = dict.fromkeys(placed.anchor.id for placed in trail.finder.at(commit, path))
            yield from self._judged(filter(None, map(workspace.cache.get, ids)), "file", commit)
        yield from ranked(Authorship(workspace, Target(target.view)))

    def _like(self, target: Target) -> Iterator[RankedMemory]:
        from gitmem.search.search import Searcher

        stem = posixpath.splitext(posixpath.basename(target.path))[0]
        words = f"{target.symbol.name} {stem}" if target.symbol else stem
        hits = Searcher(self._resolver).hits(words, self._limit, Filters(branch=self._branch))
        yield from self._judged((hit.memory for hit in hits), "semantic")

    def _judged(
        self, memories: Iterable[Memory], match: MatchLevel, commit: str = ""
    ) -> Iterator[RankedMemory]:
        """Yield memories with their freshness, except edits that were never committed."""
        kept = (m for m in memories if m.commits or not m.files_touched or m.type != "exchange")
        return (RankedMemory(m.id, match, self._resolver.freshness.of(m), commit) for m in kept)

    def _distinct(self, candidates: Iterable[RankedMemory]) -> Iterator[Matched]:
        """Yield each active candidate once, and the successors of each superseded one."""
        resolver, seen = self._resolver, set()
        for id, match, found, commit in candidates:
            for memory in resolver.standing_for(id, commit):
                # Two exchanges of one session can come to the same words.
                words = (memory.session, memory.exchange_core)
                if words in seen or self._branch not in ("", memory.branch):
                    continue
                seen.add(words)
                freshness = found if memory.id == id else resolver.freshness.of(memory)
                # The anchor that led here may be older than the one that a person last gave it.
                is_vouched_for = memory.confirmed_at or memory.distiller == BY_HAND
                if is_vouched_for and freshness != "current" == resolver.freshness.of(memory):
                    freshness = "current"
                judged = resolver.judged(memory, freshness)
                yield Matched(**asdict(judged), match=match, freshness=freshness)
