import json
import re
import sqlite3
from contextlib import closing

from tests.harnesses.specimens import Specimen, encoded

HAND_OVER = "Backoff\n\nImplement the plan as specified, it is attached for your reference."


class CursorSpecimen(Specimen):
    """A written sample of a transcript."""

    name = harness_name = "cursor"
    can_resume = has_results = False
    hand_over = HAND_OVER

    @property
    def path(self):
        slug = re.sub(r"[^A-Za-z0-9]+", "-", str(self.root)).strip("-")
        # Cursor has had two layouts, and a session may be left in both.
        return f".cursor/projects/{slug}/agent-transcripts/{{}}/a.jsonl"

    def forked(self):
        return self.records


class CursorDatabaseSpecimen(Specimen):
    """A written sample of the editor's database. Records are the messages of one chat."""

    name, harness_name = "cursor-database", "cursor"
    is_log = can_resume = False
    hand_over = HAND_OVER
    path = ".config/Cursor/User/globalStorage/state.vscdb"

    def store(self, records, key="a", **fields):
        chat = {
            # The copy is made an hour after the original.
            "createdAt": 1798192800000 + (3_600_000 if key == "b" else 0),
            "workspaceIdentifier": {"uri": {"scheme": "file", "path": str(self.root)}},
            "fullConversationHeadersOnly": [{"bubbleId": str(n)} for n in range(len(records))],
        }
        rows = {f"bubbleId:{key}:{n}": encoded(record) for n, record in enumerate(records)}
        self.put(rows | {f"composerData:{key}": json.dumps(chat | fields)})

    def put(self, rows, table="cursorDiskKV", path=""):
        file = self.home / (path or self.path)
        file.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(file)) as db, db:
            db.execute("PRAGMA synchronous = OFF")
            columns = "key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB"
            db.execute(f"CREATE TABLE IF NOT EXISTS {table} ({columns})")
            db.executemany(f"INSERT INTO {table} VALUES (?, ?)", rows.items())

    def forked(self):
        return self.records
