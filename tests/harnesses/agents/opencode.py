import json
import re
import sqlite3
from contextlib import closing

from tests.e2e.agents import KEY, Agent
from tests.e2e.model_server import Call
from tests.harnesses.specimens import Specimen, encoded

COLUMNS = {
    "session": ("id", "parent_id", "directory", "time_created", "time_updated"),
    "session_v2": ("id", "parent_id", "directory", "time_created", "time_updated"),
    "message": ("id", "session_id", "time_created", "time_updated", "data"),
    "part": ("id", "message_id", "session_id", "time_created", "time_updated", "data"),
    "session_message": ("id", "session_id", "type", "seq", "time_created", "time_updated", "data"),
}


class OpenCode(Agent):
    name = harness = "opencode"
    packages = ("opencode-ai@1.19.5",)
    executable = "opencode-linux-*/bin/opencode"
    flags = ("--model", "scripted/model")

    def configure(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.server.url}/v1", "apiKey": KEY},
            "models": {"model": {}},
        }
        settings = f".config/{self.harness}/{self.harness}.json"
        self.setting(settings, {"provider": {"scripted": provider}})
        self.env |= {
            f"{self.harness.upper()}_DISABLE_AUTOUPDATE": "1",
            f"{self.harness.upper()}_DISABLE_MODELS_FETCH": "1",
            "npm_config_offline": "true",
        }

    def arguments(self, prompt, flags):
        return ["run", *flags, *prompt.split()]

    def delegate(self, task):
        return [Call("task", {"description": "Help", "prompt": task, "subagent_type": "general"})]

    def write(self, path, text):
        return Call("write", {"filePath": self.absolute(path), "content": text})

    def edit(self, path, old, new):
        return Call("edit", {"filePath": self.absolute(path), "oldString": old, "newString": new})

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run a command"})


class OpenCode2(OpenCode):
    name = "opencode2"
    is_told_on_prompts = False
    packages = ("@opencode/cli@2.2.5",)
    executable = "@opencode/cli-linux-*/bin/opencode"
    flags = (*OpenCode.flags, "--standalone")

    def delegate(self, task):
        return [Call("subagent", {"description": "Help", "prompt": task, "agent": "general"})]

    def write(self, path, text):
        return Call("write", {"path": path, "content": text})

    def edit(self, path, old, new):
        return Call("edit", {"path": path, "oldString": old, "newString": new})

    def shell(self, command):
        return Call("shell", {"command": command})


class OpenCodeSpecimen(Specimen):
    """Records are rows, each with the name of its table."""

    name = harness_name = "opencode"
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

    @staticmethod
    def recorded(session):
        """The transcript's rows, in the order in which they were made."""
        rows = []
        with closing(sqlite3.connect(session.location.rpartition("#")[0])) as db:
            present = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
            for table in present & COLUMNS.keys():
                for values in db.execute(f"SELECT {', '.join(COLUMNS[table])} FROM {table}"):
                    row = {"table": table} | dict(zip(COLUMNS[table], values, strict=True))
                    rows.append(row | {"data": json.loads(row["data"])} if "data" in row else row)
        return sorted(rows, key=lambda row: (row["time_created"], row["table"] == "part"))

    def forked(self):
        return json.loads(re.sub(r'"(ses|msg|prt)_', r'"\1_b', json.dumps(self.records)))


class OpenCode2Specimen(OpenCodeSpecimen):
    name = "opencode2"
