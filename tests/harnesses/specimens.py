"""One sample for each transcript format, and how its agent stores it.

All tell of the work in tests/e2e/scenario.py, and all but `jsonl` and `gemini-document` were
written by the real agent.
"""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

from gitmem.harnesses.base import load_harness

SAMPLES = Path(__file__).parent / "samples"
ROOT = "/project"
COLUMNS = {
    "session": ("id", "parent_id", "directory", "time_created", "time_updated"),
    "session_v2": ("id", "parent_id", "directory", "time_created", "time_updated"),
    "message": ("id", "session_id", "time_created", "time_updated", "data"),
    "part": ("id", "message_id", "session_id", "time_created", "time_updated", "data"),
    "session_message": ("id", "session_id", "type", "seq", "time_created", "time_updated", "data"),
}
LATER = "2027-01-01T00:00:00.000Z"


class Specimen:
    """A transcript in a JSON Lines file. `key` tells one session's file from another's."""

    is_log = True
    path: str

    def __init__(self, name, harness, home, root):
        self.name, self.harness, self.home, self.root = name, load_harness(harness), home, root
        text = (SAMPLES / f"{name}.jsonl").read_text()
        self.records = [json.loads(line) for line in text.replace(ROOT, str(root)).splitlines()]

    def store(self, records, key="a"):
        """Records that are bytes stand for broken ones."""
        self.write(b"".join(encoded(record) + b"\n" for record in records), key)

    def write(self, content, key="a"):
        file = self.home / self.path.format(key)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        return file

    def forked(self):
        """The records of a copy of the session, as the agent makes one."""
        raise NotImplementedError

    def read(self, cursor=""):
        """The exchanges, the next cursor and the count of skipped lines of the only session."""
        (session,) = self.harness.sessions()
        chunks = list(self.harness.read(session, cursor))
        exchanges = [exchange for chunk in chunks for exchange in chunk.exchanges]
        return exchanges, chunks[-1].cursor, sum(chunk.skipped for chunk in chunks)

    def read_all(self):
        sessions = self.harness.sessions()
        return [e for s in sessions for chunk in self.harness.read(s, "") for e in chunk.exchanges]


def encoded(record):
    return record if isinstance(record, bytes) else json.dumps(record).encode()


def replaced(records, old, new):
    return json.loads(json.dumps(records).replace(old, new))


class Claude(Specimen):
    path = ".claude/projects/-project/{}.jsonl"

    def forked(self):
        return [record | {"sessionId": "b"} for record in self.records]


class Codex(Specimen):
    path = ".codex/sessions/2026/12/25/rollout-{}.jsonl"

    def forked(self):
        meta = self.records[0]["payload"]
        own = meta | {"id": "01b00000-0000-7000-8000-000000000000", "forked_from_id": meta["id"]}
        records = [self.records[0] | {"payload": own}, *self.records]
        return [record | {"timestamp": LATER} for record in records]


class Gemini(Specimen):
    path = ".gemini/tmp/project/chats/session-{}.jsonl"

    def write(self, content, key="a"):
        file = super().write(content, key)
        (file.parents[1] / ".project_root").write_text(str(self.root))
        return file

    def forked(self):
        return replaced(self.records, self.records[0]["sessionId"], "b")


class GeminiDocument(Gemini):
    is_log = False
    path = ".gemini/tmp/project/chats/session-{}.json"

    def store(self, records, key="a"):
        messages = [7 if isinstance(record, bytes) else record for record in records[1:]]
        self.write(json.dumps(records[0] | {"messages": messages}, indent=2).encode(), key)


class Grok(Specimen):
    path = ".grok/sessions/long-name/{}/updates.jsonl"

    def write(self, content, key="a"):
        file = super().write(content, key)
        summary = {"info": {"id": key, "cwd": str(self.root)}, "head_branch": "main"}
        file.with_name("summary.json").write_text(json.dumps(summary))
        return file

    def forked(self):
        return [record | {"timestamp": record["timestamp"] + 3600} for record in self.records]


class Pi(Specimen):
    path = ".pi/agent/sessions/--project--/{}.jsonl"

    def forked(self):
        header = next(record for record in self.records if record["type"] == "session")
        return replaced(self.records, header["id"], "b")


class OhMyPi(Pi):
    path = ".omp/agent/sessions/-project/{}.jsonl"


class Feed(Specimen):
    path = ".local/share/git-loci/sessions/{}.jsonl"

    def forked(self):
        return [record | {"session": "b"} for record in self.records]


class OpenCode(Specimen):
    """Records are rows, each with the name of its table."""

    is_log = False
    path = ".local/share/opencode/opencode.db"

    def store(self, records, key="a"):
        file = self.home / self.path
        file.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(file)) as db, db:
            db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF")
            for table in {row["table"] for row in self.records}:
                columns = ", ".join(COLUMNS[table])
                db.execute(f"CREATE TABLE IF NOT EXISTS {table} ({columns}, PRIMARY KEY (id))")
            for index, row in enumerate(records):
                if isinstance(row, bytes):
                    row = records[index - 1] | {"id": f"{records[index - 1]['id']}x", "data": row}
                row = row | {"data": encoded(row.get("data")).decode(errors="replace")}
                values = [row[column] for column in COLUMNS[row["table"]]]
                marks = ", ".join("?" * len(values))
                db.execute(f"REPLACE INTO {row['table']} VALUES ({marks})", values)

    def forked(self):
        return json.loads(re.sub(r'"(ses|msg|prt)_', r'"\1_b', json.dumps(self.records)))


SPECIMENS = {
    "claude": ("claude", Claude),
    "codex": ("codex", Codex),
    "codex-legacy": ("codex", Codex),
    "gemini": ("gemini", Gemini),
    "gemini-document": ("gemini", GeminiDocument),
    "grok": ("grok", Grok),
    "jsonl": ("jsonl", Feed),
    "omp": ("omp", OhMyPi),
    "opencode": ("opencode", OpenCode),
    "opencode2": ("opencode", OpenCode),
    "pi": ("pi", Pi),
}


def specimen(name, home, root=ROOT):
    harness, kind = SPECIMENS[name]
    return kind(name, harness, home, root)
