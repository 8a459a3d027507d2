"""Claude Code: where its transcripts are. Listing them must stay cheap, so parsing loads late."""

import os
from collections.abc import Iterator
from contextlib import suppress

from gitmem.harnesses._files import configured, entries
from gitmem.harnesses.base import Chunk, Event, HookSpec, Session

RESUME = ("claude", "--resume")

_SUFFIX = ".jsonl"


def hook_spec() -> HookSpec:
    # SessionStart fires after compaction too.
    events = (
        Event("SessionStart", "start"),
        Event("PreToolUse", "edit", "Edit|MultiEdit|Write"),
        Event("Stop", "stop"),
    )
    path = os.path.join(_home(), "settings.json")
    return HookSpec(path, events, off_switch=("disableAllHooks", True))


def sessions() -> Iterator[Session]:
    for project in entries(os.path.join(_home(), "projects")):
        listed = entries(project.path)
        names = {entry.name for entry in listed}
        for entry in listed:
            if entry.name.endswith(_SUFFIX) and not entry.name.startswith("agent-"):
                has_folder = entry.name.removesuffix(_SUFFIX) in names
                files = [entry.path, *(_subagent_files(entry.path) if has_folder else ())]
                if os.path.isfile(entry.path) and (stamp := _stamp(files)):
                    yield Session(entry.path, stamp)


def folder(session: Session) -> str | None:
    from gitmem.harnesses._claude_reader import first_folder

    try:
        return first_folder(session.location)
    except FileNotFoundError:
        return None


def read(session: Session, cursor: str) -> Iterator[Chunk]:
    from gitmem.harnesses._claude_reader import read_transcript

    # Claude Code deletes old transcripts whenever it starts.
    with suppress(FileNotFoundError):
        yield from read_transcript(session.location, _subagent_files(session.location), cursor)


def _home() -> str:
    return configured("CLAUDE_CONFIG_DIR", "~/.claude")


def _subagent_files(transcript: str) -> list[str]:
    return sorted(
        os.path.join(parent, name)
        for parent, _, names in os.walk(os.path.join(transcript.removesuffix(_SUFFIX), "subagents"))
        for name in names
        if name.startswith("agent-") and name.endswith(_SUFFIX)
    )


def _stamp(paths: list[str]) -> str:
    try:
        stats = [os.stat(path) for path in paths]
    except OSError:
        return ""
    return f"{sum(stat.st_size for stat in stats)}:{max(stat.st_mtime_ns for stat in stats)}"
