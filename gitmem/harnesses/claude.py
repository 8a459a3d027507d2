"""Reader and hooks for Claude Code.

- Transcripts: `~/.claude/projects`. `CLAUDE_CONFIG_DIR` moves them and the settings.
- Hooks: in `~/.claude/settings.json`.
- Verified: `make e2e` drives 2.1.358, with its hooks, also across `/compact`. It edits in auto mode
  too, but does not commit there, since that needs a check by its maker's server.
"""

import heapq
import math
import os
import re
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from msgspec import Raw, Struct

from gitmem.harnesses.base import Session, configured, entries, transcript
from gitmem.harnesses.reading.edits import absolute, edit_between, marked_edit, requested_edits
from gitmem.harnesses.reading.records import Block, Message, RecordReader, records
from gitmem.harnesses.reading.session import Markers
from gitmem.harnesses.reading.tools import add_call, is_edit_tool
from gitmem.harnesses.reading.turn import MAX_ITEMS, Turn, from_iso, tidy
from gitmem.harnesses.reading.values import ABSENT, decode, nested, text_field, text_of
from gitmem.model import Edit

RESUME = ("claude", "--resume")

_SUFFIX = ".jsonl"
_BOOKKEEPING = frozenset({
    "agent-color", "agent-name", "agent-setting", "ai-title", "api-request", "api-request-blob",
    "api-request-route", "api-request-shape", "atis-latch", "attribution-snapshot",
    "bridge-session", "call-started", "content-replacement", "cost-state", "custom-title",
    "data-flow-handover", "data-flow-incomplete", "data-flow-records", "dev-mods",
    "ended-by-model", "file-history-delta", "file-history-snapshot", "history-suppression",
    "isolation-latch", "last-prompt", "memory-mode", "mode", "permission-mode", "pr-link",
    "precomputed-summary", "summary", "system", "tag", "tools-used", "worktree-state",
})  # fmt: skip
"""Record types that are known to hold no conversation."""

# A command that the program handles itself has its name first. Front ends send these too.
_LOCAL_COMMAND = r"<command-name>(?![\s\S]*<command-args>[^<\s]+\s+[^<\s])"
_MARKERS = Markers(
    added=r"(?s)<(system-reminder|ide_\w+|user-prompt-submit-hook)>.*?</\1>"
    r'|<teammate-message[^>]*>\s*{"type".*?</teammate-message>'  # Such as a notice of idleness.
    r"|\A\s*(?:<local-command-|<bash-|<(?:task|agent)-notification>|\[Request interrupted"
    r'|{"task_id":'
    r"|The user wants to clarify these questions|Operation stopped by hook:|Stop hook feedback:"
    r"|Caveat: The messages below were generated|This session is being continued from a).*",
    nudge=r"(?s)Implement the following plan:(?P<plan>.*?)"
    r"(?:If you need specific details from before exiting plan mode.*?)?"
    r"(?:User feedback on this plan:(?P<user>.*))?\Z"
    r"|[^\n]{0,200}\. (?:Please c|C)ontinue from where you left off\.\Z"
    rf"|{_LOCAL_COMMAND}",
    task=r"<scheduled-task\b",
    agent=r"(?s)(?:(?:Another Claude|A peer) session sent a message[^\n]*\s*"
    r"|(?=<(?:teammate|cross-session)-message))"
    r'(?:<[\w-]+-message(?: (?:teammate_id|from)="(?P<name>[^"]*)")?[^>]*>)?'
    r"(?P<text>.*?)(?:</[\w-]+-message>|\Z)",
)
_COMMAND_NAME = r"<command-name>/?(.*?)</command-name>"
_COMMAND_ARGUMENTS = r"(?s)<command-args>(.*?)</command-args>"

_NOTIFIED_REPORT = r"(?s)<task-notification>.*?<result>(.*)</result>"
_WITH_DETAILS = ("AskUserQuestion", "Bash", "ExitPlanMode")
_MAX_WAITING_CALLS = 256
_STATUS_BYTES = 200
# A subagent that has written nothing for so many seconds was stopped.
_LONGEST_SILENCE = 6 * 3600
_REFUSALS = ("The user doesn't want to", "Permission for this", "[Request interrupted")
_REFUSAL_REASON = r"(?s)(?:the user said|reason for the rejection):\s*(.*)"
_REFUSAL_FOOTER = "\n\nNote: The user's next message"


def sessions() -> Iterator[Session]:
    for project in entries(os.path.join(home(), "projects")):
        listed = entries(project.path)
        names = {entry.name for entry in listed}
        for entry in listed:
            if entry.name.endswith(_SUFFIX) and not entry.name.startswith("agent-"):
                has_folder = entry.name.removesuffix(_SUFFIX) in names
                parts = _subagent_files(entry.path) if has_folder else ()
                yield from transcript(entry.path, *parts) if entry.is_file() else ()


