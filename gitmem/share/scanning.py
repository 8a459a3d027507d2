"""Checking a line that someone else wrote for secrets, as it is sent or imported."""

import msgspec

from gitmem.harnesses.reading.values import keyed_texts
from gitmem.redact import Redactor
from gitmem.store.records import Record, Unreadable, decode, encode
from gitmem.store.redaction import redacted_record
from gitmem.workspace import Workspace


def without_secrets(workspace: Workspace, line: bytes, record: Record | Unreadable) -> bytes | None:
    """Return the line, or a copy without secrets, or None if there can be no such copy."""
    redactor = workspace.redactor
    if isinstance(record, Unreadable):
        # The line is checked whole too, since a field's name may be what gives its value away.
        whole = line.decode(errors="replace")
        is_safe = redactor.secrets(whole) == whole and _are_safe(redactor, _strings_in(line))
        return line if is_safe else None
    copy = encode(redacted_record(redactor, record))
    if copy == encode(record) and _are_safe(redactor, unread_strings(line, record)):
        return line
    return None if isinstance(decode(copy), Unreadable) else copy


def unread_strings(line: bytes, record: Record) -> set[str]:
    """Return the strings that are in a line but not in its record, as a newer version's are."""
    as_read = encode(record)
    return set() if line == as_read else _strings_in(line) - _strings_in(as_read)


def _are_safe(redactor: Redactor, texts: set[str]) -> bool:
    return all(redactor.secrets(t) == t and not redactor.private_values(t) for t in texts)


def _strings_in(line: bytes) -> set[str]:
    """Return the strings in a line of JSON, or else the line itself."""
    try:
        return {text for _, text in keyed_texts("", msgspec.json.decode(line))}
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return {line.decode(errors="replace")}
