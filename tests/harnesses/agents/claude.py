from tests.e2e.agents import KEY, Agent
from tests.e2e.model_server import Call
from tests.harnesses.specimens import Specimen


class Claude(Agent):
    name = harness = "claude"
    packages = ("@anthropic-ai/claude-code@2.1.358",)
    executable = "@anthropic-ai/claude-code-linux-*/claude"
    flags = ("--allowedTools", "Read,Edit,Write,Bash,Agent", "--permission-mode", "acceptEdits")

    def configure(self):
        self.env |= {
            "ANTHROPIC_BASE_URL": self.server.url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def read(self, path):
        return [Call("Read", {"file_path": self.absolute(path)})]

    def delegate(self, task):
        return [Call("Agent", {"description": "Help", "prompt": task, "run_in_background": False})]

    def write(self, path, text):
        return Call("Write", {"file_path": self.absolute(path), "content": text})

    def edit(self, path, old, new):
        return Call(
            "Edit", {"file_path": self.absolute(path), "old_string": old, "new_string": new}
        )

    def shell(self, command):
        return Call("Bash", {"command": command})


class ClaudeSpecimen(Specimen):
    name = harness_name = "claude"
    path = ".claude/projects/-project/{}.jsonl"
    companions = (".claude/projects/*/*/subagents/*.jsonl",)
    hand_over = "Implement the following plan:\n\n{}"

    def forked(self):
        return [record | {"sessionId": "b"} for record in self.records]
