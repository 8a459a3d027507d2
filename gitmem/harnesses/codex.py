"""Reader and hooks for Codex CLI, in its legacy and its paginated transcript format.

- Transcripts: `~/.codex/sessions` and `archived_sessions`, compressed or not. `CODEX_HOME` moves
  them and the hooks. A session records one branch for all of its turns.
- Hooks: in `~/.codex/hooks.json`. Codex skips them until you trust them with `/hooks`.
- Verified: `make e2e` drives 0.177.3 with its default model, which calls tools from JavaScript, and
  with gpt-5.5, which calls them directly. A flag stands in for trusting the hooks. It also drives
  0.140.0, without hooks, since that version ignores the flag.
"""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from gitmem.harnesses.base import Session, configured, transcripts
from gitmem.harnesses.reading.edits import absolute, diff_edit, edit_between, patch_edits
from gitmem.harnesses.reading.records import RecordReader, records
from gitmem.harnesses.reading.session import Markers
from gitmem.harnesses.reading.tools import add_call, add_other_call, add_script
from gitmem.harnesses.reading.turn import LAST_REPLIES, Turn, from_iso
from gitmem.harnesses.reading.values import (
    coerce,
    decode,
    items,
    keyed_texts,
    nested,
    text_field,
    text_of,
)

RESUME = ("codex", "resume")

_UUID7 = r"[0-9a-f]{8}-[0-9a-f]{4}-7"
_UUID7_TIME = slice(13)
_COPYING_SECONDS = 1
"""A turn that is dated this soon after a fork was made is a copy of its parent's."""
_INJECTED = r"(?s)\s*(?:# AGENTS\.md instructions|<(\w+)[^<>]*>.*</\1>\s*\Z)"
_MARKERS = Markers(
    typed=r"(?s)\A.*## My request(?: for Codex)?:(.*)",
    added=r"(?s)\A\s*<(subagent_notification|turn_aborted|in-app-browser-context)\b.*?</\1>",
    nudge=r"(?s)Implement the plan\.\Z|(?:PLEASE IMPLEMENT THIS PLAN:"
    r"|A previous agent produced the plan below[^\n]*)(?P<plan>.*)",
    task=r"<heartbeat\b|Generate a file named AGENTS\.md that serves as|## Code review guidelines:",
    agent=r"(?s)<codex_delegation\b(?P<name>)[^>]*>(?P<text>.*?)(?:</codex_delegation>|\Z)",
)

_SHELL_TOOLS = frozenset({"exec_command", "shell", "shell_command", "container.exec"})
_SCRIPT_TOOLS = _SHELL_TOOLS | {"apply_patch", "exec", "wait", "write_stdin"}
_PATCHED = "Success. Updated the following files"
_EXIT_CODE = r"(?m)^(?:Exit code:|Process exited with code) (-?\d{1,9})$"
_RUNNING = r"(?m)^(?:Process running with session|Script running with cell) ID (\d+)$"
_JS_PROPERTY = r"""(?s)\b(cmd|workdir)["']?\s*:\s*(["'`])((?:\\.|(?!\2)[^\\])*+)\2"""
_MAX_OUTPUT = 100_000


def sessions() -> Iterator[Session]:
    for store in ("archived_sessions", "sessions"):
        yield from transcripts(os.path.join(home(), store), (".jsonl", ".jsonl.zst"), depth=3)


def home() -> str:
    return configured("CODEX_HOME", "~/.codex")


class _Line(Struct, gc=False):
    type: str
    timestamp: str = ""
    payload: dict[str, Any] = {}


class _FileChange(Struct):
    type: str = ""
    content: str = ""
    unified_diff: str = ""
    move_path: str | None = None


class _Outcome(Struct):
    """A finished patch or command. The two formats name its id differently."""

    id: str = ""
    call_id: str = ""
    success: bool | None = None
    status: str | None = None
    changes: dict[str, _FileChange] = {}
    command: str | list[str] = ""
    cwd: str | None = None
    aggregated_output: str | None = None
    exit_code: int | None = None
    source: str | None = None


class _Call(Struct):
    id: str
    name: str
    arguments: dict[str, Any]
    output: str = ""


def _rolled_back_since(events: Iterable[_Line]) -> float:
    """Return the start of the first turn that the last rollback takes back; 0 if it takes none."""
    starts: list[float] = []
    since, has_tasks = 0.0, False
    for line in (line for line in events if line.type == "event_msg"):
        kind, count = line.payload.get("type"), line.payload.get("num_turns")
        is_task = kind in ("task_started", "turn_started")
        has_tasks |= is_task
        # Early releases mark a turn by its prompt alone.
        if is_task or (kind == "user_message" and not has_tasks):
            starts.append(from_iso(line.timestamp))
        elif kind == "thread_rolled_back":
            kept = max(len(starts) - count, 0) if isinstance(count, int) else len(starts)
            starts, since = starts[:kept], min(starts[kept:], default=0.0)
    return since


