"""The versioned records of which notes are made. docs/format.md specifies them."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Annotated, Literal, NamedTuple, get_args

import msgspec
from msgspec import Meta, Struct

from gitmem import limits
from gitmem.model import ChangeReason, Dropped, Room, epoch_time

VERSION = 1
MAX_DEPTH = 16
MAX_COUNT = 2**53 - 1
UNDATED = "1970-01-01T00:00:00Z"
"""Stands for a record's time that cannot be true. It sorts as the oldest."""
NO_MEMORY = "0" * 16
"""The `id` of a record that is about no memory."""

Id = Annotated[str, Meta(pattern=r"^[0-9a-f]{16}\Z", description="a memory's id")]
OptionalId = Annotated[str, Meta(pattern=r"^([0-9a-f]{16})?\Z")]
ObjectId = Annotated[
    str, Meta(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})\Z", description="a full object id")
]
Time = Annotated[
    str,
    Meta(
        pattern=r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ\Z",
        description="a UTC time such as 2026-01-05T09:00:00Z",
    ),
]
Count = Annotated[int, Meta(ge=0, le=MAX_COUNT)]
Prints = Annotated[str, Meta(pattern=r"^([0-9a-f]{8})*\Z", description="groups of 8 hex digits")]
# Relative, and never up or into a git directory.
RepoPath = Annotated[
    str,
    Meta(
        pattern=r"(?s)^(?!/|(.*/)?(\.\.|\.git)(/|\Z))[^\x00]+\Z",
        description="a path inside the repository",
    ),
]

Basis = Literal["edit", "commit", "hand", "carrier"]


class Record(Struct, frozen=True, kw_only=True, tag_field="kind", omit_defaults=True):
    id: Id
    """The id of the memory that the record is about."""
    generation: Count = 0
    """Rises when a forgotten memory is restored, so that the old `forget` no longer cancels it."""
    cut: Count = 0
    """In a copy for the notes: about how many bytes of the journal's record it leaves out."""


class MemoryRecord(Record, tag="memory", frozen=True, kw_only=True):
    """A whole memory, stored in the note of each commit that it explains."""

    exchange_core: str
    specific_context: str = ""
    type: str
    rooms: tuple[Room, ...] = ()
    files_touched: tuple[RepoPath, ...] = ()
    session: str = ""
    harness: str = ""
    branch: str = ""
    author: str = ""
    created_at: Time
    distiller: str = ""
    clock: Count = 0
    tags: tuple[str, ...] = ()
    proposed: bool = False
    """True if it counts only once it is approved."""
    source: OptionalId = ""
    evidence: str = ""
    rules: Count = 0
    """The version of the rules for what may leave that its writer applied."""
    dropped: tuple[Dropped, ...] = ()


class Anchor(Record, tag="anchor", frozen=True, kw_only=True):
    """Ties a memory to a symbol or to lines, in the note of their blob."""

    commit: ObjectId
    path: RepoPath
    symbol: str = ""
    start_line: Count
    end_line: Count
    fingerprint: str = ""
    lines: tuple[tuple[Count, Count], ...] = ()
    """The runs of lines that the memory accounts for."""
    added: Prints = ""
    removed: Prints = ""
    at: Time
    basis: Basis = "edit"
    reasons: tuple[ChangeReason, ...] = ()
    clock: Count = 0
    """Rises when the anchor is written again with other reasons."""
    inferred: bool = False
    """True if the edit is known only from what a command or an unknown tool spelled out."""
    altered: bool = False
    """True if somebody changed a value in the lines, between the edit and its commit."""

    def covers(self, line: int) -> bool:
        return any(first <= line <= last for first, last in self.lines)

    def reason_at(self, line: int) -> ChangeReason | None:
        """Return the reason for a line of the anchor's blob. A line that only moved has none."""
        for reason in self.reasons:
            if not reason.lines or any(first <= line <= last for first, last in reason.lines):
                return reason
        return None

    def main_reason(self) -> ChangeReason | None:
        """Return the reason that best explains the change as a whole."""
        return max(self.reasons, key=lambda reason: reason.confidence, default=None)


class Forget(Record, tag="forget", frozen=True, kw_only=True):
    """A tombstone. It cancels every record of a memory, up to and including its own generation."""

    at: Time
    author: str = ""


class Purge(Forget, tag="forget", frozen=True, kw_only=True):
    """A `forget` that also drops the notes' history. `decode` returns it as a plain `Forget`."""

    purge: bool


class Event(Record, frozen=True, kw_only=True):
    """Something done to a memory. Events are replayed by clock, and then by their bytes."""

    clock: Count = 0
    at: Time
    author: str = ""
    follows: OptionalId = ""
    """Once the clock can rise no further: the digest of the event that this one comes after."""


class Revise(Event, tag="revise", frozen=True, kw_only=True):
    """New text for a memory. Fields that are left out stay as they were."""

    exchange_core: str | None = None
    specific_context: str | None = None
    type: str | None = None
    rooms: tuple[Room, ...] | None = None
    distiller: str | None = None
    tags: tuple[str, ...] | None = None
    facts: tuple[tuple[str, str, str], ...] | None = None
    entities: tuple[tuple[str, str], ...] | None = None
    dropped: tuple[Dropped, ...] | None = None
    """Replaces the memory's warnings, except those that an agent declared."""
    ends: tuple[tuple[Prints, Id], ...] = ()
    """Each is the digest of one of the memory's warnings, and the later memory that ended it."""
    confidential: bool = False


