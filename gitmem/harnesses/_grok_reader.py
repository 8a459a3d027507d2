"""Cutting a Grok CLI update stream into exchanges."""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from msgspec import Struct, field
from msgspec.json import Decoder

from gitmem.harnesses._diffs import absolute
from gitmem.harnesses._jsonl import decode
from gitmem.harnesses._reader import LogReader, Origin, from_milliseconds, shaped, text_of, words
from gitmem.harnesses.base import Chunk, edit_between
from gitmem.harnesses.turn import MAX_REPLY, Turn, seconds

_INTERJECTION = "The user sent a message while you were working"
_QUERY = re.compile(r"<user_query>(.*)</user_query>", re.DOTALL)
_REMINDER = re.compile(r"<(system[-_]reminder)>.*?</\1>", re.DOTALL)


class _Info(Struct):
    cwd: str = ""


class _Summary(Struct):
    info: _Info = field(default_factory=_Info)
    head_branch: str | None = None
    session_kind: str | None = None
    parent_session_id: str | None = None
    created_at: str | None = None


class _Meta(Struct, rename="camel"):
    agent_timestamp_ms: float | None = None
    prompt_index: int | None = None
    hide_from_scrollback: bool = False
    host_turn: bool = False
    display_text: str | None = None
    bash_command: str | None = field(default=None, name="bash_command")


class _Block(Struct, rename="camel"):
    type: str = ""
    text: str = ""
    content: Any = None
    path: str = ""
    old_text: str | None = None
    new_text: str = ""
    meta: Any = field(default=None, name="_meta")


class _Place(Struct):
    old_string: str
    new_string: str
    line_prefix: str = ""


class _Places(Struct):
    details: tuple[_Place, ...] = ()


class _Command(Struct):
    command: str = ""
    exit_code: int | None = None


class _Update(Struct, rename="camel", gc=False):
    session_update: str
    tool_call_id: str = ""
    status: Any = None
    content: Any = None
    raw_output: Any = None
    meta: Any = field(default=None, name="_meta")


class _Params(Struct, gc=False):
    update: _Update
    meta: _Meta | None = field(default=None, name="_meta")


class _Line(Struct, gc=False):
    params: _Params
    timestamp: float = 0


def first_folder(path: str) -> str | None:
    return _folder(Path(path).parent, _summary(Path(path).parent)) or None


def read_transcript(path: str, cursor: str) -> Iterator[Chunk]:
    home = Path(path).parent
    summary = _summary(home)
    delegated = (summary.session_kind or "").startswith("subagent")
    session = (delegated and (summary.parent_session_id or _parent(home))) or home.name
    origin = Origin("grok", session, _folder(home, summary), summary.head_branch or "", delegated)
    return _Reader(origin, seconds(summary.created_at) if delegated else 0).chunks(path, cursor)


def _summary(home: Path) -> _Summary:
    with suppress(OSError):
        return decode(Decoder(_Summary), (home / "summary.json").read_bytes()) or _Summary()
    return _Summary()


def _folder(home: Path, summary: _Summary) -> str:
    named = unquote(home.parent.name)
    return summary.info.cwd or (named if os.path.isabs(named) else "")


def _parent(home: Path) -> str:
    notes = home.parent.glob(f"*/subagents/{glob.escape(home.name)}")
    return next((note.parents[1].name for note in notes), "")


class _Reader(LogReader[_Line]):
    decoder = Decoder(_Line)

    def __init__(self, origin: Origin, since: float) -> None:
        """Lines from before `since` are a parent's, which a subagent was given to read."""
        super().__init__(origin)
        self._since = since
        self._reply = ""
        self._prompt_index: int | None = None
        self._is_prompting = False
        self._diffs: dict[str, list[_Block]] = {}

    def close(self) -> None:
        self._end_reply()
        self._diffs.clear()
        super().close()

    def take(self, record: _Line) -> None:
        update, meta = record.params.update, record.params.meta
        # A fork stamps each line anew, but keeps the agent's own time.
        at = from_milliseconds((meta and meta.agent_timestamp_ms) or record.timestamp * 1000)
        if at < int(self._since):
            return
        if update.session_update == "user_message_chunk":
            self._said(update, at)
            return
        self._is_prompting = False
        if update.session_update == "agent_message_chunk":
            self.current(at)
            if len(self._reply) <= MAX_REPLY:
                self._reply += text_of(update.content)
        elif update.session_update in ("tool_call", "tool_call_update"):
            self._end_reply()
            self._tool(self.current(at), update, at)
        elif update.session_update == "turn_completed":
            self._end_reply()

    def _end_reply(self) -> None:
        if self.turn:
            self.turn.reply(self._reply)
        self._reply = ""

    def _said(self, update: _Update, at: float) -> None:
        self._end_reply()
        block, meta = shaped(update.content, _Block), shaped(update.meta, _Meta)
        shown = shaped(block.meta, _Meta)
        if meta.hide_from_scrollback or meta.host_turn or shown.bash_command:
            return
        query = _QUERY.search(block.text)
        text = words(shown.display_text or _REMINDER.sub("", query[1] if query else block.text))
        if not text:
            return
        if self.turn and block.text.startswith(_INTERJECTION):
            self.turn.steer(text)
        elif self.turn and self._is_prompting and meta.prompt_index == self._prompt_index:
            self.turn.prompt = words(f"{self.turn.prompt}\n{text}")
        else:
            self.open(at, repr(at), str(meta.prompt_index), text).prompt = text
            self._prompt_index, self._is_prompting = meta.prompt_index, True

    def _tool(self, turn: Turn, update: _Update, at: float) -> None:
        content = update.content if isinstance(update.content, list) else []
        blocks = [shaped(block, _Block) for block in content]
        # A diff is shown before it is applied, and need not be shown again.
        diffs = [block for block in blocks if block.type == "diff"]
        diffs = diffs or self._diffs.get(update.tool_call_id, [])
        if update.status not in ("completed", "failed"):
            if diffs:
                self._diffs[update.tool_call_id] = diffs
            return
        self._diffs.pop(update.tool_call_id, None)
        ran = shaped(update.raw_output, _Command)
        if ran.command:
            output = text_of([block.content for block in blocks])
            turn.shell(ran.command, output, at, failed=ran.exit_code != 0)
        for diff in diffs if update.status == "completed" else ():
            path = absolute(turn.cwd, diff.path)
            # A place also has the start of its line. Nothing records the end.
            places = shaped(diff.meta, _Places).details
            for place in places or [_Place(diff.old_text or "", diff.new_text)]:
                lead = place.line_prefix
                turn.edit(edit_between(path, lead + place.old_string, lead + place.new_string, at))
