"""Making the copy of a record that stands in the notes: the record, less what is not cleared."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from msgspec.structs import asdict, replace

from gitmem.model import BY_HAND, ChangeReason, Dropped, Room
from gitmem.privacy.wording import Voice, Wording, author_of, voice_of
from gitmem.store.records import Anchor, Event, MemoryRecord, Revise, encode
from gitmem.store.redaction import SomeRecord
from gitmem.store.replay import REVISED, effects, in_order

WithSummary = TypeVar("WithSummary", MemoryRecord, Revise)


def marked(copy: SomeRecord, original: SomeRecord) -> SomeRecord:
    """Return a copy that says how much it lacks, so that replay prefers a fuller one."""
    if copy == original:
        return original
    return replace(copy, cut=original.cut + max(len(encode(original)) - len(encode(copy)), 1))


def anchor_copy(anchor: Anchor, wording: Wording | None, redact: Callable[[str], str]) -> Anchor:
    """Return an anchor with its names redacted, and its cleared reasons if there is a `wording`."""
    stated = [reason for reason in anchor.reasons if reason.stated]
    reasons = tuple(_reasons(stated, wording)) if wording else ()
    path, symbol = redact(anchor.path), redact(anchor.symbol)
    return marked(replace(anchor, reasons=reasons, path=path, symbol=symbol), anchor)


def memory_copy(
    memory: MemoryRecord, summary: str, files: Sequence[str], wording: Wording
) -> MemoryRecord:
    """Return a memory for one commit's note. A captured one says only `summary` of itself."""
    if author_of(memory) == "person":
        return replace(_cleared(memory, wording), files_touched=tuple(files), evidence="")
    return replace(
        memory,
        exchange_core=summary,
        specific_context="",
        rooms=_rooms(memory.rooms, "quoted", wording),
        files_touched=tuple(files),
        dropped=_warnings(memory.dropped, files, wording),
    )


def without_replaced(
    memory: MemoryRecord, events: Iterable[Event]
) -> tuple[MemoryRecord, dict[Revise, Revise]]:
    """Return a memory and each of its revisions, less the words that a later one replaced."""
    revisions = in_order(event for event in events if isinstance(event, Revise))
    replaced: set[str] = set()
    left = {}
    for revise, given in reversed(list(effects(memory, revisions))):
        standing = given.keys() - replaced
        left[revise] = replace(revise, **dict.fromkeys({*REVISED, "dropped"} - standing))
        replaced |= standing - {"distiller", "type"}
    fields = asdict(memory)
    blanks = {name: type(fields[name])() for name in replaced & fields.keys()}
    distillers = {memory.distiller, *(revise.distiller for revise in revisions)}
    if "dropped" in blanks and BY_HAND not in distillers:
        blanks["dropped"] = tuple(warning for warning in memory.dropped if warning.declared)
    return replace(memory, **blanks), left


def revision_copy(revise: Revise, files: Sequence[str], wording: Wording) -> Revise | None:
    """Return the cleared part of a revision, or None if nothing is left of it."""
    copy = replace(_cleared(revise, wording), confidential=False)
    if revise.dropped is not None:
        copy = replace(copy, dropped=_warnings(revise.dropped, files, wording))
    if revise.exchange_core and not copy.exchange_core:
        copy = replace(copy, exchange_core=None, distiller=None)
    says = (getattr(copy, name) for name in (*REVISED, "dropped") if name != "distiller")
    return copy if copy.ends or any(value is not None for value in says) else None


def _cleared(record: WithSummary, wording: Wording) -> WithSummary:
    """Return a record with its own texts and labels cleared. Its warnings are left as they are."""
    voice = author_of(record)

    def cleared(name: str, value: Any) -> Any:
        if name in ("exchange_core", "specific_context"):
            return wording.text(value, voice)
        if name == "rooms":
            return _rooms(value, voice, wording)
        if name == "tags":
            return tuple(tag for tag in value if wording.allows(tag, voice))
        if name in ("facts", "entities"):
            # These name things bare, so a person's or a customer's name must be public already.
            return tuple(parts for parts in value if wording.allows(" ".join(parts), "quoted"))
        return value

    given = {name: value for name in REVISED if (value := getattr(record, name, None)) is not None}
    return replace(record, **{name: cleared(name, value) for name, value in given.items()})


def _reasons(reasons: Iterable[ChangeReason], wording: Wording) -> Iterator[ChangeReason]:
    for reason in reasons:
        if text := wording.text(reason.text, voice_of(reason)):
            name = reason.name if wording.allows(reason.name, "quoted") else "an unnamed source"
            yield replace(reason, text=text, name=name)


def _rooms(rooms: Iterable[Room], voice: Voice, wording: Wording) -> tuple[Room, ...]:
    return tuple(
        room for room in rooms if wording.allows(f"{room.room_label} {room.room_key}", voice)
    )


def _warnings(
    warnings: Iterable[Dropped], files: Sequence[str], wording: Wording
) -> tuple[Dropped, ...]:
    cleared = []
    for warning in warnings:
        voice = voice_of(warning)
        # The first sentence names the approach, and without it the rest reads backwards.
        if text := wording.text(warning.text, voice, needs_opening=True):
            approach = tuple(p for p in warning.approach if p in text or wording.allows(p, voice))
            asks = tuple(ask for ask in warning.asks if wording.allows(ask, voice))
            copy = replace(warning, text=text, approach=approach, asks=asks)
            cleared.append(copy if copy.path in files else replace(copy, path="", lines=()))
    return tuple(cleared)
