"""What the proxy adds to a request and keeps of a response. No failure here stops a request."""

import asyncio
import json
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from gitmem.agent import chat
from gitmem.agent.chat import text_of
from gitmem.agent.conversation import pack_for, process
from gitmem.agent.pack import Pack
from gitmem.harnesses.base import exchange_id
from gitmem.model import iso_time
from gitmem.operation import operate
from gitmem.proxy.history import SentTurns

_TIMEOUT_SECONDS = 10
_WENT_ON = "the request went on without memory"

_UNFINISHED_STOP_REASONS = ("tool_calls", "function_call", "tool_use", "pause_turn", "compaction")


class TurnReport(Struct, kw_only=True):
    """What was done to one request. It holds nothing of the request itself."""

    at: str
    added: str = ""
    """The text that was added, unless it tells of a private memory."""
    tokens: int = 0
    memories: tuple[str, ...] = ()
    confidence: float = 0
    dropped_messages: int = 0
    captured: str | None = None
    """The id of the memory that the turn became."""
    error: str | None = None


class ChatMemory:
    def __init__(
        self, directory: Path, budget: int | None, window: int | None, warn: Callable[[str], None]
    ) -> None:
        self._directory, self._budget, self._window, self._warn = directory, budget, window, warn
        self._captures: set[asyncio.Task[None]] = set()
        self._history = SentTurns()
        self.last: TurnReport | None = None

    async def prepare(self, body: bytes) -> tuple[bytes, TurnReport]:
        """Return the body to send on: as it came, if there is nothing to change."""
        report = self.last = TurnReport(at=iso_time(time.time()))
        try:
            return await self._prepared(body, report), report
        except Exception as error:
            self._failed(report, _WENT_ON, error)
            return body, report

    def capture(self, request: bytes, response: bytes, report: TurnReport, streamed: bool) -> None:
        """Start to store a finished turn in the background."""
        task = asyncio.create_task(self._capture(request, response, report, streamed))
        self._captures.add(task)
        task.add_done_callback(self._captures.discard)

    async def wait_for_captures(self) -> None:
        """Wait for the captures that are under way."""
        if self._captures:
            await asyncio.wait(self._captures)

    async def _prepared(self, body: bytes, report: TurnReport) -> bytes:
        request = json.loads(body)
        messages, window = request["messages"], self._window
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                found = await self._pack(messages)
        except Exception as error:
            self._failed(report, _WENT_ON, error)
            # Nothing makes up for what a window would cut. Earlier turns keep their packs.
            found = window = None
        prepared, added = self._history.prepare(messages, window, found)
        if prepared != messages:
            body = json.dumps(request | {"messages": prepared}, allow_nan=False).encode()
        report.added, report.dropped_messages = added, len(messages) - len(prepared)
        if found:
            report.tokens, report.confidence = found.tokens if added else 0, found.confidence
            report.memories = tuple(memory.id for memory in found.memories)
            if any(memory.local for memory in found.memories):
                report.added = ""
        return body

    async def _pack(self, messages: Sequence[chat.Message]) -> Pack | None:
        """Return the turn's pack. All its requests share one, to keep the prompt cache valid."""
        if self._history.is_under_way(messages):
            return self._history.last_pack(messages)
        await self.wait_for_captures()
        kept, session = chat.windowed(messages, self._window), _session(chat.turns(messages))
        return await asyncio.to_thread(
            operate,
            self._directory,
            lambda workspace: pack_for(workspace, kept, session=session, budget=self._budget),
        )

    async def _capture(
        self, request: bytes, response: bytes, report: TurnReport, streamed: bool
    ) -> None:
        try:
            reply = _final_reply(response, streamed=streamed)
            if reply is not None:
                answer = {"role": "assistant", "content": reply}
                messages = [*json.loads(request)["messages"], answer]
                self._history.note_reply(messages)
                report.captured = await asyncio.to_thread(self._store, messages)
        except Exception as error:
            self._failed(report, "the turn was not captured", error)

    def _store(self, messages: Sequence[chat.Message]) -> str | None:
        turns = chat.turns(messages)
        if not turns:
            return None
        prompt, replies = turns[-1]
        memory = operate(
            self._directory,
            lambda workspace: process(
                workspace, prompt, replies, session=_session(turns), harness="proxy"
            ),
        )
        return memory.id if memory else None

    def _failed(self, report: TurnReport, outcome: str, error: Exception) -> None:
        report.error = f"{outcome}: {str(error) or type(error).__name__}"
        self._warn(report.error)


def _session(turns: Sequence[tuple[str, list[str]]]) -> str:
    """Return an id for a conversation, made from its first turn, which every request repeats."""
    prompt, replies = turns[0] if turns else ("", [])
    return exchange_id(*("".join(text.split()) for text in (prompt, *replies[-1:])))


def _final_reply(body: bytes, *, streamed: bool) -> str | None:
    """Return the assistant's text from an OpenAI or Anthropic response, if it ends the turn."""
    pieces, stop, calls = [], None, False
    for event in _events(body) if streamed else [json.loads(body)]:
        if event.get("error"):
            return None
        choices = (c for c in event.get("choices") or () if not c.get("index"))
        choice = next(choices, event)
        said = choice.get("delta") or choice.get("message") or choice
        if said.get("type") == "compaction_delta":  # A summary of earlier turns, and no reply.
            continue
        pieces.append(said.get("text") or text_of(said))
        stop = choice.get("finish_reason") or said.get("stop_reason") or stop
        # A forced call ends with the reason "stop".
        calls = calls or bool(said.get("tool_calls"))
    return None if stop is None or stop in _UNFINISHED_STOP_REASONS or calls else "".join(pieces)


def _events(stream: bytes) -> Iterator[dict[str, Any]]:
    """Yield the JSON of each server-sent event."""
    for event in re.split(rb"\n\n", re.sub(rb"\r\n?", b"\n", stream)):
        data = b"\n".join(re.findall(rb"^data:(.*)", event, re.MULTILINE))
        with suppress(ValueError):  # A comment, or OpenAI's closing [DONE].
            yield json.loads(data)
