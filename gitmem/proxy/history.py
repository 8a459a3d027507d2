"""What the proxy added to earlier turns, so that each goes out again as it first did.

Clients send their own history, which lacks our packs. If it went on like that, prompt caches would
miss, and Anthropic would refuse every thinking block whose earlier messages had changed.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gitmem.agent import chat
from gitmem.agent.conversation import addition
from gitmem.agent.pack import Pack
from gitmem.harnesses.base import exchange_id

_MAX_KEYS = 4096
_THINKING = ("thinking", "redacted_thinking")


class _Sent(NamedTuple):
    pack: Pack | None
    view: str | None
    """A digest of what the model saw before the turn's prompt. None if that is not known."""


class _Keys(NamedTuple):
    """Hashes of a turn without and with its reply. The second tells similar chats apart."""

    asked: str
    answered: str


class SentTurns:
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
