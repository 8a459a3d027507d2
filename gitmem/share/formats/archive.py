"""The lossless export, as JSON or YAML: every line of the notes with its key."""

import json
import re
from base64 import b64decode, b64encode
from collections.abc import Iterable
from typing import IO, Any, NamedTuple

import msgspec
from msgspec import Struct

from gitmem import limits
from gitmem.errors import LociError
from gitmem.hooks.json_text import offset_of
from gitmem.store.records import Unreadable, decode, encode
from gitmem.text.controls import escape_controls
from gitmem.text.decoding import decoded, read_at_most

FORMAT = "git-loci"
VERSION = 1

_HINT = "nothing was imported; mend the file, or make it again with `git loci export`"

# However an export was reformatted, its name or an entry's key comes early.
_SIGN_OF_EXPORT = re.compile(rb'"format"\s*:\s*"git-loci"|"key"\s*:\s*"([0-9a-f]{40}|")')
_NUMBER = re.compile(r"([-+]?[\d.]+([eE][-+]?\d+)?|0o[0-7]+)$")


class Entry(NamedTuple):
    local: bool
    """True for a line of the journal, which must not reach the notes."""
    key: str
    line: bytes


# A misspelt `local` must not pass unnoticed: it would publish a private memory.
class _JsonEntry(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    key: str
    local: bool = False
    record: dict[str, Any] | None = None
    line: str | None = None
    """For a line that would not come back from `record` byte for byte."""
    base64: str | None = None
    """For a line that is not even UTF-8."""


def write(entries: Iterable[Entry]) -> str:
    lines = (msgspec.json.encode(_json_entry(entry)).decode() for entry in sorted(entries))
    body = ",".join(f"\n{escape_controls(line)}" for line in lines)
    return f'{{"format":"{FORMAT}","version":{VERSION},"records":[{body}\n]}}\n'


def as_yaml(exported: str) -> str:
    """Return what `write` gave as YAML."""
    import yaml

    class Dumper(yaml.CSafeDumper):
        """Also quotes text that only YAML 1.2 reads as a number, as it does some ids."""

    Dumper.add_implicit_resolver("tag:yaml.org,2002:float", _NUMBER, None)
    document = json.loads(exported)
    # The library would leave some controls as they are, unless it escapes all beyond ASCII.
    unescaped = json.dumps(document, ensure_ascii=False)
    is_safe = unescaped == escape_controls(unescaped)
    return yaml.dump(document, Dumper=Dumper, allow_unicode=is_safe, sort_keys=False, width=100)


def load(file: IO[bytes], name: str) -> bytes:
    """Return a file's bytes for `read`. A large file that is no export is refused by its start."""
    start = file.read(limits.MB)
    if f"format: {FORMAT}".encode() in start[:40]:
        raise LociError(f"{name} is YAML, and only JSON can be imported", _HINT)
    if len(start) == limits.MB and not _SIGN_OF_EXPORT.search(start.replace(b"\0", b"")):
        raise LociError(f"{name} is not an export of git loci", _HINT)
    return read_at_most(limits.IMPORT_BYTES, file, name, start)


def read(content: bytes, name: str, key_length: int) -> list[Entry]:
    """Return the entries of an export, or raise an error that names the bad line."""

    def refusal(line: int, cause: str, hint: str = _HINT) -> LociError:
        return LociError(f"{name}: line {line}: {cause}", hint)

    text = decoded(content, name)
    try:
        document = _parsed(text)
    except json.JSONDecodeError as error:
        raise refusal(error.lineno, error.msg) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise refusal(1, f'not an export of git loci: it lacks "format": "{FORMAT}"')
    if (version := document.get("version")) != VERSION:
        cause = f"the version is {version!r:.40}, and only {VERSION} can be read"
        hint = "upgrade git-loci" if isinstance(version, int) and version > VERSION else _HINT
        raise refusal(_line_of(text, "version"), cause, hint)
    if not isinstance(document.get("records"), list):
        raise refusal(_line_of(text, "records"), '"records" must be a list')
    entries = []
    for position, item in enumerate(document["records"]):
        try:
            entries.append(_entry(msgspec.convert(item, _JsonEntry), key_length))
        except (ValueError, msgspec.ValidationError, RecursionError) as error:
            # The number is for a file that is all on one line.
            cause = f"{str(error)[:300]} (entry {position + 1})"
            raise refusal(_line_of(text, "records", position), cause) from None
    return entries


def _json_entry(entry: Entry) -> _JsonEntry:
    local, key, line = entry
    record = decode(line)
    if not isinstance(record, Unreadable) and encode(record) == line:
        return _JsonEntry(key=key, local=local, record=msgspec.json.decode(line))
    try:
        return _JsonEntry(key=key, local=local, line=line.decode())
    except UnicodeDecodeError:
        return _JsonEntry(key=key, local=local, base64=b64encode(line).decode())


def _entry(given: _JsonEntry, key_length: int) -> Entry:
    key, local = given.key, given.local
    if not (re.fullmatch(f"[0-9a-f]{{{key_length}}}", key) or (local and not key)):
        raise ValueError(f"the key {key[:70]!r} is not an object id of {key_length} hex digits")
    if [given.record, given.line, given.base64].count(None) != 2:
        raise ValueError('an entry needs exactly one of "record", "line" and "base64"')
    if given.record is not None:
        line = _record_line(given.record)
    elif given.line is not None:
        line = given.line.encode()
    else:
        line = b64decode(given.base64 or "", validate=True)
    if not line or b"\n" in line or line != line.strip():
        raise ValueError("a line of a note cannot be empty, padded or broken in two")
    if local and isinstance(problem := decode(line), Unreadable):
        raise ValueError(f"bad local record: {problem.reason}")
    return Entry(local, key, line)


def _record_line(fields: dict[str, Any]) -> bytes:
    """Return a record as we would encode it, so that a reformatted file adds no second copy."""
    line = msgspec.json.encode(fields)
    record = decode(line)
    if isinstance(record, Unreadable):
        if record.newer and re.fullmatch("[a-z][a-z0-9_-]*", fields["kind"]):
            return line
        raise ValueError(f"bad record: {record.reason}")
    has_newer_fields = fields.keys() - {"v", "kind", *record.__struct_fields__}
    return line if has_newer_fields else encode(record)


def _parsed(text: str) -> Any:
    """Parse JSON. An error says in plain words what is wrong, and where."""
    if not text.strip():
        raise json.JSONDecodeError("the file is empty", "", 0)
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        end = len(text.rstrip())
        is_cut = error.pos >= end or error.msg.startswith("Unterminated")
        cause = f"{error.msg.removesuffix(' at').lower()} at column {error.colno}"
        cause = "the file is cut short" if is_cut else f"not valid JSON: {cause}"
        raise json.JSONDecodeError(cause, text, min(error.pos, end)) from None
    except (RecursionError, ValueError):
        found = re.search(r"\d{4000}|(?:\[\s*|\{\s*\"[^\"]*\"\s*:\s*){50}", text)
        cause = "a value is too long, or nested too deep"
        raise json.JSONDecodeError(cause, text, found.start() if found else 0) from None


def _line_of(text: str, *place: str | int) -> int:
    """Return the line on which a value begins, or the first if there is no such value."""
    try:
        return text.count("\n", 0, offset_of(text, place)) + 1
    except KeyError:
        return 1
