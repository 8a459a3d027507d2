"""Asking a model through an agent's own program, and so with the user's own login."""

import asyncio
import json
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from gitmem.limits import MODEL_REPLY_BYTES
from gitmem.posix import end_group
from gitmem.reader.models.agents import AGENTS, codex_without_tools
from gitmem.reader.models.provider import ModelError, Provider, Reply, UnavailableError

# Agents read the file that follows an at sign into the prompt, whether or not they have tools.
_AT, _HARMLESS_AT = "@", "＠"
# A key in a project's environment would be billed in place of the user's login.
_KEY_ENDINGS = ("_API_KEY", "_AUTH_TOKEN")
# Agents have no exit status for these, and neither is the fault of the session that was sent.
_USAGE_LIMIT = re.compile(r"(?i)(?:usage|rate).?limit|limit reached|hit your|quota|credit|\b429\b")
_NOT_SIGNED_IN = re.compile(r"(?i)(?:log|sign)(?:g?ed)?.?in\b|\bauth(?!or)|api.?key|\b401\b")
_LIMIT_SECONDS = 3600


class Command(Provider):
    def __init__(self, program: str, model: str, key_variable: str, timeout: float) -> None:
        super().__init__(program, model, os.environ.get(key_variable, ""), timeout)
        self._program, self._agent, self._key_variable = program, AGENTS[program], key_variable
        self._probes: dict[tuple[str, ...], tuple[int, str, str]] = {}

    async def _ask(self, instructions: str, material: str, tokens: int) -> Reply:
        prompt = f"{instructions}\n\n{material}".replace(_AT, _HARMLESS_AT)
        with self._scratch_folder() as folder:
            (folder / "prompt").write_text(prompt, encoding="utf-8", errors="replace")
            status, output, errors = await self._run(folder, await self._arguments(folder))
        events = _events(output)
        texts = [text for text in _last_values(events, self._agent.answer) if isinstance(text, str)]
        if status or not texts:
            said = self._excerpt("".join(texts) or (errors.strip() or output)[-400:])
            message = f"{self._program} gave no answer (exit status {status}): {said}"
            if _USAGE_LIMIT.search(said):
                raise UnavailableError(message, "try again later", retry_after=_LIMIT_SECONDS)
            if _NOT_SIGNED_IN.search(said):
                hint = f"sign in to `{self._program}`, or name its key in loci.distillKeyEnv"
                raise UnavailableError(message, hint)
            raise ModelError(message, f"check that `{self._program}` is signed in and up to date")
        return Reply(
            "".join(texts).replace(_HARMLESS_AT, _AT),
            _total(events, self._agent.input_tokens),
            _total(events, self._agent.output_tokens),
        )

    async def _arguments(self, folder: Path) -> list[str]:
        arguments = list(self._agent.arguments)
        if flags := self._agent.if_offered:
            _, *help = await self._probe(folder, *arguments, "--help")
            arguments += (flag for flag in flags if flag in " ".join(help).split())
        if self._program == "codex":
            arguments += await codex_without_tools(partial(self._query, folder), folder)
        return [*arguments, "--model", self._model] if self._model else arguments

    async def _query(self, folder: Path, *arguments: str) -> Any:
        """Return the JSON that a subcommand prints, or None if this release lacks it."""
        status, output, _ = await self._probe(folder, *arguments)
        with suppress(ValueError):
            return None if status else json.loads(output)

    async def _probe(self, folder: Path, *arguments: str) -> tuple[int, str, str]:
        """Ask the program about itself, once for all requests."""
        if arguments not in self._probes:
            self._probes[arguments] = await self._run(folder, arguments, limit=-1)
        return self._probes[arguments]

    async def _run(
        self, folder: Path, arguments: Sequence[str], limit: int = MODEL_REPLY_BYTES
    ) -> tuple[int, str, str]:
        executable = shutil.which(self._program)
        if executable is None:
            raise UnavailableError(f"{self._program} is not on PATH", "see loci.distiller")
        # Files, not pipes: a helper that the agent leaves behind must not keep us waiting.
        with (
            (folder / "prompt").open("rb") as prompt,
            tempfile.TemporaryFile() as output,
            tempfile.TemporaryFile() as errors,
        ):
            child = await asyncio.create_subprocess_exec(
                os.path.abspath(executable),
                *arguments,
                cwd=folder,
                env=self._environment(folder),
                stdin=prompt,
                stdout=output,
                stderr=errors,
                start_new_session=True,
            )
            try:
                await child.wait()
            finally:
                end_group(child.pid)
                status = await child.wait()
            output.seek(0)
            errors.seek(0)
            printed = [f.read(limit).decode(errors="replace") for f in (output, errors)]
        return status, printed[0], printed[1]

    def _environment(self, folder: Path) -> dict[str, str]:
        inherited = {
            name: value
            for name, value in os.environ.items()
            if name == self._key_variable
            or not (name.startswith(("GIT_", "CLAUDECODE")) or name.endswith(_KEY_ENDINGS))
        }
        own = {"LOCI_DISABLE": "1", "PWD": str(folder), "OLDPWD": str(folder)}
        return {**inherited, **self._agent.environment, **own}

    @contextmanager
    def _scratch_folder(self) -> Iterator[Path]:
        """Yield a folder outside any repository, where no project's settings or capture apply."""
        parent = Path(tempfile.gettempdir()).resolve()
        if any((above / ".git").exists() for above in (parent, *parent.parents)):
            parent = Path("/tmp")
        folder = parent / f"loci-{uuid.uuid4().hex}"
        folder.mkdir(0o700)
        try:
            for name, settings in self._agent.files.items():
                (folder / name).parent.mkdir(exist_ok=True)
                (folder / name).write_text(json.dumps(settings))
            yield folder
        finally:
            variable, default = self._agent.home
            home = Path(os.environ.get(variable) or default).expanduser()
            saved = (
                path for p in self._agent.leftovers for path in home.glob(p.format(folder.name))
            )
            for path in (folder, *saved):
                shutil.rmtree(path, ignore_errors=True)


def _events(output: str) -> list[Any]:
    """Return the JSON objects in a program's output, skipping any warnings between them."""
    events, decoder, position = [], json.JSONDecoder(), 0
    while (start := output.find("{", position)) >= 0:
        try:
            event, position = decoder.raw_decode(output, start)
            events.append(event)
        except (ValueError, RecursionError):
            position = output.find("\n", start) + 1 or len(output)
    return events


def _last_values(events: list[Any], path: str) -> list[Any]:
    """Return the values at a dotted path, from the last event that has any."""
    for event in reversed(events):
        values = [event]
        for key in path.split("."):
            values = [child for value in values for child in _children(value, key)]
        if values:
            return values
    return []


def _children(value: Any, key: str) -> list[Any]:
    if isinstance(value, dict):
        return [child for name, child in value.items() if key in (name, "*")]
    return value if isinstance(value, list) and key == "*" else []


def _total(events: list[Any], paths: tuple[str, ...]) -> int:
    return sum(n for path in paths for n in _last_values(events, path) if isinstance(n, int))