def home() -> str:
    return configured("CLAUDE_CONFIG_DIR", "~/.claude")


def _subagent_files(path: str) -> list[str]:
    return sorted(
        os.path.join(parent, name)
        for parent, _, names in os.walk(os.path.join(path.removesuffix(_SUFFIX), "subagents"))
        for name in names
        if name.startswith("agent-") and name.endswith(_SUFFIX)
    )


class _Message(Message):
    model: str | None = None


class _Sent(Struct, rename="camel", gc=False):
    type: str
    origin: Any = None
    is_meta: bool | None = None

    @property
    def is_typed(self) -> bool:
        """Whether a person sent it, and not the harness or another agent."""
        return not self.is_meta and nested(self.origin, "kind") in (None, "human")

    def words(self, text: str) -> str:
        """Return what a person or another agent wrote in a text, with a slash command as typed."""
        text = re.sub(_MARKERS.added, "", text).strip()
        is_typed_command = text.startswith("<command-") and not re.match(_LOCAL_COMMAND, text)
        if is_typed_command and (name := re.search(_COMMAND_NAME, text)):
            arguments = re.search(_COMMAND_ARGUMENTS, text)
            text = f"/{name[1]} {arguments[1] if arguments else ''}".strip()
        return text if self.is_typed or re.match(_MARKERS.agent, text) else ""


class _Attachment(_Sent):
    type: str = ""
    prompt: Raw = ABSENT
    filename: str = ""
    content: Raw = ABSENT


class _Progress(Struct, gc=False):
    type: str = ""
    message: Raw = ABSENT


class _Record(_Sent):
    """One line of a transcript. Bulky fields stay `Raw` until they prove to be needed."""

    uuid: str | None = None
    parent_uuid: str | None = ""
    """None at the start of a conversation."""
    timestamp: str | None = None
    cwd: str | None = None
    git_branch: str | None = None
    message: _Message | None = None
    tool_use_result: Raw = ABSENT
    is_sidechain: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    forked_from: Any = None
    plan_content: str | None = None
    attachment: _Attachment | None = None
    operation: str | None = None
    content: Raw = ABSENT
    data: _Progress | None = None

    @property
    def blocks(self) -> list[Block]:
        return self.message.blocks if self.message else []

    @property
    def is_request(self) -> bool:
        """Whether it stands as the user's, and is neither a tool's result nor a summary."""
        is_users = self.type == "user" and not self.is_compact_summary
        return is_users and not any(block.tool_use_id for block in self.blocks)


class _Hunk(Struct):
    lines: tuple[str, ...] = ()


class _FileDiff(Struct, rename="camel"):
    file_path: str = ""
    hunks: tuple[_Hunk, ...] = ()


class _ShellDiff(Struct):
    files: tuple[_FileDiff, ...] = ()


class _Result(Struct, rename="camel"):
    structured_patch: tuple[_Hunk, ...] = ()
    original_file: Raw = ABSENT
    plan: str | None = None
    answers: dict[str, Any] | None = None
    annotations: dict[str, Any] | None = None
    bash_edit_diff: _ShellDiff | None = None


