"""The interface of a harness module, and helpers that find transcripts on disk."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol, cast

from msgspec import Struct, convert

from gitmem.errors import UsageError
from gitmem.model import Exchange

_ABSOLUTE_PATH = rb'(?<![\w.])/[^"\\\n]{1,400}'
_SEARCHED_BYTES = 1 << 20


class Session(NamedTuple):
    """A transcript on this machine."""

    location: str
    """A path or key that is unique within the harness, and from which the harness can open it."""
    stamp: str
    """A value that changes whenever there may be more to read."""
    size: int = 200 << 10
    """In bytes. For a session in a database, this and the time of its last change are guesses."""
    written_at: float = float("inf")


class Chunk(NamedTuple):
    """The exchanges in the next part of a transcript."""

    exchanges: list[Exchange]
    cursor: str
    """Where the next read starts. It stays before an exchange that may still grow."""
    skipped: int = 0
    """How many records were broken or unknown. A resumed read does not count one again."""


Moment = Literal[
    "start", "work", "compacted", "prompt", "guard", "edit", "edited", "use", "used", "stop"
]
"""When a hook fires.

- `start` gives the briefing. `work` gives it if there has been none, and also serves as `prompt`.
- `edit` and `edited` are before and after a tool that changes files.
- `use` and `used` are before and after any other tool, such as a read or a shell command.
- `guard` is before an edit, for agents that can be stopped there but not told anything.
"""


class HookEvent(NamedTuple):
    """One entry in an agent's hook settings."""

    name: str
    moment: Moment
    matcher: str = ""
    """A regular expression for the names of the tools that fire it."""


class HookSpec(Struct, frozen=True, forbid_unknown_fields=True):
    """How to hook into an agent: by `events` in a JSON settings file, or by a `plugin`."""

    harness: str
    file: str
    """The user's settings file, or where the plugin goes, in the harness module's `home()`."""
    events: tuple[HookEvent, ...] = ()
    plugin: str = ""
    """The name of a file in hooks/agents."""
    dialect: Literal["claude", "copilot", "cursor", "gemini"] = "claude"
    """The form of what a hook prints."""
    can_refuse: bool = False
    """Whether a hook can stop an edit, for `loci.guard`."""
    can_continue: bool = False
    """Whether `"decision": "block"` at the end of a turn gets one more reply, for `loci.askWhy`."""
    ticks_per_second: int = 1
    """The unit of a hook's timeout."""
    allows_comments: bool = False
    is_flat: bool = False
    """Whether the file has `"version": 1` and lists commands directly under each event."""
    ignores_matchers: bool = False
    """Whether the agent may fire a hook for any tool, so that we must check the matcher."""
    folder_variable: str = ""
    """The variable that names the project, if hooks do not start in it."""
    off_switch: tuple[str, bool] | None = None
    """The setting, with dots between its keys, and the value at which the agent runs no hook."""
    advice: str = ""
    """What the user must still do after the hooks are installed."""

    @property
    def path(self) -> Path:
        return Path(import_module(f"{__package__}.{self.harness}").home(), self.file)

    def output(self, event: str, text: str) -> dict[str, Any]:
        """Return the JSON by which a hook shows a text to the model."""
        if self.dialect == "cursor":
            return {"additional_context": text}
        output = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}
        # Copilot's CLI reads only the first key, and VS Code the second.
        return {"additionalContext": text, **output} if self.dialect == "copilot" else output

    def refusal(self, text: str) -> dict[str, Any]:
        """Return the JSON by which a hook stops a tool and tells the model why."""
        if self.dialect == "gemini":
            return {"decision": "deny", "reason": text}
        decision = {"permissionDecision": "deny", "permissionDecisionReason": text}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}


class TranscriptReader(Protocol):
    """Reads one transcript, once."""

    cwd: str
    """Until it is read: the directory in which the session began, if the transcript says."""

    def read(self, cursor: str) -> Iterator[Chunk]:
        """Yield the exchanges from a cursor on, or from the start if that is empty."""


class Harness(Protocol):
    """The members of a harness module. Its docstring becomes its section of the manual.

    Every `index` imports every harness. So a module keeps its regular expressions as strings,
    which `re` compiles on first use, and imports rarely needed libraries inside functions.
    """

    RESUME: tuple[str, ...]
    """The command that resumes a session, without the id at its end. Empty if there is none."""
    Reader: Callable[[str], TranscriptReader]
    """Takes a session's location, and looks no further than the transcript's header."""

    def sessions(self) -> Iterable[Session]:
        """List every session on this machine. This runs on each `index`, so it must be quick."""


