"""What the page and the document show for one memory."""

from msgspec import Struct

from gitmem.model import Memory, MemoryWarning


class CodeReason(Struct, frozen=True):
    """A stated reason, and the code that it was given for."""

    text: str
    places: tuple[tuple[str, str], ...]
    """Each is a path and a symbol, which may be empty."""


class Item(Struct, frozen=True):
    memory: Memory
    reasons: tuple[CodeReason, ...]
    warnings: tuple[MemoryWarning, ...]
