import shutil

from tests.e2e.agents import KEY, Agent
from tests.e2e.model_server import Call
from tests.harnesses.specimens import Specimen


class Qwen(Agent):
    name = harness = "qwen"
    packages = ("@qwen-code/qwen-code@0.24.4",)
    executable = "@qwen-code/qwen-code/cli-entry.js"
    runtime = (shutil.which("node"),)
    flags = ("--yolo",)

    def configure(self):
        self.env |= {
            "OPENAI_BASE_URL": f"{self.server.url}/v1",
            "OPENAI_API_KEY": KEY,
            "OPENAI_MODEL": "scripted",
        }
        settings = {
            "security": {"auth": {"selectedType": "openai"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
            "memory": {"enableManagedAutoMemory": False},
        }
        self.setting(".qwen/settings.json", settings)

    def read(self, path):
        return [Call("read_file", {"file_path": self.absolute(path)})]

    def delegate(self, task):
        return [Call("agent", {"description": "Help", "prompt": task, "run_in_background": False})]

    def write(self, path, text):
        return Call("write_file", {"file_path": self.absolute(path), "content": text})

    def edit(self, path, old, new):
        change = {"old_string": old, "new_string": new}
        return Call("edit", {"file_path": self.absolute(path)} | change)

    def shell(self, command):
        return Call("run_shell_command", {"command": command})


class QwenSpecimen(Specimen):
    name = harness_name = "qwen"
    path = ".qwen/projects/-project/chats/{}.jsonl"

    def forked(self):
        return [record | {"sessionId": "b"} for record in self.records]
