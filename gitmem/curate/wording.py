"""Checking and cleaning what a person writes: text, rooms and tags."""

import re
from collections.abc import Iterable, Iterator

from gitmem.cache.filters import Filters
from gitmem.errors import LociError, UsageError
from gitmem.limits import MEMORY_CHARS
from gitmem.model import Room
from gitmem.store.replay import moved
from gitmem.text.words import slug
from gitmem.workspace import Workspace

_MAX_NAME_CHARS = 60
_MAX_NAMES = 20


def split_text(workspace: Workspace, text: str) -> tuple[str, str]:
    """Check and redact a memory's text. Return its first paragraph, and the rest."""
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")).strip()
    if not text:
        raise UsageError("the text is empty", "give it as an argument, or on standard input")
    if "\0" in text:
        raise UsageError("the text holds a NUL byte", "give plain text, in UTF-8")
    if len(text) > MEMORY_CHARS:
        raise UsageError(
            f"the text has {len(text):,} characters, and a memory holds {MEMORY_CHARS:,}",
            "keep a long document in the repository, and remember where it is",
        )
    clean = workspace.redactor.text(text)
    if workspace.redactor.secrets(text) != text:
        workspace.notices.append("something that looks like a secret was left out of the text")
    core, *detail = re.split(r"\n(?:[ \t]*\n)+", clean, maxsplit=1)
    return core, "".join(detail)


def tags_named(workspace: Workspace, names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name.casefold() for name in checked_names(workspace, names, "tag")))


def rooms_named(workspace: Workspace, names: Iterable[str]) -> tuple[Room, ...]:
    """Return the rooms with these names: an existing one as it is, or else a new one."""
    rooms = [
        find_room(workspace, name) or Room("concept", slug(name), name)
        for name in checked_names(workspace, names, "room")
    ]
    return tuple({room.room_key: room for room in rooms}.values())


def room_key(workspace: Workspace, name: str) -> str:
    """Return the key of the room that has this name, or had it before a rename or a merge."""
    if room := find_room(workspace, name):
        return room.room_key
    moves = workspace.cache.room_moves()
    key = next(_keys_for(name, (move.room_key for move in moves)), slug(name) or name)
    (latest,) = moved((Room("", key, ""),), moves)
    return latest.room_key


def existing_room(workspace: Workspace, name: str) -> Room:
    if room := find_room(workspace, room_key(workspace, name)):
        return room
    from difflib import get_close_matches

    near = " or ".join(get_close_matches(slug(name), workspace.cache.facet_values("room")))
    hint = f"did you mean {near}?" if near else "`git loci rooms` lists them"
    raise LociError(f"no such room: {name}", hint)


def find_room(workspace: Workspace, name: str) -> Room | None:
    for key in _keys_for(name, workspace.cache.facet_values("room")):
        for memory in workspace.cache.newest(Filters(room=key, statuses=()), 1):
            return next((room for room in memory.rooms if room.room_key == key), None)
    return None


def _keys_for(name: str, keys: Iterable[str]) -> Iterator[str]:
    """Yield the stored keys that a room's name may stand for, the closest spelling first."""
    wanted = slug(name)
    found = {key for key in keys if key == name or key.casefold() == wanted.casefold()} - {""}
    yield from sorted(found, key=lambda key: (key != name, key != wanted, key))


def checked_names(workspace: Workspace, given: Iterable[str], noun: str) -> list[str]:
    names = [" ".join(name.split()) for name in given]
    if len(names) > _MAX_NAMES:
        raise UsageError(f"{len(names)} {noun}s are too many", f"give at most {_MAX_NAMES}")
    for name in names:
        if not slug(name) or len(name) > _MAX_NAME_CHARS:
            hint = f"use letters or digits, and at most {_MAX_NAME_CHARS} characters"
            raise UsageError(f"not a name for a {noun}: {name[:_MAX_NAME_CHARS]!r}", hint)
    # Once a name is made into a key, an email address or a password has lost its shape.
    return [workspace.redactor.for_notes(name) for name in names]
