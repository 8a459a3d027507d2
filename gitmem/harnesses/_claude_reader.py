"""Cutting a Claude Code transcript into exchanges."""

import heapq
import math
import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from gitmem.harnesses._claude_records import (
    BOOKKEEPING,
    RECORD,
    Record,
    is_typed,
    text_of,
    user_words,
)
from gitmem.harnesses._claude_tools import Tools
from gitmem.harnesses._jsonl import Log, decode
from gitmem.harnesses._reader import LogReader, Origin, words
from gitmem.harnesses.base import Chunk
from gitmem.harnesses.turn import MAX_ITEMS, Turn, seconds, tidy

_PLAN_PROMPT = "Implement the following plan:"


def first_folder(path: str) -> str | None:
    with Log(path) as log:
        return next((record.cwd for record in log.records(RECORD) if record.cwd), None)


def read_transcript(path: str, subagent_files: list[str], cursor: str) -> Iterator[Chunk]:
    session = os.path.basename(path).removesuffix(".jsonl")
    return _Reader(session, subagent_files).chunks(path, cursor)


class _Reader(LogReader[Record]):
    decoder = RECORD

    def __init__(self, session: str, subagent_files: list[str]) -> None:
        super().__init__(Origin("claude", session, ""))
        self._subagents = _Subagents(subagent_files)
        self._tools = Tools()
        self._queued: deque[str] = deque(maxlen=MAX_ITEMS)
        self._now = 0.0

    def take(self, record: Record) -> None:
        if record.type in ("user", "assistant") and record.message:
            self._now = seconds(record.timestamp) or self._now
            self._message(record)
        elif record.type == "progress":
            self._progress(record)
        elif record.type == "attachment":
            note = record.attachment
            if note and note.type == "queued_command" and is_typed(note):
                self._steer(text_of(note.prompt))
        elif record.type == "queue-operation":
            self._queue(record)
        elif record.type not in BOOKKEEPING:
            self.log.skip()

    def close(self, until: float = math.inf) -> None:
        if (turn := self.turn) is None:
            return
        for at, record in self._subagents.between(turn.started_at, until):
            self._use_tools(turn, record, at)
        super().close()
        self._tools = Tools()
        self._queued.clear()

    def _message(self, record: Record) -> None:
        if prompt := _prompt(record):
            self.close(until=self._now)
            self.turn = self._open_turn(record, prompt)
        elif self.turn is None:
            if record.type == "user":
                return
            # A session can open in mid-turn, after a compaction. Its edits still count.
            self.turn = self._open_turn(record, "")
        if record.type == "assistant":
            self.turn.touch(self._now)
            for text in _replies(record):
                self.turn.reply(text)
        self._use_tools(self.turn, record, self._now)

    def _progress(self, record: Record) -> None:
        """Some versions echo a subagent's records into the main transcript."""
        if self.turn is None or record.data is None or record.data.type != "agent_progress":
            return
        if echo := decode(RECORD, record.data.message):
            self._use_tools(self.turn, echo, seconds(echo.timestamp) or self._now)

    def _open_turn(self, record: Record, prompt: str) -> Turn:
        original = (record.forked_from and record.forked_from.message_uuid) or record.uuid
        plan = record.plan_content or ""
        if prompt.startswith(_PLAN_PROMPT):
            prompt, plan = "", plan or prompt.removeprefix(_PLAN_PROMPT)
        turn = self.open(self._now, original or f"{record.timestamp} {prompt}")
        turn.prompt = words(prompt)
        turn.cwd, turn.branch = record.cwd or "", record.git_branch or ""
        turn.plan(plan)
        return turn

    def _use_tools(self, turn: Turn, record: Record, at: float) -> None:
        for block in record.message.blocks if record.message else ():
            if block.type == "tool_use":
                self._tools.call(block)
            elif block.type == "tool_result":
                turn.touch(at)
                self._tools.result(turn, block, record, at)

    def _queue(self, record: Record) -> None:
        """A queued message is `remove`d if this turn takes it, `dequeue`d if it opens the next."""
        if record.operation == "enqueue":
            self._queued.append(text_of(record.content))
        elif record.operation == "popAll":
            self._queued.clear()
        else:
            oldest = self._queued.popleft() if self._queued else ""
            if record.operation == "remove":
                self._steer(text_of(record.content) or oldest)

    def _steer(self, text: str) -> None:
        if self.turn:
            self.turn.steer(user_words(text))


class _Subagents:
    """The records of a session's subagent files, in time order."""

    def __init__(self, paths: list[str]) -> None:
        self._unopened = sorted((_first_time(path), path) for path in paths)[::-1]
        self._open: list[tuple[float, str, Record, Iterator[tuple[float, Record]]]] = []

    def between(self, start: float, end: float) -> Iterator[tuple[float, Record]]:
        """Times must not go back from one call to the next."""
        while True:
            # A file is opened only when its time has come: a session can have hundreds.
            horizon = min(self._open[0][0], end) if self._open else end
            if self._unopened and self._unopened[-1][0] <= horizon:
                _, path = self._unopened.pop()
                self._advance(path, _timed_records(path, since=start))
            elif horizon < end:
                at, path, record, rest = heapq.heappop(self._open)
                self._advance(path, rest)
                if at >= start:
                    yield at, record
            else:
                return

    def _advance(self, path: str, records: Iterator[tuple[float, Record]]) -> None:
        if following := next(records, None):
            heapq.heappush(self._open, (following[0], path, following[1], records))


def _timed_records(path: str, since: float = 0) -> Iterator[tuple[float, Record]]:
    with suppress(OSError), Log(path) as log:
        if os.stat(path).st_mtime >= since:
            for record in log.records(RECORD):
                if record.message and (at := seconds(record.timestamp)):
                    yield at, record


def _first_time(path: str) -> float:
    return next((at for at, _ in _timed_records(path)), 0.0)


def _prompt(record: Record) -> str:
    """The user's words, if this record opens a turn."""
    if record.type != "user" or record.message is None or not is_typed(record):
        return ""
    blocks = record.message.blocks
    if record.is_sidechain or record.is_compact_summary or any(b.tool_use_id for b in blocks):
        return ""
    said = "\n".join(filter(None, (user_words(block.text) for block in blocks)))
    if not tidy(said, len(said)):
        return "[image]" if any(block.type == "image" for block in blocks) else ""
    return said


def _replies(record: Record) -> list[str]:
    message = record.message
    if message is None or record.is_sidechain or record.is_api_error_message:
        return []
    return [] if message.model == "<synthetic>" else [b.text for b in message.blocks if b.text]
