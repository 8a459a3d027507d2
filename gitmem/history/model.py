"""The tracker's results."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from gitmem.model import Symbol

ChangeKind = Literal[
    "added", "modified", "signature", "renamed", "moved", "formatted", "documented"
]

MECHANICAL = frozenset({"moved", "formatted"})


class Step(Symbol, frozen=True, kw_only=True):
    """A commit that changed some code, and the code as it stands after that commit.

    In the history of a range of lines, its name is empty.
    """

    commit: str
    path: str
    blob: str
    change: ChangeKind

    def overlaps(self, spans: Iterable[tuple[int, int]]) -> bool:
        return any(first <= self.end_line and self.lead_line <= last for first, last in spans)


class History(Struct, frozen=True):
    steps: tuple[Step, ...]
    """Newest first, and never a commit before its descendant."""
    truncated: bool
    """Older commits or objects are not in this clone. The oldest version in sight is "added"."""


class LineOrigin(Struct, frozen=True, array_like=True):
    """Where a line was written."""

    commit: str
    path: str
    line: int
