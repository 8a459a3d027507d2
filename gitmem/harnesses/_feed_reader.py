"""Reading the `jsonl` format: one exchange a line. Its field names are promised for good."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.json import Decoder

from gitmem.errors import LociError
from gitmem.harnesses._diffs import absolute, diff_edit
from gitmem.harnesses._jsonl import Log
from gitmem.harnesses._shell import MAX_MESSAGE
from gitmem.harnesses.base import Chunk, edit_between, exchange_id
from gitmem.harnesses.turn import Turn, tidy
from gitmem.model import CommitCall, Exchange

_CHUNK_BYTES = 8 << 20
# Later "seconds" than these are milliseconds.
_LATEST = 1e11

_Name = Annotated[str, Meta(min_length=1)]


class _Edit(Struct):
    path: _Name
    before: str | None = None
    after: str | None = None
    diff: str | None = None

    def __post_init__(self) -> None:
        if (self.diff is None) == (self.before is None and self.after is None):
            raise ValueError("an edit has either a diff or texts")


class _Commit(Struct):
    commit: Annotated[str, Meta(pattern=r"\A([0-9a-fA-F]{7,64})?\Z")] | None = None
    message: str | None = None


class _Line(Struct):
    session: _Name | int
    cwd: _Name
    started_at: str | float
    ended_at: str | float | None = None
    id: str | int | None = None
    harness: Annotated[str, Meta(pattern=r"\A[\w. -]{0,40}\Z")] | None = None
    branch: str | None = None
    prompt: str | None = None
    reply: str | None = None
    edits: list[_Edit] | None = None
    commits: list[_Commit] | None = None


_LINE = Decoder(_Line)


def read_feed(path: str, cursor: str) -> Iterator[Chunk]:
    with suppress(FileNotFoundError), Log(path, cursor) as log:
        exchanges: list[Exchange] = []
        handed_over = log.start
        for line in log.records(_LINE):
            try:
                exchanges.append(_exchange(line))
            except ValueError:
                log.skip()
            if log.end - handed_over > _CHUNK_BYTES:
                yield log.chunk(exchanges, log.end)
                exchanges, handed_over = [], log.end
        yield log.chunk(exchanges, log.end)
        if re.search(rb"}\s*\r\s*{", log.unfinished):
            raise LociError("its lines end in a carriage return, but need a line feed")


def _exchange(line: _Line) -> Exchange:
    if not os.path.isabs(line.cwd) or "\0" in line.cwd:
        raise ValueError("cwd is no absolute path")
    at, harness, prompt = _time(line.started_at), line.harness or "jsonl", line.prompt or ""
    identity = (repr(at), prompt) if line.id in (None, "") else (repr(at), "", str(line.id))
    turn = Turn(
        id=exchange_id("jsonl", harness, *identity),
        harness=harness,
        session=str(line.session),
        at=at,
        prompt=prompt,
        cwd=os.path.normpath(line.cwd),
        branch=line.branch or "",
    )
    turn.touch(_time(line.ended_at or at))
    turn.reply(line.reply or "")
    for edit in line.edits or ():
        file = absolute(line.cwd, edit.path)
        if edit.diff is None:
            turn.edit(edit_between(file, edit.before or "", edit.after or "", at))
        else:
            turn.edit(diff_edit(file, edit.diff, at))
    for made in line.commits or ():
        commit, message = (made.commit or "").lower(), tidy(made.message or "", MAX_MESSAGE)
        turn.commit(CommitCall(at=turn.ended_at, commit=commit, message=message))
    if not (turn.prompt or turn.answered):
        raise ValueError("nothing happened")
    return turn.exchange()


def _time(value: str | float) -> float:
    """A time that names no zone is local, as ISO 8601 has it: the writer ran on this machine."""
    at = datetime.fromisoformat(value.strip()).timestamp() if isinstance(value, str) else value
    if not 0 < at < _LATEST:
        raise ValueError("no time in seconds")
    return float(at)
