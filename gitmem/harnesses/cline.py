"""Reader and plugin for Cline.

- Transcripts: `~/.cline/data/sessions`. `CLINE_DIR` moves them and the plugin; `CLINE_DATA_DIR` and
  `CLINE_SESSION_DATA_DIR` move the transcripts alone. A session records one branch for all of its
  turns. The task folders of the older editor extension are not read.
- Hooks: `~/.cline/plugins/git-loci.js`. Cline waits 3 seconds for a plugin, so an answer that takes
  longer comes with the next tool's result. No briefing follows compaction.
- Verified: `make e2e` drives the CLI 3.0.76, with the plugin. It resumes a session only at a
  terminal, so each run has one turn. The editor extension was not run.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct, field

from gitmem.harnesses.base import Chunk, Session, configured, transcripts
from gitmem.harnesses.reading.edits import absolute, edit_between, unnumbered_lines
from gitmem.harnesses.reading.records import Block, Message, RecordReader
from gitmem.harnesses.reading.session import Markers
from gitmem.harnesses.reading.tools import add_call, add_script
from gitmem.harnesses.reading.turn import Turn, from_iso, from_milliseconds
from gitmem.harnesses.reading.values import decode, decode_file, text_field, text_of
from gitmem.model import Edit

RESUME = ("cline", "--id")

_MARKERS = Markers(
    typed=r"(?s)<user_(?:input|command)\b[^>]*>(.*)</user_(?:input|command)>",
    added=r"(?s)<(file_content|hook_context|mode_notice)\b[^>]*>.*?</\1>",
    nudge=r"The user approved switching to act mode\.|\[TASK RESUMPTION\]",
)
_CUT_DIFF = "\n... diff truncated"


def sessions() -> Iterator[Session]:
    data = configured("CLINE_DATA_DIR", os.path.join(home(), "data"))
    store = configured("CLINE_SESSION_DATA_DIR", os.path.join(data, "sessions"))
    return transcripts(store, ".messages.json", depth=1)


def home() -> str:
    return configured("CLINE_DIR", "~/.cline")


class _Document(Struct):
    messages: tuple[Raw, ...]


class _Message(Message, kw_only=True):
    role: str
    ts: float | None = None
    metadata: dict[str, Any] = field(default_factory=dict)


class Reader(RecordReader[_Message]):
    """Reads a list of messages. Subagents have files of their own in their parent's folder."""

    harness, shape, markers = "cline", _Message, _MARKERS

    def __init__(self, path: str) -> None:
        session = Path(path).parent.name
        manifest = decode_file(dict, Path(path).with_name(f"{session}.json"))
        cwd, branch = text_of(manifest, "cwd"), text_of(manifest, "metadata", "git", "branch")
        is_subagent = Path(path).name != f"{session}.messages.json"
        super().__init__(path, session, cwd, branch, is_subagent=is_subagent)
        self._now = from_iso(text_of(manifest, "started_at"))
        self._waiting: dict[str, Block] = {}

    def read(self, cursor: str) -> Iterator[Chunk]:
        document = decode_file(_Document, self.location)
        yield self.document(document.messages if document else None, cursor)

    def handle(self, record: _Message) -> None:
        # Early releases date only the assistant's messages.
        at = self._now = from_milliseconds(record.ts) or self._now
        if record.role == "assistant":
            self.current(at).reply(record.text)
            self._waiting |= {block.id: block for block in record.blocks if block.id}
            return
        for block in record.blocks:
            if (call := self._waiting.pop(block.tool_use_id, None)) and not block.is_error:
                _add_call(self.current(at), call, decode(object, block.content), at)
        if record.metadata.get("userRunSpan") != 0 and not record.metadata.get("displayRole"):
            self.hear(record.text, at)


def _add_call(turn: Turn, call: Block, content: Any, at: float) -> None:
    for result in _results(content):
        output = text_of([result.get("result"), result.get("error")])
        name, asked, failed = call.name, decode(object, call.input), not result["success"]
        if name == "run_commands":
            add_script(turn, text_field(result, "query"), output, at, failed=failed)
        else:
            edits = _edits(turn.cwd, asked, output, at) if name == "editor" else []
            add_call(turn, name, asked, output, at, failed=failed, edits=edits, answers=[output])


def _results(content: Any) -> list[dict[str, Any]]:
    """Return a tool's results: one object or a list of them, which may be stored as JSON text."""
    value = decode(object, content.encode()) if isinstance(content, str) else content
    listed = value if isinstance(value, list) else [value]
    results = [result for result in listed if isinstance(result, dict) and "success" in result]
    return results or [{"result": text_of(content), "success": True}]


def _edits(cwd: str, arguments: Any, report: str, at: float) -> list[Edit]:
    """Return a call's edits from the diff in its report, unless that is missing or cut short."""
    path, lines = text_field(arguments, "path"), unnumbered_lines(report)
    if not path or not lines or _CUT_DIFF in report:
        return []
    # The diff repeats, on both sides, every line between the first change and the last.
    before, after = ("".join(f"{x[1:]}\n" for x in lines if x[0] == mark) for mark in "-+")
    return [edit_between(absolute(cwd, path), before, after, at)]
