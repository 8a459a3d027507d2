"""Memories as one web page that needs no network. Its script shows all data as text."""

import hashlib
import html
from base64 import b64encode
from collections.abc import Sequence
from importlib.resources import files
from os.path import splitext
from string import Template

import msgspec

from gitmem.cache.cache import BlobAnchor
from gitmem.explain.digest import digest
from gitmem.locate.moves import Moves
from gitmem.model import valid_utf8
from gitmem.share.formats.document import Card
from gitmem.store.records import UNDATED
from gitmem.tell.item import CAVEATS, Item, holds, item_of, remarks
from gitmem.tell.resolve import Resolver
from gitmem.text.controls import escape_controls

# Joined into one script, in this order. The last one starts the page.
_PARTS = ("dom", "search", "filters", "timeline", "map", "facets", "digest", "card", "list", "page")
_COPIED_FIELDS = (
    *("id", "type", "exchange_core", "specific_context", "files_touched", "symbols", "commits"),
    *("branch", "author", "local", "status", "pinned", "tags", "links"),
    *("supersedes", "superseded_by", "conflict"),
)


def write(title: str, cards: Sequence[Card], resolver: Resolver) -> str:
    """Return the page. `cards` come newest first."""
    paths = list(map(valid_utf8, resolver.files()))
    suffixes = {splitext(path)[1] for card in cards for path in card.memory.files_touched}
    moves = Moves(resolver.workspace, (path for path in paths if splitext(path)[1] in suffixes))
    memories = [_page_data(card, resolver.anchors(card.memory), moves) for card in cards]
    parts = [(name, list(map(_item_data, items))) for name, items in digest(resolver).parts()]
    data = {"memories": memories, "paths": paths, "digest": parts}
    style = _read_asset("page.css")
    script = "\n".join(_read_asset(f"{name}.js") for name in _PARTS)
    return Template(_read_asset("page.html")).substitute(
        title=html.escape(title),
        # The browser itself then refuses every request, and every script but this one.
        policy=f"default-src 'none'; style-src {_csp_hash(style)}; script-src {_csp_hash(script)}",
        style=style,
        script=script,
        # With no "<" in it, the data cannot close its script element.
        data=escape_controls(msgspec.json.encode(data).decode()).replace("<", "\\u003c"),
    )


def _page_data(card: Card, anchors: list[BlobAnchor], moves: Moves) -> dict[str, object]:
    """Return the parts of a memory that the page shows."""
    memory = card.memory
    return {name: getattr(memory, name) for name in _COPIED_FIELDS} | {
        "date": "" if memory.created_at == UNDATED else memory.created_at[:10],
        "rooms": [(room.room_key, room.room_type) for room in memory.rooms],
        "caveats": [each for each in remarks(item_of(memory)) if each != CAVEATS["conflict"]],
        "moves": [moves.of(placed) for placed in anchors if placed.anchor.basis != "carrier"],
        "holds": holds(memory),
        "reasons": list(map(_item_data, card.reasons)),
        "warnings": list(map(_item_data, card.warnings)),
    }


def _item_data(item: Item) -> dict[str, object]:
    fields = ("text", "how", "places", "memory")
    return {name: getattr(item, name) for name in fields} | {"remarks": remarks(item)}


def _read_asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")


def _csp_hash(source: str) -> str:
    """Return the term of a content security policy that allows exactly this style or script."""
    return f"'sha256-{b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
