"""Reader for our own JSONL format, through which any tool can supply exchanges.

- Transcripts: `~/.local/share/git-loci/sessions`. `XDG_DATA_HOME` or `LOCI_SESSIONS_DIR` moves
  them. The manual defines the format, whose field names are promised for good.
"""

from __future__ import annotations  # So that the patterns are compiled at first use.

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from gitmem.errors import LociError
from gitmem.harnesses.base import Chunk, Session, configured, data_home, exchange_id, transcripts
from gitmem.harnesses.reading.edits import absolute, diff_edit, edit_between
from gitmem.harnesses.reading.records import CHUNK_BYTES, TranscriptFile
from gitmem.harnesses.reading.turn import Turn
from gitmem.model import CommitCall, Exchange

RESUME = ()

_MAX_SECONDS = 1e11
"""A larger time is in milliseconds."""


def sessions() -> Iterator[Session]:
    store = configured("LOCI_SESSIONS_DIR", os.path.join(data_home(), "git-loci", "sessions"))
    return transcripts(store, ".jsonl", depth=1)


class Reader:
    cwd = os.sep
    """Each line names its own folder, so a file may concern any repository."""

    def __init__(self, path: str) -> None:
        self._path = path

    def read(self, cursor: str) -> Iterator[Chunk]:
        with suppress(FileNotFoundError), TranscriptFile(self._path, cursor) as log:
            exchanges: list[Exchange] = []
            handed_over = log.start
            for line in log.records(_Line):
                try:
                    exchanges.append(_exchange(line))
                except ValueError:
                    log.skip()
                if log.end - handed_over > CHUNK_BYTES:
                    yield log.chunk(exchanges, log.end)
                    exchanges, handed_over = [], log.end
            yield log.chunk(exchanges, log.end)
            if re.search(rb"}\s*\r\s*{", log.unfinished):
                raise LociError("its lines end in a carriage return, but need a line feed")


class _Edit(Struct):
    path: str
    before: str | None = None
    after: str | None = None
    diff: str | None = None

    def __post_init__(self) -> None:
        if not self.path or (self.diff is None) == (self.before is None and self.after is None):
            raise ValueError("an edit has a path, and either a diff or texts")


class _Commit(Struct):
    commit: Annotated[str, Meta(pattern=r"\A(?:[0-9a-fA-F]{7,64})?\Z")] | None = None
    message: str | None = None


class _Line(Struct):
    session: Annotated[str, Meta(min_length=1)] | int
    cwd: Annotated[str, Meta(pattern=r"\A/[^\x00]*\Z")]
    started_at: str | float
    ended_at: str | float | None = None
    id: str | int | None = None
    harness: Annotated[str, Meta(pattern=r"\A[\w. -]{0,40}\Z")] | None = None
    branch: str | None = None
    prompt: str | None = None
    reply: str | None = None
    edits: list[_Edit] | None = None
    commits: list[_Commit] | None = None


def _exchange(line: _Line) -> Exchange:
    """Return a line's exchange. Raise ValueError if it has no valid time, or nothing happened."""
    at, harness, prompt = _time(line.started_at), line.harness or "jsonl", line.prompt or ""
    identity = (repr(at), prompt) if line.id in (None, "") else (repr(at), "", str(line.id))
    id, cwd = exchange_id("jsonl", harness, *identity), os.path.normpath(line.cwd)
    turn = Turn(id, harness, str(line.session), at, cwd, line.branch or "")
    turn.ask(prompt)
    turn.touch(_time(line.ended_at or at))
    turn.reply(line.reply or "")
    for edit in line.edits or ():
        file = absolute(line.cwd, edit.path)
        if edit.diff is None:
            turn.edit(edit_between(file, edit.before or "", edit.after or "", at))
        else:
            turn.edit(diff_edit(file, edit.diff, at))
    for made in line.commits or ():
        commit, message = (made.commit or "").lower(), made.message or ""
        turn.commit(CommitCall(at=turn.ended_at, commit=commit, message=message))
    if not (turn.prompt or turn.answered):
        raise ValueError("nothing happened")
    return turn.exchange()


def _time(value: str | float) -> float:
    """Return epoch seconds. A time that names no zone is local, as ISO 8601 has it."""
    at = datetime.fromisoformat(value.strip()).timestamp() if isinstance(value, str) else value
    if not 0 < at < _MAX_SECONDS:
        raise ValueError("no time in seconds")
    return float(at)
