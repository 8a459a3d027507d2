import json
import shutil

from tests.e2e.agents import KEY, Agent
from tests.e2e.model_server import Call
from tests.harnesses.specimens import Specimen


class Grok(Agent):
    name = harness = "grok"
    packages = ("@xai-official/grok@1.0.41",)
    executable = "@xai-official/grok/bin/grok"
    runtime = (shutil.which("node"),)
    flags = ("--always-approve",)
    requests_before_briefing = 1
    is_told_on_prompts = is_told_on_failures = False

    def configure(self):
        self.setting(
            ".grok/config.toml",
            f"""\
cli.auto_update = false
features.telemetry = false
features.remote_fetch = false
models.default = "scripted"

[model.scripted]
model = "model"
base_url = "{self.server.url}/v1"
api_key = "{KEY}"
""",
        )

    def read(self, path):
        return [Call("read_file", {"target_file": path})]

    def delegate(self, task):
        return [
            Call("spawn_subagent", {"description": "Help", "prompt": task, "background": False})
        ]

    def write(self, path, text):
        return Call("write", {"file_path": path, "content": text})

    def edit(self, path, old, new):
        return Call("search_replace", {"file_path": path, "old_string": old, "new_string": new})

    def shell(self, command):
        return Call("run_terminal_command", {"command": command, "description": "Run a command"})


class GrokSpecimen(Specimen):
    name = harness_name = "grok"
    path = ".grok/sessions/long-name/{}/updates.jsonl"
    companions = (".grok/sessions/*/*/summary.json", ".grok/sessions/*/*/subagents/*/meta.json")

    def write(self, content, key="a"):
        file = super().write(content, key)
        summary = {"info": {"id": key, "cwd": str(self.root)}, "head_branch": "main"}
        file.with_name("summary.json").write_text(json.dumps(summary))
        return file

    def forked(self):
        return [record | {"timestamp": record["timestamp"] + 3600} for record in self.records]
