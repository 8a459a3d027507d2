"""Reader and hooks for GitHub Copilot CLI.

- Transcripts: `~/.copilot/session-state`. `COPILOT_HOME` moves them and the hooks. A session
  records one branch for all of its turns.
- Hooks: `~/.copilot/hooks/git-loci.json`, which VS Code runs too. No briefing follows compaction.
  Copilot denies a tool whose hook fails, so ours always exit 0.
- Verified: `make e2e` drives 1.0.102, with its hooks.
"""

import os
import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from gitmem.harnesses.base import Session, configured, entries, transcript
from gitmem.harnesses.reading.edits import absolute, diff_edit
from gitmem.harnesses.reading.records import RecordReader, records
from gitmem.harnesses.reading.tools import add_call
from gitmem.harnesses.reading.turn import Turn, from_iso
from gitmem.harnesses.reading.values import coerce, text_field, text_of

RESUME = ("copilot", "--resume")

_EVENT_FAMILIES = frozenset({
    "abort", "agent", "assistant", "auto_mode_switch", "capabilities", "command", "commands",
    "elicitation", "exit_plan_mode", "external_tool", "hook", "human_response", "mcp", "mcp_app",
    "model", "pending_messages", "permission", "prompt_cache_break", "sampling", "sandbox",
    "session", "session_limits_exhausted", "skill", "subagent", "system", "tool", "tool_search",
    "ui", "user", "user_input", "workflow",
})  # fmt: skip
"""What comes before the dot in the type of each event that Copilot's schema lists."""
_FAILED = r"(?m)^<.* exit code (?!0>)-?\d+>$"


def sessions() -> Iterator[Session]:
    for entry in entries(os.path.join(home(), "session-state")):
        yield from transcript(os.path.join(entry.path, "events.jsonl"))


def home() -> str:
    return configured("COPILOT_HOME", "~/.copilot")


class _Line(Struct, rename="camel", gc=False):
    type: str
    timestamp: str = ""
    agent_id: str | None = None
    data: Any = None


class _Data(Struct, rename="camel", gc=False):
    """The fields that we read, of all kinds of event."""

    session_id: str = ""
    context: Any = None
    content: Any = None
    source: str | None = None
    delivery: str | None = None
    is_autopilot_continuation: bool | None = None
    parent_tool_call_id: str | None = None
    tool_call_id: str = ""
    tool_name: str = ""
    arguments: Any = None
    success: bool | None = None
    is_user_requested: bool | None = None
    result: Any = None


class Reader(RecordReader[_Line]):
    """Reads a log of events. A subagent's are in its parent's log, and only its tools count."""

    harness, shape = "copilot", _Line

    def __init__(self, path: str) -> None:
        starts = (line.data for line in records(path, _Line) if line.type == "session.start")
        header = coerce(next(starts, None), _Data)
        session = header.session_id or os.path.basename(os.path.dirname(path))
        cwd, branch = text_field(header.context, "cwd"), text_field(header.context, "branch")
        super().__init__(path, session, cwd, branch)
        self._waiting: dict[str, _Data] = {}

    def handle(self, record: _Line) -> None:
        at, data = from_iso(record.timestamp), coerce(record.data, _Data)
        from_subagent = record.agent_id or data.parent_tool_call_id
        if record.type == "user.message" and not from_subagent:
            self._user_message(data, at)
        elif record.type == "assistant.message" and not from_subagent:
            self.current(at).reply(text_of(data.content))
        elif record.type == "tool.execution_start":
            self._waiting[data.tool_call_id] = data
        elif record.type == "tool.execution_complete":
            call = self._waiting.pop(data.tool_call_id, None)
            if call and data.success is not False and not data.is_user_requested:
                _add_call(self.current(at), call, data.result, at)
        elif record.type.partition(".")[0] not in _EVENT_FAMILIES:
            self.log.skip()

    def _user_message(self, data: _Data, at: float) -> None:
        if data.source not in (None, "user") or data.is_autopilot_continuation:
            return
        if self.turn and data.delivery == "steering":
            self.interject(text_of(data.content), at)
        else:
            self.hear(text_of(data.content), at)


def _add_call(turn: Turn, call: _Data, result: Any, at: float) -> None:
    output, diff = text_field(result, "content"), text_field(result, "detailedcontent")
    path = absolute(turn.cwd, text_field(call.arguments, "path"))
    edits = [diff_edit(path, diff, at)] if path and "\n@@ " in diff else []
    failed = call.tool_name == "bash" and bool(re.search(_FAILED, output))
    add_call(turn, call.tool_name, call.arguments, output, at, failed=failed, edits=edits)
