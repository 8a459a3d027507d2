"""Installing, inspecting and removing the hooks and the skill of coding agents.

They go in the user's own settings, never the project's, so one copy serves every repository. A
receipt for each says which repositories asked for it, and how to leave no trace.
"""

import os
import re
import sys
import zlib
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec

from gitmem.errors import LociError, UsageError
from gitmem.git.repo import Repo
from gitmem.harnesses.base import hook_specs
from gitmem.harnesses.reading.values import decode, nested
from gitmem.hooks import agent_settings, user_files
from gitmem.hooks.agent_settings import SCRIPT, Empties, our_entries, with_entries, without_entries
from gitmem.locks import file_lock
from gitmem.shipped import shipped_folder

_PLUGIN_MARK = "// A plugin of git loci."
_SKILL = "skills/git-loci/SKILL.md"


class _Receipt(msgspec.Struct):
    repositories: list[bytes] = []
    """The common git directories of the repositories that asked for these hooks."""
    empties: Empties = {}
    folders: list[bytes] = []
    """The folders that we created for the settings file and the skill."""
    skill: str = ""
    """The skill as we wrote it. A file with any other text is the user's."""
    version: str = ""
    """A checksum of what was installed, by which an upgrade knows that it has work to do."""


class AgentHooks:
    """Our hooks and skill in one agent's settings. An unknown name raises UsageError."""

    def __init__(self, name: str) -> None:
        if name not in hook_specs():
            raise UsageError(f"no such agent: {name}", f"choose from {', '.join(hook_specs())}")
        self.name, self.spec = name, hook_specs()[name]
        self._path = path = self.spec.path
        # The skill goes in the agent's home, beside its settings or its folder of hooks.
        self._skill_path = path.parents[1 if path.stem == "git-loci" else 0] / _SKILL
        # An agent has one receipt for each settings file.
        self._receipt_path = _state_file(f"{name}-{sha256(bytes(path)).hexdigest()[:8]}.json")

    def receipt(self) -> _Receipt:
        return decode(_Receipt, user_files.content(self._receipt_path)) or _Receipt()

    def is_installed(self) -> bool:
        with suppress(LociError):
            text = user_files.read(self._path) or ""
            if self.spec.plugin:
                return text.startswith(_PLUGIN_MARK)
            return bool(our_entries(text, self.spec))
        return False

    def version(self) -> str:
        scripts = ["agent.sh", *(["bridge.js", self.spec.plugin] if self.spec.plugin else [])]
        parts = [self.spec.events, self._wanted_skill(), *map(_shipped, scripts)]
        return f"{zlib.crc32(repr(parts).encode()):08x}"

    def check(self) -> None:
        """Raise whatever would stop `install`, so that a caller can fail before any change."""
        self._text_with_hooks({})

    def install(self, repo: Repo | None = None) -> list[str]:
        """Install or renew the hooks, noting which repository asked. Return notices."""
        was_installed = (Path.home() / SCRIPT).is_file() and self.is_installed()
        with file_lock(_state_file("install.lock")):
            receipt = self.receipt()
            text, receipt.empties = self._text_with_hooks(receipt.empties)
            needed = {*self._path.parents, *self._skill_path.parents}
            missing = {bytes(folder) for folder in needed if not os.path.exists(folder)}
            receipt.folders = sorted({*receipt.folders, *missing})
            if repo:
                receipt.repositories = sorted({*receipt.repositories, bytes(repo.common_dir)})
            receipt.version = self.version()
            user_files.write(_state_file("python"), f"{sys.executable}\n")
            user_files.write(Path.home() / SCRIPT, _shipped("agent.sh"))
            user_files.write(self._receipt_path, msgspec.json.encode(receipt).decode())
            user_files.write(self._path, text)
            self._replace_skill(receipt, self._wanted_skill())
            user_files.write(self._receipt_path, msgspec.json.encode(receipt).decode())
        skill = receipt.skill and f"added the skill {self._skill_path}"
        news = [f"added the {self.name} hooks to {self._path}", skill, self.spec.advice]
        return list(filter(None, [*([] if was_installed else news), self._obstacle(text)]))

    def uninstall(self) -> None:
        """Remove the hooks and the skill, for every repository."""
        with file_lock(_state_file("install.lock")):
            receipt, text = self.receipt(), user_files.read(self._path)
            if not self.spec.plugin:
                user_files.write(self._path, without_entries(text, self.spec, receipt.empties))
            elif text and text.startswith(_PLUGIN_MARK):
                user_files.write(self._path, None)
            self._replace_skill(receipt, None)
            for folder in sorted(receipt.folders, reverse=True):
                with suppress(OSError):
                    os.rmdir(folder)
            self._receipt_path.unlink(missing_ok=True)
            if not any(self._receipt_path.parent.glob("*.json")):
                for file in (Path.home() / SCRIPT, _state_file("python")):
                    file.unlink(missing_ok=True)

    def _obstacle(self, text: str) -> str:
        """Return a notice if one of the agent's own settings keeps it from running any hook."""
        if self.spec.off_switch:
            setting, off = self.spec.off_switch
            if nested(agent_settings.parse(text, self.spec).value, *setting.split(".")) is off:
                return f"{self.name} runs no hooks until you change {setting} in {self._path}"
        return ""

    def _text_with_hooks(self, empties: Empties) -> tuple[str, Empties]:
        """Return a settings file or plugin with our hooks in it, as `with_entries` does."""
        spec, text = self.spec, user_files.read(self._path)
        if spec.plugin:
            if text and not text.startswith(_PLUGIN_MARK):
                raise LociError(f"{self._path} is not ours, so it was left alone", "move it away")
            bridge = _shipped("bridge.js").replace("@HARNESS@", self.name)
            bridge = bridge.replace("@COMMAND@", agent_settings.command(self.name, "${moment}"))
            bridge = bridge.replace("@TIMEOUT@", str(agent_settings.TIMEOUT_SECONDS))
            return bridge + _shipped(spec.plugin), {}
        if text and our_entries(text, spec) == agent_settings.wanted_entries(spec):
            return text, empties  # The user may have changed their timeouts.
        return with_entries(without_entries(text, spec, empties), spec)

    def _wanted_skill(self) -> str | None:
        """Return the skill, or None if the settings enable our Claude Code plugin, which has it."""
        has_plugin = re.search(rb'"git-loci@[^"]*"\s*:\s*true', user_files.content(self._path))
        return None if has_plugin else _shipped(_SKILL)

    def _replace_skill(self, receipt: _Receipt, text: str | None) -> None:
        """Write the skill, or with None remove it. The user's own file, or link, stays."""
        path = self._skill_path
        with suppress(LociError):  # The hooks work without it.
            is_linked = path.is_symlink() or path.parent.is_symlink()
            if not is_linked and user_files.read(path) in (None, receipt.skill):
                user_files.write(path, text)
                receipt.skill = text or ""