class Reader(RecordReader[_Line]):
    """Reads a rollout's events. The model's raw items repeat them, and only fill their gaps."""

    harness, shape, markers = "codex", _Line, _MARKERS

    def __init__(self, path: str) -> None:
        header = next((r for r in records(path, _Line) if r.type == "session_meta"), _Line(""))
        meta = self._meta = header.payload
        self._id, self._created_at = text_of(meta, "id"), from_iso(header.timestamp)
        is_subagent = isinstance(meta.get("source"), dict) and "subagent" in meta["source"]
        # Older releases name the session that started a subagent inside `source`.
        spawn = nested(meta, "source", "subagent", "thread_spawn")
        parent = text_of(meta, "parent_thread_id") or text_of(spawn, "parent_thread_id")
        session, branch = (is_subagent and parent) or self._id, text_of(meta, "git", "branch")
        super().__init__(path, session, text_of(meta, "cwd"), branch, is_subagent=is_subagent)
        self._reset()

    def _reset(self) -> None:
        self._tools = _Tools(has_events=self._meta.get("history_mode") == "paginated")
        self._raw_replies: deque[str] = deque(maxlen=LAST_REPLIES)
        self._in_task = self._is_copy = self._was_prompted = self._has_replied = False

    def handle(self, record: _Line) -> None:
        at, payload = from_iso(record.timestamp), record.payload
        if record.type == "event_msg":
            self._event(payload, at)
        elif record.type == "response_item":
            self._raw_item(payload, at)
        elif record.type == "turn_context" and self.turn:
            self.turn.cwd = text_of(payload, "cwd") or self.turn.cwd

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
        if re.match(_UUID7, turn_id) and re.match(_UUID7, self._id):
            turn = self.open(at, turn_id)
            predates = turn_id[_UUID7_TIME] < self._id[_UUID7_TIME]
        else:
            turn = self.open(at, self._id, repr(at))
            predates = at - self._created_at < _COPYING_SECONDS
        self._is_copy = predates and bool(self._meta.get("forked_from_id"))
        return turn

    def _event(self, event: dict[str, Any], at: float) -> None:
        if event.get("type") == "item_completed" and isinstance(event.get("item"), dict):
            event = event["item"]
        match event.get("type"):
            case "task_started" | "turn_started":
                self._begin(at, text_of(event, "turn_id"))
                self._in_task = True
            case "task_complete" | "turn_complete" | "turn_aborted":
                self._in_task = False
            case "user_message" | "UserMessage":
                self._user_message(text_of(event.get("message") or event.get("content")), at)
            case "agent_message" | "AgentMessage":
                self.current(at).reply(text_of(event.get("message") or event.get("content")))
                self._has_replied = True
            case "mcp_tool_call_end" | "McpToolCall":
                _add_mcp_call(self.current(at), event, at)
            case "thread_rolled_back" if self.turn:
                self.turn.rewind(_rolled_back_since(self.records_so_far()))
            case "Plan":
                self.current(at).plan(text_of(event))
            case "patch_apply_end" | "FileChange":
                turn = self.current(at)
                self._tools.file_change(turn, coerce(event, _Outcome), at)
            case "exec_command_end" | "CommandExecution":
                turn = self.current(at)
                self._tools.command(turn, coerce(event, _Outcome), at)

    def _user_message(self, text: str, at: float) -> None:
        if not (text := self.words(text)):
            return
        turn = self.turn
        if turn and self._in_task and self._was_prompted:
            self.interject(text, at)
            return
        if turn is None or (not self._in_task and (self._was_prompted or self._is_answered())):
            turn = self._begin(at)
        self.attribute(turn, text)
        self._was_prompted = True

    def _raw_item(self, item: dict[str, Any], at: float) -> None:
        kind, role = text_of(item, "type"), item.get("role")
        if kind.endswith(("_call", "_call_output")):
            turn = self.current(at)
            self._tools.raw_item(turn, item, at)
        elif kind == "message" and role == "assistant":
            self.current(at)
            self._raw_replies.append(text_of(item, "content"))
        elif kind == "message" and role == "user" and not self._in_task:
            text = self.words(text_of(item, "content"))
            is_prompt = text and not re.match(_INJECTED, text)
            if is_prompt and (self.turn is None or self._is_answered()):
                self.attribute(self._begin(at), text)

    def _is_answered(self) -> bool:
        return bool(self._raw_replies or (self.turn and self.turn.answered))


