"""Parts that several operations' results share."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from gitmem.cache.states import States
from gitmem.locate.target import Target
from gitmem.model import Memory
from gitmem.workspace import Workspace


class SymbolPlace(Struct, frozen=True, kw_only=True):
    name: str
    path: str
    start_line: int
    end_line: int


def symbol_place(target: Target) -> SymbolPlace | None:
    symbol = target.symbol
    if symbol is None:
        return None
    return SymbolPlace(
        name=symbol.name, path=target.path, start_line=symbol.start_line, end_line=symbol.end_line
    )


def cut_off_notice(workspace: Workspace) -> str:
    """Return the notice for a history that ends early, with the remedy for this kind of clone."""
    notice = "history is cut off in this clone, so older reasons may be missing"
    if workspace.repo.shallow:
        return f"{notice}; try `git fetch --unshallow`"
    if workspace.settings.partial_clone:
        return f"{notice}; try again when the remote can be reached"
    return f"{notice}; `git fsck` lists the missing objects"


def leading_with(memory: Memory, commit: str) -> Memory:
    """Return the memory with this commit first in `commits`. Text output shows only that one."""
    if not commit:
        return memory
    return replace(memory, commits=tuple(dict.fromkeys([commit, *memory.commits])))


def newest_commits_first(workspace: Workspace, memories: Iterable[Memory]) -> tuple[Memory, ...]:
    """Sort each memory's commits, since after a rewrite only the newest is in use."""

    def age(id: str) -> float:
        commit = workspace.commits.get(id)
        return -commit.committed_at if commit else 0

    return tuple(
        replace(m, commits=tuple(sorted(m.commits, key=age))) if len(m.commits) > 1 else m
        for m in memories
    )


def offered_at(states: States, commit: str, behind: Iterable[Memory]) -> tuple[Memory, ...]:
    """Return a commit's memories, with each superseded one replaced by its successors."""
    offered = {
        memory.id: leading_with(memory, commit) if memory.id == own.id else memory
        for own in behind
        for memory in states.standing_for(own.id)
    }
    return tuple(offered.values())
