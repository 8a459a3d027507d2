"""Cutting an OpenCode session into exchanges. The two major versions differ mostly in names."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from msgspec import Struct, field
from msgspec.json import Decoder, encode

from gitmem.harnesses._diffs import absolute, diff_edit, patch_edits
from gitmem.harnesses._jsonl import decode
from gitmem.harnesses._opencode_store import Store
from gitmem.harnesses._reader import Origin, Turns, from_milliseconds, shaped, text_of, words
from gitmem.harnesses.base import Chunk, edit_between
from gitmem.harnesses.turn import Turn
from gitmem.model import Edit

_EDITORS = frozenset({"edit", "write", "apply_patch", "patch"})
_FEEDBACK = "with the following feedback:"
_CHUNK_MESSAGES = 2_000


class _Time(Struct):
    end: float | None = None
    completed: float | None = None


class _Input(Struct, rename="camel"):
    file_path: str = ""
    path: str = ""
    old_string: str = ""
    new_string: str = ""
    content: str = ""
    patch_text: str = ""
    command: str = ""


class _File(Struct, rename="camel"):
    file: str = ""
    file_path: str = ""
    move_path: str | None = None
    patch: str = ""
    diff: str = ""


class _Metadata(Struct):
    exit: int | None = None
    diff: str = ""
    files: tuple[_File, ...] = ()


class _State(Struct):
    status: str = ""
    input: Any = None
    metadata: Any = None
    output: Any = None
    content: Any = None
    error: Any = None
    time: _Time | None = None


class _Part(Struct, gc=False):
    type: str
    text: str = ""
    synthetic: bool | None = None
    ignored: bool | None = None
    tool: str = ""
    name: str = ""
    state: _State | None = None
    time: _Time | None = None

    @property
    def spoken(self) -> str:
        return self.text if self.type == "text" and not (self.synthetic or self.ignored) else ""


class _Message(Struct, gc=False):
    role: str = ""
    summary: Any = None
    text: str = ""
    content: list[_Part] = field(default_factory=list)


class _Cursor(Struct, array_like=True):
    """Places in one table's messages, each a rank and an id."""

    table: str
    start: tuple[int, str] = (-1, "")
    counted: tuple[int, str] = (-1, "")


_PART, _MESSAGE, _CURSOR = Decoder(_Part), Decoder(_Message), Decoder(_Cursor)


def read_session(path: str, id: str, cursor: str) -> Iterator[Chunk]:
    with closing(Store(path)) as store:
        if (session := store.session(id)) is None:
            return
        table, cwd, parent = session
        place = decode(_CURSOR, cursor.encode())
        if place is None or place.table != table:
            place = _Cursor(table)
        turns = Turns(Origin("opencode", parent or id, cwd, delegated=bool(parent)))
        opened, skipped = place.start, 0
        rows = store.messages(table, id, place.start)
        for count, (rank, message_id, kind, created, data) in enumerate(rows, start=1):
            if kind not in ("", "user", "assistant"):
                continue
            message = decode(_MESSAGE, data)
            parts = [] if kind else [decode(_PART, part) for part in store.parts(message_id)]
            if (rank, message_id) > place.counted:
                place.counted = (rank, message_id)
                skipped += [message, *parts].count(None)
            if message is None:
                continue
            message.content += filter(None, parts)
            role, at = kind or message.role, from_milliseconds(created)
            if role == "user" and _prompt(turns, message, at):
                opened = (rank, message_id)
            elif role == "assistant":
                # Until now the turn before could grow: a queued prompt is stored at once.
                place.start = opened
                _answer(turns.current(at), message, at)
            if count % _CHUNK_MESSAGES == 0:
                yield Chunk(turns.drain(), encode(place).decode(), skipped)
                skipped = 0
        turns.close()
        yield Chunk(turns.drain(), encode(place).decode(), skipped)


def _prompt(turns: Turns, message: _Message, at: float) -> bool:
    """Open a turn if the user said anything. A fork gives it a new id, but keeps its time."""
    if text := words(text_of([message.text, *(part.spoken for part in message.content)])):
        turns.open(at, repr(at), text).prompt = text
    return bool(text)


def _answer(turn: Turn, message: _Message, at: float) -> None:
    for part in message.content:
        if part.state:
            time = part.state.time or part.time or _Time()
            ended_at = from_milliseconds(time.end or time.completed) or at
            _use(turn, part.tool or part.name, part.state, ended_at)
        elif message.summary is not True:
            turn.reply(part.spoken)


def _use(turn: Turn, tool: str, state: _State, at: float) -> None:
    given, metadata = shaped(state.input, _Input), shaped(state.metadata, _Metadata)
    if state.status != "completed":
        error = state.error.get("message") if isinstance(state.error, dict) else state.error
        turn.steer(text_of(error).partition(_FEEDBACK)[2])
    elif tool in ("bash", "shell"):
        output = text_of(state.output or state.content)
        turn.shell(given.command, output, at, failed=bool(metadata.exit))
    elif tool in _EDITORS:
        for edit in _edits(turn.cwd, given, metadata, at):
            turn.edit(edit)


def _edits(cwd: str, given: _Input, done: _Metadata, at: float) -> Iterator[Edit]:
    """The result's diffs are best: they have whole lines, though version 1 may dedent them."""
    path = absolute(cwd, given.file_path or given.path)
    if files := [file for file in done.files if file.patch or file.diff]:
        for file in files:
            name = path or absolute(cwd, file.move_path or file.file_path or file.file)
            yield diff_edit(name, file.patch or file.diff, at)
    elif given.patch_text:
        yield from patch_edits(cwd, given.patch_text, at)
    elif done.diff:
        yield diff_edit(path, done.diff, at)
    else:
        yield edit_between(path, given.old_string, given.new_string or given.content, at)
