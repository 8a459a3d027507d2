"""Installing, inspecting and removing the hooks and the skill of coding agents.

They go in the user's own settings, never the project's, so one copy serves every repository. A
receipt for each says which repositories asked for it, and how to leave no trace.
"""

import os
import re
import sys
import zlib
from contextlib import suppress
from pathlib import Path

import msgspec

from gitmem.errors import LociError, UsageError
from gitmem.git.repo import Repo
from gitmem.harnesses.base import HookSpec, hook_specs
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


def hook_spec(name: str) -> HookSpec:
    """Return an agent's hook spec. Raise UsageError if it has none."""
    specs = hook_specs()
    if name not in specs:
        raise UsageError(f"no such agent: {name}", f"choose from {', '.join(specs)}")
    return specs[name]


def check(name: str) -> None:
    """Raise whatever would stop `install`, so that a caller can fail before it changes anything."""
    _text_with_hooks(hook_spec(name), _Receipt())


def install(repo: Repo | None, name: str) -> Path | None:
    """Install or renew an agent's hooks, noting who asked. Return the skill's path, if ours."""
    spec = hook_spec(name)
    with file_lock(_state_folder() / "install.lock"):
        receipt = _receipt(spec)
        text, receipt.empties = _text_with_hooks(spec, receipt)
        needed = {*spec.path.parents, *_skill_path(spec).parents}
        missing = {bytes(folder) for folder in needed if not os.path.exists(folder)}
        receipt.folders = sorted({*receipt.folders, *missing})
        if repo:
            receipt.repositories = sorted({*receipt.repositories, bytes(repo.common_dir)})
        receipt.version = _version(spec)
        user_files.write(_state_folder() / "python", f"{sys.executable}\n")
        user_files.write(Path.home() / SCRIPT, _shipped("agent.sh"))
        user_files.write(_receipt_path(spec), msgspec.json.encode(receipt).decode())
        user_files.write(spec.path, text)
        _replace_skill(spec, receipt, _wanted_skill(spec))
        user_files.write(_receipt_path(spec), msgspec.json.encode(receipt).decode())
    return _skill_path(spec) if receipt.skill else None


def renew() -> None:
    """Bring up to date the hooks that an earlier version installed for this very Python.

    Nobody asked for this, so settings that cannot be changed are left for `init` to report.
    """
    if user_files.read(_state_folder() / "python") != f"{sys.executable}\n":
        return
    for name, spec in hook_specs().items():
        if _receipt(spec).version != _version(spec) and _is_installed(spec):
            with suppress(LociError):
                install(None, name)


def uninstall(name: str) -> None:
    """Remove an agent's hooks and skill, for every repository."""
    spec = hook_spec(name)
    with file_lock(_state_folder() / "install.lock"):
        receipt, text = _receipt(spec), user_files.read(spec.path)
        if not spec.plugin:
            user_files.write(spec.path, without_entries(text, spec, receipt.empties))
        elif text and text.startswith(_PLUGIN_MARK):
            user_files.write(spec.path, None)
        _replace_skill(spec, receipt, None)
        for folder in sorted(receipt.folders, reverse=True):
            with suppress(OSError):
                os.rmdir(folder)
        _receipt_path(spec).unlink(missing_ok=True)
        if not any(_state_folder().glob("*.json")):
            for file in (Path.home() / SCRIPT, _state_folder() / "python"):
                file.unlink(missing_ok=True)


def release(repo: Repo) -> list[str]:
    """Remove the hooks that this repository asked for and no other needs. Return notices."""
    notices = []
    for name, spec in hook_specs().items():
        asked = _receipt(spec).repositories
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
            uninstall(name)
        except LociError as error:
            notices.append(f"the {name} hooks stay, but do nothing here: {error.message}")
    return notices


def installed() -> tuple[str, ...]:
    """Return the names of the agents whose settings hold our hooks."""
    if not (Path.home() / SCRIPT).is_file():
        return ()
    return tuple(name for name, spec in hook_specs().items() if _is_installed(spec))