class _Tools:
    """Adds each of a turn's tool calls once: from its event, or else from the raw items."""

    def __init__(self, has_events: bool) -> None:
        self._has_events = has_events
        """Whether commands are logged as events, so that those in JavaScript need no parsing."""
        self._waiting: dict[str, _Call] = {}
        self._running: dict[str, _Call] = {}
        self._finished: set[str] = set()

    def file_change(self, turn: Turn, outcome: _Outcome, at: float) -> None:
        is_new = self._finish(outcome.call_id or outcome.id)
        if not is_new or not (outcome.success or outcome.status == "completed"):
            return
        for name, change in outcome.changes.items():
            path = absolute(turn.cwd, change.move_path or name)
            if change.type == "add":
                turn.edit(edit_between(path, "", change.content, at))
            elif change.type == "delete":
                turn.edit(edit_between(path, change.content, "", at))
            else:
                turn.edit(diff_edit(path, change.unified_diff, at))

    def command(self, turn: Turn, outcome: _Outcome, at: float) -> None:
        if outcome.source != "user_shell" and self._finish(outcome.call_id or outcome.id):
            self._has_events = True
            output, failed = outcome.aggregated_output or "", outcome.exit_code != 0
            script, cwd = _script(outcome.command), outcome.cwd or ""
            add_script(turn, script, output, at, failed=failed, cwd=cwd)

    def raw_item(self, turn: Turn, item: dict[str, Any], at: float) -> None:
        id, name = text_of(item, "call_id"), text_of(item, "name")
        if name in (*_SCRIPT_TOOLS, "request_user_input", "update_plan") and "output" not in item:
            arguments = _json_object(text_of(item, "arguments")) or {"input": item.get("input")}
            self._waiting[id] = _Call(id, name, arguments)
        elif call := self._waiting.pop(id, None):
            self._raw_output(turn, call, text_of(item, "output"), at)

    def _raw_output(self, turn: Turn, call: _Call, text: str, at: float) -> None:
        if call.name not in _SCRIPT_TOOLS:
            add_call(turn, call.name, call.arguments, text, at)
            return
        if call.name in ("wait", "write_stdin"):
            awaited = call.arguments.get("cell_id") or call.arguments.get("session_id")
            call = self._running.pop(str(awaited), call)
        result = _json_object(text)  # As in early releases.
        head, _, body = text.partition("\nOutput:\n")
        output = call.output + (text_field(result, "output") or body)
        script = _script(call.arguments.get("command")) or text_field(call.arguments, "cmd|input")
        cwd = text_field(call.arguments, "workdir")
        if running := re.search(_RUNNING, head):
            call.output = output[-_MAX_OUTPUT:]
            self._running[running[1]] = call
        elif call.name == "exec":
            if not self._has_events and head.startswith("Script completed"):
                _add_javascript(turn, script, output, at)
        elif self._finish(call.id):
            if _PATCHED in (output or text):
                turn.edit(*patch_edits(absolute(turn.cwd, cwd or "."), script, at))
            if call.name in _SHELL_TOOLS:
                stated = re.search(_EXIT_CODE, head)
                code = int(stated[1]) if stated else nested(result, "metadata", "exit_code")
                add_script(turn, script, output, at, failed=code != 0, cwd=cwd)

    def _finish(self, id: str) -> bool:
        """Mark a call as added. Return False if it already was."""
        is_new = not id or id not in self._finished
        self._finished.add(id)
        return is_new


def _add_mcp_call(turn: Turn, event: dict[str, Any], at: float) -> None:
    call, result = event.get("invocation", event), event.get("result")
    is_done = nested(result, "Ok") is not None or event.get("status") == "completed"
    if is_done and not nested(result, "Ok", "isError") and (tool := text_field(call, "tool")):
        texts = (text for key, text in keyed_texts("", result) if key == "text")
        add_other_call(turn, tool, call.get("arguments"), "\n".join(texts), at)


def _add_javascript(turn: Turn, source: str, output: str, at: float) -> None:
    """Add the shell commands that a script spells out. Its patches are logged as events.

    A script prints a command's output, or its whole result as JSON, which has the exit code too.
    """
    if "exec_command" not in source:
        return
    lines, failed = output.split("\n"), False
    for number, line in enumerate(lines):
        match _json_object(line):
            case {"output": str(text)} as result:
                lines[number], failed = text, failed or bool(result.get("exit_code"))
    for call in source.split("tools.exec_command"):
        properties = [(key, _unescape(text)) for key, _, text in re.findall(_JS_PROPERTY, call)]
        cwd = dict(properties).get("workdir", "")
        for command in (text for key, text in properties if key == "cmd"):
            add_script(turn, command, "\n".join(lines), at, failed=failed, cwd=cwd)


def _unescape(literal: str) -> str:
    """Return the text of a JavaScript string, given without its quotes."""

    def character(escape: re.Match[str]) -> str:
        return decode(str, f'"{escape[0]}"'.encode()) or escape[1]

    return re.sub(r"(?s)(?:\\u[0-9a-fA-F]{4})+|\\(.)", character, literal)


def _json_object(text: str) -> Any:
    return decode(dict, text.encode()) if text.startswith("{") else None


def _script(command: Any) -> str:
    """Return a command as shell text, without the `bash -c` that may stand around it."""
    import shlex

    match command:
        case [_, "-c" | "-lc", script] | ["apply_patch", *_, script] | str(script):
            return text_of(script)
    return shlex.join(map(text_of, items(command)))
