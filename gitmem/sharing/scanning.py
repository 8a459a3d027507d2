"""A last look for secrets in a line that is about to leave, by today's rules."""

from collections.abc import Iterable
from typing import Any

import msgspec

from gitmem.redact import Redactor
from gitmem.store.records import Record, Unreadable, decode, encode

# Validation leaves no room for prose in these, and a user's pattern may well match hex digits.
_STRUCTURAL = {
    *("kind", "id", "other", "source", "commit", "added", "removed", "at", "created_at", "basis")
}


def scanned(redactor: Redactor, line: bytes, record: Record | Unreadable) -> bytes | None:
    """The line, or a copy without secrets. None if it has some and there can be no such copy."""
    try:
        fields = msgspec.json.decode(line)
        skipped = () if isinstance(record, Unreadable) else _STRUCTURAL
        safe = _without_secrets(redactor, fields, skipped)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        fields = line.decode(errors="replace")
        safe = redactor.secrets(fields)
    if isinstance(record, Unreadable):
        # A field's name may be what gives its value away.
        text = line.decode(errors="replace")
        return line if safe == fields and redactor.secrets(text) == text else None
    if safe == fields:
        return line
    copy = decode(msgspec.json.encode(safe))
    return None if isinstance(copy, Unreadable) else encode(copy)


def _without_secrets(redactor: Redactor, value: Any, skipped: Iterable[str] = ()) -> Any:
    if isinstance(value, str):
        return redactor.secrets(value)
    if isinstance(value, list):
        return [_without_secrets(redactor, item) for item in value]
    if isinstance(value, dict):
        return {k: v if k in skipped else _without_secrets(redactor, v) for k, v in value.items()}
    return value
