"""Redacting a record, whatever its kind, by the types of its fields.

Every `str` in a record is prose, at any depth, and gets the strictest check. So a new field is
covered without being declared. A type with a pattern, such as `Id` or `Time`, has no room for a
secret and is left alone.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from msgspec import Struct, inspect
from msgspec.structs import replace

from gitmem.redact import Redactor
from gitmem.store.records import Record
from gitmem.text.words import word_set

SomeRecord = TypeVar("SomeRecord", bound=Record)

# Git, the code or an agent gave these names, and memories are looked up by them. Only secrets
# are removed from them, as in the journal.
_NAMES = word_set("path files_touched symbol fingerprint session harness branch author")


def redacted_record(redactor: Redactor, record: SomeRecord) -> SomeRecord:
    """Return the record without the secrets that may not stand in the notes."""
    values: set[str] = set()

    def note_values(text: str, field: str) -> str:
        values.update(() if field in _NAMES else redactor.private_values(text))
        return text

    def redacted(text: str, field: str) -> str:
        return redactor.secrets(text) if field in _NAMES else redactor.for_notes(text, values)

    # One field may repeat, bare, what another calls a credential.
    with_texts(record, note_values)
    copy: SomeRecord = with_texts(record, redacted)
    return copy


def with_names(record: SomeRecord, change: Callable[[str], str]) -> SomeRecord:
    """Return a copy in which each name of a file, symbol, branch or person is changed."""
    copy: SomeRecord = with_texts(record, lambda text, at: change(text) if at in _NAMES else text)
    return copy


def with_texts(value: Any, change: Callable[[str, str], str], field: str = "") -> Any:
    """Return a copy in which each free text is changed. `change` is also told the field's name."""
    if isinstance(value, str):
        return change(value, field)
    if isinstance(value, tuple):
        items = [with_texts(item, change, field) for item in value]
        return getattr(value, "_make", tuple)(items)
    if isinstance(value, Struct):
        fields = ((name, getattr(value, name)) for name in _text_fields(type(value)))
        return replace(value, **{name: with_texts(v, change, name) for name, v in fields if v})
    return value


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
