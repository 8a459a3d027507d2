"""What the distiller reads, and what it writes."""

from functools import cached_property

from msgspec import Struct

from gitmem.model import Exchange, Room
from gitmem.talk.conversation import Conversation, conversation


class Source(Struct, frozen=True, kw_only=True, dict=True):
    """A redacted exchange, and what helps to understand it."""

    exchange: Exchange
    earlier: tuple[Exchange, ...] = ()
    """The exchanges just before it in its session, oldest first."""
    later: tuple[Exchange, ...] = ()
    """The exchanges just after it, oldest first. They may take back what it said."""
    commit_messages: tuple[str, ...] = ()
    """The messages of the commits that its edits went into, without their trailers."""

    @cached_property
    def talk(self) -> Conversation:
        return conversation(self.exchange, self.earlier, self.later)


class Draft(Struct, frozen=True, kw_only=True):
    """The text of a memory. The caller adds its id, files, anchors and attribution."""

    exchange_core: str
    specific_context: str = ""
    rooms: tuple[Room, ...] = ()
