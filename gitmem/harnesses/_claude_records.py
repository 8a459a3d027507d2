"""The parts of Claude Code's records that we read, and which of their text is the user's."""

import re
from typing import Any

from msgspec import Raw, Struct
from msgspec.json import Decoder

from gitmem.harnesses._jsonl import decode

BOOKKEEPING = frozenset({
    "agent-color", "agent-name", "agent-setting", "ai-title", "api-request", "api-request-blob",
    "api-request-route", "api-request-shape", "atis-latch", "attribution-snapshot", "call-started",
    "content-replacement", "cost-state", "custom-title", "file-history-snapshot", "last-prompt",
    "mode", "permission-mode", "pr-link", "summary", "system", "tag", "tools-used",
    "worktree-state",
})  # fmt: skip
"""Record types that are known to hold no conversation."""

_ABSENT = Raw(b"null")
_NOT_THE_USER = (
    "<local-command-",
    "<bash-",
    "<task-notification>",
    "<agent-notification>",
    "<teammate-message",
    "The user wants to clarify these questions",
    "[Request interrupted",
    "Operation stopped by hook:",
    "Stop hook feedback:",
    "Caveat: The messages below were generated",
    "This session is being continued from a previous conversation",
)
_WRAPPED = re.compile(r"<(system-reminder|ide_\w+|user-prompt-submit-hook)>.*?</\1>", re.DOTALL)
_COMMAND_NAME = re.compile(r"<command-name>/?(.*?)</command-name>")
_COMMAND_ARGUMENTS = re.compile(r"<command-args>(.*?)</command-args>", re.DOTALL)


class Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: Raw = _ABSENT
    tool_use_id: str = ""
    content: Raw = _ABSENT
    is_error: bool | None = None


class Message(Struct, gc=False):
    content: str | list[Block] = ""
    model: str | None = None

    @property
    def blocks(self) -> list[Block]:
        return [Block("text", self.content)] if isinstance(self.content, str) else self.content


class Fork(Struct, rename="camel", gc=False):
    message_uuid: str = ""


class Origin(Struct, gc=False):
    kind: str = "human"


class Attachment(Struct, rename="camel", gc=False):
    type: str = ""
    prompt: Raw = _ABSENT
    origin: Origin | None = None
    is_meta: bool | None = None


class Record(Struct, rename="camel", gc=False):
    """One line. Bulky fields stay `Raw` until they prove to be needed."""

    type: str
    uuid: str | None = None
    session_id: str | None = None
    timestamp: str | None = None
    cwd: str | None = None
    git_branch: str | None = None
    message: Message | None = None
    tool_use_result: Raw = _ABSENT
    is_meta: bool | None = None
    is_sidechain: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    origin: Origin | None = None
    forked_from: Fork | None = None
    plan_content: str | None = None
    attachment: Attachment | None = None
    operation: str | None = None
    content: Raw = _ABSENT
    data: "Progress | None" = None


class Progress(Struct, gc=False):
    type: str = ""
    message: Raw = _ABSENT


RECORD = Decoder(Record)
_CONTENT: Decoder[Any] = Decoder(str | list[Block] | None)


def text_of(content: Raw) -> str:
    """The text of a field that is either a string or a list of blocks."""
    return "\n".join(block.text for block in Message(decode(_CONTENT, content) or "").blocks)


def is_typed(source: Record | Attachment) -> bool:
    """Whether a person, and not the harness or another agent, is behind it."""
    return not source.is_meta and (source.origin is None or source.origin.kind == "human")


def user_words(text: str) -> str:
    """What the user typed in a text, with a slash command as it was typed."""
    text = _WRAPPED.sub("", text).strip()
    if text.startswith(_NOT_THE_USER):
        return ""
    if text.startswith("<command-") and (name := _COMMAND_NAME.search(text)):
        arguments = _COMMAND_ARGUMENTS.search(text)
        return f"/{name[1]} {arguments[1] if arguments else ''}".strip()
    return text
