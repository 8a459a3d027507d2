"""Reader for GitHub Copilot's chats in VS Code.

- Transcripts: `workspaceStorage/*/chatSessions` in the user folder of VS Code or Insiders, which is
  `~/.config/Code/User`, or `~/Library/Application Support/Code/User` on macOS. Under WSL, that of
  Windows is read too. They record no branch, and date a turn's edits with its prompt. Chats in a
  window with no folder are not read.
- Hooks: use `--agent copilot`, whose hooks VS Code runs. It runs Claude Code's too, and those then
  stay silent.
- Verified: VS Code was not run. The reader follows its source, and was checked against the real
  chats in git-ai-project/git-ai, which hold edits but no shell commands. The hooks follow its
  documentation. The tests use written samples.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from msgspec import Struct
from msgspec.json import encode
from msgspec.structs import replace

from gitmem.harnesses.base import Chunk, Session, configured, entries, transcripts
from gitmem.harnesses.reading.edits import edit_between, requested_edits
from gitmem.harnesses.reading.questions import choices
from gitmem.harnesses.reading.records import RecordReader, TranscriptFile
from gitmem.harnesses.reading.session import Markers
from gitmem.harnesses.reading.tools import add_script
from gitmem.harnesses.reading.turn import TICK, Turn, from_milliseconds, tidy
from gitmem.harnesses.reading.values import (
    coerce,
    decode,
    decode_file,
    items,
    nested,
    text_field,
    text_of,
)
from gitmem.model import Edit

RESUME = ()

_WINDOWS_USERS = "/mnt/c/Users"
_MARKERS = Markers(nudge=r"Start implementation\Z|@agent (?:Continue: |Try Again\Z)")
_SNAPSHOT, _SET, _PUSH, _DELETE = range(4)
_NOT_RUN = (False, {"type": 0}, {"type": 5})
"""The values of `isConfirmed` for a command that the user denied or skipped."""


def sessions() -> Iterator[Session]:
    for user in user_folders("Code") + user_folders("Code - Insiders"):
        for workspace in entries(os.path.join(user, "workspaceStorage")):
            yield from transcripts(f"{workspace.path}/chatSessions", (".json", ".jsonl"))


def user_folders(application: str) -> list[str]:
    """Return where VS Code, or an editor that is built on it, may keep a user's data."""
    homes = [
        configured("XDG_CONFIG_HOME", "~/.config"),
        os.path.expanduser("~/Library/Application Support"),
    ]
    if "WSL_DISTRO_NAME" in os.environ:  # The editor runs on Windows.
        homes += map(str, Path(_WINDOWS_USERS).glob("*/AppData/Roaming"))
    return [os.path.join(home, application, "User") for home in homes]


def workspace_folder(storage: Path) -> str:
    """Return the folder whose state is kept in a directory of `workspaceStorage`."""
    opened = decode_file(dict, storage / "workspace.json")
    workspace = uri_path(text_field(opened, "workspace"))
    return common_folder(workspace) or uri_path(text_field(opened, "folder"))


def common_folder(workspace: str) -> str:
    """Return the deepest folder that holds all those of a `.code-workspace` file."""
    if not workspace:
        return ""
    base = os.path.dirname(workspace)
    listed = items(decode_file(dict, workspace), "folders")
    roots = [os.path.abspath(os.path.join(base, text_field(root, "path"))) for root in listed]
    return os.path.commonpath(roots or [base])


def uri_path(uri: Any) -> str:
    """Return the path in a URI, which VS Code stores as text or as an object."""
    if isinstance(uri, str):
        return unquote(re.sub(r"\A[\w+.-]+://[^/]*", "", uri))
    return text_field(uri, "path")


class _Mutation(Struct, gc=False):
    """A line of the log: a change of some `kind`, with the value `v`, at the path `k`."""

    kind: int
    k: list[str | int] = []
    v: Any = None
    i: int | None = None
    """For a push, the length to which the list is cut first."""


class _Request(Struct, rename="camel"):
    timestamp: float | None = None
    message: Any = None
    response: list[Any] | None = None
    result: Any = None
    is_system_initiated: bool | None = None
    confirmation: Any = None
    """The button that sent it."""


class _Part(Struct, rename="camel"):
    kind: str = "markdown"
    value: Any = None
    name: str | None = None
    inline_reference: Any = None
    uri: Any = None
    edits: list[list[Any]] = []
    is_confirmed: Any = None
    tool_specific_data: Any = None
    questions: Any = None
    data: Any = None


class _CommandState(Struct, rename="camel"):
    exit_code: int | None = None
    timestamp: float = 0
    duration: float = 0


