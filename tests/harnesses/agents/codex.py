import json

from tests.e2e.agents import KEY, Agent
from tests.e2e.model_server import Call
from tests.harnesses.specimens import LATER, Specimen


class Codex(Agent):
    name = harness = "codex"
    packages = ("@openai/codex@0.177.3",)
    executable = "@openai/codex-linux-*/vendor/*/*/codex"
    flags = ("--sandbox", "danger-full-access")
    resume_flags = ("resume", "--last")
    model_setting = 'model = "gpt-5.5"'
    hook_flags = ("--dangerously-bypass-hook-trust",)

    def configure(self):
        self.env["SCRIPTED_KEY"] = KEY
        self.setting(
            ".codex/config.toml",
            f"""\
{self.model_setting}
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

    def delegate(self, task):
        return [Call("multi_agent_v1.spawn_agent", {"message": task}), self.wait()]

    def write(self, path, text):
        return self._patch(f"*** Add File: {path}\n{_marked('+', text)}")

    def edit(self, path, old, new):
        return self._patch(f"*** Update File: {path}\n@@\n{_marked('-', old)}{_marked('+', new)}")

    def shell(self, command):
        return Call("exec_command", {"cmd": command, "login": False})

    def _patch(self, section):
        return Call("apply_patch", f"*** Begin Patch\n{section}*** End Patch\n")


class DefaultCodex(Codex):
    """Codex with its default model, which calls tools from JavaScript."""

    name, installation = "codex-default", "codex"
    delegate = None
    model_setting = ""

    def shell(self, command):
        arguments = json.dumps(super().shell(command).arguments)
        return Call("exec", f"const r = await tools.exec_command({arguments});\ntext(r.output);")

    def _patch(self, section):
        patch = json.dumps(super()._patch(section).arguments)
        return Call("exec", f"text(await tools.apply_patch({patch}));")


class LegacyCodex(Codex):
    """A release from before the paginated transcript format."""

    name = "codex-legacy"
    packages = ("@openai/codex@0.140.0",)
    delegate = None
    hook_flags = None


def _marked(sign, text):
    return "".join(f"{sign}{line}\n" for line in text.splitlines())


class CodexSpecimen(Specimen):
    name = harness_name = "codex"
    path = ".codex/sessions/2026/12/25/rollout-{}.jsonl"
    hand_over = "PLEASE IMPLEMENT THIS PLAN:\n{}"

    def forked(self):
        meta = self.records[0]["payload"]
        own = meta | {"id": "01b00000-0000-7000-8000-000000000000", "forked_from_id": meta["id"]}
        records = [self.records[0] | {"payload": own}, *self.records]
        return [record | {"timestamp": LATER} for record in records]


class DefaultCodexSpecimen(CodexSpecimen):
    hand_over = "Implement the plan."
    name = "codex-default"


class LegacyCodexSpecimen(CodexSpecimen):
    hand_over = "A previous agent produced the plan below to accomplish the task.\n\n{}"
    name = "codex-legacy"
