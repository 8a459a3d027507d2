"""The Python API, which docs/api.md describes. Later releases keep all of it working."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Concatenate, ParamSpec

from gitmem.agent import chat, conversation
from gitmem.agent.pack import Pack, pack
from gitmem.cache.filters import Filters
from gitmem.curate.remember import remember
from gitmem.errors import LociError, UsageError, require_positive
from gitmem.explain.context import Context, context
from gitmem.model import Memory
from gitmem.operation import Result, operate
from gitmem.search.search import search
from gitmem.workspace import Workspace

__all__ = ["Context", "LociError", "Memory", "Pack", "Repository"]

P = ParamSpec("P")
_Call = Callable[Concatenate[Workspace, P], Result]
_Text = str | os.PathLike[str]

_log = logging.getLogger("gitmem")


class Repository:
    """The memory of the git repository that holds `path`. Targets are relative to `path`.

    Threads may share it. It keeps nothing open between calls, so there is nothing to close.
    Failures are raised as `LociError`, and notices go to the logger "gitmem" at level INFO.
    """

    def __init__(self, path: _Text = ".", *, session: str | None = None) -> None:
        """`session` names the conversation of `prepare` and `process`; by default, a new one."""
        self._path = Path(path).absolute()
        self.session = session or os.urandom(8).hex()
        self._run(lambda workspace: None)

    def __repr__(self) -> str:
        return f"Repository({str(self._path)!r}, session={self.session!r})"

    def context(self, target: _Text, *, limit: int = 5) -> Context:
        """Explain why code is so. `target` is `FILE`, `FILE:LINE`, `FILE:A-B` or `FILE:Symbol`."""
        require_positive("limit", limit)
        return self._run(context, os.fspath(target), limit=limit)

    def search(self, query: str, *, limit: int = 10, file: _Text = "") -> tuple[Memory, ...]:
        """Find memories by words and meaning, best first. `file` keeps those that touched it."""

        def operation(workspace: Workspace) -> tuple[Memory, ...]:
            filters = Filters(file=workspace.repo.repo_path(os.fspath(file)) if file else "")
            return search(workspace, query, limit=limit, filters=filters).memories

        return self._run(operation)

    def remember(
        self,
        text: str,
        *,
        at: _Text | Iterable[_Text] = (),
        type: str = "note",
        supersedes: str | Iterable[str] = (),
        pin: bool = False,
        private: bool = False,
    ) -> Memory:
        """Write a "decision", "gotcha", "runbook" or "note". A private one is never synced."""
        at, old = _each(at), _each(supersedes)
        new = self._run(remember, text, at=at, type=type, supersedes=old, pin=pin, private=private)
        return new.memory

    def pack(
        self, task: str, *, budget: int | None = None, at: _Text | Iterable[_Text] = ()
    ) -> Pack:
        """Return what is known about a task, in at most `budget` tokens."""
        return self._run(pack, task, budget=budget, at=_each(at))

    def prepare(
        self,
        messages: Iterable[Mapping[str, Any]],
        *,
        budget: int | None = None,
        window: int | None = None,
    ) -> list[dict[str, Any]]:
        """Return a copy of chat messages, with the pack for the current topic in the last prompt.

        With `window`, it has only the system messages and that many of the latest turns.
        """
        require_positive("window", window)
        given = list(messages)
        if not all(isinstance(message, Mapping) for message in given):
            raise UsageError("a message is not a mapping", "convert it, as with `.model_dump()`")
        kept = chat.windowed(given, window)
        found = self._run(conversation.pack_for, kept, session=self.session, budget=budget)
        return chat.with_pack(kept, conversation.addition(found))

    def process(self, user: str, assistant: str | None) -> Memory | None:
        """Capture a finished turn. Return None if it is excluded, a repeat, or says too little."""
        replies = [assistant or ""]
        return self._run(conversation.process, user, replies, session=self.session, harness="api")

    def _run(self, call: _Call[P, Result], /, *args: P.args, **kwargs: P.kwargs) -> Result:
        return operate(self._path, lambda here: call(here, *args, **kwargs), notify=_log.info)


def _each(one_or_more: _Text | Iterable[_Text]) -> tuple[str, ...]:
    given = [one_or_more] if isinstance(one_or_more, str | os.PathLike) else one_or_more
    return tuple(os.fspath(one) for one in given)
