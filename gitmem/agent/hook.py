"""Answering an agent's hook, which calls this through hooks/agents/agent.sh."""

import json
import os
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from gitmem.agent import reminders, triggers
from gitmem.agent.reminders import Code, Reminder
from gitmem.errors import LociError
from gitmem.fingerprint import squeeze
from gitmem.harnesses.base import hook_specs
from gitmem.harnesses.reading.edits import RequestedChange
from gitmem.hooks import failures
from gitmem.hooks.payload import Payload, changed_lines, is_misfire
from gitmem.hooks.queue import DISABLE_VARIABLE, Queue
from gitmem.hooks.session_state import Message, SessionState, log_message
from gitmem.model import iso_time, valid_utf8
from gitmem.tell import render
from gitmem.tell.resolve import Resolver
from gitmem.tell.select import Selector, count_tokens
from gitmem.workspace import Workspace

MAX_IN_A_SESSION = 12
MAX_PASSING_IN_A_SESSION = 4
"""Code that is only read must leave room for prompts, commands, edits and people's notes."""
MAX_AT_ONCE = 3

_MAX_PLACES = 6
_MAX_REPOSITORIES = 8
_MAX_FILE_BYTES = 2_000_000
_WORKER_TIMEOUT_SECONDS = 2
_JOB = "agent hook"
_BRIEFED = "briefing"
_GUARD_NOTICE = (
    "git loci stopped this edit once, because it changes code that the records below are about."
    " If it is still right, make it again and tell the user why."
)

_Said = list[tuple[str, str]]


class TooSlowError(BaseException):
    """The hook ran out of time. It is no `Exception`, so that ordinary handlers let it pass."""


def respond(directory: Path, harness: str, moment: str, payload: Payload) -> str:
    """Return what to print for an agent that works in a directory. It is usually nothing."""
    if DISABLE_VARIABLE in os.environ or is_misfire(payload, harness, moment):
        return ""
    said: _Said = []
    for workspace in _workspaces(directory, payload.paths):
        try:
            with workspace:  # An error must pass through it, or a damaged cache would stay.
                _Hook(workspace, directory, harness, payload, said).run(moment)
                if moment in ("prompt", "work", "use", "used"):
                    triggers.renew(workspace)
        except Exception as error:
            failures.record_failure(workspace.repo, _JOB, error)
        except TooSlowError:
            # Most likely the cache is being rebuilt, which the worker has time for.
            wake_worker(workspace)
            break
    return _addressed(harness, moment, said) if said else ""


def wake_worker(workspace: Workspace) -> None:
    Queue(workspace.repo).add("turn-end")


