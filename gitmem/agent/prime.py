"""A short briefing for an agent that is about to work here.

It holds only what bears on any task. The rest waits for the moment when it is needed.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from msgspec import Struct

from gitmem.agent.branch import is_trunk, own_commits
from gitmem.cache.filters import Filters
from gitmem.errors import GitError
from gitmem.explain.results import newest_commits_first
from gitmem.ingest.catch_up import catch_up
from gitmem.locate.freshness import FreshnessChecker
from gitmem.model import Memory
from gitmem.search import fading
from gitmem.search.personal import global_memories
from gitmem.tell import render
from gitmem.warnings.lookup import standing_rules
from gitmem.workspace import Workspace

MAX_BYTES = 4000
_MAX_BYTES_AMONG_SEVERAL = 1200
"""For each repository, besides the guide, when the agent works in a folder above them."""
_SHARE_FOR_PINS = 0.7
"""Pins come first, but beyond this share they get only the room that the rest leaves."""
_SHARE_FOR_GLOBAL = 0.25

_GUIDE = (
    "This repository records why its code is so. From the shell, `git loci context FILE:LINE`"
    ' explains code, `git loci search "WORDS"` finds past decisions, and'
    ' `git loci remember "TEXT" --at FILE:LINE` keeps one.\n'
    "When you changed code for a reason that the code does not show, or gave up an approach, end"
    f" your reply with a line for each:\n{render.WHY_LINES}"
)
_PINNED = "Pinned:"
_RULES = "Rules that users laid down:"
_MORE_PINNED = "More are pinned than fit here."
_MAX_TEXT = 280
_MAX_NAME = 80
_MAX_OF_BRANCH = 3
_MAX_OF_SESSION = 2
_MAX_CANDIDATES = 100
# Finding a memory's code takes a parse or two, and an agent is waiting.
_MAX_CHECKED = 6


class Briefing(Struct, frozen=True, kw_only=True):
    text: str
    memories: tuple[Memory, ...]
    """Those that the text quotes, in its order."""


def prime(workspace: Workspace) -> Briefing:
    catch_up(workspace, even_without_commits=True)
    return Briefer(workspace).briefing()


class Briefer:
    """Writes one briefing from what is already indexed.

    `folder` is the repository's path, for an agent that works in a folder above it.
    """

    def __init__(self, workspace: Workspace, *, folder: str = "", with_guide: bool = True) -> None:
        self._workspace = workspace
        self._freshness = FreshnessChecker(workspace)
        self._guide = _GUIDE if with_guide else ""
        self._size = len(self._guide) + _MAX_BYTES_AMONG_SEVERAL if folder else MAX_BYTES
        name = render.quoted(folder, _MAX_NAME)
        self._title = [f"In the repository {name}, where `git loci` must be run:"] if folder else []
        self._sections: dict[str, list[tuple[Memory, str]]] = {}
        self.quoted_texts: set[str] = set()

    def briefing(self) -> Briefing:
        workspace = self._workspace
        # Among several repositories, the one that gives the guide gives these too.
        wishes = global_memories(workspace) if self._guide else []
        wishes = self._add_global(wishes, len(self._text()) + int(self._size * _SHARE_FOR_GLOBAL))
        pinned = _authors_in_turn(workspace.cache.newest(Filters(pinned=True)))
        left_over = self._add_pinned(pinned, int(self._size * _SHARE_FOR_PINS))
        for rule in standing_rules(workspace):
            if memory := workspace.cache.get(rule.memory):
                self._add(_RULES, memory, render.warning_line(rule, memory), rule.text)
        self._add_branch()
        remarks = [_MORE_PINNED] if self._add_pinned(left_over, self._size) else []
        if self._add_global(wishes, self._size):
            workspace.notices.append("not all of your global memories fit into the briefing")
        memories = (memory for section in self._sections.values() for memory, _ in section)
        return Briefing(text=self._text(*remarks), memories=tuple(dict.fromkeys(memories)))

    def _add_global(self, memories: list[Memory], size: int) -> list[Memory]:
        """Add global memories while the text stays within `size` bytes, and return the rest."""
        for position, memory in enumerate(memories):
            line = render.memory_line(memory, details=True, most=_MAX_TEXT)
            if not self._add(render.GLOBAL_HEADING, memory, line, memory.exchange_core, size):
                return memories[position:]
        return []

    def _add_pinned(self, pinned: list[Memory], size: int) -> list[Memory]:
        """Add pinned memories while the text stays within `size` bytes, and return the rest."""
        for position, memory in enumerate(pinned):
            line = self._line(memory, self._freshness_of(memory))
            if not self._add(_PINNED, memory, line, memory.exchange_core, size):
                return pinned[position:]
        return []

    def _add_branch(self) -> None:
        """Add the least faded of this branch's own work, unless its code is gone."""
        branch = self._workspace.repo.branch()
        memories = list({memory.id: memory for memory in self._of_branch(branch)}.values())
        weights = fading.weights(self._workspace, memories)
        memories.sort(key=lambda m: (weights[m.id], m.created_at), reverse=True)
        title = f"On this branch, {render.quoted(branch, _MAX_NAME) if branch else '(detached)'}:"
        unquoted = (m for m in _varied(memories) if m.exchange_core not in self.quoted_texts)
        for memory in islice(unquoted, _MAX_CHECKED):
            if len(self._sections.get(title, ())) == _MAX_OF_BRANCH:
                return
            if (freshness := self._freshness_of(memory)) != "gone":
                self._add(title, memory, self._line(memory, freshness), memory.exchange_core)

    def _of_branch(self, branch: str) -> Iterator[Memory]:
        """Yield the memories that were made on a branch, or that explain commits only it has."""
        repo, cache = self._workspace.repo, self._workspace.cache
        found = [
            m for commit in own_commits(repo, _MAX_CANDIDATES) for m in cache.on_commit(commit)
        ]
        # All sorts of work is done on the main branch, and is no more to the point for that.
        if branch and not is_trunk(repo, branch):
            found += cache.newest(Filters(branch=branch), _MAX_CANDIDATES)
        for memory in found:
            is_talk = memory.type == "exchange" and not memory.files_touched
            is_left_out = memory.pinned or is_talk or self._workspace.journal.is_rewound(memory.id)
            if memory.status == "active" and not is_left_out:
                yield memory

    def _add(self, title: str, memory: Memory, line: str, text: str, size: int = 0) -> bool:
        """Add a line under a title. Return False, and add nothing, if it does not fit."""
        section = self._sections.setdefault(title, [])
        section.append((memory, line))
        if len(self._text(_MORE_PINNED).encode()) > (size or self._size):
            section.pop()
            return False
        self.quoted_texts.add(text)
        return True

    def _line(self, memory: Memory, freshness: str) -> str:
        (memory,) = newest_commits_first(self._workspace, [memory])
        return render.memory_line(memory, freshness=freshness, most=_MAX_TEXT)

    def _text(self, *remarks: str) -> str:
        lines = [
            line
            for title, section in self._sections.items()
            for line in (title, *(line for _, line in section))
            if section
        ]
        lines += remarks
        if not (lines or self._guide):
            return ""
        return render.block([*self._title, *lines] if lines else [], lead=self._guide)

    def _freshness_of(self, memory: Memory) -> str:
        with suppress(GitError):
            return self._freshness.of(memory)
        return ""


def _varied(memories: list[Memory]) -> list[Memory]:
    """Move each session's memories beyond its first few to the end, to leave room for others."""
    counts: Counter[str] = Counter()

    def is_surplus(memory: Memory) -> bool:
        counts[memory.session or memory.id] += 1
        return counts[memory.session or memory.id] > _MAX_OF_SESSION

    return sorted(memories, key=is_surplus)


def _authors_in_turn(memories: list[Memory]) -> list[Memory]:
    """Return each author's first memory, then each one's second, so that none is crowded out."""
    counts: Counter[str] = Counter()

    def turn(memory: Memory) -> int:
        counts[memory.author] += 1
        return counts[memory.author]

    return sorted(memories, key=turn)