def _replay(log: TranscriptFile) -> Any:
    """Return the chat that a log's changes build. One that does not fit is counted as broken."""
    root: dict[str, Any] = {}
    for change in log.records(_Mutation):
        *parents, key = ["chat", *change.k]
        try:
            holder: Any = root
            for parent in parents:
                holder = holder[parent]
            key = key if isinstance(holder, list) else str(key)
            if change.kind == _SNAPSHOT and isinstance(change.v["requests"], list):
                root["chat"] = change.v
            elif change.kind in (_SET, _DELETE) and change.k:
                holder[key] = change.v
            elif change.kind == _PUSH:
                holder[key] = (holder.get(key) or [])[: change.i] + (change.v or [])
            else:
                log.skip()
        except (LookupError, TypeError, AttributeError):
            log.skip()
    return root.get("chat")


class Reader(RecordReader[_Request]):
    """Reads a chat's requests, each of which holds a whole turn."""

    harness, shape, markers = "vscode", _Request, _MARKERS

    def __init__(self, path: str) -> None:
        super().__init__(path, Path(path).stem, workspace_folder(Path(path).parents[1]))

    def read(self, cursor: str) -> Iterator[Chunk]:
        if self.location.endswith(".json"):
            chat = decode_file(dict, self.location)
            yield self.document(chat and map(encode, items(chat, "requests")), cursor)
            return
        with suppress(FileNotFoundError), TranscriptFile(self.location, cursor) as log:
            for request in items(_replay(log), "requests"):
                self.handle(coerce(request, _Request))
            self.close()
            # Any line may change an earlier request, so the next read starts over.
            yield log.chunk(self.drain(), 0)

    def handle(self, record: _Request) -> None:
        at, prompt = from_milliseconds(record.timestamp), tidy(text_of(record.message))
        if not at:
            return
        if not record.is_system_initiated:
            turn = self.open(at, repr(at), prompt)
            self.attribute(turn, prompt, "program" if record.confirmation else "user")
        turn, reply = self.current(at), ""
        requested = _requested_edits(turn, record.result)
        for part in (coerce(part, _Part) for part in record.response or ()):
            if part.kind == "markdown":
                # A part that is only a fence stands around an edit, and is not the model's.
                text = text_of(part.value)
                reply += "" if re.fullmatch(r"\n`{3,}\n", text) else text
            elif part.kind == "inlineReference":
                reply += f"`{_reference_name(part)}`"
            else:
                turn.reply(reply)
                reply, at = "", turn.ended_at + TICK
                turn.edit(*_applied_edits(part, requested, at))
                turn.choose(*choices({"questions": part.questions}, part.data, at))
                _add_command(turn, part, at)
        turn.reply(reply)


def _reference_name(part: _Part) -> str:
    target = part.inline_reference
    uri = target.get("uri", target) if isinstance(target, dict) else target
    return part.name or text_field(target, "name") or os.path.basename(uri_path(uri))


def _requested_edits(turn: Turn, result: Any) -> list[Edit]:
    """Return the edits that the model asked for, whether or not they succeeded. Note its reads."""
    edits = []
    for round in items(result, "metadata", "toolCallRounds"):
        for call in items(round, "toolCalls"):
            arguments = decode(dict, text_field(call, "arguments").encode())
            edits += requested_edits(turn.cwd, arguments, 0)
            if nested(call, "name") == "read_file":
                turn.read_paths.add(text_field(arguments, "filepath"))
    return [edit for edit in edits if edit.added or edit.removed]


def _applied_edits(part: _Part, requested: list[Edit], at: float) -> list[Edit]:
    """Return the edits in a part, and take them out of `requested`.

    The part proves that text was written, but mixes it with unchanged lines and lacks the old text.
    The requests tell which lines changed.
    """
    if part.kind != "textEditGroup":
        return []
    path = uri_path(part.uri)
    written = "\n".join(text_of(edit) for batch in part.edits for edit in batch)
    edits = []
    for edit in [edit for edit in requested if edit.path == path]:
        added = tuple(line for line in edit.added if line.strip() in written)
        # A request that failed left few of its lines, or none.
        if 2 * len(added) >= len(edit.added):
            requested.remove(edit)
            edits.append(replace(edit, at=at, added=added))
    return edits or [edit_between(path, "", written, at)]


def _add_command(turn: Turn, part: _Part, at: float) -> None:
    terminal = part.tool_specific_data
    versions = (text_of(terminal, "commandLine", key) for key in ("userEdited", "original"))
    command = next(filter(None, versions), text_of(terminal, "command"))
    if command and part.is_confirmed not in _NOT_RUN:
        state = coerce(nested(terminal, "terminalCommandState"), _CommandState)
        at = from_milliseconds(state.timestamp and state.timestamp + state.duration) or at
        output = text_of(terminal, "terminalCommandOutput")
        add_script(turn, command, output, at, failed=bool(state.exit_code))
