"""Reader and hooks for Gemini CLI: its JSON Lines logs, and its older single JSON documents.

- Transcripts: `~/.gemini/tmp/*/chats`, and `~/.cache/.gemini/tmp/*/chats` under the macOS sandbox.
  `GEMINI_CLI_HOME` replaces `~`. They record no branch.
- Hooks: in `~/.gemini/settings.json`, which may hold comments. No briefing follows compaction.
- Verified: `make e2e` drives 0.72.0, with its hooks. The older format has a written sample.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct, field

from gitmem.harnesses.base import Chunk, Session, configured, entries, guess_folder, transcripts
from gitmem.harnesses.reading.edits import absolute, diff_edit
from gitmem.harnesses.reading.records import RecordReader, records
from gitmem.harnesses.reading.session import Markers
from gitmem.harnesses.reading.tools import add_call
from gitmem.harnesses.reading.turn import Turn, from_iso
from gitmem.harnesses.reading.values import decode_file, items, nested, text_field, text_of

RESUME = ("gemini", "--resume")

MARKERS = Markers(
    added=r"(?s)<(session_context|hook_context|state_snapshot|qwen:[\w-]+|system-reminder)>.*?</\1>"
    r"|--- Content from referenced files ---.*|\A(?:System: )?Please continue\.\Z",
    nudge=r"(?:Plan approved|User has manually exited Plan Mode)\. Switching to ",
)
_STEERING = r"(?s)User (?:steering update|hints):\s*<user_input>(.*)</user_input>"
_PLAN_FEEDBACK = r"(?s)Plan rejected\. User feedback: (.*)The plan is stored at"
_COMMAND_FAILED = r"(?m)^Exit Code: (?!0$)-?\d+$"


def sessions() -> Iterator[Session]:
    sandboxed = os.path.join(os.path.dirname(home()), ".cache", ".gemini")
    for project in entries(f"{home()}/tmp") + entries(f"{sandboxed}/tmp"):
        yield from transcripts(os.path.join(project.path, "chats"), (".json", ".jsonl"), depth=1)


def home() -> str:
    return os.path.join(configured("GEMINI_CLI_HOME", "~"), ".gemini")


class Function(Struct, gc=False):
    """A tool call."""

    id: str = ""
    name: str = ""
    args: Any = None


class _Call(Function, rename="camel"):
    status: str = ""
    timestamp: str = ""
    result: Any = None
    result_display: Any = None


class _Record(Struct, rename="camel", gc=False):
    """A header, a message, or a control line. Of control lines, only rewinds are read."""

    session_id: str = ""
    project_hash: str = ""
    kind: str = ""
    messages: tuple[Raw, ...] = ()
    id: str = ""
    type: str = ""
    timestamp: str = ""
    content: Any = None
    display_content: Any = None
    tool_calls: list[_Call] | None = None
    rewind_to: str = field(default="", name="$rewindTo")


def _header(path: str) -> _Record:
    if path.endswith(".jsonl"):
        return next((record for record in records(path, _Record) if record.session_id), _Record())
    return decode_file(_Record, path) or _Record()


def _folder(path: str, header: _Record) -> str:
    """Return a chat's project folder. Older releases kept only its hash, so paths are tried."""
    project = Path(path.rpartition(f"{os.sep}chats{os.sep}")[0])
    with suppress(OSError):
        return os.fsdecode((project / ".project_root").read_bytes()).strip()
    import hashlib

    def is_project(candidate: str) -> bool:
        return hashlib.sha256(os.fsencode(candidate)).hexdigest() == header.project_hash

    return guess_folder(is_project, project.parent.parent / "projects.json", Path(path))


class Reader(RecordReader[_Record]):
    """Reads a chat. Gemini writes a message again when it changes, so repeats are passed over."""

    harness, shape, markers = "gemini", _Record, MARKERS

    def __init__(self, path: str) -> None:
        header = self._header = _header(path)
        is_subagent, parent = header.kind == "subagent", Path(path).parent.name
        session = parent if is_subagent and parent != "chats" else header.session_id
        super().__init__(path, session, _folder(path, header), is_subagent=is_subagent)
        self._seen: set[str] = set()

    def read(self, cursor: str) -> Iterator[Chunk]:
        if self.location.endswith(".jsonl"):
            yield from super().read(cursor)
        else:
            yield self.document(self._header.messages if self._header.session_id else None, cursor)

    def handle(self, record: _Record) -> None:
        at = from_iso(record.timestamp)
        if self.turn and record.rewind_to:
            taken_back = (r for r in self.records_so_far() if r.id == record.rewind_to)
            self.turn.rewind(from_iso(next(taken_back, record).timestamp))
        if self.turn and at < self.turn.started_at:
            return
        if record.type == "user":
            text = text_of(record.display_content or record.content)
            if steering := re.search(_STEERING, text):
                self.interject(steering[1], at)
            elif self.words(text) and record.id not in self._seen:
                self.hear(text, at, record.id, record.timestamp)
                self._seen = {record.id}
        elif record.type == "gemini":
            turn = self.current(at)
            if (text := text_of(record.content)) and self._is_new(record.id):
                turn.reply(text)
            for call in record.tool_calls or ():
                if call.status == "success" and self._is_new(call.id):
                    part = next(iter(items(call.result)), None)
                    response = nested(part, "functionResponse", "response")
                    ended_at = from_iso(call.timestamp) or at
                    add_function_call(turn, call, response, call.result_display, ended_at)

    def _is_new(self, id: str) -> bool:
        is_new = not id or id not in self._seen
        self._seen.add(id)
        return is_new


def add_function_call(turn: Turn, call: Function, response: Any, shown: Any, at: float) -> None:
    """Add a call, from its response to the model and from what the user was shown of it."""
    error = text_field(response, "error")
    output, edits, failed = error or text_field(response, "output"), [], bool(error)
    if call.name == "run_shell_command":
        failed = failed or bool(re.search(_COMMAND_FAILED, output))
        output = text_of(shown) or text_field(shown, "output") or output.replace("Output: ", "", 1)
    elif diff := text_field(shown, "filediff"):
        path = text_field(shown, "filepath") or text_field(call.args, "filepath")
        edits = [diff_edit(absolute(turn.cwd, path), diff, at)]
    elif feedback := re.match(_PLAN_FEEDBACK, output):
        turn.steer(feedback[1])
    answers = nested(shown, "answers")
    add_call(turn, call.name, call.args, output, at, failed=failed, edits=edits, answers=answers)
