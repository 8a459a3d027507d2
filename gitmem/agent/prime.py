"""A short briefing for an agent that is about to work here."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from msgspec import Struct

from gitmem.agent import evidence
from gitmem.agent.branch import own_commits
from gitmem.cache.filters import Filters
from gitmem.errors import GitError
from gitmem.explain.freshness import FreshnessChecker
from gitmem.explain.results import newest_commits_first
from gitmem.ingest.catch_up import catch_up
from gitmem.model import HAND_TYPES, Memory
from gitmem.search import fading
from gitmem.workspace import Workspace

MOST_BYTES = 4000
# Pins come first, but beyond this they get only the room that other work leaves.
_BYTES_WITH_PINS = 2800

_GUIDE = (
    "The git loci tool has more, from the shell:",
    "- `git loci context FILE:LINE` (or FILE:Symbol) says why code is so, before you change it.",
    '- `git loci search "WORDS"` finds past decisions; `git loci show ID` gives one in full.',
    "- `git loci recall` lists earlier sessions, of any agent.",
    '- `git loci remember "TEXT" --at FILE:LINE` keeps a decision or gotcha for the next session.',
    "- `git loci docs` is the manual.",
)
_PINNED = "Pinned:"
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
    pinned = _authors_in_turn(cache.newest(Filters(pinned=True)))
    page.add(_PINNED, pinned, len(pinned), _BYTES_WITH_PINS)

    def add(title: str, memories: list[Memory]) -> None:
        weights = fading.weights(workspace, memories)
        distinct = {memory.id: memory for memory in memories if not memory.pinned}.values()
        ordered = sorted(distinct, key=lambda m: (weights[m.id], m.created_at), reverse=True)
        page.add(title, _varied(ordered), _MOST_IN_SECTION)

    place = evidence.quoted(branch, _LONGEST_NAME) if branch else "(detached)"
    add(f"On this branch, {place}:", list(_of_branch(workspace, branch)))
    lessons = [m for type in HAND_TYPES for m in cache.newest(Filters(type=type), _CANDIDATES)]
    add("Decisions and lessons:", lessons)
    recent = [m for m in cache.newest(limit=_CANDIDATES) if m.files_touched]
    add("Other recent work:" if page.quoted else "Recent work:", recent)
    page.add(_PINNED, pinned, len(pinned))
    has_all_pins = sum(memory.pinned for memory in page.quoted) == len(pinned)
    return page.finish() if has_all_pins else page.finish(_MORE_PINNED)


class _Page:
    """Takes memories for as long as they fit."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._today = FreshnessChecker(workspace)
        self._sections: dict[str, dict[Memory, str]] = {}
        self._seen: set[str] = set()

    @property
    def quoted(self) -> list[Memory]:
        return [memory for section in self._sections.values() for memory in section]

    def add(self, title: str, memories: list[Memory], most: int, size: int = MOST_BYTES) -> None:
        """Add up to `most` memories under a title, while the page stays within `size` bytes."""
        section = self._sections.setdefault(title, {})
        for memory in islice(filter(self._is_new, memories), max(most, _MOST_JUDGED)):
            freshness = self._freshness(memory)
            if freshness == "gone" and not memory.pinned:
                continue
            (memory,) = newest_commits_first(self._workspace, [memory])
            line = evidence.memory_line(memory, freshness=freshness, most=_LONGEST_TEXT)
            heading = [] if section else [title]
            if len(self._text(*heading, line, _MORE_PINNED).encode()) > size:
                return
            section[memory] = line
            if len(section) == most:
                return

    def finish(self, *remarks: str) -> Briefing:
        return Briefing(text=self._text(*remarks), memories=tuple(self.quoted))

    def _text(self, *more: str) -> str:
        filled = ((title, section) for title, section in self._sections.items() if section)
        lines = [line for title, section in filled for line in (title, *section.values())]
        return evidence.block([*lines, *more, *_GUIDE])

    def _is_new(self, memory: Memory) -> bool:
        """Two exchanges can come to the same words."""
        is_new = memory.pinned or memory.exchange_core not in self._seen
        self._seen.add(memory.exchange_core)
        return is_new and all(memory.id != other.id for other in self.quoted)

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


def _authors_in_turn(memories: list[Memory]) -> list[Memory]:
    """Return each author's first memory, then each one's second, so that none is crowded out."""
    counts: Counter[str] = Counter()

    def turn(memory: Memory) -> int:
        counts[memory.author] += 1
        return counts[memory.author]

    return sorted(memories, key=turn)


def _of_branch(workspace: Workspace, branch: str) -> Iterator[Memory]:
    """Some agents record no branch, so its own commits count too."""
    if branch:
        yield from workspace.cache.newest(Filters(branch=branch), _CANDIDATES)
    for commit in own_commits(workspace.repo, _CANDIDATES):
        yield from (m for m in workspace.cache.on_commit(commit) if m.status == "active")
