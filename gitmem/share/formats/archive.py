"""The lossless JSON export: every line of the notes with its key, one entry a line."""

import json
import re
from base64 import b64decode, b64encode
from collections.abc import Iterable
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from gitmem.errors import LociError
from gitmem.share.formats.json_text import line_of, parse
from gitmem.store.records import Unreadable, decode, encode
from gitmem.text.controls import escape_controls

FORMAT = "git-loci"
VERSION = 1

_HINT = "nothing was imported; mend the file, or make it again with `git loci export`"


class Entry(NamedTuple):
    local: bool
    """True for a line of the journal, which must not reach the notes."""
    key: str
    line: bytes


# A misspelt `local` must not pass unnoticed: it would publish a private memory.
class _Written(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    key: str
    local: bool = False
    record: dict[str, Any] | None = None
    line: str | None = None
    """For a line that would not come back from `record` byte for byte."""
    base64: str | None = None
    """For a line that is not even UTF-8."""


def write(entries: Iterable[Entry]) -> str:
    lines = (msgspec.json.encode(_written(entry)).decode() for entry in sorted(entries))
    body = ",".join(f"\n{escape_controls(line)}" for line in lines)
    return f'{{"format":"{FORMAT}","version":{VERSION},"records":[{body}\n]}}\n'


def read(content: bytes, name: str, key_length: int) -> list[Entry]:
    """All the entries, however the JSON is laid out, or else an error that names the line."""

    def refusal(line: int, cause: str, hint: str = _HINT) -> LociError:
        return LociError(f"{name}, line {line}: {cause}", hint)

    try:
        text, document = parse(content)
    except json.JSONDecodeError as error:
        raise refusal(error.lineno, error.msg) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise refusal(1, f'not an export of git loci: it lacks "format": "{FORMAT}"')
    if (version := document.get("version")) != VERSION:
        cause = f"the version is {version!r:.40}, and only {VERSION} can be read"
        hint = "upgrade git-loci" if isinstance(version, int) and version > VERSION else _HINT
        raise refusal(line_of(text, "version"), cause, hint)
    if not isinstance(document.get("records"), list):
        raise refusal(line_of(text, "records"), '"records" must be a list')
    entries = []
    for position, item in enumerate(document["records"]):
        try:
            entries.append(_entry(msgspec.convert(item, _Written), key_length))
        except (ValueError, msgspec.ValidationError, RecursionError) as error:
            # The number is for a file that is all on one line.
            cause = f"{str(error)[:300]} (entry {position + 1})"
            raise refusal(line_of(text, "records", position), cause) from None
    return entries


def _written(entry: Entry) -> _Written:
    local, key, line = entry
    record = decode(line)
    if not isinstance(record, Unreadable) and encode(record) == line:
        return _Written(key=key, local=local, record=msgspec.json.decode(line))
    try:
        return _Written(key=key, local=local, line=line.decode())
    except UnicodeDecodeError:
        return _Written(key=key, local=local, base64=b64encode(line).decode())


def _entry(written: _Written, key_length: int) -> Entry:
    key, local = written.key, written.local
    if not (re.fullmatch(f"[0-9a-f]{{{key_length}}}", key) or (local and not key)):
        raise ValueError(f"the key {key[:70]!r} is not an object id of {key_length} hex digits")
    if [written.record, written.line, written.base64].count(None) != 2:
        raise ValueError('an entry needs exactly one of "record", "line" and "base64"')
    if written.record is not None:
        line = _record_line(written.record)
    elif written.line is not None:
        line = written.line.encode()
    else:
        line = b64decode(written.base64 or "", validate=True)
    if not line or b"\n" in line or line != line.strip():
        raise ValueError("a line of a note cannot be empty, padded or broken in two")
    if local and isinstance(problem := decode(line), Unreadable):
        raise ValueError(f"bad local record: {problem.reason}")
    return Entry(local, key, line)


def _record_line(fields: dict[str, Any]) -> bytes:
    """In our own spelling, so that a reformatted file adds no second copy."""
    line = msgspec.json.encode(fields)
    record = decode(line)
    if isinstance(record, Unreadable):
        if record.newer and re.fullmatch("[a-z][a-z0-9_-]*", fields["kind"]):
            return line
        raise ValueError(f"bad record: {record.reason}")
    has_newer_fields = fields.keys() - {"v", "kind", *record.__struct_fields__}
    return line if has_newer_fields else encode(record)
