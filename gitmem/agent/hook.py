"""Answering an agent's hook, which calls this through hooks/agents/agent.sh."""

import json
import os
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from gitmem.agent import reminders, triggers
from gitmem.agent.reminders import Code, Reminder
from gitmem.errors import LociError
from gitmem.fingerprint import squeeze
from gitmem.harnesses.base import hook_specs
from gitmem.harnesses.reading.edits import RequestedChange
from gitmem.hooks import failures, queue
from gitmem.hooks.payload import Payload, changed_lines, is_misfire
from gitmem.hooks.session_state import Message, SessionState, log_message
from gitmem.model import iso_time, valid_utf8
from gitmem.tell import render
from gitmem.tell.resolve import Resolver
from gitmem.tell.select import count_tokens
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


class TooSlowError(BaseException):
    """The hook ran out of time. It is no `Exception`, so that ordinary handlers let it pass."""


class _Reply(NamedTuple):
    occasion: str
    text: str
    memories: tuple[str, ...] = ()


def respond(directory: Path, harness: str, moment: str, payload: Payload) -> str:
    """Return what to print for an agent that works in a directory. It is usually nothing."""
    if queue.DISABLE_VARIABLE in os.environ or is_misfire(payload, harness, moment):
        return ""
    replies: list[_Reply] = []
    for workspace in _workspaces(directory, payload.paths):
        hook = _Hook(workspace, directory, harness, payload, is_first=not replies)
        try:
            with workspace:  # An error must pass through it, or a damaged cache would stay.
                if reply := hook.reply(moment):
                    _record(workspace, harness, payload.session, reply)
                    replies.append(reply)
                if moment in ("prompt", "work", "use", "used"):
                    triggers.renew(workspace)
        except Exception as error:
            failures.record_failure(workspace.repo, _JOB, error)
        except TooSlowError:
            # Most likely the cache is being rebuilt, which the worker has time for.
            wake_worker(workspace)
            break
    return _addressed(harness, moment, replies) if replies else ""


def wake_worker(workspace: Workspace) -> None:
    queue.enqueue(workspace.repo, "turn-end")


