"""Running a real agent against the scripted model. tests/harnesses/agents has the subclasses."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

CACHE = Path(__file__).resolve().parents[2] / ".cache" / "e2e"
KEY = "dummy-key"
BUN = "bun@1.5.0"


class Agent:
    """One agent, with a scratch home, at work in a project."""

    name: str
    harness: str
    packages: tuple[str, ...]
    installation = ""
    """The name of another agent whose packages it uses."""
    executable: str
    """A pattern below its own node_modules, so that no other copy is ever run."""
    runtime = ()
    flags = ()
    resume_flags = ("--continue",)
    """None if it resumes only at a terminal. Each turn is then a session of its own."""
    hook_flags = ()
    """In place of what a user would confirm by hand. None if nothing will do."""
    delegate = None
    """Gives the steps that have a subagent do a task. None if we cannot drive one."""
    requests_before_briefing = 0
    is_told_on_prompts = is_told_on_failures = True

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
        flags = [*self.flags, *flags, *((resume and self.resume_flags) or ())]
        done = subprocess.run(
            [*self.runtime, self.installed(self.executable), *self.arguments(prompt, flags)],
            cwd=self.project.root,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0 and not self.server.script, done.stdout + done.stderr
        return [request for request in self.server.requests[first:] if request.is_turn]

    def arguments(self, prompt, flags):
        return [*flags, "-p", prompt]

    def read(self, path):
        """The steps that the agent demands before it will edit a file that exists."""
        return []

    def wait(self):
        """A step that lasts until a subagent in the background has written its file."""
        return self.shell("timeout 9 sh -c 'until [ -f jitter.py ]; do sleep 0.2; done'; sleep 1")

    def installed(self, pattern):
        return str(
            min(
                (CACHE / (self.installation or self.name) / "node_modules").glob(pattern),
                key=_length,
            )
        )

    def setting(self, path, content):
        file = self.home / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content))

    def absolute(self, path):
        return str(self.project.root / path)


def _length(path):
    """Of the builds for one platform, the plain one has the shortest name."""
    return len(str(path))
