import json
import shutil

from tests.e2e.agents import KEY, Agent
from tests.e2e.model_server import Call
from tests.harnesses.specimens import Specimen, replaced


class Gemini(Agent):
    name = harness = "gemini"
    packages = ("@google/gemini-cli@0.72.0",)
    executable = "@google/gemini-cli/bundle/gemini.js"
    runtime = (shutil.which("node"),)
    flags = ("--yolo", "--skip-trust", "--model", "gemini-2.5-flash")
    resume_flags = ("--resume", "latest")

    def configure(self):
        self.env |= {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": self.server.url}
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        self.setting(".gemini/settings.json", settings)

    def delegate(self, task):
        return [Call("invoke_agent", {"agent_name": "generalist", "prompt": task})]

    def write(self, path, text):
        return Call("write_file", {"file_path": path, "content": text})

    def edit(self, path, old, new):
        change = {"old_string": old, "new_string": new, "instruction": "Replace the text."}
        return Call("replace", {"file_path": path} | change)

    def shell(self, command):
        return Call("run_shell_command", {"command": command})


class GeminiSpecimen(Specimen):
    name = harness_name = "gemini"
    path = ".gemini/tmp/project/chats/session-{}.jsonl"
    companions = (".gemini/tmp/*/.project_root",)
    hand_over = "Plan approved. Switching to Default mode (edits will require confirmation)."

    def write(self, content, key="a"):
        file = super().write(content, key)
        (file.parents[1] / ".project_root").write_text(str(self.root))
        return file

    def forked(self):
        return replaced(self.records, self.records[0]["sessionId"], "b")


class GeminiDocumentSpecimen(GeminiSpecimen):
    """A written sample."""

    name, harness_name = "gemini-document", "gemini"
    is_log = can_resume = False
    path = ".gemini/tmp/project/chats/session-{}.json"

    def store(self, records, key="a"):
        messages = [7 if isinstance(record, bytes) else record for record in records[1:]]
        self.write(json.dumps(records[0] | {"messages": messages}, indent=2).encode(), key)