class Approve(Event, tag="approve", frozen=True, kw_only=True):
    """Accepts a proposal."""


class Reject(Event, tag="reject", frozen=True, kw_only=True):
    reason: str = ""


class Pin(Event, tag="pin", frozen=True, kw_only=True):
    pass


class Unpin(Event, tag="unpin", frozen=True, kw_only=True):
    pass


class Archive(Event, tag="archive", frozen=True, kw_only=True):
    pass


class Unarchive(Event, tag="unarchive", frozen=True, kw_only=True):
    pass


class Confirm(Event, tag="confirm", frozen=True, kw_only=True):
    """Someone checked the memory against the code of the day. New anchors come with it."""


class Tie(Event, frozen=True, kw_only=True):
    """An event about two memories. Its `id` is the less public one, and it is stored there."""

    other: Id


class Link(Tie, tag="link", frozen=True, kw_only=True):
    """Relates two memories, both ways."""


class Unlink(Tie, tag="unlink", frozen=True, kw_only=True):
    pass


class Supersede(Tie, tag="supersede", frozen=True, kw_only=True):
    """The memory takes the place of the other."""

    reverse: bool = False
    """True if it is the other that takes the place of this one."""


class MoveRoom(Event, tag="room", frozen=True, kw_only=True):
    """Renames a room, or merges it into another. Its `id` is NO_MEMORY."""

    room_key: str
    into: Room


AnyRecord = (
    MemoryRecord | Anchor | Forget | Revise | Approve | Reject | Pin | Unpin | Archive | Unarchive
    | Confirm | Link | Unlink | Supersede | MoveRoom
)  # fmt: skip


class KeyedRecord(NamedTuple):
    """A record, and the object in whose note it belongs; empty for one that has no note yet."""

    key: str
    record: Record


class Unreadable(NamedTuple):
    """A line that is no record of this version. It is kept, and passed on untouched."""

    reason: str
    newer: bool = False


OVERSIZED = Unreadable(f"the note is larger than {limits.NOTE_BYTES} bytes")


class _Header(Struct):
    v: int
    kind: str


def encode(record: Record) -> bytes:
    return b'{"v":%d,' % VERSION + msgspec.json.encode(record)[1:]


def decode(line: bytes) -> AnyRecord | Unreadable:
    """Parse and validate a line, which may come from anyone."""
    if len(line) > limits.RECORD_BYTES:
        return Unreadable(f"longer than {limits.RECORD_BYTES} bytes")
    if _too_deep(line):
        return Unreadable(f"nested more than {MAX_DEPTH} deep")
    headers, records, kinds = _decoders()
    try:
        header = headers.decode(line)
        if header.v != VERSION or header.kind not in kinds:
            reason = f"version {header.v}, kind {header.kind[:40]!r} is unknown"
            return Unreadable(reason, newer=header.v >= VERSION)
        record = records.decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        return Unreadable(_in_words(str(error)))
    try:  # The pattern alone would allow a 13th month.
        epoch_time(time_of(record))
    except ValueError as error:
        return Unreadable(f"bad time: {error}")
    return record


def decode_valid(line: bytes) -> AnyRecord:
    """Parse a line that `decode` has accepted before. Raise ValueError if it is damaged since."""
    return _decoders()[1].decode(line)


def readable(lines: Iterable[bytes]) -> list[AnyRecord]:
    return [record for record in map(decode, lines) if not isinstance(record, Unreadable)]


def time_of(record: Record) -> str:
    """Return when a record says that it was made."""
    if isinstance(record, MemoryRecord):
        return record.created_at
    return record.at if isinstance(record, Anchor | Event | Forget) else ""


def pack_hashes(prints: Iterable[int]) -> str:
    return "".join(f"{value:08x}" for value in sorted(set(prints)))


def unpack_hashes(packed: str) -> frozenset[int]:
    return frozenset(int(packed[at : at + 8], 16) for at in range(0, len(packed), 8))


@cache
def _decoders() -> tuple[
    "msgspec.json.Decoder[_Header]", "msgspec.json.Decoder[AnyRecord]", frozenset[str]
]:
    kinds = frozenset(kind.__struct_config__.tag for kind in get_args(AnyRecord))
    return msgspec.json.Decoder(_Header), msgspec.json.Decoder(AnyRecord), kinds


def _in_words(complaint: str) -> str:
    """Replace the regular expression in msgspec's message with a description."""
    for kind in (Id, ObjectId, Time, Prints, RepoPath):
        (meta,) = get_args(kind)[1:]
        complaint = complaint.replace(f"`str` matching regex {meta.pattern!r}", meta.description)
    return complaint


def _too_deep(line: bytes) -> bool:
    if line.count(b"[") + line.count(b"{") <= MAX_DEPTH:
        return False
    depth = 0
    for bracket in re.sub(rb'"(?:[^"\\]|\\.)*+"?|[^\[\]{}"]+', b"", line):
        depth += 1 if bracket in b"[{" else -1
        if depth > MAX_DEPTH:
            return True
    return False
