"""What Claude Code's tool calls add to a turn: edits, commits, errors, plans and steering."""

import os
import re
from typing import Any

from msgspec import Raw, Struct
from msgspec.json import Decoder

from gitmem.harnesses._claude_records import Block, Record, text_of, user_words
from gitmem.harnesses._diffs import marked_edit
from gitmem.harnesses._jsonl import decode
from gitmem.harnesses.base import edit_between
from gitmem.harnesses.turn import Turn
from gitmem.model import Edit

_EDITORS = frozenset({"Edit", "MultiEdit", "Write", "NotebookEdit"})
_FOLLOWED = _EDITORS | {"Bash", "ExitPlanMode", "AskUserQuestion"}
_MAX_WAITING = 256
_REFUSALS = ("The user doesn't want to", "Permission for this", "[Request interrupted")
_USER_SAID = re.compile(r"(?:the user said|reason for the rejection):\s*(.*)", re.DOTALL)
_REFUSAL_FOOTER = "\n\nNote: The user's next message"


class _Replacement(Struct):
    old_string: str = ""
    new_string: str = ""


class _Input(_Replacement):
    file_path: str = ""
    notebook_path: str = ""
    content: str = ""
    new_source: str = ""
    edits: tuple[_Replacement, ...] = ()
    command: str = ""
    plan: str = ""


class _Hunk(Struct):
    lines: tuple[str, ...] = ()


class _Result(Struct, rename="camel"):
    structured_patch: tuple[_Hunk, ...] = ()
    original_file: Raw = Raw(b"null")
    plan: str | None = None
    answers: dict[str, Any] | None = None


_INPUT = Decoder(_Input)
_ANY_INPUT = Decoder(dict[str, Any])
_RESULT = Decoder(_Result)


class Tools:
    """Joins calls to their results. A call is taken once, however often it is recorded."""

    def __init__(self) -> None:
        self._waiting: dict[str, Block] = {}
        self.finished: set[str] = set()

    def call(self, block: Block) -> None:
        is_followed = block.name in _FOLLOWED or b"```" in bytes(block.input)
        if is_followed and block.id not in self.finished:
            self._waiting[block.id] = block
            if len(self._waiting) > _MAX_WAITING:
                del self._waiting[next(iter(self._waiting))]

    def result(self, turn: Turn, block: Block, record: Record, at: float) -> None:
        call = self._waiting.pop(block.tool_use_id, None)
        if block.is_error and (output := text_of(block.content)).startswith(_REFUSALS):
            if said := _USER_SAID.search(output):
                turn.steer(user_words(said[1].partition(_REFUSAL_FOOTER)[0]))
            # Approving a plan into a fresh context is recorded as a refusal without words.
            if said or call is None or call.name != "ExitPlanMode":
                return
        if call and call.name not in _FOLLOWED:
            # Such as a subagent's task or a ticket: the work itself may leave no record here.
            for value in (decode(_ANY_INPUT, call.input) or {}).values():
                turn.dictate(value if isinstance(value, str) else "")
            return
        if call is None or (given := decode(_INPUT, call.input)) is None:
            return
        self.finished.add(call.id)
        if call.name == "Bash":
            output = text_of(block.content) if block.is_error or "commit" in given.command else ""
            if not output.startswith("<tool_use_error>"):
                turn.shell(given.command, output, at, failed=bool(block.is_error))
            return
        result = decode(_RESULT, record.tool_use_result) or _Result()
        if call.name == "ExitPlanMode":
            turn.plan(result.plan or given.plan)
        elif block.is_error:
            return
        elif call.name == "AskUserQuestion":
            for question, answer in (result.answers or {}).items():
                chosen = ", ".join(map(str, answer)) if isinstance(answer, list) else answer
                turn.steer(f"{question} → {chosen}")
        elif path := given.file_path or given.notebook_path:
            path = os.path.normpath(os.path.join(record.cwd or turn.cwd, path))
            turn.edit(_edit(path, given, result, at))


def _edit(path: str, given: _Input, result: _Result, at: float) -> Edit:
    # The patch is best: it has whole lines, every place replaced, and the user's own changes.
    if lines := [
        line.removesuffix("\r") for hunk in result.structured_patch for line in hunk.lines
    ]:
        return marked_edit(path, lines, at)
    replacements = given.edits or (given,)
    before = "\n".join(replacement.old_string for replacement in replacements)
    after = "\n".join(replacement.new_string for replacement in replacements)
    if not (before or after):
        before, after = text_of(result.original_file), given.content or given.new_source
    return edit_between(path, before.removeprefix("\ufeff"), after.removeprefix("\ufeff"), at)
