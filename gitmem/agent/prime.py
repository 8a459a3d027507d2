"""A short briefing for an agent that is about to work here.

It holds only what bears on any task. The rest waits for the moment when it is needed.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from gitmem.agent.branch import is_trunk, own_commits
from gitmem.agent.handoff import handoff
from gitmem.cache.filters import Filters
from gitmem.errors import GitError
from gitmem.ingest.catch_up import catch_up
from gitmem.model import DAY, GLOBAL, Memory
from gitmem.search import fading
from gitmem.search.personal import global_memories
from gitmem.tell import render
from gitmem.tell.item import Item, holds, item_of
from gitmem.tell.pins import announce_pins
from gitmem.tell.resolve import Resolver
from gitmem.tell.select import BRIEFING, Selector
from gitmem.tell.warnings import standing_rules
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
_MAX_LEFT = 5
_HANDOFF_SECONDS = 3 * DAY
"""Work is no longer handed off once the branch has a commit that is this much newer."""
# Finding a memory's code takes a parse or two, and an agent is waiting.
_MAX_CHECKED = 6


class Briefing(Struct, frozen=True, kw_only=True):
    text: str
    memories: tuple[Memory, ...]
    """Those that the text quotes."""


def prime(workspace: Workspace) -> Briefing:
    catch_up(workspace, even_without_commits=True)
    announce_pins(workspace)
    return Briefer(workspace).briefing()


class Briefer:
    """Writes one briefing from what is already indexed.

    `folder` is the repository's path, for an agent that works in a folder above it.
    """

    def __init__(self, workspace: Workspace, *, folder: str = "", with_guide: bool = True) -> None:
        self._workspace, self._resolver = workspace, Resolver(workspace)
        self._guide = _GUIDE if with_guide else ""
        name = render.quoted(folder, _MAX_NAME)
        self._title = [f"In the repository {name}, where `git loci` must be run:"] if folder else []
        self._size = len(self._guide) + _MAX_BYTES_AMONG_SEVERAL if folder else MAX_BYTES
        frame = render.block([*self._title, _MORE_PINNED], lead=self._guide)
        headings = (render.GLOBAL_HEADING, _PINNED, _RULES)
        self.selector = Selector(BRIEFING, self._size - BRIEFING.cost(frame), headings=headings)
        self._memories: dict[str, Memory] = {}

    def briefing(self) -> Briefing:
        resolver, selector = self._resolver, self.selector
        # Among several repositories, the one that gives the guide gives these too.
        wishes = global_memories(self._workspace) if self._guide else []
        wishes = self._fill(wishes, selector.room - self._size * _SHARE_FOR_GLOBAL)
        # Each author's first pin comes before anyone's second, so that none is crowded out.
        pinned = _in_turns(resolver.holding(Filters(pinned=True)), lambda memory: memory.author, 1)
        pinned = self._fill(pinned, self._size * (1 - _SHARE_FOR_PINS))
        for rule in standing_rules(resolver):
            if memory := resolver.get(rule.memory or ""):
                self._take(memory, rule, _RULES)
        self._add_handoff()
        self._add_branch()
        remarks = [_MORE_PINNED] if self._fill(pinned) else []
        if self._fill(wishes):
            self._workspace.notices.append("not all of your global memories fit into the briefing")
        lines = [*selector.lines(), *remarks]
        body = [*self._title, *lines] if lines else []
        text = render.block(body, lead=self._guide) if body or self._guide else ""
        return Briefing(text=text, memories=tuple(self._memories.values()))

    def _fill(self, memories: list[Memory], spare: float = 0) -> list[Memory]:
        """Add pinned or global memories while `spare` bytes are left, and return the rest."""
        for position, memory in enumerate(memories):
            is_global = memory.repository == GLOBAL
            item = item_of(memory if is_global else self._judged(memory), details=is_global)
            heading = render.GLOBAL_HEADING if is_global else _PINNED
            if self.selector.is_new(item.text) and not self._take(memory, item, heading, spare):
                return memories[position:]
        return []

    def _add_handoff(self) -> None:
        """Add the hand-off of the last work on this branch, if it left something to do."""
        workspace, branch = self._workspace, self._workspace.repo.branch()
        head = workspace.commits.get(self._resolver.tip)
        recent = Filters(branch=branch, since=head and head.committed_at - _HANDOFF_SECONDS)
        for session in workspace.cache.newest_sessions(recent, _MAX_OF_BRANCH) if branch else ():
            found = handoff(workspace, session)
            if found and found.left:
                command = f"`git loci recall --session {render.inert(session, _MAX_NAME)}`"
                title = f"Unfinished work on this branch ({command} has more):"
                short = replace(
                    found,
                    done=(),
                    left=found.left[:_MAX_LEFT],
                    constraints=found.constraints[-_MAX_OF_BRANCH:],
                )
                for line in short.for_agent(_MAX_TEXT):
                    self.selector.add(line, title)
                return
            # Later work on the code may have finished it, and mere talk has not.
            if any(m.files_touched for m in workspace.cache.newest(Filters(session=session))):
                return

    def _add_branch(self) -> None:
        """Add the least faded of this branch's own work, unless its code is gone."""
        branch = self._workspace.repo.branch()
        memories = list({memory.id: memory for memory in self._of_branch(branch)}.values())
        weights = fading.weights(self._workspace, memories)
        memories.sort(key=lambda m: (weights[m.id], m.created_at), reverse=True)
        varied = _in_turns(memories, lambda memory: memory.session or memory.id, _MAX_OF_SESSION)
        title = f"On this branch, {render.quoted(branch, _MAX_NAME) if branch else '(detached)'}:"
        taken = 0
        for memory in filter(holds, map(self._judged, varied[:_MAX_CHECKED])):
            taken += self._take(memory, item_of(memory), title)
            if taken == _MAX_OF_BRANCH:
                return

    def _of_branch(self, branch: str) -> Iterator[Memory]:
        """Yield the memories that were made on a branch, or that explain commits only it has."""
        repo, resolver = self._workspace.repo, self._resolver
        found = [
            m for commit in own_commits(repo, _MAX_CANDIDATES) for m in resolver.behind(commit)
        ]
        # All sorts of work is done on the main branch, and is no more to the point for that.
        if branch and not is_trunk(repo, branch):
            found += resolver.active(Filters(branch=branch), _MAX_CANDIDATES)
        for memory in filter(holds, found):
            if not memory.pinned and (memory.files_touched or memory.type != "exchange"):
                yield memory

    def _take(self, memory: Memory, item: Item, heading: str, spare: float = 0) -> bool:
        # Cut short, a rule might lose its condition.
        line = render.line(item, most=0 if item.how else _MAX_TEXT)
        is_taken = self.selector.take(item, line, heading, spare=spare)
        if is_taken:
            self._memories[memory.id] = memory
        return is_taken

    def _judged(self, memory: Memory) -> Memory:
        with suppress(GitError):
            return self._resolver.judged(memory)
        return memory


def _in_turns(
    memories: Iterable[Memory], group: Callable[[Memory], str], each: int
) -> list[Memory]:
    """Reorder memories so that their groups take turns, with `each` memories in a turn."""
    counts: Counter[str] = Counter()

    def turn(memory: Memory) -> int:
        counts[group(memory)] += 1
        return (counts[group(memory)] - 1) // each

    return sorted(memories, key=turn)
