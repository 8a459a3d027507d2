"""Reader and hooks for Grok CLI.

- Transcripts: `~/.grok/sessions`. `GROK_HOME` moves them and the hooks. A session records one
  branch for all of its turns. Grok does not record the rest of a line after a replaced text, so an
  edit that stops in mid-line may not link.
- Hooks: `~/.grok/hooks/git-loci.json`. The briefing comes with the result of the first tool call.
- Verified: `make e2e` drives 1.0.41, with its hooks.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from msgspec import Struct, field

from gitmem.harnesses.base import Session, configured, entries, transcript
from gitmem.harnesses.reading.edits import absolute, edit_between
from gitmem.harnesses.reading.records import RecordReader
from gitmem.harnesses.reading.session import Markers
from gitmem.harnesses.reading.tools import add_call, add_script
from gitmem.harnesses.reading.turn import MAX_REPLY, Turn, from_iso, from_milliseconds
from gitmem.harnesses.reading.values import coerce, decode_file, items, nested, text_of

RESUME = ("grok", "--resume")

_INTERJECTION = "The user sent a message while you were working"
_MARKERS = Markers(
    typed=r"(?s)<user_query>(.*)</user_query>", added=r"(?s)<(system[-_]reminder)>.*?</\1>"
)


def sessions() -> Iterator[Session]:
    for project in entries(os.path.join(home(), "sessions")):
        for session in entries(project.path):
            yield from transcript(os.path.join(session.path, "updates.jsonl"))


def home() -> str:
    return configured("GROK_HOME", "~/.grok")


class _Replacement(Struct):
    old_string: str
    new_string: str
    line_prefix: str = ""


class _Meta(Struct, rename="camel"):
    """The `_meta` of a line, an update or a block."""

    agent_timestamp_ms: float | None = None
    prompt_index: int | None = None
    hide_from_scrollback: bool = False
    host_turn: bool = False
    display_text: str | None = None
    bash_command: str | None = field(default=None, name="bash_command")
    details: tuple[_Replacement, ...] = ()


class _Block(Struct, rename="camel"):
    type: str = ""
    text: str = ""
    content: Any = None
    path: str = ""
    old_text: str | None = None
    new_text: str = ""
    meta: Any = field(default=None, name="_meta")


class _Update(Struct, rename="camel", gc=False):
    session_update: str
    tool_call_id: str = ""
    status: Any = None
    content: Any = None
    title: str | None = None
    raw_input: Any = None
    raw_output: Any = None
    meta: Any = field(default=None, name="_meta")


class _Params(Struct, gc=False):
    update: _Update
    meta: _Meta | None = field(default=None, name="_meta")


class _Line(Struct, gc=False):
    params: _Params
    timestamp: float = 0


def _parent(directory: Path) -> str:
    siblings = directory.parent.iterdir()
    return next((s.name for s in siblings if (s / "subagents" / directory.name).exists()), "")


class Reader(RecordReader[_Line]):
    """Reads a stream of updates, in which prompts and replies come in pieces."""

    harness, shape, markers = "grok", _Line, _MARKERS

    def __init__(self, path: str) -> None:
        directory = Path(path).parent
        summary = decode_file(dict, directory / "summary.json")
        is_subagent = text_of(summary, "session_kind").startswith("subagent")
        parent = is_subagent and (text_of(summary, "parent_session_id") or _parent(directory))
        project, branch = unquote(directory.parent.name), text_of(summary, "head_branch")
        cwd = text_of(summary, "info", "cwd") or (project if os.path.isabs(project) else "")
        super().__init__(path, parent or directory.name, cwd, branch, is_subagent=is_subagent)
        # A subagent's file begins with lines of its parent's, which it was given to read.
        self._since = int(from_iso(text_of(summary, "created_at"))) if is_subagent else 0
        self._reply = ""
        self._prompt_index: int | None = None
        self._is_prompting = False
        self._waiting: dict[str, tuple[_Update, list[_Block]]] = {}
        """The first update and the latest diffs of each call that has not ended."""

    def close(self) -> None:
        self._end_reply()
        self._waiting.clear()
        super().close()

    def handle(self, record: _Line) -> None:
        update, meta = record.params.update, record.params.meta
        # A fork stamps each line anew, but keeps the agent's own time.
        at = from_milliseconds((meta and meta.agent_timestamp_ms) or record.timestamp * 1000)
        if at < self._since:
            return
        if update.session_update == "user_message_chunk":
            self._user_message(update, at)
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

    def _user_message(self, update: _Update, at: float) -> None:
        self._end_reply()
        block, meta = coerce(update.content, _Block), coerce(update.meta, _Meta)
        shown = coerce(block.meta, _Meta)
        if meta.hide_from_scrollback or meta.host_turn or shown.bash_command:
            return
        if not (text := self.words(shown.display_text or block.text)):
            return
        if self.turn and block.text.startswith(_INTERJECTION):
            self.interject(text, at)
        elif self.turn and self._is_prompting and meta.prompt_index == self._prompt_index:
            self.attribute(self.turn, f"{self.turn.prompt}\n{text}")
        else:
            self.hear(text, at, repr(at), str(meta.prompt_index), text)
            self._prompt_index, self._is_prompting = meta.prompt_index, True

    def _tool(self, turn: Turn, update: _Update, at: float) -> None:
        blocks = [coerce(block, _Block) for block in items(update.content)]
        call, shown_before = self._waiting.pop(update.tool_call_id, (update, []))
        # A diff is shown before it is applied, and need not be shown again.
        diffs = [block for block in blocks if block.type == "diff"] or shown_before
        if update.status not in ("completed", "failed"):
            self._waiting[update.tool_call_id] = call, diffs
            return
        output = text_of([block.content for block in blocks])
        if script := text_of(update.raw_output, "command"):
            failed = nested(update.raw_output, "exit_code") != 0
            add_script(turn, script, output, at, failed=failed)
        elif not diffs and update.status == "completed":
            add_call(turn, call.title or "", call.raw_input, output, at)
        for diff in diffs if update.status == "completed" else ():
            path, details = absolute(turn.cwd, diff.path), coerce(diff.meta, _Meta).details
            # The details also hold the start of each line. Nothing records its end.
            for each in details or [_Replacement(diff.old_text or "", diff.new_text)]:
                lead = each.line_prefix
                turn.edit(edit_between(path, lead + each.old_string, lead + each.new_string, at))
