"""Reader and plugin for pi.

- Transcripts: `~/.pi/agent/sessions`. `PI_CODING_AGENT_DIR` moves them and the plugin, and
  `PI_CODING_AGENT_SESSION_DIR` the transcripts alone. They record no branch.
- Hooks: `~/.pi/agent/extensions/git-loci.js`. The briefing comes with the first prompt.
- Verified: `make e2e` drives 1.10.0, with the plugin.
"""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from gitmem.harnesses.base import Session, configured, transcripts
from gitmem.harnesses.reading.edits import (
    absolute,
    diff_edit,
    edit_between,
    marked_edit,
    requested_changes,
    split_lines,
    unnumbered_lines,
)
from gitmem.harnesses.reading.records import Block, Message, RecordReader, records
from gitmem.harnesses.reading.session import Markers
from gitmem.harnesses.reading.tools import add_call, is_edit_tool
from gitmem.harnesses.reading.turn import Turn, from_iso, from_milliseconds
from gitmem.harnesses.reading.values import coerce, text_field
from gitmem.model import Edit

RESUME = ("pi", "--session")

_SKILL = r'(?s)\A<skill name="([^"]+)"[^>]*>.*?</skill>\s*'
_MARKERS = Markers(
    added=r'(?s)<(file) name="[^"]*">.*?</file>|<(system-\w+)>.*?</\2>',
    nudge=r"(?s)Plan approved\..*<plan\b[^>]*>(?P<plan>.*)</plan>",
)
_HASHLINE_HEADER = r"(?m)^\[(.+)#\w+\]\r?$"


def sessions() -> Iterator[Session]:
    store = os.path.join(home(), "sessions")
    for root in dict.fromkeys([store, configured("PI_CODING_AGENT_SESSION_DIR", store)]):
        yield from transcripts(root, ".jsonl", depth=1)


def home() -> str:
    return configured("PI_CODING_AGENT_DIR", "~/.pi/agent")


class _Details(Struct, rename="camel"):
    path: str = ""
    resolved_path: str = ""
    move: str | None = None
    patch: str = ""
    diff: str = ""
    old_text: str | None = None
    new_text: str | None = None
    is_error: bool = False
    results: list[Any] | None = None
    timed_out: bool = False
    per_file_results: "list[_Details] | None" = None


class _Message(Message, rename="camel"):
    role: str = ""
    timestamp: float | None = None
    synthetic: bool | None = None
    steering: bool | None = None
    attribution: str | None = None
    tool_call_id: str = ""
    is_error: bool | None = None
    details: Any = None


class _Entry(Struct, gc=False):
    type: str
    id: str | None = None
    timestamp: str = ""
    cwd: str = ""
    message: _Message = field(default_factory=_Message)


def _header(path: str) -> tuple[_Entry, bool]:
    """Return a file's header, and whether a title comes with it."""
    first = {entry.type: entry for entry in islice(records(path, _Entry), 2)}
    return first.get("session") or _Entry("session"), "title" in first


class Reader(RecordReader[_Entry]):
    """Reads a tree of entries in file order. Abandoned branches count: their edits stay on disk."""

    harness, shape, markers = "pi", _Entry, _MARKERS

    def __init__(self, path: str) -> None:
        header, has_title = _header(path)
        # One variable moves pi's sessions and Oh My Pi's. Only the latter begin with a title.
        is_shared = os.environ.get("PI_CODING_AGENT_DIR") and Path(path).is_relative_to(home())
        cwd = "" if is_shared and has_title == (self.harness == "pi") else header.cwd
        # Subagents write into a folder that is named after their parent's file.
        above = f"{os.path.dirname(path)}.jsonl"
        parent = _header(above if os.path.exists(above) else f"{above}.gz")[0].id
        super().__init__(
            path, parent or header.id or Path(path).stem, cwd, is_subagent=bool(parent)
        )
        self._waiting: dict[str, Block] = {}
        self._busy_until = 0.0

    def handle(self, record: _Entry) -> None:
        at, message = from_iso(record.timestamp), record.message
        if message.role in ("user", "developer"):
            self._user_message(message, at)
        elif message.role == "assistant":
            self.current(at).reply(message.text)
            self._busy_until = 0.0
            self._waiting |= {b.id: b for b in message.blocks if b.type == "toolCall"}
        elif message.role == "toolResult":
            turn, self._busy_until = self.current(at), at
            if call := self._waiting.pop(message.tool_call_id, None):
                _add_call(turn, call, message, at)

    def _user_message(self, message: _Message, at: float) -> None:
        is_injected = message.synthetic or message.attribution == "agent" or message.role != "user"
        text = self.words(re.sub(_SKILL, r"/skill:\1 ", message.text))
        if not text or (is_injected and not (self.is_subagent or re.match(_MARKERS.nudge, text))):
            return
        typed_at = from_milliseconds(message.timestamp) or at
        if self.turn and (message.steering or typed_at < self._busy_until):
            self.interject(text, at)
        else:
            # Not by the entry's id, which early sessions gain only when they are next opened.
            self.hear(text, at, repr(typed_at), text)
            self._waiting, self._busy_until = {}, 0.0


def _add_call(turn: Turn, call: Block, result: _Message, at: float) -> None:
    details, failed = coerce(result.details, _Details), bool(result.is_error)
    if not is_edit_tool(call.name):
        # An answer that timed out was picked by the program.
        given = details.results or [result.details] if call.name == "ask" else []
        answers = [None if coerce(each, _Details).timed_out else each for each in given]
        add_call(turn, call.name, call.arguments, result.text, at, failed=failed, answers=answers)
    elif details.per_file_results or not failed:
        for file in details.per_file_results or [details]:
            if not file.is_error:
                turn.edit(*_edits(turn.cwd, call.arguments, file, at))


def _edits(cwd: str, arguments: Any, result: _Details, at: float) -> Iterator[Edit]:
    """Yield a call's edits from its result, which has whole lines, or else from its arguments."""
    headers = re.split(_HASHLINE_HEADER, text_field(arguments, "input"))[1:]
    asked = text_field(arguments, "path").removeprefix("@") or (headers[0] if headers else "")
    path = absolute(cwd, result.move or result.path or result.resolved_path or asked)
    if result.patch:
        yield diff_edit(path, result.patch, at)
    elif lines := unnumbered_lines(result.diff):
        yield marked_edit(path, lines, at)
    elif result.old_text or result.new_text:
        yield edit_between(path, result.old_text or "", result.new_text or "", at)
    elif headers:
        for name, script in zip(headers[::2], headers[1::2], strict=True):
            added = (line for line in split_lines(script) if line.startswith("+"))
            yield marked_edit(absolute(cwd, name), added, at)
    else:
        for change in requested_changes(arguments):
            yield edit_between(path, change.old, change.new or change.content, at)
