"""Answering an agent's hook. hooks/agents/agent.sh is the other half."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from gitmem.agent import evidence
from gitmem.errors import LociError
from gitmem.harnesses.base import load_harness
from gitmem.harnesses.reading.edits import Change
from gitmem.hooks import failures, queue
from gitmem.hooks.payload import Payload, changed_lines, is_misfire
from gitmem.hooks.session_state import Told
from gitmem.model import symbol_at
from gitmem.workspace import Workspace

if TYPE_CHECKING:
    from gitmem.explain.target import Target

_JOB = "agent hook"
_BRIEFED = "briefing"
_WORKER_TIMEOUT_SECONDS = 2
_MOST_PLACES = 4
_MOST_MEMORIES = 3
_LONGEST_TEXT = 240
_LONGEST_NAME = 100


def respond(workspace: Workspace, harness: str, moment: str, payload: Payload) -> str:
    """What to print for the agent; often nothing."""
    if queue.DISABLE_VARIABLE in os.environ or not workspace.settings.flag("loci.enabled"):
        return ""
    if is_misfire(payload, harness, moment):
        return ""
    try:
        text = _text(workspace, moment, payload)
    except Exception as error:
        failures.record_failure(workspace.repo, _JOB, error)
        raise
    if text:
        failures.record_success(workspace.repo, _JOB)
    return text and _addressed(harness, moment, text)


def wake_worker(workspace: Workspace) -> None:
    queue.enqueue(workspace.repo, "turn-end")


def _text(workspace: Workspace, moment: str, payload: Payload) -> str:
    told = Told(workspace.repo, payload.session, payload.subagent)
    if moment == "compacted" or payload.after_compaction:
        told.forget()
    if moment == "start" or (moment == "work" and told.claim(_BRIEFED)):
        return _briefing(workspace)
    if moment in ("edit", "edited"):
        return _reasons(workspace, payload, told, is_done=moment == "edited")
    if moment == "stop":
        wake_worker(workspace)
    return ""


def _addressed(harness: str, moment: str, text: str) -> str:
    """A plugin takes the bare text."""
    spec = load_harness(harness).hook_spec()
    event = spec and next((event for event in spec.events if event.moment == moment), None)
    return json.dumps(spec.output(event.name, text)) if spec and event else text


def _briefing(workspace: Workspace) -> str:
    from gitmem.agent.prime import briefing

    # The last session may have ended a moment ago.
    if queue.is_running(workspace.repo):
        queue.wait(workspace.repo, _WORKER_TIMEOUT_SECONDS)
    return briefing(workspace).text


def _reasons(workspace: Workspace, payload: Payload, told: Told, *, is_done: bool) -> str:
    if not workspace.cache.has_memories():
        return ""
    from gitmem.explain.context import explain

    found = []
    for target in islice(_targets(workspace, payload.changes, is_done), _MOST_PLACES):
        place = f"{target.path}:{target.symbol.name}" if target.symbol else target.path
        found += [
            (place, reason)
            for reason in explain(workspace, target, limit=_MOST_MEMORIES, widen=False).memories
            # An agent knows its own work.
            if not reason.session or reason.session != payload.session
        ]
    news = ((p, r) for p, r in found if r.freshness != "gone" and told.claim(r.id))
    lines: list[str] = []
    for place, reason in islice(news, _MOST_MEMORIES):
        if (heading := f"Why {evidence.quoted(place, _LONGEST_NAME)} is so:") not in lines:
            lines.append(heading)
        lines.append(evidence.memory_line(reason, freshness=reason.freshness, most=_LONGEST_TEXT))
    return evidence.block(lines) if lines else ""


def _targets(
    workspace: Workspace, changes: tuple[Change, ...], is_done: bool
) -> Iterator["Target"]:
    """The code that each change concerns. New files and those of other projects have none."""
    from gitmem.explain.target import Target, view_file

    for change in changes:
        view = None
        with suppress(LociError, OSError, ValueError):
            file = Path(workspace.repo.directory, change.path).resolve()
            view = view_file(workspace, workspace.repo.repo_path(str(file)))
        if view is None:
            continue
        text = view.seen.content.decode(errors="replace").replace("\r\n", "\n")
        here, other = (change.new, change.old) if is_done else (change.old, change.new)
        lines = changed_lines(text, here, other)
        yield Target(view, symbol_at(view.seen.symbols, *lines), lines) if lines else Target(view)
