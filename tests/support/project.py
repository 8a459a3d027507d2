"""A real repository, with an agent that works in it and a clock that only moves forward."""

import contextlib
import itertools
import json
import os
import re
import subprocess
import textwrap
import uuid
from datetime import UTC, datetime
from pathlib import Path

from click.testing import CliRunner

from gitmem.cli.group import cli

_minutes = itertools.count()
START = datetime(2026, 1, 5, 9, tzinfo=UTC).timestamp()


def reset_clock():
    """Go back to START, so that a test's dates do not depend on the tests before it."""
    global _minutes
    _minutes = itertools.count()


def tick():
    return datetime.fromtimestamp(START + 60 * next(_minutes), UTC).isoformat()


class Project:
    def __init__(self, root):
        self.root = Path(root)

    @classmethod
    def create(cls, root, *options):
        subprocess.run(["git", "init", "-q", *options, str(root)], check=True)
        return cls(root)

    def clone(self, root, *options, notes=True):
        """A clone that holds only reachable objects, as one from a server does."""
        self.git("clone", "-q", "--no-local", *options, str(self.root), str(root))
        clone = Project(root)
        if notes:
            clone.git("fetch", "-q", "origin", "refs/notes/loci:refs/notes/loci")
        return clone

    def run(self, *command, check=True, stdin=""):
        now = tick()
        env = os.environ | {"GIT_AUTHOR_DATE": now, "GIT_COMMITTER_DATE": now, "GIT_EDITOR": "true"}
        done = subprocess.run(
            command, cwd=self.root, env=env, input=stdin, capture_output=True, text=True
        )
        assert not check or done.returncode == 0, f"{command}: {done.stdout}{done.stderr}"
        return done.stdout.strip()

    def git(self, *args, **options):
        return self.run("git", *args, **options)

    def sh(self, script):
        return self.run("sh", "-ec", script)

    def write(self, path, text):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def commit(self, message="Change", files=None):
        for path, text in (files or {}).items():
            self.write(path, text)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def loci(self, *args, status=0, cwd=".", stdin=None):
        """Run a command in this process. The result has `stdout` and `stderr`."""
        with contextlib.chdir(self.root / cwd):
            result = CliRunner().invoke(
                cli, args, input=stdin, prog_name="git loci", catch_exceptions=False
            )
        assert result.exit_code == status, f"{args}: {result.stdout}{result.stderr}"
        return result

    def json(self, verb, *args, **options):
        return json.loads(self.loci(verb, "--json", *args, **options).stdout)

    def session(self, cwd=None):
        return ClaudeSession(self, cwd or self.root)

    def agent(self, prompt, reply="", files=None):
        """A session of one turn. Returns the session's id."""
        return self.session().turn(prompt, reply, files).id


class ClaudeSession:
    """Writes a transcript as Claude Code does, and makes the edits that it tells of."""

    def __init__(self, project, cwd):
        self.project, self.cwd, self.id = project, cwd, str(uuid.uuid4())
        store = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
        folder = store / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(cwd))
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / f"{self.id}.jsonl"
        self.branch = project.git("branch", "--show-current")

    def turn(self, prompt, reply="", files=None):
        self.record("user", prompt)
        for path, text in (files or {}).items():
            self.write(path, text)
        return self.say(reply) if reply else self

    def say(self, text):
        return self.record("assistant", [{"type": "text", "text": text}])

    def write(self, path, text):
        file = self.project.root / path
        before = self.project.read(path) if file.exists() else None
        self.project.write(path, text)
        after = self.project.read(path)
        result = {"filePath": str(file), "content": after, "originalFile": before}
        return self.tool("Write", {"file_path": str(file), "content": after}, "Written", result)

    def bash(self, command):
        output = self.project.sh(command)
        return self.tool("Bash", {"command": command}, output, {"stdout": output, "stderr": ""})

    def tool(self, name, arguments, output, result=None, is_error=False):
        call = f"toolu_{uuid.uuid4().hex}"
        self.record(
            "assistant", [{"type": "tool_use", "id": call, "name": name, "input": arguments}]
        )
        block = {
            "type": "tool_result",
            "tool_use_id": call,
            "content": output,
            "is_error": is_error,
        }
        return self.record("user", [block], toolUseResult=output if result is None else result)

    def record(self, role, content, **extra):
        line = {
            "type": role,
            "uuid": str(uuid.uuid4()),
            "sessionId": self.id,
            "timestamp": tick(),
            "cwd": str(self.cwd),
            "gitBranch": self.branch,
            "message": {"role": role, "content": content},
        }
        with self.path.open("a") as file:
            file.write(json.dumps(line | extra) + "\n")
        return self
