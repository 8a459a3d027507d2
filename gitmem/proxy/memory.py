"""What the proxy adds to a request and keeps of a response. No failure here stops a request."""

import asyncio
import json
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from gitmem.agent import chat
from gitmem.agent.chat import text_of
from gitmem.agent.conversation import addition, pack_for, process
from gitmem.agent.pack import Pack
from gitmem.harnesses.base import exchange_id
from gitmem.model import iso_time
from gitmem.operation import operate

_TIMEOUT_SECONDS = 10
_MAX_KEYS = 4096
_THINKING = ("thinking", "redacted_thinking")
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
        self._history = _SentTurns()
        self.last: TurnReport | None = None

    async def prepare(self, body: bytes) -> tuple[bytes, TurnReport]:
        """Return the body to send on: as it came, if there is nothing to change."""
        report = self.last = TurnReport(at=iso_time(time.time()))
        with self._reporting_failure(report, _WENT_ON):
            request = json.loads(body)
            # With no pack, nothing makes up for what a window would cut. Earlier turns keep theirs.
            messages, found, window = request["messages"], None, None
            with self._reporting_failure(report, _WENT_ON):
                found = await asyncio.wait_for(self._pack(messages), _TIMEOUT_SECONDS)
                window = self._window
            prepared, added = self._history.prepare(messages, window, found)
            if prepared != messages:
                body = json.dumps(request | {"messages": prepared}, allow_nan=False).encode()
            report.added, report.dropped_messages = added, len(messages) - len(prepared)
            if found:
                report.tokens, report.confidence = found.tokens if added else 0, found.confidence
                report.memories = tuple(memory.id for memory in found.memories)
                if any(memory.local for memory in found.memories):
                    report.added = ""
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

    async def _pack(self, messages: Sequence[chat.Message]) -> Pack | None:
        """Return the turn's pack. All its requests share one, to keep the prompt cache valid."""
        if sent := self._history.under_way(messages):
            return sent.pack
        await self.wait_for_captures()
        kept, session = chat.windowed(messages, self._window), _session(chat.turns(messages))
        operation = partial(pack_for, messages=kept, session=session, budget=self._budget)
        return await asyncio.to_thread(operate, self._directory, operation)

    async def _capture(
        self, request: bytes, response: bytes, report: TurnReport, streamed: bool
    ) -> None:
        with self._reporting_failure(report, "the turn was not captured"):
            if (reply := _final_reply(response, streamed=streamed)) is None:
                return
            messages = [*json.loads(request)["messages"], {"role": "assistant", "content": reply}]
            self._history.note_reply(messages)
            if turns := chat.turns(messages):
                report.captured = await asyncio.to_thread(self._store, *turns[-1], _session(turns))

    def _store(self, prompt: str, replies: list[str], session: str) -> str | None:
        capture = partial(process, prompt=prompt, replies=replies, session=session, harness="proxy")
        memory = operate(self._directory, capture)
        return memory.id if memory else None

    @contextmanager
    def _reporting_failure(self, report: TurnReport, outcome: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            report.error = f"{outcome}: {str(error) or type(error).__name__}"
            self._warn(report.error)


class _Sent(NamedTuple):
    pack: Pack | None
    view: str | None
    """A digest of what the model saw before the turn's prompt. None if that is not known."""


class _Keys(NamedTuple):
    """Hashes of a turn without and with its reply. The second tells similar chats apart."""

    asked: str
    answered: str


class _SentTurns:
    """What the proxy added to earlier turns, so that each goes out again as it first did.

    Clients send their own history, which lacks our packs. If it went on like that, prompt caches
    would miss, and Anthropic would refuse every thinking block whose earlier messages had changed.
    """

    def __init__(self) -> None:
        self._sent: dict[str, _Sent] = {}

    def under_way(self, messages: Sequence[chat.Message]) -> _Sent | None:
        """Return what the last turn was sent with, if the model has begun on it."""
        turns = chat.turns(messages)
        return self._sent.get(_keys(messages)[-1].asked) if turns and turns[-1][1] else None

    def prepare(
        self, messages: Sequence[chat.Message], window: int | None, pack: Pack | None
    ) -> tuple[list[chat.Message], str]:
        """Return the messages to send, with `pack` in the last turn, and the text added there."""
        kept = chat.windowed(messages, window)
        starts = chat.turn_starts(kept)
        if not starts:
            return kept, ""
        prepared, view = kept[: starts[0]], ""
        shown: set[str] = set()
        ends = [*starts[1:], len(kept)]
        for start, end, keys in zip(starts, ends, _keys(messages)[-len(starts) :], strict=True):
            turn = kept[start:end]
            if end < len(kept):
                sent = self._sent.get(keys.answered) or self._sent.get(keys.asked)
            elif not (sent := self.under_way(messages)):
                has_begun = any(message.get("role") == "assistant" for message in turn)
                sent = self._keep(keys.asked, _Sent(pack, None if has_begun else view))
            text = addition(sent.pack) if sent else ""
            added = "" if text in shown else text
            shown.add(text)
            # After a restart, or once the window has moved, thinking no longer fits its past.
            is_as_sent = sent is not None and sent.view == view
            prepared += chat.with_pack(turn if is_as_sent else _without_thinking(turn), added)
            view = exchange_id(view, keys.answered, added, str(is_as_sent))
        return prepared, added

    def note_reply(self, messages: Sequence[chat.Message]) -> None:
        """Tie the last turn's pack to the reply that ends `messages`."""
        for keys in _keys(messages)[-1:]:
            if sent := self._sent.get(keys.asked):
                self._keep(keys.answered, sent)

    def _keep(self, key: str, sent: _Sent) -> _Sent:
        self._sent.pop(key, None)
        self._sent[key] = sent
        if len(self._sent) > _MAX_KEYS:
            del self._sent[next(iter(self._sent))]
        return sent


def _keys(messages: Sequence[chat.Message]) -> list[_Keys]:
    keys: list[_Keys] = []
    for prompt, replies in chat.turns(messages):
        asked = exchange_id(keys[-1].answered if keys else "", prompt)
        # Clients differ in how they join and trim the parts of a reply.
        reply = "".join("".join(replies[-1:]).split())
        keys.append(_Keys(asked, exchange_id(asked, "reply", reply)))
    return keys


def _without_thinking(messages: Sequence[chat.Message]) -> list[chat.Message]:
    kept = []
    for message in messages:
        content = message.get("content")
        if not (isinstance(content, list) and any(map(_is_thinking, content))):
            kept.append(message)
        elif rest := [part for part in content if not _is_thinking(part)]:
            kept.append({**message, "content": rest})
    return kept


def _is_thinking(part: Any) -> bool:
    return isinstance(part, dict) and part.get("type") in _THINKING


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
