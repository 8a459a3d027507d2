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

import math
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

from gitmem.harnesses.base import Chunk, Session, configured, entries, guess_folder, transcripts
from gitmem.harnesses.reading.database import database_sessions, open_read_only, path_and_id
from gitmem.harnesses.reading.edits import absolute, edit_between, marked_edit, split_lines
from gitmem.harnesses.reading.records import Message, RecordReader
from gitmem.harnesses.reading.session import Markers
from gitmem.harnesses.reading.tools import add_call, is_edit_tool
from gitmem.harnesses.reading.turn import TICK, from_iso, from_milliseconds
from gitmem.harnesses.reading.values import T, coerce, decode, items, text_field
from gitmem.harnesses.vscode import common_folder, uri_path, user_folders, workspace_folder
from gitmem.model import Edit, Speaker

RESUME = ()

_MARKERS = Markers(
    typed=r"(?s)<user_query>(.*)</user_query>",
    nudge=r"(?:[^\n]*\s*)?Implement the plan as specified, it is attached for your reference\.",
)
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


def sessions() -> Iterator[Session]:
    in_database = set()
    for user in user_folders("Cursor"):
        for session in database_sessions(f"{user}/globalStorage/state.vscdb", _stamps):
            in_database.add(session.location.rpartition("#")[2])
            yield session
    for root in dict.fromkeys([home(), configured("CURSOR_CONFIG_DIR", home())]):
        for project in entries(f"{root}/projects"):
            found = transcripts(f"{project.path}/agent-transcripts", ".jsonl", depth=2)
            yield from (
                session for session in found if Path(session.location).stem not in in_database
            )


def home() -> str:
    return os.path.expanduser("~/.cursor")


class _Reader(RecordReader[T]):
    """Gives a turn the same id whether it is read from the database or from a transcript."""

    harness, markers = "cursor", _MARKERS
    has_unfinished_turn = True
    """Ids count earlier prompts, so every read must begin at the first turn."""

    def __init__(self, location: str, chat: str, parent: str, cwd: str) -> None:
        super().__init__(location, parent or chat, cwd, is_subagent=bool(parent))
        self._chat = chat
        self._times_said: Counter[str] = Counter()

    def prompt(self, text: str, at: float, speaker: Speaker = "user") -> None:
        text = self.words(text)
        self._times_said[text] += 1
        self.hear(text, at, self._chat, text, str(self._times_said[text]), speaker=speaker)


# The editor's database.


class _Chat(Struct, rename="camel"):
    created_at: float | None = None
    headers: tuple[Any, ...] = field(default=(), name="fullConversationHeadersOnly")
    workspace_identifier: dict[str, Any] | None = None
    subagent_info: Any = None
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
    is_simulated_msg: bool | None = None


class _ToolResult(Struct, rename="camel"):
    output: str = ""
    contents: str = ""
    exit_code: int | None = None
    exit_code_v2: int | None = None
    rejected: bool = False
    apply_failed: bool = False
    diff: Any = None
    before_content_id: str = ""
    after_content_id: str = ""


def _stamps(path: str) -> dict[str, str]:
    """Return, for each chat that has a message, a value that changes when the chat does."""
    with open_read_only(path, _TABLES) as db:
        return {id: f"{own}:{latest}" for id, own, latest in db.execute(_STAMPS) if latest}


def _value(db: sqlite3.Connection, key: str) -> bytes:
    return next((value for (value,) in db.execute(_VALUE, (key,)) if value), b"")


