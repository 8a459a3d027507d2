import json
from pathlib import Path

from tests.e2e.agents import KEY, Agent
from tests.e2e.model_server import Call
from tests.harnesses.specimens import Specimen


class Cline(Agent):
    name = harness = "cline"
    packages = ("cline@3.0.76",)
    executable = "@cline/cli-linux-*/bin/cline"
    flags = ("--act", "--auto-approve", "true")
    resume_flags = None

    def configure(self):
        name = "openai-compatible"
        provider = {"provider": name, "apiKey": KEY, "model": "scripted"}
        entry = {
            "settings": provider | {"baseUrl": f"{self.server.url}/v1"},
            "updatedAt": "2026-01-01T00:00:00.000Z",
        }
        settings = {"version": 1, "lastUsedProvider": name, "providers": {name: entry}}
        self.setting(".cline/data/settings/providers.json", settings)
        self.env |= {"CLINE_TELEMETRY_DISABLED": "1", "CLINE_SESSION_BACKEND_MODE": "local"}

    def arguments(self, prompt, flags):
        return [*flags, prompt]

    def delegate(self, task):
        return [Call("spawn_agent", {"systemPrompt": "Help.", "task": task})]

    def write(self, path, text):
        return Call("editor", {"path": self.absolute(path), "new_text": text})

    def edit(self, path, old, new):
        # An edit of a missing file would create it, so the scenario's failure needs another cause.
        path = path if (self.project.root / path).exists() else "net.py"
        return Call("editor", {"path": self.absolute(path), "old_text": old, "new_text": new})

    def shell(self, command):
        return Call("run_commands", {"commands": [command]})


class ClineSpecimen(Specimen):
    """Records are the messages of one JSON document. The sample joins two sessions."""

    name = harness_name = "cline"
    is_log = can_resume = False
    path = ".cline/data/sessions/{0}/{0}.messages.json"
    companions = (".cline/data/sessions/*/*[!s].json",)
    hand_over = "The user approved switching to act mode. Continue with the approved plan now."

    @staticmethod
    def recorded(session):
        return json.loads(Path(session.location).read_text())["messages"]

    def store(self, records, key="a"):
        messages = [7 if isinstance(record, bytes) else record for record in records]
        file = self.write(json.dumps({"messages": messages}, indent=2).encode(), key)
        file.with_name(f"{key}.json").write_text(json.dumps({"cwd": str(self.root)}))

    def forked(self):
        return self.records
