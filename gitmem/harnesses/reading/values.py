"""Decoding an agent's JSON, and taking values out of it whatever shape it proves to have."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

from msgspec import DecodeError, Raw, ValidationError, convert
from msgspec.json import Decoder

T = TypeVar("T")

ABSENT = Raw(b"null")
_decoder: Callable[[Any], Decoder[Any]] = cache(Decoder)


def decode(shape: type[T], data: bytes | Raw) -> T | None:
    """Decode JSON into a type. Return None if it is broken or has another shape."""
    decoder: Decoder[T] = _decoder(shape)
    try:
        return decoder.decode(data)
    except (ValidationError, RecursionError):
        return None
    except (DecodeError, UnicodeError):
        import json
    # Agents cut strings in mid-character. msgspec refuses the result, and `json` does not.
    try:
        value = json.loads(str(data, "utf-8-sig", "replace"), strict=False)
        text = json.dumps(value, ensure_ascii=False)
        return decoder.decode(re.sub("[\ud800-\udfff]", "\ufffd", text))
    except (DecodeError, ValueError, RecursionError):
        return None


def decode_file(shape: type[T], path: str | os.PathLike[str]) -> T | None:
    """Decode a JSON file. Return None if it is missing, broken or has another shape."""
    with suppress(FileNotFoundError, NotADirectoryError), open(path, "rb") as file:
        return decode(shape, file.read())
    return None


def decode_lines(shape: type[T], data: bytes) -> list[T]:
    """Decode JSON Lines, leaving out those that are broken or have another shape."""
    return list(filter(None, (decode(shape, line) for line in data.splitlines())))


def coerce(value: Any, shape: type[T]) -> T:
    """Convert a decoded value to a struct. If it has another shape, return an empty struct."""
    try:
        return convert(value, shape)
    except ValidationError:
        return shape()


def text_of(value: Any, *keys: str) -> str:
    """Return the text of a string, a block or a list of them, under any keys, less any thinking."""
    content = nested(value, *keys)
    if isinstance(content, Raw):
        content = decode(object, content)
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        content = None if content.get("thought") else content.get("text")
    return content if isinstance(content, str) else ""


def text_field(fields: Any, pattern: str) -> str:
    """Return the first text whose key matches a pattern, ignoring case and underscores."""
    for key, value in fields.items() if isinstance(fields, dict) else ():
        if value and isinstance(value, str) and re.fullmatch(pattern, key.replace("_", "").lower()):
            return value
    return ""


def nested(value: Any, *keys: str) -> Any:
    """Return what stands under some keys, one inside the other; None if any is missing."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def items(value: Any, *keys: str) -> list[Any]:
    """Return the list under some keys; an empty one if anything else is there."""
    found = nested(value, *keys)
    return found if isinstance(found, list) else []


def keyed_texts(key: str, value: Any) -> Iterator[tuple[str, str]]:
    """Yield each text in a decoded JSON value, with the key under which it stands."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from keyed_texts(name, item)
    elif isinstance(value, list):
        for item in value:
            yield from keyed_texts(key, item)
