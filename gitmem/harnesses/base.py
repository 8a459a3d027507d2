"""The Harness seam: what a module must offer for its agent to be read, hooked and resumed."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, Protocol, cast

from gitmem.errors import UsageError
from gitmem.model import Edit, Exchange
from gitmem.plugins import load_plugin, plugin_names

_PACKAGE = "gitmem.harnesses"
MOST_AROUND = 24
"""More unchanged lines than this no longer point to one place."""
_NOT_HARNESSES = ("turn",)


class Session(NamedTuple):
    """A transcript on this machine."""

    location: str
    """Tells it from the harness's other transcripts, and lets the harness open it."""
    stamp: str
    """Changes whenever there may be more to read."""


class Chunk(NamedTuple):
    """The next part of a transcript."""

    exchanges: list[Exchange]
    cursor: str
    """Opaque. It stays before an exchange that may still grow, which is then read again."""
    skipped: int = 0
    """Broken or unknown lines. A line that a resumed read meets again is not counted twice."""


Moment = Literal["start", "work", "compacted", "edit", "edited", "stop"]
"""When a hook fires. `work` is any step at which an agent can be briefed, if it is not yet."""


class Event(NamedTuple):
    """One entry in an agent's hook settings."""

    name: str
    moment: Moment
    matcher: str = ""


class HookSpec(NamedTuple):
    """How to hook into an agent: by `events` in a JSON settings file, or by a `plugin`."""

    path: str
    """The user's settings file, or where the plugin goes."""
    events: tuple[Event, ...] = ()
    plugin: str = ""
    """A file in hooks/agents."""
    ticks_per_second: int = 1
    """The unit of a hook's timeout."""
    allows_comments: bool = False
    off_switch: tuple[str, bool] | None = None
    """The setting, with dots between its keys, and the value at which the agent runs no hook."""
    advice: str = ""
    """What the user must still do."""


class Harness(Protocol):
    """The core keeps the rest: choosing sessions, redacting, deduplicating, writing settings."""

    RESUME: tuple[str, ...]
    """The command that resumes a session, less the id at its end. Empty if there is none."""

    def hook_spec(self) -> HookSpec | None:
        """None if there is nothing to hook into."""

    def sessions(self) -> Iterable[Session]:
        """Every session on this machine. Runs on each `index`, so it opens no transcript."""

    def folder(self, session: Session) -> str | None:
        """The directory in which a session began; None if it does not say yet."""

    def read(self, session: Session, cursor: str) -> Iterator[Chunk]:
        """Stream from a cursor, or from the start if it is empty."""


def harness_names() -> list[str]:
    return [name for name in plugin_names(_PACKAGE) if name not in _NOT_HARNESSES]


def load_harness(name: str) -> Harness:
    if name not in harness_names():
        raise UsageError(f"unknown harness: {name}", f"choose from {', '.join(harness_names())}")
    return cast(Harness, load_plugin(_PACKAGE, name))


def exchange_id(*identity: str) -> str:
    """An id made from whatever stays the same when a session is forked or copied."""
    import hashlib

    return hashlib.sha256("\0".join(identity).encode(errors="replace")).hexdigest()[:16]


def edit_between(path: str, before: str, after: str, at: float) -> Edit:
    """The edit that turns one text into another, without the lines that they share."""
    old, new = split_lines(before), split_lines(after)
    added, removed = _without(new, old), _without(old, new)
    around = _without(new, list(added)) if len(new) - len(added) <= MOST_AROUND else ()
    return Edit(path=path, at=at, added=added, removed=removed, around=around)


def split_lines(text: str) -> list[str]:
    """Split as git does: `str.splitlines` would also split at form feeds and U+2028."""
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def _without(lines: list[str], others: list[str]) -> tuple[str, ...]:
    unmatched = Counter(others)
    kept = []
    for line in lines:
        if unmatched[line] > 0:
            unmatched[line] -= 1
        else:
            kept.append(line)
    return tuple(kept)
