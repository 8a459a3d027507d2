from tests.e2e.agents import Agent
from tests.e2e.model_server import Call
from tests.harnesses.specimens import Specimen, replaced


class Copilot(Agent):
    name = harness = "copilot"
    packages = ("@github/copilot@1.0.102",)
    executable = "@github/copilot-linux-*/copilot"
    flags = ("--allow-all",)

    def configure(self):
        self.env |= {
            "COPILOT_PROVIDER_BASE_URL": f"{self.server.url}/v1",
            "COPILOT_MODEL": "scripted",
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            # It unpacks itself there, which is too slow to do for every test.
            "XDG_CACHE_HOME": self.installed("@github") + "/unpacked",
        }

    def delegate(self, task):
        names = {"name": "helper", "description": "Help", "agent_type": "general-purpose"}
        return [Call("task", names | {"prompt": task, "mode": "sync"})]

    def write(self, path, text):
        return Call("create", {"path": self.absolute(path), "file_text": text})

    def edit(self, path, old, new):
        return Call("edit", {"path": self.absolute(path), "old_str": old, "new_str": new})

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run a command"})


class CopilotSpecimen(Specimen):
    name = harness_name = "copilot"
    path = ".copilot/session-state/{}/events.jsonl"

    def forked(self):
        return replaced(self.records, self.records[0]["data"]["sessionId"], "b")
