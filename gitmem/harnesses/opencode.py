"""Reader and plugin for OpenCode 1 and 2.

- Transcripts: `~/.local/share/opencode/opencode*.db`. `XDG_DATA_HOME` or `OPENCODE_DB` moves them.
  The database also holds logins, so it is opened read-only and SQLite is told to refuse every table
  but those of sessions. It records no branch. The JSON files of early releases are not read.
- Hooks: `~/.config/opencode/plugins/git-loci.js`, moved by `XDG_CONFIG_HOME`. The briefing stays in
  the system prompt, so compaction does not renew it.
- Verified: `make e2e` drives 1.19.5, and 2.2.5 with `--standalone`, both with the plugin.
"""

import os
import sqlite3
from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from msgspec.json import encode

from gitmem.harnesses.base import Chunk, Session, configured, data_home, entries
from gitmem.harnesses.reading.database import database_sessions, open_read_only, path_and_id
from gitmem.harnesses.reading.edits import absolute, diff_edit
from gitmem.harnesses.reading.session import Markers, SessionReader
from gitmem.harnesses.reading.tools import add_call
from gitmem.harnesses.reading.turn import Turn, from_milliseconds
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

RESUME = ("opencode", "--session")
TABLES = ("session", "message", "part", "session_v2", "session_message")

_MARKERS = Markers(
    # Kilo's hand-over to a new session.
    nudge=r"(?s)(?P<plan>Plan file: [^\n]*\nRead this file first and treat it as the source.*)"
)
_FEEDBACK = "with the following feedback:"
_CHUNK_MESSAGES = 2_000

# Both maps go by the table of sessions: version 1's, then version 2's.
# A stamp takes in the last message, since a session's own time lags behind a reply.
_STAMPS = {
    "session": """
        SELECT id, time_updated, (
            SELECT m.time_updated || ':' ||
                (SELECT total(time_updated) FROM part WHERE message_id = m.id)
            FROM message m WHERE session_id = s.id ORDER BY time_created DESC, id DESC LIMIT 1
        ) FROM session s ORDER BY time_created""",
    "session_v2": """
        SELECT id, time_updated, (
            SELECT seq || ':' || time_updated
            FROM session_message WHERE session_id = s.id ORDER BY seq DESC LIMIT 1
        ) FROM session_v2 s ORDER BY time_created""",
}
# Rows of rank, id, type, time and JSON. Version 1 has the type in the JSON.
_MESSAGES = {
    "session": """
        SELECT time_created, id, '', time_created, CAST(data AS BLOB) FROM message
        WHERE session_id = ? AND (time_created, id) >= (?, ?) ORDER BY time_created, id""",
    "session_v2": """
        SELECT seq, id, type, time_created, CAST(data AS BLOB) FROM session_message
        WHERE session_id = ? AND (seq, id) >= (?, ?) ORDER BY seq""",
}
_PARTS = "SELECT CAST(data AS BLOB) FROM part WHERE message_id = ? ORDER BY id"


# The `name` arguments serve the agents that are forks of OpenCode.


def home(name: str = "opencode") -> str:
    return os.path.join(configured("XDG_CONFIG_HOME", "~/.config"), name)


def sessions(name: str = "opencode") -> Iterator[Session]:
    data = os.path.join(data_home(), name)
    files = [e.name for e in entries(data) if e.name.startswith(name) and e.name.endswith(".db")]
    files.append(os.environ.get(f"{name.upper()}_DB") or f"{name}.db")
    for path in dict.fromkeys(os.path.join(data, file) for file in files):
        yield from database_sessions(path, _stamps)


def read_export(path: str) -> Chunk:
    """Return the exchanges in a file that `opencode export` wrote."""
    export = decode_file(dict, path)
    id, cwd, parent = (text_of(export, "info", key) for key in ("id", "directory", "parentID"))
    reader, skipped = _Reader(path, id, cwd, is_subagent=bool(parent)), 0
    for entry in items(export, "messages"):
        parts = [decode(_Part, encode(part)) for part in items(entry, "parts")]
        skipped += parts.count(None)
        message = coerce(nested(entry, "info"), _Message)
        message.content = list(filter(None, parts))
        created = coerce(nested(entry, "info", "time"), _Time).created
        reader.add(message.role, message, from_milliseconds(created))
    reader.close()
    return Chunk(reader.drain(), "", skipped)


class _Time(Struct):
    created: float | None = None
    end: float | None = None
    completed: float | None = None


class _State(Struct):
    status: str = ""
    input: Any = None
    metadata: Any = None
    output: Any = None
    content: Any = None
    error: Any = None
    time: _Time | None = None


class _Part(Struct, gc=False):
    type: str
    text: str = ""
    synthetic: bool | None = None
    ignored: bool | None = None
    tool: str = ""
    name: str = ""
    state: _State | None = None
    time: _Time | None = None

    @property
    def spoken(self) -> str:
        return self.text if self.type == "text" and not (self.synthetic or self.ignored) else ""