class _Hook:
    """One hook's work in one repository. It adds each message's occasion and text to `said`."""

    def __init__(
        self, workspace: Workspace, directory: Path, harness: str, payload: Payload, said: _Said
    ) -> None:
        self._workspace = workspace
        self._directory = directory
        self._harness = harness
        self._payload = payload
        self._said, self._is_first = said, not said
        self._state = SessionState(workspace.repo, payload.session, payload.subagent)

    @cached_property
    def _resolver(self) -> Resolver:
        return Resolver(self._workspace)

    def run(self, moment: str) -> None:
        if moment == "compacted" or self._payload.after_compaction:
            self._state.reset()
        if moment == "start" or (moment == "work" and self._state.claim(_BRIEFED)):
            self._brief()
        if moment in ("guard", "edit") and self._guard():
            return
        if moment in ("work", "prompt"):
            self._on_prompt()
        elif moment in ("edit", "use", "edited", "used"):
            self._on_tool(is_done=moment in ("edited", "used"))
        elif moment == "stop":
            self._on_stop()

    def _brief(self) -> None:
        from gitmem.agent.prime import Briefer

        workspace = self._workspace
        # The last session may have ended a moment ago.
        if (queue := Queue(workspace.repo)).has_worker():
            queue.wait(_WORKER_TIMEOUT_SECONDS)
        root = workspace.repo.root or self._directory
        below = "" if self._directory.is_relative_to(root) else self._label(".")
        briefer = Briefer(workspace, folder=below, with_guide=self._is_first)
        briefing = briefer.briefing()
        for item in briefer.selector.items:
            self._state.claim(item.text)
        self._say("briefing", briefing.text, (memory.id for memory in briefing.memories))

    def _on_prompt(self) -> None:
        prompt, session = self._payload.prompt, self._payload.session
        if prompt and self._workspace.cache.has_memories():
            self._offer("prompt", reminders.for_prompt(self._resolver, prompt, session))

    def _on_tool(self, *, is_done: bool) -> None:
        workspace, payload = self._workspace, self._payload
        if not workspace.cache.has_memories():
            return
        places = islice(chain(self._edited_code(is_done), self._read_code()), _MAX_PLACES)
        on_code = (
            r for code in places for r in reminders.for_code(self._resolver, code, payload.session)
        )
        for occasion, found in (
            ("error", reminders.for_error(self._resolver, payload.error)),
            ("command", reminders.for_programs(self._resolver, payload.programs)),
            ("edit" if payload.changes else "read", on_code),
        ):
            if self._offer(occasion, found):
                return

    def _guard(self) -> bool:
        """Return whether an edit was refused, as the session's first to some guarded code."""
        spec = hook_specs().get(self._harness)
        if not (spec and spec.can_refuse and self._workspace.settings.flag("loci.guard")):
            return False
        edited = (code for code in self._edited_code(is_done=False) if code.is_edited)
        found = (r for code in edited for r in reminders.guarding(self._resolver, code))
        # All are claimed, though few are shown, so that the second try is never stopped.
        new = [reminder for reminder in found if self._state.claim(f"guard {reminder.item.memory}")]
        for reminder in new[:MAX_AT_ONCE]:
            self._state.claim(reminder.item.text)
        return self._tell("guard", new[:MAX_AT_ONCE], _GUARD_NOTICE)

    def _on_stop(self) -> None:
        workspace, payload = self._workspace, self._payload
        wake_worker(workspace)
        spec = hook_specs().get(self._harness)
        if not (spec and spec.can_continue and self._is_first and not payload.is_continuation):
            return
        if workspace.settings.flag("loci.askWhy"):
            from gitmem.agent.ask_why import request_for_reasons

            self._say("ask", request_for_reasons(workspace, self._harness, payload, self._state))

    def _offer(self, occasion: str, found: Iterable[Reminder]) -> bool:
        """Tell the first few reminders that are admitted. Return whether any was."""
        return self._tell(occasion, list(islice(filter(self._admit, found), MAX_AT_ONCE)))

    def _tell(self, occasion: str, told: list[Reminder], request: str = "") -> bool:
        sections = Selector()
        for reminder in told:
            sections.add(reminder.line(), reminder.heading)
        text = render.block(sections.lines(), lead=request) if told else ""
        self._say(occasion, text, (reminder.item.memory or "" for reminder in told))
        return bool(told)

    def _say(self, occasion: str, text: str, memories: Iterable[str] = ()) -> None:
        if not text:
            return
        message = Message(
            at=iso_time(time.time()),
            harness=valid_utf8(self._harness),
            session=valid_utf8(self._payload.session),
            occasion=occasion,
            memories=tuple(memories),
            tokens=count_tokens(text),
        )
        log_message(self._workspace.repo, message)
        failures.record_success(self._workspace.repo, _JOB)
        self._said.append((occasion, text))

    def _admit(self, reminder: Reminder) -> bool:
        """Return whether to show a reminder: it is new to the session, and under the limits.

        If so, it is recorded as shown.
        """
        state = self._state
        return (
            not state.has(reminder.item.text)
            and (not reminder.is_passing or state.spend("passing", MAX_PASSING_IN_A_SESSION))
            and state.spend("total", MAX_IN_A_SESSION)
            and state.claim(reminder.item.text)
        )

    def _read_code(self) -> Iterator[Code]:
        for reading in self._payload.readings:
            if file := self._file(reading.path):
                path, content = file
                lines = _all_lines(content)[reading.lines]
                yield Code(path, content, lines, is_edited=False, label=self._label(path))

    def _edited_code(self, is_done: bool) -> Iterator[Code]:
        """Yield the lines that each change replaces, or the whole file if those are unknown."""
        for change in self._payload.changes:
            if file := self._file(change.path):
                path, content = file
                before = self._undone(path, content, change) if is_done else content
                lines = _replaced_lines(before, change)
                wanted = _all_lines(before) if lines is None else lines
                yield Code(path, before, wanted, lines is not None, self._label(path))

    def _undone(self, path: str, content: bytes, change: RequestedChange) -> bytes:
        """Return a file as it was before a change: by reversing that, or else as committed."""
        old, new = _encoded(change.old), _encoded(change.new)
        if old and new.strip() and content.count(new) == 1:
            return content.replace(new, old)
        committed = self._workspace.repo.objects.read(f"HEAD:{path}", _MAX_FILE_BYTES)
        return (committed or b"").replace(b"\r\n", b"\n")

    def _file(self, given: str) -> tuple[str, bytes] | None:
        """Return a file's path in this repository and its content; None if it is no such file."""
        root = self._workspace.repo.root
        with suppress(OSError, ValueError):
            file = (self._directory / given).resolve()
            if not (root and _top(file) == root and file.is_file()):
                return None
            if file.stat().st_size <= _MAX_FILE_BYTES:
                return file.relative_to(root).as_posix(), file.read_bytes().replace(b"\r\n", b"\n")
        return None

    def _label(self, path: str) -> str:
        return os.path.relpath(Path(self._workspace.repo.root or "", path), self._directory)


