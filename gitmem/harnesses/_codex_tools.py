"""What Codex's tool calls add to a turn: edits, commits, errors and the user's answers."""

import re
import shlex
from typing import Any, NamedTuple

from msgspec import Struct, field
from msgspec.json import Decoder

from gitmem.harnesses._diffs import absolute, diff_edit, patch_edits
from gitmem.harnesses._jsonl import decode
from gitmem.harnesses._reader import shaped, text_of
from gitmem.harnesses.base import edit_between
from gitmem.harnesses.turn import Turn

_SHELLS = frozenset({"exec_command", "shell", "shell_command", "container.exec"})
_FOLLOWED = _SHELLS | {"apply_patch", "write_stdin", "request_user_input"}
_PATCHED = "Success. Updated the following files"
_EXIT_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,9})$", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)
_MAX_OUTPUT = 100_000
_JSON: Decoder[Any] = Decoder()


class _Change(Struct):
    type: str = ""
    content: str = ""
    unified_diff: str = ""
    move_path: str | None = None


class _Outcome(Struct):
    """A finished patch or command. The two formats name its id differently."""

    id: str = ""
    call_id: str = ""
    success: bool | None = None
    status: str | None = None
    changes: dict[str, _Change] = field(default_factory=dict)
    command: str | list[str] = ""
    aggregated_output: str | None = None
    exit_code: int | None = None
    source: str | None = None


class _Question(Struct):
    id: str = ""
    question: str = ""


class _Arguments(Struct):
    cmd: str = ""
    command: str | list[str] = ""
    input: str = ""
    workdir: str | None = None
    session_id: int | str = ""
    questions: tuple[_Question, ...] = ()


class _Answer(Struct):
    answers: tuple[str, ...] = ()


class _Output(Struct):
    """The outputs that are JSON: those of early releases, and answers to questions."""

    output: str = ""
    metadata: _Outcome | None = None
    answers: dict[str, _Answer] = field(default_factory=dict)


class _Call(NamedTuple):
    id: str
    name: str
    given: _Arguments
    output: str = ""


class Tools:
    """Takes each call once: from its event if there is one, and else from the raw items."""

    def __init__(self) -> None:
        self._waiting: dict[str, _Call] = {}
        self._running: dict[str, _Call] = {}
        self._finished: set[str] = set()

    def file_change(self, turn: Turn, event: dict[str, Any], at: float) -> None:
        outcome = shaped(event, _Outcome)
        is_new = self._finish(outcome.call_id or outcome.id)
        if not is_new or not (outcome.success or outcome.status == "completed"):
            return
        for name, change in outcome.changes.items():
            path = absolute(turn.cwd, change.move_path or name)
            if change.type == "add":
                turn.edit(edit_between(path, "", change.content, at))
            elif change.type == "delete":
                turn.edit(edit_between(path, change.content, "", at))
            else:
                turn.edit(diff_edit(path, change.unified_diff, at))

    def command(self, turn: Turn, event: dict[str, Any], at: float) -> None:
        outcome = shaped(event, _Outcome)
        if outcome.source != "user_shell" and self._finish(outcome.call_id or outcome.id):
            output, failed = outcome.aggregated_output or "", outcome.exit_code != 0
            turn.shell(_script(outcome.command), output, at, failed=failed)

    def raw_item(self, turn: Turn, item: dict[str, Any], at: float) -> None:
        id, name = text_of(item.get("call_id")), text_of(item.get("name"))
        if name in _FOLLOWED and "output" not in item:
            arguments = _parsed(text_of(item.get("arguments"))) or {"input": item.get("input")}
            self._waiting[id] = _Call(id, name, shaped(arguments, _Arguments))
        elif call := self._waiting.pop(id, None):
            self._raw_output(turn, call, text_of(item.get("output")), at)

    def _raw_output(self, turn: Turn, call: _Call, text: str, at: float) -> None:
        if call.name == "write_stdin":
            call = self._running.pop(str(call.given.session_id), call)
        result = shaped(_parsed(text), _Output)
        for asked in call.given.questions:
            if answer := result.answers.get(asked.id):
                turn.steer(f"{asked.question} → {', '.join(answer.answers)}")
        head, _, body = text.partition("\nOutput:\n")
        output = call.output + (result.output or body)
        if running := _RUNNING.search(head):
            self._running[running[1]] = call._replace(output=output[-_MAX_OUTPUT:])
        elif self._finish(call.id):
            script = call.given.cmd or _script(call.given.command) or call.given.input
            if _PATCHED in (output or text):
                cwd = absolute(turn.cwd, call.given.workdir or ".")
                for edit in patch_edits(cwd, script, at):
                    turn.edit(edit)
            if call.name in _SHELLS:
                stated = _EXIT_CODE.search(head)
                code = int(stated[1]) if stated else result.metadata and result.metadata.exit_code
                turn.shell(script, output, at, failed=code != 0)

    def _finish(self, id: str) -> bool:
        """False if the call was taken before."""
        is_new = not id or id not in self._finished
        self._finished.add(id)
        return is_new


def _parsed(text: str) -> Any:
    return decode(_JSON, text.encode()) if text.startswith("{") else None


def _script(command: str | list[str]) -> str:
    if isinstance(command, str):
        return command
    is_script = len(command) == 3 and command[1] in ("-c", "-lc")
    return command[-1] if is_script or command[:1] == ["apply_patch"] else shlex.join(command)