class Reader(RecordReader[_Record]):
    """Cuts a transcript into turns, and gives each the work of the subagents that it started."""

    harness, shape, markers = "claude", _Record, _MARKERS

    def __init__(self, path: str) -> None:
        cwd = next((record.cwd for record in records(path, _Record) if record.cwd), "")
        super().__init__(path, os.path.basename(path).removesuffix(_SUFFIX), cwd)
        self._tools = _Tools()
        self._queued: deque[str] = deque(maxlen=MAX_ITEMS)
        self._now = 0.0
        self._uuids_of_turn: set[str | None] = set()
        self._prompts: dict[str | None, _Record] | None = None
        """The first prompt after each record, from when a rewind is first suspected."""

    @cached_property
    def _subagents(self) -> "_Subagents":
        return _Subagents(_subagent_files(self.location))

    def handle(self, record: _Record) -> None:
        if record.type in ("user", "assistant") and record.message:
            self._now = from_iso(record.timestamp) or self._now
            self._message(record, record.message)
        elif record.type == "progress":
            self._progress(record)
        elif record.type == "attachment":
            self._attachment(record.attachment or _Attachment())
        elif record.type == "queue-operation":
            self._queue(record)
        elif record.type not in _BOOKKEEPING:
            self.log.skip()
        self._uuids_of_turn.add(record.uuid or "")

    def open(self, at: float, *identity: str) -> Turn:
        self.close(until=at)
        return super().open(at, *identity)

    def close(self, until: float = math.inf) -> None:
        if (turn := self.turn) is None:
            return
        for task in self._subagents.begun_between(turn.started_at, until):
            # What a subagent only found out reaches the user through its parent's reply.
            keeps_words = task.has_edits
            for at, record in task.records:
                self._tools.handle(turn, record, at)
                for block in record.blocks if keeps_words and record.type == "assistant" else ():
                    turn.aside("subagent", block.text, at)
            self.has_unfinished_turn |= task.may_go_on(
                until, in_background=self._tools.sent_to_background
            )
        super().close()
        self._tools = _Tools()
        self._queued.clear()
        self._uuids_of_turn.clear()

    def _note_rewind(self, prompt: _Record) -> None:
        """Mark the open turn if a prompt has the parent of an earlier one, and so replaces it."""
        parent = prompt.parent_uuid
        if self._prompts is None:
            if self.turn is None or parent == "" or parent in self._uuids_of_turn:
                return
            earlier = [record for record in self.records_so_far() if _prompt(record)]
            self._prompts = {record.parent_uuid: record for record in reversed(earlier)}
        first = self._prompts.setdefault(parent, prompt)
        if self.turn and parent != "" and first.uuid != prompt.uuid:
            self.turn.rewind(from_iso(first.timestamp))

    def _message(self, record: _Record, message: _Message) -> None:
        prompt = _prompt(record)
        # A session can open in mid-turn, after a compaction. Its edits still count.
        if prompt or (self.turn is None and record.type == "assistant"):
            self._open_turn(record, prompt)
        if self.turn is None:
            return
        if record.type == "assistant":
            self.turn.touch(self._now)
            is_canned = record.is_api_error_message or message.model == "<synthetic>"
            for block in message.blocks:
                if block.text and not (is_canned or record.is_sidechain):
                    self.turn.reply(block.text)
        elif notice := re.match(_NOTIFIED_REPORT, message.text):
            self.turn.report(notice[1], self._now)
        self._tools.handle(self.turn, record, self._now)

    def _attachment(self, note: _Attachment) -> None:
        if note.type == "queued_command":
            self._steer(note.words(text_of(note.prompt)))
        elif note.type == "file" and self.turn:
            self.turn.read_paths.add(note.filename)
            content = text_of(decode(dict, note.content), "file", "content")
            self.turn.read_file(note.filename, content, self._now)

    def _progress(self, record: _Record) -> None:
        """Handle a subagent's record, which some versions repeat in the main transcript."""
        if self.turn is None or record.data is None or record.data.type != "agent_progress":
            return
        if inner := decode(_Record, record.data.message):
            self._tools.handle(self.turn, inner, from_iso(inner.timestamp) or self._now)

    def _open_turn(self, record: _Record, prompt: str) -> None:
        if prompt:
            self._note_rewind(record)
        original = text_field(record.forked_from, "messageuuid") or record.uuid
        self.cwd, self.branch = record.cwd or "", record.git_branch or ""
        tools = self._tools
        turn = self.open(self._now, original or f"{record.timestamp} {prompt}")
        self.attribute(turn, prompt)
        turn.plan(record.plan_content or "")
        if turn.continues:
            self._tools = tools  # A front end may send a command while a call awaits its result.

    def _queue(self, record: _Record) -> None:
        """Track messages typed while the agent works. `remove` delivers one to the open turn."""
        if record.operation == "enqueue":
            self._queued.append(text_of(record.content))
        elif record.operation == "popAll":
            self._queued.clear()
        else:
            oldest = self._queued.popleft() if self._queued else ""
            if record.operation == "remove":
                self._steer(record.words(text_of(record.content) or oldest))

    def _steer(self, text: str) -> None:
        if self.turn:
            self.interject(text, self.turn.ended_at)


class _Tools:
    """Joins one turn's tool calls to their results. A call that is recorded twice counts once."""

    def __init__(self) -> None:
        self._waiting: dict[str, Block] = {}
        self._finished: set[str] = set()
        self.sent_to_background = False
        """Whether the turn launched a subagent that it did not wait for."""

    def handle(self, turn: Turn, record: _Record, at: float) -> None:
        """Note a record's calls, and add to the turn what its results tell."""
        for block in record.blocks:
            if block.type == "tool_use":
                self._call(block)
            elif block.type == "tool_result":
                turn.touch(at)
                opening = bytes(memoryview(record.tool_use_result)[:_STATUS_BYTES])
                self.sent_to_background |= b'"async_launched"' in opening
                self._result(turn, block, record, at)

    def _call(self, block: Block) -> None:
        if block.id not in self._finished:
            self._waiting[block.id] = block
            if len(self._waiting) > _MAX_WAITING_CALLS:
                del self._waiting[next(iter(self._waiting))]

    def _result(self, turn: Turn, block: Block, record: _Record, at: float) -> None:
        call = self._waiting.pop(block.tool_use_id, None)
        output, failed = text_of(block.content), bool(block.is_error)
        if failed and output.startswith(_REFUSALS):
            if said := re.search(_REFUSAL_REASON, output):
                turn.steer(record.words(said[1].partition(_REFUSAL_FOOTER)[0]))
            # Approving a plan into a fresh context is recorded as a refusal without words.
            if said or call is None or call.name != "ExitPlanMode":
                return
        if call is None or output.startswith("<tool_use_error>"):
            return
        self._finished.add(call.id)
        is_detailed = call.name in _WITH_DETAILS or is_edit_tool(call.name)
        result = decode(_Result, record.tool_use_result if is_detailed else ABSENT) or _Result()
        cwd, arguments = record.cwd or turn.cwd, decode(dict, call.input) or {}
        arguments |= {"cwd": cwd} if call.name == "Bash" else {}
        arguments |= {"plan": result.plan} if result.plan else {}
        notes = result.annotations or {}
        answers = {asked: [a, notes.get(asked)] for asked, a in (result.answers or {}).items()}
        edits = _edits(arguments, result, cwd, at) if is_detailed else []
        add_call(
            turn, call.name, arguments, output, at, failed=failed, edits=edits, answers=answers
        )


