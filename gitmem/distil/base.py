"""The interface of a distiller, with its input and its output."""

from typing import Protocol

from msgspec import Struct

from gitmem.model import Exchange, Room


class Source(Struct, frozen=True, kw_only=True):
    """A redacted exchange, and what helps to understand it."""

    exchange: Exchange
    earlier: tuple[Exchange, ...] = ()
    """The exchanges just before it in its session, oldest first."""
    later: tuple[Exchange, ...] = ()
    """The exchanges just after it, oldest first. They may take back what it said."""
    answered: str = ""
    """The quotable part of the previous reply, which tells what a "no" in the prompt refuses."""
    commit_messages: tuple[str, ...] = ()
    """The messages of the commits that its edits went into, without their trailers."""
    changes: tuple[str, ...] = ()
    """The changes for a model to explain: each is a file, a symbol and its first new lines."""


class Draft(Struct, frozen=True, kw_only=True):
    """The text of a memory. The caller adds its id, files, anchors and attribution."""

    exchange_core: str
    specific_context: str = ""
    rooms: tuple[Room, ...] = ()
    facts: tuple[tuple[str, str, str], ...] = ()
    """Each is a subject, a relation and an object."""
    entities: tuple[tuple[str, str], ...] = ()
    """Each is a name and its kind."""
    reasons: tuple[tuple[int, str], ...] = ()
    """Each is a position in the source's `changes`, and the reason for that change."""


class Distiller(Protocol):
    def distil(self, source: Source) -> Draft | None:
        """Return a memory's text, or None if the exchange holds nothing worth remembering."""
