"""Cutting a session of pi, or of its fork Oh My Pi, into exchanges."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec import Struct, field
from msgspec.json import Decoder

from gitmem.harnesses._diffs import absolute, diff_edit, marked_edit
from gitmem.harnesses._reader import (
    LogReader,
    Origin,
    from_milliseconds,
    records,
    shaped,
    text_of,
    words,
)
from gitmem.harnesses.base import Chunk, edit_between, split_lines
from gitmem.harnesses.turn import Turn, seconds
from gitmem.model import Edit

_FOLLOWED = frozenset({"bash", "edit", "apply_patch", "write"})
_SKILL = re.compile(r'\A<skill name="([^"]+)"[^>]*>.*?</skill>\s*', re.DOTALL)
_ATTACHED = re.compile(r'<(file) name="[^"]*">.*?</file>|<(system-\w+)>.*?</\2>', re.DOTALL)
_NUMBERED = re.compile(r"^([+-]) *\d+[ |]([^\r\n]*)", re.MULTILINE)
_HASHLINE_HEADER = re.compile(r"^\[(.+)#\w+\]\r?$", re.MULTILINE)


class _Replacement(Struct, rename="camel"):
    old_text: str | None = None
    new_text: str | None = None


class _Arguments(_Replacement, rename="camel"):
    path: str = ""
    content: str = ""
    command: str = ""
    input: str = ""
    edits: Any = None


class _Details(_Replacement, rename="camel"):
    path: str = ""
    resolved_path: str = ""
    move: str | None = None
    patch: str = ""
    diff: str = ""
    is_error: bool = False
    per_file_results: "list[_Details] | None" = None


class _Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    arguments: Any = None


class _Message(Struct, rename="camel", gc=False):
    role: str = ""
    content: str | list[_Block] | None = None
    timestamp: float | None = None
    synthetic: bool | None = None
    steering: bool | None = None
    attribution: str | None = None
    tool_call_id: str = ""
    is_error: bool | None = None
    details: Any = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return text_of([block.text for block in self.content])
        return self.content or ""


class _Entry(Struct, gc=False):
    type: str
    id: str | None = None
    timestamp: str = ""
    cwd: str = ""
    message: _Message = field(default_factory=_Message)


_ENTRY = Decoder(_Entry)


def first_folder(harness: str, path: str) -> str | None:
    header, has_title = _header(path)
    # One variable moves the sessions of both agents, and each must leave the other's alone.
    shared = os.environ.get("PI_CODING_AGENT_DIR")
    is_shared = shared and Path(path).is_relative_to(os.path.abspath(os.path.expanduser(shared)))
    return None if is_shared and has_title != (harness == "omp") else header.cwd or None


def read_transcript(harness: str, path: str, cursor: str) -> Iterator[Chunk]:
    header, parent = _header(path)[0], _header(f"{os.path.dirname(path)}.jsonl")[0]
    session = parent.id or header.id or Path(path).stem
    origin = Origin(harness, session, header.cwd, delegated=bool(parent.id))
    return _Reader(origin).chunks(path, cursor)


def _header(path: str) -> tuple[_Entry, bool]:
    """Also whether a title comes first, as only Oh My Pi writes it."""
    first = {entry.type: entry for entry in islice(records(path, _ENTRY), 2)}
    return first.get("session") or _Entry("session"), "title" in first


class _Reader(LogReader[_Entry]):
    """Entries form a tree. Abandoned branches count too, since their edits stay on disk."""

    decoder = _ENTRY

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._waiting: dict[str, _Block] = {}
        self._busy_until = 0.0

    def take(self, record: _Entry) -> None:
        at, message = seconds(record.timestamp), record.message
        if message.role == "user":
            self._said(message, at)
        elif message.role == "assistant":
            self.current(at).reply(message.text)
            self._busy_until = 0.0
            for block in message.content if isinstance(message.content, list) else ():
                if block.type == "toolCall" and block.name in _FOLLOWED:
                    self._waiting[block.id] = block
        elif message.role == "toolResult":
            turn, self._busy_until = self.current(at), at
            if call := self._waiting.pop(message.tool_call_id, None):
                _use(turn, call, message, at)

    def _said(self, message: _Message, at: float) -> None:
        is_injected = message.synthetic or message.attribution == "agent"
        text = words(_ATTACHED.sub("", _SKILL.sub(r"/skill:\1 ", message.text)))
        if not text or (is_injected and not self.origin.delegated):
            return
        typed_at = from_milliseconds(message.timestamp) or at
        if self.turn and (message.steering or typed_at < self._busy_until):
            self.turn.steer(text)
        else:
            # Not by the entry's id, which early sessions gain only when they are next opened.
            self.open(at, repr(typed_at), text).prompt = text
            self._waiting, self._busy_until = {}, 0.0


def _use(turn: Turn, call: _Block, result: _Message, at: float) -> None:
    given, details = shaped(call.arguments, _Arguments), shaped(result.details, _Details)
    if call.name == "bash":
        turn.shell(given.command, result.text, at, failed=bool(result.is_error))
    elif details.per_file_results or not result.is_error:
        for file in details.per_file_results or [details]:
            for edit in () if file.is_error else _edits(turn.cwd, given, file, at):
                turn.edit(edit)


def _edits(cwd: str, given: _Arguments, done: _Details, at: float) -> Iterator[Edit]:
    """What the result tells is best, since it has whole lines. The request is the fallback."""
    headers = _HASHLINE_HEADER.split(given.input)[1:]
    asked = given.path.removeprefix("@") or (headers[0] if headers else "")
    path = absolute(cwd, done.move or done.path or done.resolved_path or asked)
    if done.patch:
        yield diff_edit(path, done.patch, at)
    elif numbered := _NUMBERED.findall(done.diff):
        yield marked_edit(path, map("".join, numbered), at)
    elif done.old_text or done.new_text:
        yield edit_between(path, done.old_text or "", done.new_text or "", at)
    elif headers:
        for name, script in zip(headers[::2], headers[1::2], strict=True):
            added = (line for line in split_lines(script) if line.startswith("+"))
            yield marked_edit(absolute(cwd, name), added, at)
    else:
        listed = given.edits if isinstance(given.edits, list) else []
        for pair in [shaped(item, _Replacement) for item in listed] or [given]:
            yield edit_between(path, pair.old_text or "", pair.new_text or given.content, at)
