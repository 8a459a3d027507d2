"""Memories as one web page that needs no network. Its script shows all data as text."""

import hashlib
import html
from base64 import b64encode
from collections.abc import Sequence
from importlib.resources import files
from string import Template

import msgspec

from gitmem.controls import escape_controls
from gitmem.model import Memory

_SHOWN = (
    *("id", "type", "exchange_core", "specific_context", "files_touched", "symbols", "commits"),
    *("branch", "author", "created_at", "local", "status", "pinned", "tags", "links"),
    *("supersedes", "superseded_by", "conflict"),
)


def write(title: str, memories: Sequence[Memory], paths: Sequence[str]) -> str:
    """`memories` come newest first, and `paths` are the repository's files today."""
    data = {"memories": list(map(_shown, memories)), "paths": paths}
    style = _asset("page.css")
    script = "\n".join(map(_asset, ("dom.js", "timeline.js", "treemap.js", "page.js")))
    return Template(_asset("page.html")).substitute(
        title=html.escape(title),
        # The browser itself then refuses every request, and every script but this one.
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}",
        style=style,
        script=script,
        data=escape_controls(msgspec.json.encode(data).decode()).replace("<", "\\u003c"),
    )


def _shown(memory: Memory) -> dict[str, object]:
    fields = {name: getattr(memory, name) for name in _SHOWN}
    return fields | {"rooms": [(room.room_key, room.room_type) for room in memory.rooms]}


def _asset(name: str) -> str:
    return files("gitmem.export").joinpath("assets", name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