class _Message(Struct, gc=False):
    role: str = ""
    summary: Any = None
    text: str = ""
    content: list[_Part] = []


class _Cursor(Struct, array_like=True):
    """The message to resume at, and the last one read, each as its sort key and its id."""

    table: str
    start: tuple[int, str] = (-1, "")
    counted: tuple[int, str] = (-1, "")


def _session_tables(db: sqlite3.Connection) -> list[str]:
    """Return the tables of sessions, oldest first. An upgrade leaves stale rows in the old one."""
    present = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
    return [table for table in _STAMPS if table in present]


def _stamps(path: str) -> dict[str, str]:
    with open_read_only(path, TABLES) as db:
        rows = (row for table in _session_tables(db) for row in db.execute(_STAMPS[table]))
        return {id: f"{own}:{latest}" for id, own, latest in rows}


def _find_session(db: sqlite3.Connection, id: str) -> tuple[str, str, str | None]:
    """Return a session's table, its folder and, for a subagent, its parent; empty if it is gone."""
    for table in reversed(_session_tables(db)):
        for row in db.execute(f"SELECT directory, parent_id FROM {table} WHERE id = ?", (id,)):
            return table, row[0], row[1]
    return "", "", None


class _Reader(SessionReader):
    harness, markers = "opencode", _MARKERS

    def add(self, role: str, message: _Message, at: float) -> None:
        if role == "user":
            # A fork gives a prompt a new id, but keeps its time.
            self.hear(text_of([message.text, *(part.spoken for part in message.content)]), at)
        elif role == "assistant":
            turn = self.current(at)
            for part in message.content:
                if part.state:
                    time = part.state.time or part.time or _Time()
                    ended_at = from_milliseconds(time.end or time.completed) or at
                    _add_call(turn, part.tool or part.name, part.state, ended_at)
                elif message.summary is not True:
                    turn.reply(part.spoken)


class Reader(_Reader):
    def __init__(self, location: str) -> None:
        path, self._id = path_and_id(location, _stamps)
        with open_read_only(path, TABLES) as db:
            self._table, cwd, parent = _find_session(db, self._id)
        super().__init__(path, parent or self._id, cwd, is_subagent=bool(parent))

    def read(self, cursor: str) -> Iterator[Chunk]:
        place = decode(_Cursor, cursor.encode())
        if place is None or place.table != self._table:
            place = _Cursor(self._table)
        if self._table:
            with open_read_only(self.location, TABLES) as db:
                yield from self._chunks(db, place)

    def _chunks(self, db: sqlite3.Connection, place: _Cursor) -> Iterator[Chunk]:
        opened, skipped, handed_over = place.start, 0, 0
        rows = db.execute(_MESSAGES[place.table], (self._id, *place.start))
        for count, (rank, id, kind, created, data) in enumerate(rows, start=1):
            if kind not in ("", "user", "assistant"):
                continue
            message = decode(_Message, data)
            parts = [] if kind else [decode(_Part, p) for (p,) in db.execute(_PARTS, (id,))]
            if (rank, id) > place.counted:
                place.counted = (rank, id)
                skipped += [message, *parts].count(None)
            if message is None:
                continue
            message.content += filter(None, parts)
            role = kind or message.role
            if role == "assistant":
                # Until now the turn before could grow: a queued prompt is stored at once.
                place.start = opened
            before = self.turn
            self.add(role, message, from_milliseconds(created))
            if self.turn and self.turn is not before and not self.turn.continues:
                opened = (rank, id)
                if count - handed_over > _CHUNK_MESSAGES:
                    yield Chunk(self.drain(), encode(place).decode(), skipped)
                    skipped, handed_over = 0, count
        self.close()
        yield Chunk(self.drain(), encode(place).decode(), skipped)


def _add_call(turn: Turn, tool: str, state: _State, at: float) -> None:
    if state.status != "completed":
        error = text_field(state.error, "message") or text_of(state.error)
        turn.steer(error.partition(_FEEDBACK)[2])
        return
    output, failed = text_of(state.output or state.content), bool(nested(state.metadata, "exit"))
    edits = _edits(turn.cwd, state, at)
    add_call(turn, tool, state.input, output, at, failed=failed, edits=edits)


def _edits(cwd: str, state: _State, at: float) -> list[Edit]:
    """Return the edits in a result's diffs. Version 1 may dedent those."""
    path = text_field(state.input, "(file)?path")
    diffs = [
        (path or text_of(file, "movePath") or text_field(file, "file(path)?"), diff)
        for file in items(state.metadata, "files")
        if (diff := text_field(file, "patch|diff"))
    ]
    if not diffs and path and (diff := text_of(state.metadata, "diff")):
        diffs = [(path, diff)]
    return [diff_edit(absolute(cwd, name), diff, at) for name, diff in diffs]
