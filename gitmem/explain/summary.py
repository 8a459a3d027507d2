"""The summary of a range of commits, for its reviewers.

It gives only reasons that the commit messages lack, and would sooner be short than padded.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from gitmem.cache.cache import BlobAnchor
from gitmem.codemap.files import Roles
from gitmem.explain.history import commits_in, log_of
from gitmem.fingerprint import line_hashes
from gitmem.git.commits import Commit
from gitmem.git.diffs import FileDiff, commit_diffs
from gitmem.locate.freshness import wrote_whole_symbol
from gitmem.locate.target import version_at
from gitmem.model import Memory
from gitmem.store.records import Anchor, unpack_hashes
from gitmem.tell.item import Item, holds, item_of, precedence
from gitmem.tell.resolve import Resolver, within_limit
from gitmem.tell.select import REVIEW, Selector
from gitmem.workspace import Workspace

# These were set by reading the summaries of eleven ranges in two projects. The budgets are in
# characters, and keep the whole to about 350 words. What people wrote by hand is outside them.
_REASONS_BUDGET = 1300
_DROPPED_BUDGET = 450
_EARLIER_BUDGET = 400
_MAX_REASONS_OF_A_PIECE = 3
_MAX_NOTES = 10
# The confidence that a piece's first reason needs, and that any other reason needs.
_FIRST_CONFIDENCE, _FURTHER_CONFIDENCE = 0.6, 0.8
# An earlier reason is listed if this share of its lines is taken away.
_REMOVED_SHARE = 0.5
# So few lines may be the same by chance.
_FEW_LINES = 10
# More than any pull request has. Older commits are counted, and not read.
_MAX_COMMITS = 250
# Words between the two who talked, which mean nothing to a third.
_CHAT = r"(?i)\b(?:i(?!\.e|/o)|you|your|me|my|please)\b|\?"


class Piece(NamedTuple):
    """Commits that belong together, with the reasons for them."""

    commits: list[Commit]
    """Oldest first."""
    reasons: list[Item]


class Summary(NamedTuple):
    pieces: list[Piece]
    dropped: list[Item]
    earlier: list[Item]
    """Decisions from before the range, whose code it changes."""
    commits: int
    """Not counting merges."""
    without_conversation: int


def summarise(
    workspace: Workspace,
    revisions: str,
    *,
    since: str = "",
    limit: int | None = None,
    as_of: float | None = None,
) -> Summary:
    """Summarise the commits of a range, from the memories that are in the notes."""
    ids = commits_in(workspace, revisions, since)[:limit]
    commits = [commit for id in reversed(ids) if (commit := workspace.commits.get(id))]
    if not commits:
        return Summary([], [], [], 0, 0)
    resolver = Resolver(workspace, ids[0], as_of=as_of, shared=True)
    memories = dict(log_of(resolver, ids))
    ordinary = [commit for commit in commits if len(commit.parents) < 2]
    silent = sum(all(m.type != "exchange" for m in memories.get(c.id, ())) for c in ordinary)
    work = _Range(resolver, commits[-_MAX_COMMITS:], memories)
    # Warnings choose first, so that a dropped approach is not given as a reason.
    dropped = work.dropped()
    return Summary(work.pieces(), dropped, work.earlier(), len(ordinary), silent)


class _Range:
    """Chooses the parts of a summary. Each choice leaves out what has been said already."""

    def __init__(
        self, resolver: Resolver, commits: Sequence[Commit], memories: dict[str, list[Memory]]
    ) -> None:
        self._resolver, self._workspace, self._commits = resolver, resolver.workspace, commits
        self._memories = {commit.id: memories.get(commit.id, []) for commit in commits}
        self._own = {memory.id: memory for each in self._memories.values() for memory in each}
        self._selector = Selector(REVIEW, said=(commit.message for commit in commits))

    def dropped(self) -> list[Item]:
        """Return the approaches that were tried or offered, and given up."""
        found = (item for memory in self._own.values() for item in self._resolver.warnings(memory))
        warnings = self._ranked(item for item in found if item.kind == "warning" and holds(item))
        self._selector.room = _DROPPED_BUDGET
        return list(self._selector.taking(warnings))

    def pieces(self) -> list[Piece]:
        """Return the pieces of work that have a reason to add, oldest first."""
        pieces = [Piece(commits, []) for commits in self._groups()]
        piece_of = {commit.id: piece for piece in pieces for commit in piece.commits}
        told = self._ranked(self._reasons())
        notes = [item for item in told if item.source == "hand"][:_MAX_NOTES]
        self._selector.room = _REASONS_BUDGET + sum(len(note.text) + 1 for note in notes)
        # Every piece gets its best reason before any gets a second.
        for wanted in range(1, _MAX_REASONS_OF_A_PIECE + 1):
            for item in told:
                reasons = piece_of[item.commit or ""].reasons
                is_sure = item.confidence >= (_FURTHER_CONFIDENCE if reasons else _FIRST_CONFIDENCE)
                is_wanted = item in notes or (is_sure and len(reasons) < wanted)
                if is_wanted and self._selector.take(item):
                    reasons.append(item)
        return [piece for piece in pieces if piece.reasons]

    def earlier(self) -> list[Item]:
        """Return the notes and reasons from before the range, on code that it changes."""
        found: dict[str | None, Item] = {}
        for item in self._ranked(self._undone()):
            found.setdefault(item.memory, item)
        notes = [item for item in found.values() if item.source == "hand"][:_MAX_NOTES]
        self._selector.room = _EARLIER_BUDGET
        return [*notes, *self._selector.taking(i for i in found.values() if i.source != "hand")]

    def _ranked(self, items: Iterable[Item]) -> list[Item]:
        """Return the items that a stranger can read, best first, and source code before tests."""

        def is_readable(item: Item) -> bool:
            is_quoted = item.source in ("user", "agent") and not item.declared
            return not (is_quoted and re.search(_CHAT, item.text))

        def order(item: Item) -> tuple[object, ...]:
            on_source = any(self._is_source(path) for path, _ in item.places)
            return item.source == "hand", on_source, precedence(item)

        short = (replace(item, text=within_limit(item.text)) for item in filter(is_readable, items))
        return sorted(short, key=order, reverse=True)

    def _groups(self) -> list[list[Commit]]:
        """Group the commits that came from one session and changed the same file."""
        groups: list[tuple[list[Commit], set[tuple[str, str]]]] = []
        for commit in self._commits:
            sessions = {memory.session for memory in self._memories[commit.id]} - {""}
            keys = {(s, diff.path) for s in sessions for diff in self._diffs.get(commit.id, ())}
            joined = next((group for group in groups if group[1] & keys), None)
            if joined:
                joined[0].append(commit)
                joined[1].update(keys)
            else:
                groups.append(([commit], keys))
        return [commits for commits, _ in groups]

    def _reasons(self) -> Iterator[Item]:
        """Yield the notes and reasons for code that is still there at the end of the range."""
        resolver = self._resolver
        for memory in self._own.values():
            if memory.is_by_hand:
                found = [item_of(memory)] if resolver.freshness.of(memory) != "gone" else []
            elif self._is_from_elsewhere(memory):
                continue
            else:
                telling = (placed for placed in resolver.anchors(memory) if placed.anchor.reasons)
                alive = [p for p in telling if resolver.freshness.of_anchor(p) != "gone"]
                found = [i for i in resolver.reasons(memory, alive) if i.source != "commit"]
            for item in filter(holds, found):
                # After a rebase that this clone has not indexed, anchors name the old commit.
                commit = item.commit if item.commit in self._memories else self._commit_of(memory)
                yield replace(item, commit=commit)

    def _commit_of(self, memory: Memory) -> str:
        return next(id for id, own in self._memories.items() if memory in own)

    def _is_from_elsewhere(self, memory: Memory) -> bool:
        """Return whether a memory is of another branch's work, and shares only a few lines."""
        ((usual, count),) = Counter(other.branch for other in self._own.values()).most_common(1)
        here = (a for _, a in self._resolver.anchors(memory) if a.commit in self._memories)
        lines = sum(len(unpack_hashes(anchor.added)) for anchor in here)
        return 2 * count > len(self._own) and memory.branch != usual and 0 < lines < _FEW_LINES

    def _undone(self) -> Iterator[Item]:
        """Yield what was said before the range about code that it changes or removes."""
        resolver = self._resolver
        ids = {
            p.anchor.id for path in self._removed for p in self._workspace.cache.anchors_in(path)
        }
        for memory in filter(None, map(resolver.get, sorted(ids - self._own.keys()))):
            if not holds(memory):
                continue
            is_note = memory.is_by_hand
            for placed in (
                resolver.freshness.anchors(memory) if is_note else resolver.anchors(memory)
            ):
                for item, spans in resolver.on_anchor(memory, placed.anchor):
                    is_due = is_note or (
                        item.confidence >= _FURTHER_CONFIDENCE and self._removes(placed, spans)
                    )
                    if is_due and self._changes(placed.anchor):
                        yield item

    def _removes(self, placed: BlobAnchor, spans: Iterable[tuple[int, int]]) -> bool:
        """Return whether the range takes away most of some lines of source code."""
        blob, anchor = placed
        removed = self._removed.get(anchor.path, frozenset())
        if removed.isdisjoint(unpack_hashes(anchor.added)) or not self._is_source(anchor.path):
            return False
        lines = (self._workspace.repo.objects.read(blob) or b"").split(b"\n")
        hashes = line_hashes(line for first, last in spans for line in lines[first - 1 : last])
        return len(hashes & removed) >= _REMOVED_SHARE * len(hashes) > 0

    def _is_source(self, path: str) -> bool:
        return self._roles.of(path, says_generated=False) == "source"

    def _changes(self, anchor: Anchor) -> bool:
        """Return whether a commit of the range changes the code that an anchor is on."""
        if anchor.path not in self._removed or not anchor.lines:
            return anchor.path in self._removed
        is_hit = not self._removed[anchor.path].isdisjoint(unpack_hashes(anchor.added))
        if not anchor.symbol or not (is_hit or wrote_whole_symbol(anchor)):
            return is_hit
        for commit in self._commits:
            if any(diff.old_path == anchor.path for diff in self._diffs.get(commit.id, ())):
                before = self._fingerprints(commit.parents[0], anchor)
                if before and before != self._fingerprints(commit.id, anchor):
                    return True
        return False

    def _fingerprints(self, commit: str, anchor: Anchor) -> list[str]:
        file = version_at(self._workspace, commit, anchor.path)
        return [s.fingerprint for s in (file.symbols if file else ()) if s.name == anchor.symbol]

    @cached_property
    def _diffs(self) -> dict[str, list[FileDiff]]:
        ids = [commit.id for commit in self._commits if len(commit.parents) < 2]
        return dict(commit_diffs(self._workspace.repo, ids))

    @cached_property
    def _removed(self) -> dict[str, frozenset[int]]:
        """For each changed file, the hashes of the lines that were removed and not moved."""
        diffs = [diff for files in self._diffs.values() for diff in files]
        added = line_hashes(line.text for diff in diffs for line in diff.added)
        removed: dict[str, frozenset[int]] = {}
        for diff in diffs:
            if diff.old_blob and (diff.added or diff.removed):
                gone = line_hashes(line.text for line in diff.removed) - added
                removed[diff.old_path] = removed.get(diff.old_path, frozenset()) | gone
        return removed

    @cached_property
    def _roles(self) -> Roles:
        return Roles(self._workspace, {d.path for files in self._diffs.values() for d in files})
