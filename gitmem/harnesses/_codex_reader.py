"""Cutting a Codex CLI rollout into exchanges, in both its legacy and its paginated format."""

import re
from collections import deque
from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field
from msgspec.json import Decoder

from gitmem.harnesses._codex_tools import Tools
from gitmem.harnesses._reader import LogReader, Origin, records, shaped, text_of, words
from gitmem.harnesses.base import Chunk
from gitmem.harnesses.turn import LAST_REPLIES, Turn, seconds

_UUID7 = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7")
_INJECTED = re.compile(r"\s*(?:# AGENTS\.md instructions|<(\w+)[^<>]*>.*</\1>\s*\Z)", re.DOTALL)
_AFTER_IDE_CONTEXT = "## My request for Codex:"
_COPYING_SECONDS = 1


class _Git(Struct):
    branch: str | None = None


class _Meta(Struct):
    id: str = ""
    cwd: str = ""
    git: _Git | None = None
    source: Any = None
    forked_from_id: str | None = None
    parent_thread_id: str | None = None


class _Line(Struct, gc=False):
    type: str
    timestamp: str = ""
    payload: dict[str, Any] = field(default_factory=dict)


_LINE = Decoder(_Line)


def first_folder(path: str) -> str | None:
    return _header(path)[0].cwd or None


def read_transcript(path: str, cursor: str) -> Iterator[Chunk]:
    return _Reader(*_header(path)).chunks(path, cursor)


def _header(path: str) -> tuple[_Meta, float]:
    for line in records(path, _LINE):
        if line.type == "session_meta":
            return shaped(line.payload, _Meta), seconds(line.timestamp)
    return _Meta(), 0.0


class _Reader(LogReader[_Line]):
    """Events tell what happened. The model's raw items repeat them, and only fill their gaps."""

    decoder = _LINE

    def __init__(self, meta: _Meta, created_at: float) -> None:
        delegated = isinstance(meta.source, dict) and "subagent" in meta.source
        session = (delegated and meta.parent_thread_id) or meta.id
        branch = (meta.git and meta.git.branch) or ""
        super().__init__(Origin("codex", session, meta.cwd, branch, delegated))
        self._meta, self._created_at = meta, created_at
        self._reset()

    def _reset(self) -> None:
        self._tools = Tools()
        self._raw_replies: deque[str] = deque(maxlen=LAST_REPLIES)
        self._in_task = self._is_copy = self._was_prompted = self._has_replied = False

    def take(self, record: _Line) -> None:
        at, payload = seconds(record.timestamp), record.payload
        if record.type == "event_msg":
            self._event(payload, at)
        elif record.type == "response_item":
            self._raw_item(payload, at)
        elif record.type == "turn_context" and self.turn:
            self.turn.cwd = text_of(payload.get("cwd")) or self.turn.cwd

    def close(self) -> None:
        if self._is_copy:
            self.turn = None
        elif self.turn and not self._has_replied:
            for text in self._raw_replies:
                self.turn.reply(text)
        super().close()
        self._reset()

    def _begin(self, at: float, turn_id: str = "") -> Turn:
        # A legacy fork replays its parent under new times, which would misdate every edit.
        if _UUID7.match(turn_id) and _UUID7.match(self._meta.id):
            turn, predates = self.open(at, turn_id), turn_id[:13] < self._meta.id[:13]
        else:
            turn = self.open(at, self._meta.id, repr(at))
            predates = at - self._created_at < _COPYING_SECONDS
        self._is_copy = predates and bool(self._meta.forked_from_id)
        return turn

    def _event(self, event: dict[str, Any], at: float) -> None:
        if event.get("type") == "item_completed" and isinstance(event.get("item"), dict):
            event = event["item"]
        match event.get("type"):
            case "task_started" | "turn_started":
                self._begin(at, text_of(event.get("turn_id")))
                self._in_task = True
            case "task_complete" | "turn_complete" | "turn_aborted":
                self._in_task = False
            case "user_message" | "UserMessage":
                self._said(text_of(event.get("message") or event.get("content")), at)
            case "agent_message" | "AgentMessage":
                self.current(at).reply(text_of(event.get("message") or event.get("content")))
                self._has_replied = True
            case "Plan":
                self.current(at).plan(text_of(event))
            case "patch_apply_end" | "FileChange":
                turn = self.current(at)
                self._tools.file_change(turn, event, at)
            case "exec_command_end" | "CommandExecution":
                turn = self.current(at)
                self._tools.command(turn, event, at)

    def _said(self, text: str, at: float) -> None:
        if not (text := words(text.rpartition(_AFTER_IDE_CONTEXT)[2])):
            return
        turn = self.turn
        if turn and self._in_task and self._was_prompted:
            turn.steer(text)
            return
        if turn is None or (not self._in_task and (self._was_prompted or self._is_answered())):
            turn = self._begin(at)
        turn.prompt, self._was_prompted = text, True

    def _raw_item(self, item: dict[str, Any], at: float) -> None:
        kind, role = text_of(item.get("type")), item.get("role")
        if kind.endswith(("_call", "_call_output")):
            turn = self.current(at)
            self._tools.raw_item(turn, item, at)
        elif kind == "message" and role == "assistant":
            self.current(at)
            self._raw_replies.append(text_of(item.get("content")))
        elif kind == "message" and role == "user" and not self._in_task:
            text = words(text_of(item.get("content")))
            if text and not _INJECTED.match(text) and (self.turn is None or self._is_answered()):
                self._begin(at).prompt = text

    def _is_answered(self) -> bool:
        return bool(self._raw_replies or (self.turn and self.turn.answered))