def _replaced_lines(content: bytes, change: RequestedChange) -> Collection[int] | None:
    """Return the lines that a change replaces or removes; None if it does not say."""
    if change.old:
        span = changed_lines(content.decode(errors="replace"), change.old, change.new)
        return range(span[0], span[1] + 1) if span else ()
    if not change.content:
        return None
    kept = set(map(squeeze, _encoded(change.content).split(b"\n")))
    return [n for n, line in enumerate(content.split(b"\n"), 1) if squeeze(line) not in kept]


def _all_lines(content: bytes) -> range:
    return range(1, content.removesuffix(b"\n").count(b"\n") + 2)


def _encoded(text: str) -> bytes:
    return text.replace("\r\n", "\n").encode(errors="replace")


def _workspaces(directory: Path, paths: Iterable[str]) -> Iterator[Workspace]:
    """Yield each repository with `loci.enabled` that a hook concerns.

    A tool concerns those that hold its paths. Any other hook concerns the one that the agent
    works in, or failing that, those in the two levels below its folder.
    """
    own = _top(directory)
    if paths:
        tops = dict.fromkeys(_top(directory / path) for path in paths)
        yield from _enabled(top for top in tops if top and top.is_relative_to(own or directory))
        return
    for workspace in _enabled([directory] if own else []):
        yield workspace
        return
    below = [*directory.glob("[!.]*/.git"), *directory.glob("[!.]*/[!.]*/.git")]
    ours = [git for git in below if git.is_file() or (git / "loci").is_dir()]
    ours.sort(key=os.path.getmtime, reverse=True)
    yield from islice(_enabled(git.parent for git in ours), _MAX_REPOSITORIES)


def _enabled(folders: Iterable[Path]) -> Iterator[Workspace]:
    for folder in folders:
        with suppress(LociError), Workspace(folder) as workspace:
            if workspace.settings.flag("loci.enabled"):
                yield workspace


def _top(path: Path) -> Path | None:
    """Return the top of the working tree that holds a path, without running git."""
    with suppress(OSError, ValueError):
        path = path.resolve()
        return next((top for top in (path, *path.parents) if os.path.exists(top / ".git")), None)
    return None


def _addressed(harness: str, moment: str, said: _Said) -> str:
    """Return the messages as the JSON that the agent expects, or as plain text for a plugin."""
    occasions, texts = zip(*said, strict=True)
    text = "\n".join(texts)
    spec = hook_specs().get(harness)
    event = next((e.name for e in spec.events if e.moment == moment), None) if spec else None
    if spec is None or event is None:
        return text
    if "guard" in occasions:
        return json.dumps(spec.refusal(text))
    if "ask" in occasions:
        return json.dumps({"decision": "block", "reason": text})
    return json.dumps(spec.output(event, text))
