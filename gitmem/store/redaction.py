"""Redacting a record, whatever its kind, by the types of its fields.

Every `str` in a record is prose, at any depth, and gets the strictest check. So a new field is
covered without a word. A type with a pattern, such as `Id` or `Time`, has no room for a secret
and is left alone.
"""

from collections.abc import Collection
from functools import cache
from typing import Any, TypeVar

from msgspec import Struct, inspect
from msgspec.structs import replace

from gitmem.redact import Redactor
from gitmem.store.records import Record

SomeRecord = TypeVar("SomeRecord", bound=Record)

# Git, the code or an agent gave these names, and memories are looked up by them. They lose only
# what the journal would lose too.
_NAMES = {
    "path",
    "files_touched",
    "symbol",
    "fingerprint",
    "session",
    "harness",
    "branch",
    "author",
}


def redacted_record(
    redactor: Redactor, record: SomeRecord, known: Collection[str] = ()
) -> SomeRecord:
    """Return the record as it may stand in the notes. `known` is as in `Redactor.for_notes`."""

    def redacted(value: Any, field: str) -> Any:
        if isinstance(value, str):
            return redactor.secrets(value) if field in _NAMES else redactor.for_notes(value, known)
        if isinstance(value, tuple):
            items = [redacted(item, field) for item in value]
            return getattr(value, "_make", tuple)(items)
        if isinstance(value, Struct):
            texts = ((name, getattr(value, name)) for name in _text_fields(type(value)))
            return replace(value, **{name: redacted(text, name) for name, text in texts if text})
        return value

    copy: SomeRecord = redacted(record, "")
    return copy


@cache
def _text_fields(kind: type[Struct]) -> list[str]:
    """Return the fields of a struct that can hold free text."""
    struct = inspect.type_info(kind)
    assert isinstance(struct, inspect.StructType)
    return [field.name for field in struct.fields if field.name in _NAMES or _is_free(field.type)]


def _is_free(type_: inspect.Type) -> bool:
    match type_:
        case inspect.Metadata(type=inner) | inspect.VarTupleType(item_type=inner):
            return _is_free(inner)
        case inspect.TupleType(item_types=parts) | inspect.UnionType(types=parts):
            return any(map(_is_free, parts))
        case inspect.StrType(pattern=pattern):
            return pattern is None
    return not isinstance(type_, inspect.LiteralType | inspect.IntType | inspect.BoolType)