def install(repo: Repo, names: Sequence[str]) -> list[str]:
    """Install some agents' hooks, and return notices. If one is refused, none is changed."""
    agents = [AgentHooks(name) for name in dict.fromkeys(names)]
    for agent in agents:
        agent.check()
    return [notice for agent in agents for notice in agent.install(repo)]


def renew() -> None:
    """Bring up to date the hooks that an earlier version installed for this very Python.

    Nobody asked for this, so settings that cannot be changed are left for `init` to report.
    """
    if user_files.read(_state_file("python")) != f"{sys.executable}\n":
        return
    for agent in map(AgentHooks, hook_specs()):
        if agent.receipt().version != agent.version() and agent.is_installed():
            with suppress(LociError):
                agent.install()


def release(repo: Repo) -> list[str]:
    """Remove the hooks that this repository asked for and no other needs. Return notices."""
    notices = []
    for name in hook_specs():
        asked = AgentHooks(name).receipt().repositories
        if bytes(repo.common_dir) not in asked:
            continue
        others = (os.fsdecode(path) for path in asked if path != bytes(repo.common_dir))
        if other := next((path for path in others if _is_enabled(repo, path)), None):
            notices.append(
                f"the {name} hooks stay for {other.removesuffix('/.git')}, and do nothing here;"
                f" `git loci hook uninstall --harness {name}` removes them"
            )
            continue
        try:
            AgentHooks(name).uninstall()
            notices.append(f"removed the {name} hooks")
        except LociError as error:
            notices.append(f"the {name} hooks stay, but do nothing here: {error.message}")
    return notices


def installed() -> tuple[str, ...]:
    """Return the names of the agents whose settings hold our hooks."""
    if not (Path.home() / SCRIPT).is_file():
        return ()
    return tuple(name for name in hook_specs() if AgentHooks(name).is_installed())


def problem() -> str | None:
    """Return a notice if the installed hooks cannot run."""
    python = (user_files.read(_state_file("python")) or "").rstrip("\n")
    if python and not os.access(python, os.X_OK):
        return f"the agents' hooks run {python}, which is gone; run `git loci init`"
    return None


def _is_enabled(repo: Repo, git_dir: str) -> bool:
    question = ("config", "--file", f"{git_dir}/config", "--type=bool", "loci.enabled")
    return repo.answer(*question) == "true"


def _state_file(name: str) -> Path:
    return (Path.home() / SCRIPT).with_name(name)


def _shipped(name: str) -> str:
    return (shipped_folder("hooks") / "agents" / name).read_text(encoding="utf-8")
