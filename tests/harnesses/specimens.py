"""Storing a sample transcript as its agent does. tests/harnesses/agents has the subclasses.

All samples tell of the work in tests/e2e/scenario.py. They were recorded from the real agent,
unless the subclass says that it was written.
"""

import json
from pathlib import Path

from gitmem.harnesses.base import load_harness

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

    def __init__(self, home, root):
        self.harness, self.home, self.root = load_harness(self.harness_name), home, root
        text = (SAMPLES / f"{self.name}.jsonl").read_text()
        self.records = [json.loads(line) for line in text.replace(ROOT, str(root)).splitlines()]

    def store(self, records, key="a"):
        """Records that are bytes stand for broken ones."""
        self.write(b"".join(encoded(record) + b"\n" for record in records), key)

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
