"""Storing a sample transcript as its agent does. tests/harnesses/agents has the subclasses.

All samples tell of the work in tests/e2e/scenario.py. They were recorded from the real agent,
unless the subclass says that it was written.
"""

import json
from pathlib import Path

from gitmem.harnesses.base import load_harness
from gitmem.harnesses.reading.session import joined

SAMPLES = Path(__file__).parent / "samples"
ROOT = "/project"
LATER = "2027-01-01T00:00:00.000Z"


class Specimen:
    """A transcript in a JSON Lines file. `key` tells one session's file from another's."""

    name: str
    harness_name: str
    is_log = True
    can_resume = True
    """False if every read starts from the beginning."""
    has_results = True
    """False if the transcript does not tell whether a tool succeeded."""
    path: str
    companions = ()
    """Patterns for the other files that a session with a subagent needs."""
    hand_over = None
    """The prompt that the program writes to have a plan carried out. The plan goes in its `{}`."""

    def __init__(self, home, root):
        self.harness, self.home, self.root = load_harness(self.harness_name), home, root
        text = (SAMPLES / f"{self.name}.jsonl").read_text()
        self.records = [json.loads(line) for line in text.replace(ROOT, str(root)).splitlines()]

    def store(self, records, key="a"):
        """Records that are bytes stand for broken ones."""
        self.write(b"".join(encoded(record) + b"\n" for record in records), key)

    def store_with_subagent(self):
        """Store the recorded session with a subagent. Each line is a file's path and a record."""
        files = {}
        with open(SAMPLES / "subagents" / f"{self.name}.jsonl") as sample:
            for path, record in map(json.loads, sample):
                files.setdefault(self.home / path, []).append(record)
        for file, records in files.items():
            file.parent.mkdir(parents=True, exist_ok=True)
            if file.suffix == ".db":
                self.store(records)
            elif file.name.endswith(".messages.json"):
                file.write_bytes(encoded({"messages": records}))
            elif file.suffix:
                file.write_bytes(b"".join(encoded(record) + b"\n" for record in records))
            else:
                file.write_text(records[0]["text"])

    def write(self, content, key="a"):
        file = self.home / self.path.format(key)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        return file

    @staticmethod
    def recorded(session):
        """The records of a session that the real agent wrote."""
        with open(session.location) as file:
            return [json.loads(line) for line in file]

    def forked(self):
        """The records of a copy of the session, as the agent makes one."""
        raise NotImplementedError

    def folder(self):
        """Where the only session began."""
        (session,) = self.harness.sessions()
        return self.harness.Reader(session.location).cwd

    def chunks(self, session, cursor=""):
        return list(self.harness.Reader(session.location).read(cursor))

    def read(self, cursor=""):
        """The exchanges, the next cursor and the count of skipped lines of the only session."""
        (session,) = self.harness.sessions()
        chunks = self.chunks(session, cursor)
        exchanges = [exchange for chunk in chunks for exchange in chunk.exchanges]
        return exchanges, chunks[-1].cursor, sum(chunk.skipped for chunk in chunks)

    def read_all(self):
        sessions = self.harness.sessions()
        chunks = (chunk for session in sessions for chunk in self.chunks(session))
        return [exchange for chunk in chunks for exchange in joined(chunk.exchanges)]


def encoded(record):
    return record if isinstance(record, bytes) else json.dumps(record).encode()


def replaced(records, old, new):
    return json.loads(json.dumps(records).replace(old, new))