def _chat_folder(database: str, id: str, chat: _Chat) -> str:
    """Return the folder that a chat names, or else its workspace or a repository it edited."""
    opened = chat.workspace_identifier or {}
    if named := uri_path(opened.get("uri")) or common_folder(uri_path(opened.get("configPath"))):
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

    def __init__(self, location: str) -> None:
        path, id = path_and_id(location, _stamps)
        with open_read_only(path, _TABLES) as db:
            chat = decode(_Chat, _value(db, f"composerData:{id}")) or _Chat()
        parent = text_field(chat.subagent_info, "parentcomposerid")
        super().__init__(path, id, parent, _chat_folder(path, id, chat))
        self._keys = (f"bubbleId:{id}:{text_field(h, 'bubbleid')}" for h in chat.headers)
        self._created_at = self._now = from_milliseconds(chat.created_at)

    def read(self, cursor: str) -> Iterator[Chunk]:
        with open_read_only(self.location, _TABLES) as self._db:
            yield self.document(filter(None, (_value(self._db, key) for key in self._keys)), cursor)

    def handle(self, record: _Bubble) -> None:
        time = record.created_at
        dated = from_iso(time) if isinstance(time, str) else from_milliseconds(time)
        if 0 < dated < self._created_at - 1:
            return  # A duplicated chat begins with copies of its original's messages.
        at = self._now = max(dated, self._now + TICK)
        if record.type == _USER_BUBBLE:
            self.prompt(record.text or "", at, "program" if record.is_simulated_msg else "user")
            return
        self.current(at).reply(record.text or "")
        call = coerce(record.tool_former_data, _ToolCall)
        result = decode(_ToolResult, call.result.encode()) or _ToolResult()
        is_undone = call.user_decision == "rejected" or result.rejected or result.apply_failed
        if call.status != "completed" or is_undone:
            return
        raw, parsed = (decode(dict, text.encode()) or {} for text in (call.raw_args, call.params))
        arguments, output = parsed | raw, result.output or result.contents or call.result
        edits = self._edits(arguments, result, at) if is_edit_tool(call.name) else []
        turn, failed = self.current(at), bool(result.exit_code or result.exit_code_v2)
        add_call(turn, call.name, arguments, output, at, failed=failed, edits=edits)

    def _edits(self, arguments: dict[str, Any], result: _ToolResult, at: float) -> list[Edit]:
        """Return a call's edits from the file's stored versions, or else from its diff."""
        path = absolute(self.cwd, text_field(arguments, "relativeworkspacepath|(file)?path"))
        if after := _value(self._db, result.after_content_id):
            texts = _value(self._db, result.before_content_id), after
            old, new = (text.decode(errors="replace") for text in texts)
            return [edit_between(path, old, new, at)]
        if diff := "\n".join(text_field(c, "diffstring") for c in items(result.diff, "chunks")):
            # Cursor puts a space between a line's mark and its text.
            return [marked_edit(path, (line[:1] + line[2:] for line in split_lines(diff)), at)]
        return []


# The transcripts.


class _Line(Struct, gc=False):
    role: str = ""
    type: str = ""
    message: Message = field(default_factory=Message)


def _transcript_folder(path: str) -> str:
    """Return the folder after which a transcript's project is named, in letters and dashes."""
    words = re.compile("[A-Za-z0-9]+").findall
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


class _FileReader(_Reader[_Line]):
    shape = _Line

    def __init__(self, path: str) -> None:
        file = Path(path)
        parent = file.parents[1].name if file.parent.name == "subagents" else ""
        super().__init__(path, parent or file.stem, parent, _transcript_folder(path))
        # Undated work counts from when the file was made: an edit must precede its commit to link.
        self._now = 0.0
        with suppress(FileNotFoundError):
            times = [getattr(file.stat(), "st_birthtime", math.inf), file.stat().st_mtime]
            times += [file.parent.stat().st_mtime] if file.parent.name == file.stem else []
            self._now = min(times)

    def handle(self, record: _Line) -> None:
        text = record.message.text
        self._now += TICK
        if record.role == "user":
            if dated := _prompt_time(text):
                is_same_minute = self.turn and dated <= self._now < dated + 60
                self._now = self._now if is_same_minute else dated
            if "<user_query>" in text or not text.startswith("<"):
                self.prompt(text, self._now)
        elif record.role == "assistant":
            turn = self.current(self._now)
            turn.reply(re.sub(_HIDDEN_THOUGHT, "", text))
            for block in record.message.blocks:
                add_call(turn, block.name, decode(object, block.input), "", self._now)
        elif record.type != "turn_ended":
            self.log.skip()


def Reader(location: str) -> _FileReader | _ChatReader:
    return _FileReader(location) if location.endswith(".jsonl") else _ChatReader(location)
