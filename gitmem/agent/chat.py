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
    return "\n".join(part["text"] for part in _parts(content) if _is_text(part))


def turn_starts(messages: Sequence[Message]) -> list[int]:
    """Return the positions of the user's prompts. Anthropic's tool results share their role."""
    return [
        place
        for place, message in enumerate(messages)
        if message.get("role") == "user"
        and not any(_kind(part) == "tool_result" for part in _parts(message.get("content")))
        and not _precedes_tool_result(messages, place)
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
            last["content"] = [{"type": "text", "text": pack}, *_parts(content)]
    return copies


def _without_pack(message: Message) -> Message:
    """Remove a pack that we added. Callers may keep prepared messages, and packs would pile up."""
    content = message.get("content")
    if message.get("role") != "user":
        return message
    if isinstance(content, str) and content.startswith(_OUR_START) and CLOSING in content:
        return {**message, "content": content.partition(CLOSING)[2].removeprefix("\n\n") or content}
    parts = _parts(content)
    if len(parts) > 1 and _is_text(parts[0]) and _is_pack(parts[0]["text"]):
        return {**message, "content": parts[1:]}
    return message


def _is_pack(text: str) -> bool:
    return text.startswith(_OUR_START) and text.endswith(CLOSING)


def _precedes_tool_result(messages: Sequence[Message], place: int) -> bool:
    """Return whether a message lies between a tool call and its result, and so starts no turn."""
    after = messages[place + 1] if place + 1 < len(messages) else {}
    return after.get("role") in ("tool", "function")


def _parts(content: object) -> list[Any]:
    return list(content) if isinstance(content, list | tuple) else []


def _kind(part: object) -> object:
    return part.get("type") if isinstance(part, Mapping) else None


def _is_text(part: Any) -> bool:
    return _kind(part) == "text" and isinstance(part.get("text"), str)