class Listing(NamedTuple):
    """A harness's sessions, and where it looked for them."""

    sessions: list[Session]
    variables: dict[str, str]
    """The path that each environment variable stood for, whether it was set or not."""
    folders: list[str]
    """The outermost folders that were listed."""


_listing: ContextVar[Listing | None] = ContextVar("listing", default=None)
"""The listing in progress, in which `configured` and `entries` note what they are asked."""


def list_sessions(
    harness: Harness, variables: Mapping[str, str] | None = None, limit: int | None = None
) -> Listing:
    """List a harness's sessions, as if these environment variables were set."""
    listing = Listing([], dict(variables or {}), [])
    token = _listing.set(listing)
    try:
        listing.sessions.extend(islice(harness.sessions(), limit))
    finally:
        _listing.reset(token)
    return listing


@cache
def harness_names() -> list[str]:
    """Return the names of this package's modules, other than this one."""
    modules = {file.stem for file in Path(__file__).parent.iterdir() if file.suffix == ".py"}
    return sorted(modules - {"base", "__init__"})


def load_harness(name: str) -> Harness:
    if name not in harness_names():
        raise UsageError(f"unknown harness: {name}", f"choose from {', '.join(harness_names())}")
    return cast(Harness, import_module(f"{__package__}.{name}"))


@cache
def hook_specs() -> dict[str, HookSpec]:
    """Return the hook spec of each harness that has one, by name. No harness is imported."""
    import tomllib

    tables = tomllib.loads(Path(__file__).with_name("hooks.toml").read_text())
    return {name: convert({"harness": name, **table}, HookSpec) for name, table in tables.items()}


def exchange_id(*identity: str) -> str:
    """Return an id made from values that stay the same when a session is forked or copied."""
    import hashlib

    return hashlib.sha256("\0".join(identity).encode(errors="replace")).hexdigest()[:16]


def configured(variable: str, default: str) -> str:
    """Return the absolute path in an environment variable, or the default if that is not set."""
    path = os.path.abspath(os.path.expanduser(os.environ.get(variable) or default))
    listing = _listing.get()
    return listing.variables.setdefault(variable, path) if listing else path


def data_home() -> str:
    return configured("XDG_DATA_HOME", "~/.local/share")


def entries(folder: str) -> list[os.DirEntry[str]]:
    """List a folder by name, which for most agents puts a session before its forks."""
    listing = _listing.get()
    if listing and not folder.startswith(tuple(f"{known}/" for known in listing.folders)):
        listing.folders.append(folder)
    try:
        with os.scandir(folder) as found:
            return sorted(found, key=lambda entry: entry.name)
    except OSError:
        return []


def transcripts(folder: str, suffix: str | tuple[str, ...], depth: int = 0) -> Iterator[Session]:
    """Yield a session for each file with a suffix in a folder, or up to `depth` levels below."""
    for entry in entries(folder):
        if entry.name.lower().endswith(suffix):
            yield from transcript(entry.path)
        elif depth:
            yield from transcripts(entry.path, suffix, depth - 1)


def transcript(path: str, *parts: str) -> Iterator[Session]:
    """Yield the session in a file, if the file exists. `parts` are its other files."""
    with suppress(OSError):
        stats = [os.stat(file) for file in (path, *parts)]
        stamp = f"{sum(s.st_size for s in stats)}:{max(s.st_mtime_ns for s in stats)}"
        yield Session(path, stamp, stats[0].st_size, stats[0].st_mtime)


def guess_folder(is_wanted: Callable[[str], bool], *files: Path) -> str:
    """Return the folder that passes a test, for agents that keep only a hash or slug of its path.

    The candidates are the paths that some files mention, the current directory, and their parents.
    """
    paths: list[Path] = []
    for file in files:
        with suppress(OSError), file.open("rb") as stream:
            mentioned = re.findall(_ABSOLUTE_PATH, stream.read(_SEARCHED_BYTES))
            paths += (Path(os.fsdecode(name)) for name in dict.fromkeys(mentioned))
    with suppress(OSError):
        paths.append(Path.cwd())
    candidates = (str(folder) for path in paths for folder in (path, *path.parents))
    return next(filter(is_wanted, candidates), "")
