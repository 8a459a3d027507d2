from tests.e2e.agents import BUN
from tests.e2e.model_server import Call
from tests.harnesses.agents.pi import Pi, PiSpecimen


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

    def delegate(self, task):
        tasks = [{"name": "Helper", "task": task}]
        return [Call("task", {"i": "Help", "context": "None.", "tasks": tasks}), self.wait()]

    def edit(self, path, old, new):
        return Call("edit", {"path": path, "old_string": old, "new_string": new})


class OhMyPiSpecimen(PiSpecimen):
    name = harness_name = "omp"
    hand_over = 'Plan approved.\n<plan path="a.md">\n{}\n</plan>'
    path = ".omp/agent/sessions/-project/{}.jsonl"
