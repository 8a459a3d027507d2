"""A short briefing for an agent that is about to work here."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from msgspec import Struct

from gitmem.curation import fading
from gitmem.errors import GitError
from gitmem.index.filters import Filters
from gitmem.model import HAND_TYPES, Memory
from gitmem.ops.catch_up import catch_up
from gitmem.ops.results import newest_commits_first
from gitmem.packing import evidence
from gitmem.packing.branch import own_commits
from gitmem.reasons.freshness import Today
from gitmem.workspace import Workspace

MOST_BYTES = 4000

_GUIDE = (
    "The git loci tool has more, from the shell:",
    "- `git loci context FILE:LINE` (or FILE:Symbol) says why code is so, before you change it.",
    '- `git loci search "WORDS"` finds past decisions; `git loci show ID` gives one in full.',
    "- `git loci recall` lists earlier sessions, of any agent.",
    '- `git loci remember "TEXT" --at FILE:LINE` keeps a decision or gotcha for the next session.',
    "- `git loci docs` is the manual.",
)
_MORE_PINNED = "More are pinned than fit here."
_LONGEST_TEXT = 280
_LONGEST_NAME = 80
_MOST_IN_SECTION = 5
_MOST_OF_SESSION = 2
_CANDIDATES = 100
# Finding a memory's code takes a parse or two, and an agent is waiting.
_MOST_JUDGED = 8


class Briefing(Struct, frozen=True, kw_only=True):
    text: str
    memories: tuple[Memory, ...]
    """Those that the text quotes, in its order."""


def prime(workspace: Workspace) -> Briefing:
    catch_up(workspace, even_without_commits=True)
    return briefing(workspace)


def briefing(workspace: Workspace) -> Briefing:
    """From what is already indexed."""
    cache, branch = workspace.cache, workspace.repo.branch()
    page = _Page(workspace)
    pinned = cache.newest(Filters(pinned=True))
    page.add("Pinned:", pinned, len(pinned))
    if len(page.quoted) < len(pinned):
        return page.finish(_MORE_PINNED)

    def add(title: str, memories: list[Memory]) -> None:
        weights = fading.weights(workspace, memories)
        distinct = {memory.id: memory for memory in memories}.values()
        ordered = sorted(distinct, key=lambda m: (weights[m.id], m.created_at), reverse=True)
        page.add(title, _varied(ordered), _MOST_IN_SECTION)

    place = evidence.quoted(branch, _LONGEST_NAME) if branch else "(detached)"
    add(f"On this branch, {place}:", list(_of_branch(workspace, branch)))
    lessons = [m for type in HAND_TYPES for m in cache.newest(Filters(type=type), _CANDIDATES)]
    add("Decisions and lessons:", lessons)
    recent = [m for m in cache.newest(limit=_CANDIDATES) if m.files_touched]
    add("Other recent work:" if page.quoted else "Recent work:", recent)
    return page.finish()


class _Page:
    """Takes memories for as long as they fit."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._today = Today(workspace)
        self._lines: list[str] = []
        self._seen: set[str] = set()
        self.quoted: list[Memory] = []

    def add(self, title: str, memories: list[Memory], most: int) -> None:
        heading = [title]
        for memory in islice(filter(self._is_new, memories), max(most, _MOST_JUDGED)):
            freshness = self._freshness(memory)
            if freshness == "gone" and not memory.pinned:
                continue
            (memory,) = newest_commits_first(self._workspace, [memory])
            line = evidence.memory_line(memory, freshness=freshness, most=_LONGEST_TEXT)
            if len(self._text(*heading, line, _MORE_PINNED).encode()) > MOST_BYTES:
                return
            self._lines += [*heading, line]
            self.quoted.append(memory)
            heading, most = [], most - 1
            if not most:
                return

    def finish(self, *remarks: str) -> Briefing:
        return Briefing(text=self._text(*remarks), memories=tuple(self.quoted))

    def _text(self, *more: str) -> str:
        return evidence.block([*self._lines, *more, *_GUIDE])

    def _is_new(self, memory: Memory) -> bool:
        """Two exchanges can come to the same words."""
        is_new = memory.pinned or memory.exchange_core not in self._seen
        self._seen.add(memory.exchange_core)
        return is_new and memory not in self.quoted

    def _freshness(self, memory: Memory) -> str:
        with suppress(GitError):
            return self._today.of(memory)
        return ""


def _varied(memories: list[Memory]) -> list[Memory]:
    """The same order, but a long session's surplus goes last, so that it crowds out no other."""
    counts: Counter[str] = Counter()

    def is_surplus(memory: Memory) -> bool:
        counts[memory.session or memory.id] += 1
        return counts[memory.session or memory.id] > _MOST_OF_SESSION

    return sorted(memories, key=is_surplus)


def _of_branch(workspace: Workspace, branch: str) -> Iterator[Memory]:
    """Some agents record no branch, so its own commits count too."""
    if branch:
        yield from workspace.cache.newest(Filters(branch=branch), _CANDIDATES)
    for commit in own_commits(workspace.repo, _CANDIDATES):
        yield from (m for m in workspace.cache.on_commit(commit) if m.status == "active")