def obstacle(name: str) -> str | None:
    """Return a notice if one of the agent's own settings keeps it from running any hook."""
    spec = hook_spec(name)
    if spec.off_switch:
        setting, off = spec.off_switch
        document = agent_settings.parse(user_files.read(spec.path), spec)
        if nested(document.value, *setting.split(".")) is off:
            return f"{name} runs no hooks until you change {setting} in {spec.path}"
    return None


def problem() -> str | None:
    """Return a notice if the installed hooks cannot run."""
    python = (user_files.read(_state_folder() / "python") or "").rstrip("\n")
    if python and not os.access(python, os.X_OK):
        return f"the agents' hooks run {python}, which is gone; run `git loci init`"
    return None


def _text_with_hooks(spec: HookSpec, receipt: _Receipt) -> tuple[str, Empties]:
    """Return a settings file or plugin with our hooks in it, as `with_entries` does."""
    text = user_files.read(spec.path)
    if spec.plugin:
        if text and not text.startswith(_PLUGIN_MARK):
            raise LociError(f"{spec.path} is not ours, so it was left alone", "move it away")
        bridge = _shipped("bridge.js").replace("@HARNESS@", spec.harness)
        bridge = bridge.replace("@COMMAND@", agent_settings.command(spec.harness, "${moment}"))
        bridge = bridge.replace("@TIMEOUT@", str(agent_settings.TIMEOUT_SECONDS))
        return bridge + _shipped(spec.plugin), {}
    if text and our_entries(text, spec) == agent_settings.wanted_entries(spec):
        return text, receipt.empties  # The user may have changed their timeouts.
    return with_entries(without_entries(text, spec, receipt.empties), spec)


def _skill_path(spec: HookSpec) -> Path:
    """Return where the skill goes: in the agent's home, beside its settings or folder of hooks."""
    return spec.path.parents[1 if spec.path.stem == "git-loci" else 0] / _SKILL


def _wanted_skill(spec: HookSpec) -> str | None:
    """Return the skill, or None if the settings enable our Claude Code plugin, which has it."""
    with suppress(LociError):
        if re.search(r'"git-loci@[^"]*"\s*:\s*true', user_files.read(spec.path) or ""):
            return None
    return _shipped(_SKILL)


def _replace_skill(spec: HookSpec, receipt: _Receipt, text: str | None) -> None:
    """Write the skill, or with None remove it. The user's own file, or link, stays."""
    path = _skill_path(spec)
    with suppress(LociError):  # The hooks work without it.
        is_linked = path.is_symlink() or path.parent.is_symlink()
        if not is_linked and user_files.read(path) in (None, receipt.skill):
            user_files.write(path, text)
            receipt.skill = text or ""


def _is_installed(spec: HookSpec) -> bool:
    with suppress(LociError):
        text = user_files.read(spec.path) or ""
        if spec.plugin:
            return text.startswith(_PLUGIN_MARK)
        return bool(our_entries(text, spec))
    return False


def _version(spec: HookSpec) -> str:
    scripts = ["agent.sh", *(["bridge.js", spec.plugin] if spec.plugin else [])]
    parts = [spec.events, _wanted_skill(spec), *map(_shipped, scripts)]
    return f"{zlib.crc32(repr(parts).encode()):08x}"


def _is_enabled(repo: Repo, git_dir: str) -> bool:
    asked = repo.attempt("config", "--file", f"{git_dir}/config", "--type=bool", "loci.enabled")
    return asked.stdout.strip() == b"true"


def _state_folder() -> Path:
    return (Path.home() / SCRIPT).parent


def _receipt_path(spec: HookSpec) -> Path:
    """Return where we record an installation. An agent has one record for each settings file."""
    from hashlib import sha256

    return _state_folder() / f"{spec.harness}-{sha256(bytes(spec.path)).hexdigest()[:8]}.json"


def _receipt(spec: HookSpec) -> _Receipt:
    return decode(_Receipt, user_files.content(_receipt_path(spec))) or _Receipt()


def _shipped(name: str) -> str:
    return (shipped_folder("hooks") / "agents" / name).read_text(encoding="utf-8")
