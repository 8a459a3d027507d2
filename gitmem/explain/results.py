"""Parts that several operations' results share."""

from msgspec import Struct

from gitmem.locate.target import Target
from gitmem.workspace import Workspace


class SymbolPlace(Struct, frozen=True):
    name: str
    path: str
    start_line: int
    end_line: int


def symbol_place(target: Target) -> SymbolPlace | None:
    if symbol := target.symbol:
        return SymbolPlace(symbol.name, target.path, symbol.start_line, symbol.end_line)
    return None


def cut_off_notice(workspace: Workspace) -> str:
    """Return the notice for a history that ends early, with the remedy for this kind of clone."""
    notice = "history is cut off in this clone, so older reasons may be missing"
    if workspace.repo.shallow:
        return f"{notice}; try `git fetch --unshallow`"
    if workspace.settings.partial_clone:
        return f"{notice}; try again when the remote can be reached"
    return f"{notice}; `git fsck` lists the missing objects"
