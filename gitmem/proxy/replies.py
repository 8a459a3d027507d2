"""Reading the assistant's words from a response, in OpenAI's or Anthropic's form."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from gitmem.agent.chat import text_of

_TURN_GOES_ON = ("tool_calls", "function_call", "tool_use", "pause_turn")


def final_reply(body: bytes, *, streamed: bool) -> str | None:
    """None unless the response ends the turn: it may be cut off, or call a tool."""
    pieces, stop, calls = [], None, False
    for event in _events(body) if streamed else [json.loads(body)]:
        if event.get("error"):
            return None
        choices = (c for c in event.get("choices") or () if not c.get("index"))
        choice = next(choices, event)
        said = choice.get("delta") or choice.get("message") or choice
        pieces.append(said.get("text") or text_of(said))
        stop = choice.get("finish_reason") or said.get("stop_reason") or stop
        # A forced call ends with the reason "stop".
        calls = calls or bool(said.get("tool_calls"))
    return None if stop is None or stop in _TURN_GOES_ON or calls else "".join(pieces)


def _events(stream: bytes) -> Iterator[dict[str, Any]]:
    for event in re.split(rb"\n\n", re.sub(rb"\r\n?", b"\n", stream)):
        data = b"\n".join(re.findall(rb"^data:(.*)", event, re.MULTILINE))
        with suppress(ValueError):  # A comment, or OpenAI's closing [DONE].
            yield json.loads(data)
