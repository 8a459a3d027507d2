"""Reader and hooks for Qwen Code, which has Gemini CLI's tools but a log of its own.

- Transcripts: `~/.qwen/projects/*/chats` and `subagents`. `QWEN_HOME` moves them and the settings,
  and `QWEN_RUNTIME_DIR` or the setting `runtimeOutputDir` the transcripts alone.
- Hooks: in `~/.qwen/settings.json`, which may hold comments.
- Verified: `make e2e` drives 0.24.4, with its hooks.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from gitmem.harnesses.base import Session, configured, entries, transcripts
from gitmem.harnesses.gemini import MARKERS, Function, add_function_call
from gitmem.harnesses.reading.edits import absolute
from gitmem.harnesses.reading.records import RecordReader, records
from gitmem.harnesses.reading.turn import from_iso
from gitmem.harnesses.reading.values import nested, text_field, text_of

RESUME = ("qwen", "--resume")

_RUNTIME_FOLDER = r'(?m)^[^/\n]*"runtimeOutputDir"\s*:\s*"([^"]+)"'


def sessions() -> Iterator[Session]:
    roots = dict.fromkeys([configured("QWEN_RUNTIME_DIR", home()), *_runtime_folders()])
    for project in (entry for root in roots for entry in entries(os.path.join(root, "projects"))):
        for store in ("chats", "subagents"):
            yield from transcripts(os.path.join(project.path, store), ".jsonl", depth=1)


def home() -> str:
    return configured("QWEN_HOME", "~/.qwen")


def _runtime_folders() -> Iterator[str]:
    """Yield the folders that the user's and the project's settings name. They may hold comments."""
    for folder in (home(), ".qwen"):
        with suppress(OSError):
            settings = Path(folder, "settings.json").read_text(errors="replace")
            yield from (absolute(os.getcwd(), p) for p in re.findall(_RUNTIME_FOLDER, settings))


class _Part(Struct, rename="camel", gc=False):
    text: str = ""
    thought: bool | None = None
    function_call: Function | None = None
    function_response: dict[str, Any] | None = None


class _Message(Struct, frozen=True, gc=False):
    parts: tuple[_Part, ...] = ()


class _Record(Struct, rename="camel", gc=False):
    type: str
    subtype: str | None = None
    provenance: str = "real_user"
    session_id: str = ""
    timestamp: str = ""
    cwd: str = ""
    git_branch: str | None = None
    is_sidechain: bool = False
    message: _Message = _Message()
    system_payload: Any = None
    tool_call_result: Any = None


class Reader(RecordReader[_Record]):
    harness, shape, markers = "qwen", _Record, MARKERS

    def __init__(self, path: str) -> None:
        header = next((record for record in records(path, _Record) if record.cwd), _Record(""))
        super().__init__(path, header.session_id, header.cwd, is_subagent=header.is_sidechain)
        self._waiting: dict[str, Function] = {}

    def handle(self, record: _Record) -> None:
        at, parts = from_iso(record.timestamp), record.message.parts
        text = text_of([part.text for part in parts if not part.thought])
        self.cwd, self.branch = record.cwd or self.cwd, record.git_branch or ""
        if record.type == "user":
            self._user_message(record, text, at)
        elif record.type == "assistant":
            self.current(at).reply(text)
            self._waiting |= {call.id: call for part in parts if (call := part.function_call)}
        elif record.type == "tool_result":
            for answer in filter(None, (part.function_response for part in parts)):
                if call := self._waiting.pop(text_field(answer, "id"), None):
                    shown = nested(record.tool_call_result, "resultDisplay")
                    add_function_call(self.current(at), call, nested(answer, "response"), shown, at)
        elif record.type != "system":
            self.log.skip()

    def _user_message(self, record: _Record, text: str, at: float) -> None:
        typed = text_field(record.system_payload, "displaytext") or text
        if record.provenance != "real_user" and not self.is_subagent:
            return
        if record.subtype is None:
            self.hear(typed, at)
        elif record.subtype == "mid_turn_user_message":
            self.interject(typed, at)