class _Task(NamedTuple):
    """What a subagent did after one prompt of its parent. It can be resumed with another."""

    path: str
    records: list[tuple[float, _Record]]

    @property
    def has_edits(self) -> bool:
        return any(is_edit_tool(b.name) for _, record in self.records for b in record.blocks)

    def may_go_on(self, turn_end: float, *, in_background: bool) -> bool:
        """Return whether the subagent may still be at work in the background."""
        at, last = self.records[-1]
        has_reported = last.type == "assistant" and all(b.text for b in last.blocks)
        with suppress(OSError):
            if at > turn_end or (in_background and not has_reported):
                return time.time() - os.stat(self.path).st_mtime < _LONGEST_SILENCE
        return False


class _Subagents:
    """Hands out the tasks of a session's subagents, in the order in which they began."""

    def __init__(self, paths: list[str]) -> None:
        self._waiting = sorted((_first_time(path), path) for path in paths)
        """A heap of the time at which each file's next task began."""
        self._open: dict[str, tuple[_Task, Iterator[_Task]]] = {}

    def begun_between(self, start: float, end: float) -> Iterator[_Task]:
        """Yield the tasks that began in a period. Periods must be asked for in order."""
        # A file is opened only when its time has come: a session can have hundreds.
        while self._waiting and self._waiting[0][0] < end:
            at, path = heapq.heappop(self._waiting)
            task, rest = self._open.pop(path, (None, _tasks(path, since=start)))
            if task and at >= start:
                yield task
            if following := next(rest, None):
                self._open[path] = following, rest
                heapq.heappush(self._waiting, (following.records[0][0], path))


def _tasks(path: str, since: float) -> Iterator[_Task]:
    task = _Task(path, [])
    for at, record in _timed_records(path, since):
        if task.records and record.is_request and record.is_typed:
            yield task
            task = _Task(path, [])
        task.records.append((at, record))
    if task.records:
        yield task


def _timed_records(path: str, since: float = 0) -> Iterator[tuple[float, _Record]]:
    with suppress(OSError):
        if os.stat(path).st_mtime >= since:
            for record in records(path, _Record):
                if record.message and (at := from_iso(record.timestamp)):
                    yield at, record


def _first_time(path: str) -> float:
    return next((at for at, _ in _timed_records(path)), 0.0)


def _prompt(record: _Record) -> str:
    """Return the words with which a record opens a turn; empty if it opens none."""
    if record.is_sidechain or not record.is_request:
        return ""
    blocks = record.blocks
    said = "\n".join(filter(None, (record.words(block.text) for block in blocks)))
    if not tidy(said, len(said)):
        return "[image]" if record.is_typed and any(b.type == "image" for b in blocks) else ""
    return said


def _lines(hunks: tuple[_Hunk, ...]) -> list[str]:
    return [line.removesuffix("\r") for hunk in hunks for line in hunk.lines]


def _edits(arguments: dict[str, Any], result: _Result, cwd: str, at: float) -> list[Edit]:
    """Return an edit tool's change, or the diffs that some modes take of a shell command."""
    if result.bash_edit_diff:
        files = result.bash_edit_diff.files
        return [marked_edit(absolute(cwd, f.file_path), _lines(f.hunks), at) for f in files]
    path = absolute(cwd, text_field(arguments, "filepath"))
    # The patch is best: it has whole lines, every place replaced, and the user's own changes.
    if lines := _lines(result.structured_patch):
        return [marked_edit(path, lines, at)]
    if "content" in arguments:
        content = text_field(arguments, "content")
        return [edit_between(path, text_of(result.original_file), content, at)]
    return requested_edits(cwd, arguments, at)
