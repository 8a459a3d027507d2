"""Memory for a conversation that leaves no transcript: a pack before each turn, capture after."""

import time
from collections.abc import Sequence

from gitmem.agent import chat
from gitmem.agent.pack import Pack, pack
from gitmem.errors import BusyError
from gitmem.harnesses.base import exchange_id
from gitmem.harnesses.reading.turn import MAX_PROMPT, Turn, tidy
from gitmem.ingest.capture import Capture
from gitmem.ingest.write_memories import write_memories
from gitmem.model import Memory, valid_utf8
from gitmem.text.topic import topic_of
from gitmem.workspace import Workspace

_TIMEOUT_SECONDS = 10
_PROMPTS_LOOKED_BACK = 3


def pack_for(
    workspace: Workspace, messages: Sequence[chat.Message], *, session: str, budget: int | None
) -> Pack | None:
    """Return a pack on the chat's current topic, or None if it has no prompt.

    Turns that are still among the messages are not repeated in it.
    """
    prompts = [tidy(valid_utf8(prompt), MAX_PROMPT) for prompt, _ in chat.turns(messages)]
    task = _current_task(prompts)
    if not task:
        return None
    session = workspace.redactor.text(session)
    in_view = _in_view(workspace, session, prompts)
    return pack(workspace, task, budget=budget, session=session, in_view=in_view)


def addition(found: Pack | None) -> str:
    """Return the text to add to the prompt: none if the pack only says that nothing is known."""
    return found.text if found and (found.warnings or found.memories or found.code) else ""


def process(
    workspace: Workspace, prompt: str, replies: Sequence[str], *, session: str, harness: str
) -> Memory | None:
    """Capture one turn. Return None if it is excluded, a repeat, or says too little to distil."""
    repo = workspace.repo
    turn = Turn(
        id=exchange_id(harness, session, prompt, *replies),
        harness=harness,
        session=valid_utf8(session),
        at=time.time(),
        cwd=str(repo.root or repo.common_dir),
        branch=repo.branch(),
    )
    turn.ask(valid_utf8(prompt))
    for reply in replies:
        turn.reply(valid_utf8(reply))
    workspace.refresh()
    exchange = Capture(workspace).put(turn.exchange())
    if exchange is None:
        return None
    try:
        with workspace.writing(exclusive=True, wait=_TIMEOUT_SECONDS):
            write_memories(workspace, [], {exchange.id: exchange.session})
    except BusyError:
        workspace.notices.append("an import is running; the next `index` will distil this turn")
    return workspace.cache.get(exchange.id)


def _current_task(prompts: Sequence[str]) -> str:
    """Return the latest prompt that names a topic, skipping those like "yes, do it"."""
    recent = reversed(prompts[-_PROMPTS_LOOKED_BACK:])
    return next((p for p in recent if topic_of(p).words), prompts[-1] if prompts else "")


def _in_view(workspace: Workspace, session: str, prompts: Sequence[str]) -> set[str]:
    shown = set(map(workspace.redactor.text, prompts))
    latest = workspace.journal.exchanges_of(session)[-len(prompts) :] if session else []
    exchanges = filter(None, map(workspace.journal.exchange, latest))
    return {exchange.id for exchange in exchanges if exchange.prompt in shown}