class _Hook:
    """One hook's work in one repository."""

    def __init__(
        self, workspace: Workspace, directory: Path, harness: str, payload: Payload, is_first: bool
    ) -> None:
        self._workspace = workspace
        self._directory = directory
        self._harness = harness
        self._payload = payload
        self._is_first = is_first
        self._state = SessionState(workspace.repo, payload.session, payload.subagent)

    @cached_property
    def _resolver(self) -> Resolver:
        return Resolver(self._workspace)

    def reply(self, moment: str) -> _Reply | None:
        if moment == "compacted" or self._payload.after_compaction:
            self._state.reset()
        match moment:
            case "start":
                return self._briefing()
            case "work":
                briefing = self._briefing() if self._state.claim(_BRIEFED) else None
                return _joined(briefing, self._on_prompt())
            case "prompt":
                return self._on_prompt()
            case "guard":
                return self._guard()
            case "edit":
                return self._guard() or self._on_tool(is_done=False)
            case "use":
                return self._on_tool(is_done=False)
            case "edited" | "used":
                return self._on_tool(is_done=True)
            case "stop":
                return self._on_stop()
        return None

    def _briefing(self) -> _Reply | None:
        from gitmem.agent.prime import Briefer

        workspace = self._workspace
        # The last session may have ended a moment ago.
        if queue.is_running(workspace.repo):
            queue.wait(workspace.repo, _WORKER_TIMEOUT_SECONDS)
        root = workspace.repo.root or self._directory
        below = "" if self._directory.is_relative_to(root) else self._label(".")
        briefer = Briefer(workspace, folder=below, with_guide=self._is_first)
        briefing = briefer.briefing()
        for item in briefer.selector.items:
            self._state.claim(item.text)
        ids = tuple(memory.id for memory in briefing.memories)
        return _Reply("briefing", briefing.text, ids) if briefing.text else None

    def _on_prompt(self) -> _Reply | None:
        prompt, session = self._payload.prompt, self._payload.session
        if not (prompt and self._workspace.cache.has_memories()):
            return None
        return self._tell("prompt", reminders.for_prompt(self._resolver, prompt, session))

    def _on_tool(self, *, is_done: bool) -> _Reply | None:
        workspace, payload = self._workspace, self._payload
        if not workspace.cache.has_memories():
            return None
        places = islice(chain(self._edited_code(is_done), self._read_code()), _MAX_PLACES)
        on_code = (
            r for code in places for r in reminders.for_code(self._resolver, code, payload.session)
        )
        return (
            self._tell("error", reminders.for_error(self._resolver, payload.error))
            or self._tell("command", reminders.for_programs(self._resolver, payload.programs))
            or self._tell("edit" if payload.changes else "read", on_code)
        )

    def _guard(self) -> _Reply | None:
        """Return a refusal if an edit is the session's first to touch some guarded code."""
        spec = hook_specs().get(self._harness)
        if not (spec and spec.can_refuse and self._workspace.settings.flag("loci.guard")):
            return None
        edited = (code for code in self._edited_code(is_done=False) if code.is_edited)
        found = (r for code in edited for r in reminders.guarding(self._resolver, code))
        # All are claimed, though few are shown, so that the second try is never stopped.
        new = [reminder for reminder in found if self._state.claim(f"guard {reminder.item.memory}")]
        for reminder in new[:MAX_AT_ONCE]:
            self._state.claim(reminder.item.text)
        return _as_reply("guard", new[:MAX_AT_ONCE], _GUARD_NOTICE)

    def _on_stop(self) -> _Reply | None:
        workspace, payload = self._workspace, self._payload
        wake_worker(workspace)
        spec = hook_specs().get(self._harness)
        if not (spec and spec.can_continue and self._is_first and not payload.is_continuation):
            return None
        if not workspace.settings.flag("loci.askWhy"):
            return None
        from gitmem.agent.ask_why import request_for_reasons

        text = request_for_reasons(workspace, self._harness, payload, self._state)
        return _Reply("ask", text) if text else None

    def _tell(self, occasion: str, found: Iterable[Reminder]) -> _Reply | None:
        return _as_reply(occasion, list(islice(filter(self._admit, found), MAX_AT_ONCE)))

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
            if (
                root
                and _top(file) == root
                and file.is_file()
                and file.stat().st_size <= _MAX_FILE_BYTES
            ):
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


def _as_reply(occasion: str, told: list[Reminder], request: str = "") -> _Reply | None:
    headings = dict.fromkeys(reminder.heading for reminder in told)
    lines = [
        line
        for heading in headings
        for line in (heading, *(r.line() for r in told if r.heading == heading))
    ]
    ids = tuple(reminder.item.memory or "" for reminder in told)
    return _Reply(occasion, render.block(lines, lead=request), ids) if told else None


def _joined(first: _Reply | None, second: _Reply | None) -> _Reply | None:
    if not (first and second):
        return first or second
    return _Reply(first.occasion, f"{first.text}\n{second.text}", first.memories + second.memories)


def _record(workspace: Workspace, harness: str, session: str, reply: _Reply) -> None:
    message = Message(
        at=iso_time(time.time()),
        harness=valid_utf8(harness),
        session=valid_utf8(session),
        occasion=reply.occasion,
        memories=reply.memories,
        tokens=count_tokens(reply.text),
    )
    log_message(workspace.repo, message)
    failures.record_success(workspace.repo, _JOB)


def _addressed(harness: str, moment: str, replies: list[_Reply]) -> str:
    """Return the replies as the JSON that the agent expects, or as plain text for a plugin."""
    text = "\n".join(reply.text for reply in replies)
    occasions = {reply.occasion for reply in replies}
    spec = hook_specs().get(harness)
    event = next((e.name for e in spec.events if e.moment == moment), None) if spec else None
    if spec is None or event is None:
        return text
    if "guard" in occasions:
        return json.dumps(spec.refusal(text))
    if "ask" in occasions:
        return json.dumps({"decision": "block", "reason": text})
    return json.dumps(spec.output(event, text))
