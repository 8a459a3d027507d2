"""Cutting a Gemini CLI chat into exchanges: the JSON Lines log, or the older single document."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct
from msgspec.json import Decoder

from gitmem.harnesses._diffs import absolute, diff_edit
from gitmem.harnesses._jsonl import decode
from gitmem.harnesses._reader import LogReader, Origin, records, shaped, text_of, words
from gitmem.harnesses.base import Chunk, edit_between
from gitmem.harnesses.turn import Turn, seconds

_CONTEXT = re.compile(r"<(session_context|hook_context|state_snapshot)>.*?</\1>", re.DOTALL)
_ATTACHED_FILES = "--- Content from referenced files ---"
_NUDGES = ("Please continue.", "System: Please continue.")
_EXIT_CODE = re.compile(r"^Exit Code: (?!0$)-?\d+$", re.MULTILINE)
_ABSOLUTE_PATH = re.compile(rb'(?<![\w.])/[^"\\\n]+')
_SEARCHED_BYTES = 1 << 20
_UNREADABLE = "unreadable"


class _Arguments(Struct):
    file_path: str = ""
    old_string: str = ""
    new_string: str = ""
    content: str = ""
    command: str = ""


class _Display(Struct, rename="camel"):
    file_diff: str = ""
    file_path: str = ""


class _Call(Struct, rename="camel", gc=False):
    id: str = ""
    name: str = ""
    status: str = ""
    timestamp: str = ""
    args: Any = None
    result: Any = None
    result_display: Any = None


class _Record(Struct, rename="camel", gc=False):
    """A header, a message, or a control line, of which we need nothing."""

    session_id: str = ""
    project_hash: str = ""
    kind: str = ""
    messages: tuple[Raw, ...] = ()
    id: str = ""
    type: str = ""
    timestamp: str = ""
    content: Any = None
    display_content: Any = None
    tool_calls: list[_Call] | None = None


_RECORD = Decoder(_Record)


def first_folder(path: str) -> str | None:
    return _folder(path, _header(path)) or None


def read_transcript(path: str, cursor: str) -> Iterator[Chunk]:
    header = _header(path)
    delegated, parent = header.kind == "subagent", Path(path).parent.name
    session = parent if delegated and parent != "chats" else header.session_id
    reader = _Reader(Origin("gemini", session, _folder(path, header), delegated=delegated))
    if path.endswith(".jsonl"):
        yield from reader.chunks(path, cursor)
    elif header.session_id:
        yield reader.document(header.messages, cursor)
    else:
        yield Chunk([], _UNREADABLE, skipped=int(cursor != _UNREADABLE))


def _header(path: str) -> _Record:
    if path.endswith(".jsonl"):
        return next((record for record in records(path, _RECORD) if record.session_id), _Record())
    with suppress(FileNotFoundError):
        return decode(_RECORD, Path(path).read_bytes()) or _Record()
    return _Record()


def _folder(path: str, header: _Record) -> str:
    project = Path(path.rpartition(f"{os.sep}chats{os.sep}")[0])
    with suppress(OSError):
        return os.fsdecode((project / ".project_root").read_bytes()).strip()
    # Older releases kept only a hash of the folder, so try the folders that there is word of.
    tried: set[Path] = set()
    for known in _known_paths(project.parent.parent / "projects.json", Path(path)):
        for folder in {known, *known.parents} - tried:
            tried.add(folder)
            if hashlib.sha256(os.fsencode(folder)).hexdigest() == header.project_hash:
                return str(folder)
    return ""


def _known_paths(*files: Path) -> Iterator[Path]:
    with suppress(OSError):
        yield Path.cwd()
    for file in files:
        with suppress(OSError), file.open("rb") as stream:
            for match in _ABSOLUTE_PATH.finditer(stream.read(_SEARCHED_BYTES)):
                yield Path(os.fsdecode(match[0][:400]))


class _Reader(LogReader[_Record]):
    """A message is written again whenever it changes, so each part of it is taken only once."""

    decoder = _RECORD

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._taken: set[str] = set()

    def document(self, messages: tuple[Raw, ...], cursor: str) -> Chunk:
        """The file is rewritten as it grows and is read whole. The cursor counts its messages."""
        counted, skipped = int(cursor) if cursor.isdecimal() else 0, 0
        for index, message in enumerate(messages):
            if record := decode(_RECORD, message):
                self.take(record)
            else:
                skipped += index >= counted
        self.close()
        return Chunk(self.drain(), str(len(messages)), skipped)

    def take(self, record: _Record) -> None:
        at = seconds(record.timestamp)
        if self.turn and at < self.turn.started_at:
            return
        if record.type == "user":
            if (prompt := _prompt(record)) and record.id not in self._taken:
                self.open(at, record.id, record.timestamp).prompt = prompt
                self._taken = {record.id}
        elif record.type == "gemini":
            turn = self.current(at)
            if (text := text_of(record.content)) and self._is_new(record.id):
                turn.reply(text)
            for call in record.tool_calls or ():
                if call.status == "success" and self._is_new(call.id):
                    _use(turn, call, seconds(call.timestamp) or at)

    def _is_new(self, id: str) -> bool:
        is_new = not id or id not in self._taken
        self._taken.add(id)
        return is_new


def _prompt(record: _Record) -> str:
    text = text_of(record.display_content or record.content).partition(_ATTACHED_FILES)[0]
    text = words(_CONTEXT.sub("", text))
    return "" if text in _NUDGES else text


def _use(turn: Turn, call: _Call, at: float) -> None:
    given = shaped(call.args, _Arguments)
    if call.name == "run_shell_command":
        report = _response(call.result)
        output = text_of(call.result_display) or re.sub("(?m)^Output: ", "", report)
        turn.shell(given.command, output, at, failed=bool(_EXIT_CODE.search(report)))
    elif call.name in ("replace", "write_file"):
        display = shaped(call.result_display, _Display)
        path = absolute(turn.cwd, display.file_path or given.file_path)
        if display.file_diff:
            turn.edit(diff_edit(path, display.file_diff, at))
        else:
            turn.edit(edit_between(path, given.old_string, given.new_string or given.content, at))


def _response(result: Any) -> str:
    match result:
        case [{"functionResponse": {"response": {"output": str(output)}}}, *_]:
            return output
    return ""
