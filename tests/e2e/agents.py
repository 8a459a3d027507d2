"""The real agents: where each comes from, how to aim it at the scripted model, and its tools."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

from tests.e2e.model_server import Call

CACHE = Path(__file__).resolve().parents[2] / ".cache" / "e2e"
KEY = "dummy-key"
BUN = "bun@1.5.0"


class Agent:
    """One agent, with a scratch home, at work in a project."""

    name: str
    harness: str
    packages: tuple[str, ...]
    executable: str
    """A pattern below its own node_modules, so that no other copy is ever run."""
    runtime = ()
    flags = ()
    resume_flags = ("--continue",)
    hook_flags = ()
    """In place of what a user would confirm by hand. None if nothing will do."""
    requests_before_briefing = 0

    def __init__(self, project, home, server):
        self.project, self.home, self.server = project, home, server
        tools = {Path(sys.executable).parent, Path(shutil.which("git")).parent}
        self.env = {
            "HOME": str(home),
            "PATH": os.pathsep.join([*map(str, tools), os.defpath]),
            "PWD": str(project.root),
            "SHELL": "/bin/bash",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        self.configure()

    def configure(self):
        """Point the agent at the server. This comes first, so hook set-up finds these settings."""
        raise NotImplementedError

    def ask(self, prompt, *script, resume=False, flags=()):
        """Run one turn in which the model follows the script. Returns the turn's requests."""
        interfaces = [name for _, name in socket.if_nameindex()]
        assert interfaces == ["lo"], "agents run only where there is no network: use `make e2e`"
        self.server.script.extend(script)
        first = len(self.server.requests)
        flags = [*self.flags, *flags, *(self.resume_flags if resume else ())]
        done = subprocess.run(
            [*self.runtime, self.installed(self.executable), *self.arguments(prompt, flags)],
            cwd=self.project.root,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0 and not self.server.script, done.stdout + done.stderr
        return [request for request in self.server.requests[first:] if request.is_turn]

    def arguments(self, prompt, flags):
        return [*flags, "-p", prompt]

    def read(self, path):
        """The steps that the agent demands before it will edit a file that exists."""
        return []

    def installed(self, pattern):
        return str(min((CACHE / self.name / "node_modules").glob(pattern), key=_length))

    def setting(self, path, content):
        file = self.home / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content))

    def absolute(self, path):
        return str(self.project.root / path)


def _length(path):
    """Of the builds for one platform, the plain one has the shortest name."""
    return len(str(path))


class Claude(Agent):
    name = harness = "claude"
    packages = ("@anthropic-ai/claude-code@2.1.358",)
    executable = "@anthropic-ai/claude-code-linux-*/claude"
    flags = ("--allowedTools", "Read,Edit,Write,Bash", "--permission-mode", "acceptEdits")

    def configure(self):
        self.env |= {
            "ANTHROPIC_BASE_URL": self.server.url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def read(self, path):
        return [Call("Read", {"file_path": self.absolute(path)})]

    def write(self, path, text):
        return Call("Write", {"file_path": self.absolute(path), "content": text})

    def edit(self, path, old, new):
        return Call(
            "Edit", {"file_path": self.absolute(path), "old_string": old, "new_string": new}
        )

    def shell(self, command):
        return Call("Bash", {"command": command})


class Codex(Agent):
    name = harness = "codex"
    packages = ("@openai/codex@0.177.3",)
    executable = "@openai/codex-linux-*/vendor/*/*/codex"
    flags = ("--sandbox", "danger-full-access")
    resume_flags = ("resume", "--last")
    hook_flags = ("--dangerously-bypass-hook-trust",)

    def configure(self):
        self.env["SCRIPTED_KEY"] = KEY
        self.setting(
            ".codex/config.toml",
            f"""\
model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false

[model_providers.scripted]
name = "scripted"
base_url = "{self.server.url}/v1"
env_key = "SCRIPTED_KEY"
""",
        )

    def arguments(self, prompt, flags):
        return ["exec", *flags, prompt]

    def write(self, path, text):
        return self._patch(f"*** Add File: {path}\n{_marked('+', text)}")

    def edit(self, path, old, new):
        return self._patch(f"*** Update File: {path}\n@@\n{_marked('-', old)}{_marked('+', new)}")

    def shell(self, command):
        return Call("exec_command", {"cmd": command, "login": False})

    def _patch(self, section):
        return Call("apply_patch", f"*** Begin Patch\n{section}*** End Patch\n")


class LegacyCodex(Codex):
    """A release from before the paginated transcript format."""

    name = "codex-legacy"
    packages = ("@openai/codex@0.140.0",)
    hook_flags = None


def _marked(sign, text):
    return "".join(f"{sign}{line}\n" for line in text.splitlines())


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

    def write(self, path, text):
        return Call("write_file", {"file_path": path, "content": text})

    def edit(self, path, old, new):
        change = {"old_string": old, "new_string": new, "instruction": "Replace the text."}
        return Call("replace", {"file_path": path} | change)

    def shell(self, command):
        return Call("run_shell_command", {"command": command})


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
        self.setting(".config/opencode/opencode.json", {"provider": {"scripted": provider}})
        self.env |= {
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "npm_config_offline": "true",
        }

    def arguments(self, prompt, flags):
        return ["run", *flags, *prompt.split()]

    def write(self, path, text):
        return Call("write", {"filePath": self.absolute(path), "content": text})

    def edit(self, path, old, new):
        return Call("edit", {"filePath": self.absolute(path), "oldString": old, "newString": new})

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run a command"})


class OpenCode2(OpenCode):
    name = "opencode2"
    packages = ("@opencode/cli@2.2.5",)
    executable = "@opencode/cli-linux-*/bin/opencode"
    flags = (*OpenCode.flags, "--standalone")

    def write(self, path, text):
        return Call("write", {"path": path, "content": text})

    def edit(self, path, old, new):
        return Call("edit", {"path": path, "oldString": old, "newString": new})

    def shell(self, command):
        return Call("shell", {"command": command})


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


class OhMyPi(Pi):
    name = harness = "omp"
    packages = ("@oh-my-pi/pi-coding-agent@18.2.3", BUN)
    executable = ".bin/omp"
    models_file = ".omp/agent/models.yml"

    def configure(self):
        super().configure()
        self.env["PI_EDIT_VARIANT"] = "replace"
        local_servers = ["ollama", "llama.cpp", "lm-studio"]
        self.setting(".omp/agent/config.yml", {"disabledProviders": local_servers})

    def edit(self, path, old, new):
        return Call("edit", {"path": path, "old_string": old, "new_string": new})


class Grok(Agent):
    name = harness = "grok"
    packages = ("@xai-official/grok@1.0.41",)
    executable = "@xai-official/grok/bin/grok"
    runtime = (shutil.which("node"),)
    flags = ("--always-approve",)
    requests_before_briefing = 1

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

    def write(self, path, text):
        return Call("write", {"file_path": path, "content": text})

    def edit(self, path, old, new):
        return Call("search_replace", {"file_path": path, "old_string": old, "new_string": new})

    def shell(self, command):
        return Call("run_terminal_command", {"command": command, "description": "Run a command"})


AGENTS = (Claude, Codex, LegacyCodex, Gemini, OpenCode, OpenCode2, Pi, OhMyPi, Grok)
