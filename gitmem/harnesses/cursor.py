"""Reader and hooks for Cursor: the editor's database, and the transcripts that its CLI writes too.

- Transcripts: `globalStorage/state.vscdb` in `~/.config/Cursor/User`, or in
  `~/Library/Application Support/Cursor/User` on macOS. It is opened read-only, and SQLite is told
  to refuse the table that holds logins. Chats that it lacks are read from
  `~/.cursor/projects/*/agent-transcripts`, moved by `CURSOR_CONFIG_DIR`. Those files hold no tool
  results, so a failed edit counts too, and they date only prompts, to the minute. Neither records
  a branch.
- Hooks: in `~/.cursor/hooks.json`. Cursor may run Claude Code's hooks too, and those then stay
  silent. No briefing follows compaction.
- Verified: Cursor was not run. The reader was checked against a real database of October 2025 and
  a real transcript in git-ai-project/git-ai. Newer databases and the hooks follow what others have
  published of them. The tests use written samples.
"""

import os
import re
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from gitmem.harnesses.base import (
    Chunk,
    HookEvent,
    HookSpec,
    Session,
    configured,
    entries,
    guess_folder,
    transcripts,
)
from gitmem.harnesses.reading.database import database_sessions, open_read_only, path_and_id
from gitmem.harnesses.reading.edits import (
    absolute,
    edit_between,
    marked_edit,
    requested_edits,
    split_lines,
    text_field,
)
from gitmem.harnesses.reading.records import RecordReader, T, coerce, decode, text_of
from gitmem.harnesses.reading.turn import TICK, from_iso, from_milliseconds, tidy
from gitmem.harnesses.vscode import uri_path, user_folders, workspace_folder
from gitmem.model import Edit

RESUME = ()

_EDIT_TOOLS = frozenset({
    "ApplyPatch", "MultiEdit", "MultiStrReplace", "StrReplace", "Write",
    "apply_patch", "edit_file", "edit_file_v2", "search_replace", "write",
})  # fmt: skip
_QUERY = r"(?s)<user_query>(.*)</user_query>"
_TIMESTAMP = r"<timestamp>\w+, (\w+ \d+, \d+, \d+:\d+\s[AP]M) \(UTC(?:([+-])(\d+)(?::(\d+))?)?\)"
_HIDDEN_THOUGHT = r"(?m)^\[REDACTED\]$"
_CHAT_ID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_USER_BUBBLE = 1

_TABLES = ("cursorDiskKV",)
_VALUE = "SELECT CAST(value AS BLOB) FROM cursorDiskKV WHERE key = ?"
# A row that is replaced gets a new rowid. Ranges of keys use the index, as LIKE would not.
_STAMPS = """
    SELECT substr(key, 14), rowid || ':' || length(value), (
        SELECT max(rowid) FROM cursorDiskKV WHERE key > 'bubbleId:' || substr(chat.key, 14) || ':'
            AND key < 'bubbleId:' || substr(chat.key, 14) || ';'
    ) FROM cursorDiskKV chat WHERE key > 'composerData:' AND key < 'composerData;'"""
_WORKSPACE_CHATS = """
    SELECT CAST(value AS TEXT) FROM ItemTable
    WHERE key = 'composer.composerData' OR key LIKE 'workbench.panel.composerChatViewPane%'"""


def hook_spec() -> HookSpec:
    events = (
        HookEvent("sessionStart", "start"),
        HookEvent("postToolUse", "edited", "Write|StrReplace"),
        HookEvent("postToolUse", "used", "Read|Shell"),
        HookEvent("stop", "stop"),
    )
    return HookSpec(
        os.path.expanduser("~/.cursor/hooks.json"),
        events,
        output=lambda _, text: {"additional_context": text},
        is_flat=True,
        folder_variable="CURSOR_PROJECT_DIR",
        borrows=("claude", lambda fields: bool({"cursor_version", "generation_id"} & set(fields))),
    )


def sessions() -> Iterator[Session]:
    in_database = set()
    for user in user_folders("Cursor"):
        for session in database_sessions(f"{user}/globalStorage/state.vscdb", _stamps):
            in_database.add(path_and_id(session)[1])
            yield session
    homes = os.path.expanduser("~/.cursor"), configured("CURSOR_CONFIG_DIR", "~/.cursor")
    for project in (
        entry for home in dict.fromkeys(homes) for entry in entries(f"{home}/projects")
    ):
        found = transcripts(f"{project.path}/agent-transcripts", ".jsonl", depth=2)
        yield from (session for session in found if Path(session.location).stem not in in_database)


def folder(session: Session) -> str | None:
    if session.location.endswith(".jsonl"):
        return _transcript_folder(session.location) or None
    path, id = path_and_id(session)
    if not id:
        return os.sep  # An unreadable database may concern any repository.
    with suppress(sqlite3.Error), open_read_only(path, _TABLES) as db:
        return _chat_folder(path, id, _chat(db, id)) or None
    return None


