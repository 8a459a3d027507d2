"""Lists of chat messages, in OpenAI's or Anthropic's form. Nothing here changes its input."""

from collections.abc import Mapping, Sequence
from typing import Any

from gitmem.tell.render import CLOSING, OPENING, PREFACE

Message = Mapping[str, Any]

_SYSTEM_ROLES = ("system", "developer")
_OUR_START = f"{OPENING}\n{PREFACE}\n"


def text_of(message: Message) -> str:
    """Return a message's words, without images, tool calls, tool results or a pack of ours."""
    content = _without_pack(message).get("content")
    if isinstance(content, str):
        return content
    texts = (part.get("text") for part in _parts(content, "text"))
    return "\n".join(text for text in texts if isinstance(text, str))


def turn_starts(messages: Sequence[Message]) -> list[int]:
    """Return the positions of the user's prompts. Anthropic's tool results share their role."""
    return [
        place
        for place, message in enumerate(messages)
        if message.get("role") == "user"
        and not _parts(message.get("content"), "tool_result")
        # In OpenAI's form, it may lie between a tool call and its result.
        and not any(m.get("role") in ("tool", "function") for m in messages[place + 1 : place + 2])
    ]


def turns(messages: Sequence[Message]) -> list[tuple[str, list[str]]]:
    """Return each turn's prompt, and what the assistant said in it."""
    starts = turn_starts(messages)
    return [
        (
            text_of(messages[start]),
            [text_of(m) for m in messages[start:end] if m.get("role") == "assistant"],
        )
        for start, end in zip(starts, [*starts[1:], None], strict=False)
    ]


def windowed(messages: Sequence[Message], window: int | None) -> list[Message]:
    """Return the system messages and the last `window` turns, with their tool calls."""
    starts = turn_starts(messages)
    cut = starts[-window] if window and len(starts) > window else 0
    return [
        _without_pack(message)
        for place, message in enumerate(messages)
        if place >= cut or message.get("role") in _SYSTEM_ROLES
    ]


def with_pack(messages: Sequence[Message], pack: str) -> list[dict[str, Any]]:
    """Put the pack before the last prompt. As a system message it would carry authority."""
    copies = [dict(message) for message in messages]
    if pack and (starts := turn_starts(copies)):
        last = copies[starts[-1]]
        content = last.get("content")
        if isinstance(content, str):
            last["content"] = f"{pack}\n\n{content}"
        else:
            parts = content if isinstance(content, list | tuple) else ()
            last["content"] = [{"type": "text", "text": pack}, *parts]
    return copies


def _without_pack(message: Message) -> Message:
    """Remove a pack that we added. Callers may keep prepared messages, and packs would pile up."""
    match message.get("content") if message.get("role") == "user" else None:
        case str(text) if text.startswith(_OUR_START) and CLOSING in text:
            return {**message, "content": text.partition(CLOSING)[2].removeprefix("\n\n") or text}
        case [{"type": "text", "text": str(text)}, *rest] if rest:
            if text.startswith(_OUR_START) and text.endswith(CLOSING):
                return {**message, "content": rest}
    return message


def _parts(content: object, type: str) -> list[Message]:
    """Return the parts of one type, if a message's content is a list."""
    parts = content if isinstance(content, list | tuple) else ()
    return [part for part in parts if isinstance(part, Mapping) and part.get("type") == type]
