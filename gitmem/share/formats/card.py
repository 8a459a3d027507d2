"""What the page and the document show for one memory."""

from msgspec import Struct

from gitmem.model import Memory
from gitmem.tell.item import Item


class Card(Struct, frozen=True):
    memory: Memory
    reasons: tuple[Item, ...]
    warnings: tuple[Item, ...]