def read(session: Session, cursor: str) -> Iterator[Chunk]:
    if session.location.endswith(".jsonl"):
        with suppress(FileNotFoundError):
            yield from _TranscriptReader(session.location).chunks(session.location, cursor)
        return
    path, id = path_and_id(session)
    with open_read_only(path, _TABLES) as db:
        if not id:
            _stamps(path)  # Raises the error that kept its sessions from being listed.
        chat = _chat(db, id)
        keys = (f"bubbleId:{id}:{text_field(h, 'bubbleid')}" for h in chat.headers)
        bubbles = filter(None, (_value(db, key) for key in keys))
        yield _ChatReader(db, id, chat, _chat_folder(path, id, chat)).document(bubbles, cursor)


class _Reader(RecordReader[T]):
    """Gives a turn the same id whether it is read from the database or from a transcript."""

    has_unfinished_turn = True
    """Ids count earlier prompts, so every read must begin at the first turn."""

    def __init__(self, session: str, cwd: str, *, is_subagent: bool = False) -> None:
        super().__init__("cursor", session, cwd, is_subagent=is_subagent)
        self._times_said: Counter[str] = Counter()

    def prompt(self, text: str, at: float) -> None:
        if text := tidy(text):
            self._times_said[text] += 1
            self.open(at, self.session, text, str(self._times_said[text]), prompt=text)


# The editor's database.


class _Chat(Struct, rename="camel"):
    created_at: float | None = None
    headers: tuple[Any, ...] = field(default=(), name="fullConversationHeadersOnly")
    workspace_identifier: dict[str, Any] | None = None
    original_file_states: dict[str, Any] | None = None


class _ToolCall(Struct, rename="camel"):
    """The arguments and the result are JSON text."""

    name: str = ""
    status: str = ""
    user_decision: str | None = None
    raw_args: str = ""
    params: str = ""
    result: str = ""


class _Bubble(Struct, rename="camel"):
    """A message, or one tool call."""

    type: int
    text: str | None = None
    created_at: str | float | None = None
    tool_former_data: Any = None


class _Diff(Struct):
    chunks: tuple[Any, ...] = ()


class _ToolResult(Struct, rename="camel"):
    output: str = ""
    exit_code: int | None = None
    exit_code_v2: int | None = None
    rejected: bool = False
    apply_failed: bool = False
    diff: _Diff = field(default_factory=_Diff)
    before_content_id: str = ""
    after_content_id: str = ""


def _stamps(path: str) -> dict[str, str]:
    """Return, for each chat that has a message, a value that changes when the chat does."""
    with open_read_only(path, _TABLES) as db:
        return {id: f"{own}:{latest}" for id, own, latest in db.execute(_STAMPS) if latest}


def _value(db: sqlite3.Connection, key: str) -> bytes:
    return next((value for (value,) in db.execute(_VALUE, (key,)) if value), b"")


def _chat(db: sqlite3.Connection, id: str) -> _Chat:
    return decode(_Chat, _value(db, f"composerData:{id}")) or _Chat()


def _chat_folder(database: str, id: str, chat: _Chat) -> str:
    """Return the folder that a chat names, or else its workspace or a repository it edited."""
    if named := uri_path((chat.workspace_identifier or {}).get("uri")):
        return named
    listed = _workspace_chats(Path(database).parents[1], os.stat(database).st_mtime)
    above = (p for uri in chat.original_file_states or () for p in Path(uri_path(uri)).parents)
    return listed.get(id) or next((str(p) for p in above if os.path.exists(p / ".git")), "")


@lru_cache(maxsize=1)
def _workspace_chats(user: Path, modified_at: float) -> dict[str, str]:
    """Return the folder of each chat that a workspace lists. `modified_at` only keys the cache."""
    folders: dict[str, str] = {}
    for file in user.glob("workspaceStorage/*/state.vscdb"):
        with suppress(sqlite3.Error, OSError), open_read_only(str(file), ("ItemTable",)) as db:
            listed = " ".join(text or "" for (text,) in db.execute(_WORKSPACE_CHATS))
            folders |= dict.fromkeys(re.findall(_CHAT_ID, listed), workspace_folder(file.parent))
    return folders


