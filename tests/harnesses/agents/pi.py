from tests.e2e.agents import BUN, KEY, Agent
from tests.e2e.model_server import Call
from tests.harnesses.specimens import Specimen, replaced


class Pi(Agent):
    name = harness = "pi"
    packages = ("@earendil-works/pi-coding-agent@1.10.0", BUN)
    executable = "@earendil-works/pi-coding-agent/dist/bundle/cli.js"
    flags = ("--model", "scripted/model")
    models_file = ".pi/agent/models.json"

    @property
    def runtime(self):
        return (self.installed("@oven/bun-linux-*/bin/bun"),)

    def configure(self):
        provider = {
            "baseUrl": f"{self.server.url}/v1",
            "api": "openai-completions",
            "apiKey": KEY,
            "models": [{"id": "model"}],
        }
        self.setting(self.models_file, {"providers": {"scripted": provider}})
        self.env["PI_OFFLINE"] = "1"

    def write(self, path, text):
        return Call("write", {"path": path, "content": text})

    def edit(self, path, old, new):
        return Call("edit", {"path": path, "edits": [{"oldText": old, "newText": new}]})

    def shell(self, command):
        return Call("bash", {"command": command})


class PiSpecimen(Specimen):
    name = harness_name = "pi"
    path = ".pi/agent/sessions/--project--/{}.jsonl"

    def forked(self):
        header = next(record for record in self.records if record["type"] == "session")
        return replaced(self.records, header["id"], "b")