class _ChatReader(_Reader[_Bubble]):
    shape = _Bubble

    def __init__(self, db: sqlite3.Connection, id: str, chat: _Chat, cwd: str) -> None:
        super().__init__(id, cwd)
        self._db = db
        self._created_at = self._now = from_milliseconds(chat.created_at)

    def handle(self, record: _Bubble) -> None:
        time = record.created_at
        dated = from_iso(time) if isinstance(time, str) else from_milliseconds(time)
        if 0 < dated < self._created_at - 1:
            return  # A duplicated chat begins with copies of its original's messages.
        at = self._now = max(dated, self._now + TICK)
        if record.type == _USER_BUBBLE:
            self.prompt(record.text or "", at)
            return
        self.current(at).reply(record.text or "")
        call = coerce(record.tool_former_data, _ToolCall)
        result = decode(_ToolResult, call.result.encode()) or _ToolResult()
        is_undone = call.user_decision == "rejected" or result.rejected or result.apply_failed
        if call.status != "completed" or is_undone:
            return
        raw, parsed = (decode(dict, text.encode()) or {} for text in (call.raw_args, call.params))
        if call.name.startswith("run_terminal"):
            failed = bool(result.exit_code or result.exit_code_v2)
            command, cwd = text_field(raw | parsed, "command"), text_field(parsed, "cwd")
            self.current(at).shell(command, result.output, at, failed=failed, cwd=cwd)
        elif call.name in _EDIT_TOOLS:
            self.current(at).edit(*self._edits(parsed | raw, result, at))
        else:
            self.current(at).other_tool(call.name, raw, at)

    def _edits(self, arguments: dict[str, Any], result: _ToolResult, at: float) -> list[Edit]:
        """Return a call's edits from the file's stored versions, its diff, or its arguments."""
        path = absolute(self.cwd, text_field(arguments, "relativeworkspacepath|(file)?path"))
        if after := _value(self._db, result.after_content_id):
            texts = _value(self._db, result.before_content_id), after
            old, new = (text.decode(errors="replace") for text in texts)
            return [edit_between(path, old, new, at)]
        if diff := "\n".join(text_field(chunk, "diffstring") for chunk in result.diff.chunks):
            # Cursor puts a space between a line's mark and its text.
            return [marked_edit(path, (line[:1] + line[2:] for line in split_lines(diff)), at)]
        return requested_edits(self.cwd, arguments, at)


# The transcripts.


class _Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    name: str = ""
    input: Any = None


class _Message(Struct, gc=False):
    content: str | list[_Block] = ""


class _Line(Struct, gc=False):
    role: str = ""
    type: str = ""
    message: _Message = field(default_factory=_Message)


def _transcript_folder(path: str) -> str:
    """Return the folder after which a transcript's project is named, in letters and dashes."""

    def words(name: str) -> list[str]:
        return re.findall("[A-Za-z0-9]+", name)

    project = Path(path.rpartition("/agent-transcripts/")[0])
    name = words(project.name)
    return guess_folder(lambda f: words(f) == name, project / ".workspace-trusted", Path(path))


def _prompt_time(text: str) -> float:
    """Return the time in a tag such as `<timestamp>Monday, Aug 24, 2026, 3:01 PM (UTC-5)`, or 0."""
    with suppress(ValueError, OverflowError):
        if found := re.search(_TIMESTAMP, text):
            clock = datetime.strptime(found[1], "%b %d, %Y, %I:%M %p").replace(tzinfo=UTC)
            offset = timedelta(hours=int(found[3] or 0), minutes=int(found[4] or 0))
            return (clock + offset if found[2] == "-" else clock - offset).timestamp()
    return 0.0


class _TranscriptReader(_Reader[_Line]):
    shape = _Line

    def __init__(self, path: str) -> None:
        file = Path(path)
        is_subagent = file.parent.name == "subagents"
        session = file.parents[1].name if is_subagent else file.stem
        super().__init__(session, _transcript_folder(path), is_subagent=is_subagent)
        # Undated work counts from when the file was made: an edit must precede its commit to link.
        times = [getattr(file.stat(), "st_birthtime", file.stat().st_mtime)]
        times += [file.parent.stat().st_mtime] if file.parent.name == file.stem else []
        self._now = min(times)

    def handle(self, record: _Line) -> None:
        content = record.message.content
        blocks = [_Block("text", content)] if isinstance(content, str) else content
        text = text_of([block.text for block in blocks])
        self._now += TICK
        if record.role == "user":
            if dated := _prompt_time(text):
                is_same_minute = self.turn and dated <= self._now < dated + 60
                self._now = self._now if is_same_minute else dated
            query = re.search(_QUERY, text)
            self.prompt(query[1] if query else "" if text.startswith("<") else text, self._now)
        elif record.role == "assistant":
            turn = self.current(self._now)
            turn.reply(re.sub(_HIDDEN_THOUGHT, "", text))
            for block in blocks:
                if block.name == "Shell":
                    cwd = text_field(block.input, "workingdirectory")
                    turn.shell(text_field(block.input, "command"), "", self._now, cwd=cwd)
                elif block.name in _EDIT_TOOLS:
                    turn.edit(*requested_edits(self.cwd, block.input, self._now))
                elif block.name:
                    turn.other_tool(block.name, block.input, self._now)
        elif record.type != "turn_ended":
            self.log.skip()
